//! Fetches the keys that GitHub publishes for an account. Nothing else in `roster` uses the network.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Error};

use super::report::Report;
use super::sign_up::{Keys, SignUp, is_nothing};
use crate::cli::parallel;
use crate::spec::public_key::{self, Refusal};

/// Starts the comment of a fetched key, which tells it from one that the trainer added.
pub const COMMENT: &str = "github:";

const WORKERS: u16 = 8;
const MAX_BODY_BYTES: u64 = 256 << 10;
const MAX_HANDLE_BYTES: usize = 39;
/// All but the first go into the user data, which has 16 KiB. An RSA key takes up to 740 bytes.
const MAX_KEYS: usize = 8;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "GitHub")]
pub struct GitHub {
    /// The server to fetch keys from, as for GitHub Enterprise
    #[arg(long, value_name = "URL", default_value = "https://github.com", value_parser = server, requires = "github_column")]
    github_url: Uri,

    /// How long to wait for each account's keys
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..), requires = "github_column")]
    github_timeout: u16,
}

impl GitHub {
    /// Gives keys to each sign-up that names an account and has no key of its own.
    pub fn fill_in(&self, sign_ups: &mut [SignUp], report: &mut Report) -> Result<()> {
        let has_no_key =
            |it: &SignUp| matches!(it.keys, Keys::Missing | Keys::Refused(Refusal::NOT_A_KEY));
        let wanting = sign_ups
            .iter_mut()
            .filter(|it| has_no_key(it) && !is_nothing(&it.github));
        let wanting = Vec::from_iter(wanting.map(|it| (self.handle_in(&it.github), it)));
        let handles = BTreeSet::from_iter(wanting.iter().filter_map(|it| it.0.clone()));
        let (handles, agent) = (Vec::from_iter(handles), self.agent());
        let fetched = parallel::map(&handles, WORKERS, "accounts", |it| self.fetch(&agent, it))?;
        let fetched: HashMap<_, _> = fetched.into_iter().collect();

        for (handle, sign_up) in wanting {
            let keys = handle.and_then(|it| fetched.get(&it).cloned());
            sign_up.keys = keys.unwrap_or_else(|| {
                Keys::NotFetched(
                    "the GitHub account is neither a handle nor a profile's URL".into(),
                )
            });
            if let Keys::Usable { more, .. } = &mut sign_up.keys
                && more.len() >= MAX_KEYS
            {
                more.truncate(const { MAX_KEYS - 1 });
                report.warn(
                    sign_up,
                    format_args!("only the first {MAX_KEYS} keys on GitHub are taken"),
                );
            }
        }
        Ok(())
    }

    /// From `handle`, `@handle` or the URL of a profile. Nothing else can reach the URL that is fetched.
    fn handle_in(&self, cell: &str) -> Option<String> {
        let cell = cell.to_ascii_lowercase();
        let address = cell.split_once("://").map_or(&*cell, |it| it.1);
        let address = address.trim_start_matches("www.");
        let own_host = self.github_url.authority().map_or("", |it| it.as_str());
        let path = ["github.com", own_host].map(|it| address.strip_prefix(it)?.strip_prefix('/'));
        let handle = match path.into_iter().flatten().next() {
            Some(path) => path
                .split(['?', '#'])
                .next()?
                .trim_end_matches('/')
                .trim_end_matches(".keys"),
            None => cell.trim_start_matches('@'),
        };
        let is_allowed = |it: u8| it.is_ascii_alphanumeric() || b"-_".contains(&it);
        let is_handle =
            (1..=MAX_HANDLE_BYTES).contains(&handle.len()) && handle.bytes().all(is_allowed);
        is_handle.then(|| handle.into())
    }

    fn agent(&self) -> Agent {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(
                rustls::crypto::aws_lc_rs::default_provider(),
            ));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(Duration::from_secs(self.github_timeout.into())))
            .http_status_as_error(false)
            // A redirect leads to a login page, or to someone else's keys.
            .max_redirects(0);
        config.build().into()
    }

    fn fetch(&self, agent: &Agent, handle: &str) -> Keys {
        let server = self.github_url.to_string();
        let url = format!("{}/{handle}.keys", server.trim_end_matches('/'));
        let answer = agent.get(&url).call().and_then(|mut it| {
            let body = it.body_mut().with_config().limit(MAX_BODY_BYTES);
            let body = body.read_to_string()?;
            Ok((it.status(), body))
        });
        Keys::NotFetched(match answer {
            Ok((StatusCode::OK, body)) => return keys_in(&body, handle),
            Ok((StatusCode::NOT_FOUND, _)) => format!("GitHub has no account {handle}"),
            Ok((status, _)) => format!("cannot fetch {url}: it answers {status}"),
            Err(Error::Timeout(_)) => {
                format!("cannot fetch {url}: no answer in {} s", self.github_timeout)
            }
            Err(error) => format!("cannot fetch {url}: {error}"),
        })
    }
}

fn keys_in(body: &str, handle: &str) -> Keys {
    let keys = body.lines().filter_map(|line| public_key::parse(line).ok());
    let mut keys = keys.map(|key| {
        let without_comment = Vec::from_iter(key.text().split_ascii_whitespace().take(2));
        format!("{} {COMMENT}{handle}", without_comment.join(" "))
    });
    match keys.next() {
        Some(first) => Keys::Usable {
            first,
            more: keys.collect(),
        },
        None => Keys::NotFetched(format!(
            "GitHub has no RSA or Ed25519 key for {handle}, and EC2 imports no other"
        )),
    }
}

fn server(text: &str) -> Result<Uri, &'static str> {
    let url = text.parse::<Uri>().ok();
    url.filter(|it| matches!(it.scheme_str(), Some("http" | "https")))
        .ok_or("write it like https://github.example.org")
}
