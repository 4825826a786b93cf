//! moto, started through `aws.py`, and what a person at the AWS console would do there.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;
use testkit::programs::{Process, in_repository, without_environment};
use testkit::provider::{Call, items, text};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Moto {
    pub url: String,
    client: ureq::Agent,
    _process: Process,
}

impl Moto {
    pub fn start(port: u16, folder: &Path) -> Self {
        let python = env::var_os("MOTO_PYTHON").expect("needs moto: run scripts/contract");
        let mut command = without_environment(python, folder);
        command
            .arg(in_repository("tests/contract/aws.py"))
            .arg(port.to_string());
        command.env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
        let mut process = Process::start(&mut command, folder.join("moto.log"));

        let url = format!("http://127.0.0.1:{port}");
        let client = ureq::Agent::config_builder()
            .proxy(None)
            .timeout_global(Some(PATIENCE))
            .build()
            .new_agent();
        let start = Instant::now();
        while client.get(format!("{url}/calls?of=")).call().is_err() {
            process.assert_running();
            assert!(start.elapsed() < PATIENCE, "moto did not start");
            thread::sleep(Duration::from_millis(200));
        }
        Self {
            url,
            client,
            _process: process,
        }
    }

    fn get(&self, path: &str) -> String {
        let mut response = self
            .client
            .get(format!("{}{path}", self.url))
            .call()
            .unwrap();
        response.body_mut().read_to_string().unwrap()
    }

    /// All that was asked so far of the instances whose `Name` tag holds `name`.
    pub fn calls(&self, name: &str) -> Vec<Call> {
        let queries: Value = serde_json::from_str(&self.get(&format!("/calls?of={name}"))).unwrap();
        let call = |query: &Value| match text(&query["Action"]) {
            "RunInstances" => Some(Call::Launch),
            "StopInstances" => Some(Call::Stop),
            "StartInstances" | "RebootInstances" => Some(Call::Start),
            "TerminateInstances" => Some(Call::Terminate),
            _ if query["UserData.Value"].is_string() => Some(Call::SetUserData),
            _ => Some(Call::Resize(query["InstanceType.Value"].as_str()?.into())),
        };
        items(&queries).iter().filter_map(call).collect()
    }

    /// The IAM actions that the provider has used so far.
    pub fn actions(&self) -> BTreeSet<String> {
        serde_json::from_str(&self.get("/actions")).unwrap()
    }

    pub fn set_state(&self, id: &str, state: &str) {
        self.get(&format!("/state?id={id}&to={state}"));
    }

    /// Makes one call of EC2's own API.
    pub fn ask(&self, action: &str, arguments: &[(&str, &str)]) {
        // moto takes the region from the signature, and checks nothing else of it.
        let signature =
            "AWS4-HMAC-SHA256 Credential=console/20300101/eu-west-1/ec2/aws4_request, Signature=0";
        let form = [("Action", action), ("Version", "2016-11-15")]
            .into_iter()
            .chain(arguments.iter().copied());
        self.client
            .post(&self.url)
            .header("Authorization", signature)
            .send_form(form)
            .unwrap();
    }
}
