//! The real Terraform AWS provider, called over its plugin protocol as upjet calls it in process.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use prost::Message;
use serde_json::{Value, json};
use testkit::programs::{Process, without_environment};
use testkit::provider::{Kind, Plan, Terraform, text};
use tokio::runtime::Runtime;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic_prost::ProstCodec;

use crate::convert::{arguments, differ, pack, unpack};
use crate::protocol::{
    self, Applied, Block, Change, Configure, Configured, Planned, Read, Reading, Schemas,
};

/// One process, which all boxes share.
pub struct Real {
    runtime: Runtime,
    channel: Channel,
    schemas: Schemas,
    _process: Process,
}

impl Real {
    /// Starts that version of the provider, with `url` as the endpoint of AWS.
    pub fn start(version: &str, url: &str, folder: &Path) -> Self {
        let tools =
            env::var("TERRAFORM_PROVIDERS").expect("needs the provider: run scripts/contract");
        let mut command =
            without_environment(format!("{tools}/terraform-provider-aws-{version}"), folder);
        command
            .arg("-debug")
            .env("AWS_EC2_METADATA_DISABLED", "true");
        command.envs(["TF_LOG", "TF_LOG_SDK", "TF_LOG_PROVIDER_AWS"].map(|it| (it, "off")));
        let log = folder.join("provider.log");
        let mut process = Process::start(&mut command, log.clone());

        let start = Instant::now();
        let socket = loop {
            if let Some(socket) = socket(&fs::read_to_string(&log).unwrap()) {
                break socket;
            }
            process.assert_running();
            assert!(start.elapsed() < Duration::from_secs(120), "see {log:?}");
            thread::sleep(Duration::from_millis(200));
        };
        let runtime = Runtime::new().unwrap();
        let endpoint = Endpoint::from_shared(format!("unix://{socket}")).unwrap();
        let mut real = Self {
            channel: runtime.block_on(endpoint.connect()).unwrap(),
            runtime,
            schemas: Schemas::default(),
            _process: process,
        };
        real.schemas = real.call("GetSchema", ());
        let config = json!({
            "region": "eu-west-1", "accessKey": "test", "secretKey": "test", "maxRetries": 1,
            "skipCredentialsValidation": true, "skipMetadataApiCheck": "true", "skipRequestingAccountId": true,
            "endpoints": [{"ec2": url, "route53": url}],
        });
        let config = pack(&config, &real.schemas.provider.block);
        let configured: Configured = real.call("Configure", Configure { config });
        protocol::check(&configured.diagnostics).unwrap();
        real
    }

    fn call<Q: Message + 'static, A: Message + Default + 'static>(
        &self,
        method: &str,
        request: Q,
    ) -> A {
        let mut client = Grpc::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        let path = format!("/tfplugin5.Provider/{method}").parse().unwrap();
        self.runtime.block_on(async {
            client.ready().await.unwrap();
            let call = client.unary(tonic::Request::new(request), path, ProstCodec::default());
            let answer = tokio::time::timeout(Duration::from_secs(300), call).await;
            answer.expect("the provider hangs").unwrap().into_inner()
        })
    }

    /// `name` is Terraform's for the type, here and below.
    fn block(&self, name: &str) -> &Block {
        &self.schemas.resources[name].block
    }

    /// The request that would apply `config`, and the provider's plan for it.
    fn prepare(
        &self,
        name: &str,
        state: &Value,
        config: &Value,
    ) -> Result<(Change, Planned), String> {
        let block = self.block(name);
        // provider-upjet-aws adds these two.
        let mut config = config.clone();
        if name == type_name(Kind::SecurityGroupRule) {
            config["self"] = false.into();
        } else if block.attributes.iter().any(|it| it.name == "tags_all") {
            config["tagsAll"] = config["tags"].clone();
        }
        let mut proposed = config.clone();
        proposed["id"] = state["id"].clone();
        let mut change = Change {
            type_name: name.into(),
            before: pack(state, block),
            after: pack(&proposed, block),
            config: pack(&config, block),
            private: Vec::new(),
        };
        let planned: Planned = self.call("PlanResourceChange", change.clone());
        protocol::check(&planned.diagnostics)?;
        (change.after, change.private) = (planned.state.clone(), planned.private.clone());
        Ok((change, planned))
    }

