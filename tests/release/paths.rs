//! Every public path of the crate at f7f0ed0. If one goes, these tests no longer compile.

#![allow(unused_imports)]

use function_upbox::api::{
    BOX_KEY_PREFIX as _, Call as _, Definition as _, Effect as _, Field as _, GROUP as _,
    Inherit as _, Invalid as _, Kind as _, LOGIN as _, MAX_USER_DATA_BYTES as _, MAX_USERS as _,
    NAMESPACED_GROUP as _, Parameter as _, Parameters as _, Parsed as _, Phase as _, Place as _,
    Problem as _, Problems as _, Reason as _, SETTLED_TTL as _, Schema as _, Values as _,
    api_version as _,
    conditions::{
        ACTIVE as _, CLOUD_ACCEPTED as _, EXPIRING_SOON as _, NETWORK_FOUND as _,
        SPEC_APPLIED as _, VALID as _, condition_for as _, fail as _, refusal as _, types as _,
        unchecked as _, verdict as _,
    },
    env::{
        SecretRef as _, name_flaw as _, read_api_key as _, read_map as _, read_script_text as _,
        read_secret_ref as _, shown_name as _, too_large as _,
    },
    firewall::{
        EVERYWHERE as _, Ports as _, check_rule_count as _, inbound as _, read_cidrs as _,
        read_ports as _,
    },
    label::{COMPANY as _, ENV as _, GENERATION as _, ID as _, NETWORK_ID as _, OWNER as _},
    names::{
        MAX_OBJECT_NAME as _, box_name as _, is_label as _, is_namespace as _, is_object_name as _,
        label as _, object_name as _, provider_would_evaluate as _, security_group_name as _,
        tag_value as _,
    },
    public_key::{PublicKey as _, Refusal as _, parse as _, read_authorized as _, read_one as _},
    read::{
        DEFAULT_PROVIDER_CONFIG_KIND as _, MAX_RESET_COUNT as _, MAX_TAGS as _, NOT_A_NAME as _,
        ON_EXPIRY as _, OnExpiry as _, PROVIDER_CONFIG_KINDS as _, SIZES as _, ami_id as _,
        disk_gib as _, flag as _, instance_type as _, is_name_part as _, name_part as _,
        network_id as _, object_name as _, on_expiry as _, provider_config_kind as _,
        reset_count as _, size as _, tags as _, time as _, users as _, zone as _,
    },
    redact::{cause as _, holds_private_key as _, name as _, shorten as _},
    ssh_command as _,
    user_data::SOURCES as _,
};
use function_upbox::cli::Command as _;
use function_upbox::crossplane::{
    Condition as _, Conditions as _, EncodeError as _, Encoder as _, List as _, MAX_DEPTH as _,
    MAX_RESPONSE_BYTES as _, Metadata as _, Object as _, Reader as _, Reply as _, ReplyError as _,
    Scope as _, Struct as _, Unread as _, Value as _, Verdict as _,
    proto::{
        Capability as _, Condition as _, CredentialData as _, Credentials as _,
        FILE_DESCRIPTOR_SET as _, MatchLabels as _, Ready as _, RequestMeta as _,
        Requirements as _, Resource as _, ResourceSelector as _, Resources as _, ResponseMeta as _,
        Result as _, RunFunctionRequest as _, RunFunctionResponse as _, Schema as _,
        SchemaSelector as _, Severity as _, State as _, Status as _, Target as _,
        credentials::Source as _,
        function_runner_service_client::FunctionRunnerServiceClient as _,
        function_runner_service_server::{
            FunctionRunnerService as _, FunctionRunnerServiceServer as _, SERVICE_NAME as _,
        },
        resource_selector::Match as _,
        v1beta1::{
            function_runner_service_client::FunctionRunnerServiceClient as _,
            function_runner_service_server::{
                FunctionRunnerService as _, FunctionRunnerServiceServer as _, SERVICE_NAME as _,
            },
        },
    },
};
use function_upbox::function::{Outcome as _, internal_error as _, run as _};
use function_upbox::server::{Function as _, Network as _, Options as _, run as _, run_with as _};
