//! `plan` and `render` under a policy: limits before the apply, and what a class will use and cost.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{AMI, Class, Scene, policy};

use crate::plan::{PLAN, file, folder};
use crate::support::{Edit, Folder, Output, set};

/// A Monday's midnight. The scenes start on it, and so does each plan.
const MONDAY: &str = "2030-03-11T00:00:00Z";
const LEFT_OUT: &str = "Left out: CPU credits, traffic, DNS, taxes";

fn prices() -> Value {
    json!({"prices": {"currency": "USD", "instanceHour": {"t4g.small": 0.02, "T4G.large": "0.1"}, "diskGiBMonth": 0.073, "addressHour": 0.005}})
}

fn class(users: usize, parameters: Value, policy: Value) -> Class {
    let scene = Scene::set(users).starting_at(MONDAY.parse().unwrap());
    Class::running(scene.with(parameters).with_policy(policy))
}

fn plan(class: &mut Class, edit: Value, flags: &str) -> Output {
    folder(class, file(class, edit)).run(&format!("{PLAN} --now {} {flags}", class.scene.now))
}

fn week() -> Value {
    let schedule = json!({"timeZone": "UTC", "start": "08:00", "stop": "18:00", "days": "Mon-Fri"});
    json!({"schedule": schedule, "expiresAt": "2030-03-21T00:00:00Z", "diskGiB": 50, "stableAddress": true})
}

#[test]
fn the_plan_ends_with_what_the_class_uses_and_costs() {
    let mut class = class(2, week(), prices());
    let edit = json!({"users": {"user-02": {"size": "large", "stableAddress": false, "keepFor": "1d"}}, "keepFor": "1d"});
    class.edit(json!({"keepFor": "1d"}));
    let output = plan(&mut class, edit, "").says(3, &[]);
    // Eight days of ten hours each. Both disks and one address for 240 hours, and the other address for 24.
    let expected = format!(
        "Uses: 1 t4g.large for 80 running hours, 1 t4g.small for 80 running hours, 100 GiB of disk and 2 stable addresses, until Thu 2030-03-21 00:00 (UTC).
Cost: 13.67 USD (instances 9.60, disks 2.40, addresses 1.67).
After the end: it goes on paying for 100 GiB of disk and 1 stable address, at 0.36 USD a day, until you end the class.
{LEFT_OUT}.
"
    );
    assert_eq!(output.usage, expected);
}

#[test]
fn a_script_gets_the_same_figures() {
    let mut class = class(2, week(), prices());
    let output = plan(&mut class, json!({}), "-o json").clean();
    let expected = json!({
        "until": "2030-03-21T00:00:00Z",
        "instances": {"t4g.small": {"boxes": 2, "runningHours": 160.0}},
        "diskGiB": 100,
        "stableAddresses": 2,
        "cost": {"currency": "USD", "amount": 8.0, "eachDayAfterTheEnd": 0.48, "unpriced": []},
    });
    assert_eq!(output.documents()[0]["plans"][0]["usage"], expected);
}

#[test]
fn with_no_prices_there_is_no_amount_and_a_missing_price_is_named() {
    let usage = plan(&mut class(1, week(), Value::Null), json!({}), "")
        .clean()
        .usage;
    assert!(
        !usage.contains("Cost")
            && usage.ends_with("No amount is given, as no policy has prices.\n"),
        "{usage}"
    );

    let prices = json!({"prices": {"instanceHour": {"t4g.*": 0.01}, "diskGiBMonth": "0,08", "addressHour": 0.01}});
    let warning = "warning: vpc.json: EnvironmentConfig upbox-policy: data.prices.diskGiBMonth: is not a price";
    let usage = plan(&mut class(1, week(), prices), json!({}), "")
        .says(0, &["warning: vpc.json: EnvironmentConfig upbox-policy: data.prices.instanceHour.t4g.*: is a pattern", warning])
        .usage;
    assert!(
        usage.contains(
            "Cost: not known, as the policy has no price for t4g.small, disks. The rest is 2.40.\n"
        ),
        "{usage}"
    );
    assert!(!usage.contains(" a day"), "{usage}");
}

#[test]
fn hours_that_cannot_be_read_give_no_figures() {
    for edit in [
        json!({"schedule": {"stop": "25:00"}}),
        json!({"expiresAt": "Friday"}),
    ] {
        let output = plan(&mut class(1, week(), prices()), edit, "");
        assert_eq!((output.status, output.usage.as_str()), (1, ""));
    }
}