    fn carry_out(&self, change: Change) -> Result<Value, String> {
        let block = self.block(&change.type_name);
        let applied: Applied = self.call("ApplyResourceChange", change);
        protocol::check(&applied.diagnostics)?;
        Ok(unpack(&applied.state, block))
    }

    pub fn read_as(&self, name: &str, state: &Value) -> Result<Option<Value>, String> {
        let read = Read {
            type_name: name.into(),
            state: pack(state, self.block(name)),
        };
        let reading: Reading = self.call("ReadResource", read);
        protocol::check(&reading.diagnostics)?;
        Ok(Some(unpack(&reading.state, self.block(name))).filter(Value::is_object))
    }

    pub fn plan_as(&self, name: &str, state: &Value, config: &Value) -> Result<Plan, String> {
        let (_, planned) = self.prepare(name, state, config)?;
        let mut replaced = planned
            .requires_replace
            .iter()
            .map(|it| &it.steps[0].attribute);
        Ok(match replaced.find(|it| *it != "id") {
            Some(argument) => Plan::Replace(argument.clone()),
            None if differ(state, &unpack(&planned.state, self.block(name))) => Plan::InPlace,
            None => Plan::UpToDate,
        })
    }

    pub fn apply_as(
        &self,
        name: &str,
        state: Option<&Value>,
        config: &Value,
    ) -> Result<Value, String> {
        let (change, _) = self.prepare(name, state.unwrap_or(&Value::Null), config)?;
        self.carry_out(change)
    }

    pub fn destroy_as(&self, name: &str, state: &Value) -> Result<(), String> {
        let nothing = pack(&Value::Null, self.block(name));
        let change = Change {
            type_name: name.into(),
            before: pack(state, self.block(name)),
            after: nothing.clone(),
            config: nothing,
            private: Vec::new(),
        };
        self.carry_out(change).map(drop)
    }
}

/// With `-debug`, the provider prints a variable's value that says where it listens.
fn socket(log: &str) -> Option<String> {
    let (_, rest) = log.split_once("TF_REATTACH_PROVIDERS='")?;
    let providers: Value = serde_json::from_str(rest.split_once('\'')?.0).ok()?;
    Some(text(&providers.as_object()?.values().next()?["Addr"]["String"]).into())
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Vpc => "aws_vpc",
        Kind::Subnet => "aws_subnet",
        Kind::KeyPair => "aws_key_pair",
        Kind::SecurityGroup => "aws_security_group",
        Kind::SecurityGroupRule => "aws_security_group_rule",
        Kind::Instance => "aws_instance",
        Kind::InstanceState => "aws_ec2_instance_state",
        Kind::Eip => "aws_eip",
        Kind::EipAssociation => "aws_eip_association",
        Kind::Record => "aws_route53_record",
    }
}

impl Terraform for &Real {
    fn read(&mut self, kind: Kind, state: &Value) -> Result<Option<Value>, String> {
        self.read_as(type_name(kind), state)
    }

    fn plan(&mut self, kind: Kind, state: &Value, config: &Value) -> Result<Plan, String> {
        self.plan_as(type_name(kind), state, config)
    }

    fn apply(
        &mut self,
        kind: Kind,
        state: Option<&Value>,
        config: &Value,
    ) -> Result<Value, String> {
        self.apply_as(type_name(kind), state, config)
    }

    fn destroy(&mut self, kind: Kind, state: &Value) -> Result<(), String> {
        self.destroy_as(type_name(kind), state)
    }

    fn arguments(&self, kind: Kind, state: &Value) -> Value {
        arguments(state, self.block(type_name(kind)))
    }
}
