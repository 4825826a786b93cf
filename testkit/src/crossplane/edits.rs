//! Random edits of a spec, mistakes among them.

use fastrand::Rng;
use function_upbox::internals::{Parameter, Place};
use serde_json::{Value, json};

use super::{AMI, KEY, OTHER_AMI, OTHER_KEY, Scene};
use crate::provider::{DOMAIN, ZONE_ID};

/// The one value that stands for a mistake. No parameter accepts it.
pub const MISTAKE: f64 = 0.5;

/// These stop a box or take its disk, so they come up twice as often.
const FREQUENT: [Parameter; 3] = [
    Parameter::Running,
    Parameter::ExpiresAt,
    Parameter::ResetCount,
];

/// A parameter that each of `places` has, and a new value for it.
pub fn random_edit(rng: &mut Rng, scene: &Scene, places: &[Place]) -> (&'static str, Value) {
    let all = Parameter::ALL.iter().chain(&FREQUENT);
    let fitting = all.filter(|it| places.iter().all(|&place| it.belongs_in(place, true)));
    let parameter = *rng.choice(Vec::from_iter(fitting)).unwrap();
    let values = values(parameter, rng, scene);
    let value = rng.choice(values.as_array().unwrap()).unwrap().clone();
    let may_be_wrong = !matches!(
        parameter,
        Parameter::Company | Parameter::Owner | Parameter::Users | Parameter::PublicKey
    );
    match may_be_wrong && rng.u8(..8) == 0 {
        true => (parameter.name(), json!(MISTAKE)),
        false => (parameter.name(), value),
    }
}

/// There is no catch-all arm, so a new parameter does not compile until it is played too.
pub fn values(parameter: Parameter, rng: &mut Rng, scene: &Scene) -> Value {
    use Parameter::*;

    let soon = scene.after(rng.i64(1..120));
    let hours = |start, stop| {
        let [start, stop] = [start, stop].map(|it| scene.after(it).strftime("%H:%M").to_string());
        json!({"timeZone": "UTC", "start": start, "stop": stop})
    };
    match parameter {
        Company => json!(["acme", "Acme Labs"]),
        Owner => json!(["training", "helpers"]),
        NetworkId => json!(["lab-network", "lab-network", "missing"]),
        AmiId => json!([AMI, OTHER_AMI]),
        PublicKey => json!([KEY, OTHER_KEY]),
        Users => json!([{"user-01": null}, {"user-02": null}, {"user-02": {"publicKey": KEY}}]),
        Size => json!(["micro", "large", null]),
        InstanceType => json!(["m7g.large", "t4g.nano", null]),
        Zone => json!(["b", null]),
        Zones => json!([["a", "b"], ["c"], null]),
        ProviderConfigName => json!(["other", null]),
        ProviderConfigKind => json!(["ProviderConfig", null]),
        DiskGiB => json!([10, 40, null]),
        EncryptDisk => json!([true, false, null]),
        AdditionalPublicKeys => json!([[OTHER_KEY], null]),
        AnthropicApiKey => json!(["test-key", null]),
        Env => json!([{"A": "it's"}, {"C": "plain"}, null]),
        EnvSecretRef => json!([
            {"name": "lab-env", "namespace": "labs", "delivery": rng.choice([None, Some("UserData")])},
            null,
        ]),
        BootScript => json!(["echo ${HOME}\r\n", null]),
        Tags => json!([{"team": "labs"}, null]),
        AllowedCidrs => json!([["10.0.0.0/8", "::/0"], [], ["0.0.0.0/0"], null]),
        OpenPorts => json!([[80], ["53/udp", "30000-32767"], null]),
        Running => json!([false, false, true, null]),
        ExpiresAt => json!([soon.to_string(), soon.to_string(), soon.to_string(), null]),
        OnExpiry => json!(["Delete", "Delete", "Stop", null]),
        ResetCount => json!([rng.u8(..4), rng.u8(..4), null]),
        KeepFor => json!(["0s", "90m", "3d", null]),
        DeletionProtection => json!([true, false, null]),
        Schedule => json!([hours(-90, 75), hours(75, 300), null]),
        KeepOnUntil => json!([soon.to_string(), null]),
        StableAddress => json!([true, true, false, null]),
        Dns => json!([{"zoneId": ZONE_ID, "domain": DOMAIN}, null]),
        PasswordSecretRef => json!([{"name": "lab-password", "namespace": "labs"}, null]),
        WebTerminal => json!([true, false, null]),
        WebEditor => json!([true, false, null]),
        EditorMirror => json!(["https://mirror.example.org/editor", null]),
        Spares => json!([1, 2, null]),
        Email => json!(["user@example.org", null]),
        DisplayName => json!(["Üser", null]),
    }
}

/// Takes every mistake out of a set's or a box's parameters.
pub fn mend(parameters: &mut Value) {
    let Value::Object(map) = parameters else {
        return;
    };
    for (name, required) in [("amiId", AMI), ("networkId", "lab-network")] {
        if let Some(value) = map.get_mut(name).filter(|it| **it == MISTAKE) {
            *value = required.into();
        }
    }
    map.retain(|_, value| *value != MISTAKE);
    if !map.contains_key("passwordSecretRef") {
        map.remove("webTerminal");
        map.remove("webEditor");
        map.remove("spares");
    }
    map.values_mut().for_each(mend);
}