#[test]
fn a_class_with_no_end_is_counted_for_a_week_and_an_unknown_disk_is_said_to_be_assumed() {
    let mut class = class(1, json!({}), prices());
    let edit =
        json!({"users": {"user-02": {"publicKey": crate::support::KEY_2, "running": false}}});
    let expected = format!(
        "Uses: 2 t4g.small for 168 running hours, 16 GiB of disk and 0 stable addresses, in the next 7 days, and has no end.
Cost: 4.47 USD in those 7 days (instances 3.36, disks 0.27, addresses 0.84).
{LEFT_OUT}. A disk with no diskGiB is counted as 8 GiB.
"
    );
    assert_eq!(plan(&mut class, edit, "").clean().usage, expected);

    let endless = json!({"schedule": week()["schedule"], "expiresAt": "9000-01-01T00:00:00Z"});
    let usage = plan(&mut class, endless, "").clean().usage;
    assert!(
        usage.starts_with("Uses: 1 t4g.small for 50 running hours"),
        "{usage}"
    );
}

#[test]
fn a_class_that_has_expired_says_only_what_is_still_billed_and_until_when() {
    for (action, until) in [
        ("Stop", "you end the class"),
        ("Delete", "Sun 2030-03-24 00:00 (UTC)"),
    ] {
        let mut class = class(1, week().with("/onExpiry", action), prices());
        class.wait(10 * 24 * 60);
        let expected = format!(
            "After the end: it goes on paying for 50 GiB of disk and 1 stable address, at 0.24 USD a day, until {until}.\n{LEFT_OUT}.\n"
        );
        assert_eq!(plan(&mut class, json!({}), "").clean().usage, expected);
    }
}

#[test]
fn an_expiry_that_the_policy_gives_is_in_the_life_and_in_the_cost() {
    let output = plan(
        &mut class(1, json!({}), json!({"limits": {"maxLifetime": "2d"}})),
        json!({}),
        "",
    )
    .clean();
    assert!(
        output
            .stdout
            .contains("the policy's maxLifetime gives each box one")
    );
    assert!(
        output.summary.contains("expiry Wed 2030-03-13 00:00"),
        "{}",
        output.summary
    );
    assert!(
        output.usage.contains("for 48 running hours"),
        "{}",
        output.usage
    );
}

#[test]
fn an_edit_beyond_a_limit_is_an_error_and_a_limit_that_came_later_a_warning() {
    let limits = |gib| json!({"admin": "the platform team", "limits": {"maxDiskGiB": gib}});
    let mut class = class(2, json!({"diskGiB": 50}), limits(50));
    let start = "class.json: UpboxSet class: spec.parameters.diskGiB (all 2 users)";
    let error = format!(
        "error: {start}: RefusedByPolicy: the platform team allows a disk of at most 50 GiB (limits.maxDiskGiB in"
    );
    let output = plan(&mut class, json!({"diskGiB": 51}), "").says(1, &[&error]);
    assert!(output.stdout.starts_with("user-01   edit held: diskGiB\n"));

    class.scene.set_policy(limits(20));
    plan(&mut class, json!({}), "").says(0, &[&format!("warning: {start}: PredatesLimit")]);
    class.scene.set_policy(json!({"limit": {}}));
    plan(&mut class, json!({}), "").says(
        0,
        &["warning: class.json: UpboxSet class: policy: InvalidPolicy"],
    );
}

#[test]
fn render_takes_the_policy_from_a_file_and_counts_the_classes_that_are_given_together() {
    let data =
        json!({"defaults": {"amiId": AMI}, "limits": {"maxBoxes": 3, "instanceTypes": ["t4g.*"]}});
    let class = set(2).with_parameter("amiId", Value::Null);
    let other = class
        .clone()
        .with("/metadata/name", "other")
        .with_parameter("owner", "other");
    let folder = Folder::new()
        .with_objects("policy.json", &[policy(data.clone())])
        .with_objects(
            "misnamed.json",
            &[policy(data).with("/metadata/name", "policy")],
        )
        .with_objects("class.json", std::slice::from_ref(&class))
        .with_objects("other.json", &[other])
        .with_objects(
            "costly.json",
            &[set(1000).with_parameter("instanceType", "p5.48xlarge")],
        );
    let render = |files| folder.run(&format!("render {files} --region eu-west-1"));

    let instances = render("class.json -e policy.json")
        .clean()
        .of_kind("Instance");
    assert_eq!(
        (instances.len(), &instances[0]["spec"]["forProvider"]["ami"]),
        (2, &json!(AMI))
    );
    let errors = [
        "error: class.json: UpboxSet class: spec.parameters.users: RefusedByPolicy",
        "error: other.json",
    ];
    render("class.json other.json policy.json").says(1, &errors);
    let error = "error: costly.json: UpboxSet class: spec.parameters.instanceType: RefusedByPolicy";
    assert!(
        render("costly.json -e policy.json")
            .says(1, &[error])
            .of_kind("Upbox")
            .is_empty()
    );
    let skipped = "warning: misnamed.json: skipped EnvironmentConfig policy: the policy must be named upbox-policy";
    render("class.json -e misnamed.json").says(
        1,
        &[
            skipped,
            "error: class.json: UpboxSet class: spec.parameters.amiId",
        ],
    );
}
