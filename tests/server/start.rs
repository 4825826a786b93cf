//! Flags, addresses, and starts that cannot succeed.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use clap::Parser;
use function_upbox::server::{Network, Options};
use testkit::server::client::{assert_answers, call, channel, insecure_server, request};
use testkit::server::pki::Pki;
use testkit::server::process::{self, Server};

const IPV4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const IPV6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);

/// The server's flags alone.
#[derive(Parser)]
pub struct Flags {
    #[command(flatten)]
    pub options: Options,
}

async fn answers_on(server: &Server, ip: IpAddr) -> bool {
    let address = SocketAddr::new(ip, server.address.port());
    let channel = channel(format!("http://{address}"));
    call(&channel, request("")).await.is_ok()
}

fn host_has_ipv6() -> bool {
    TcpListener::bind((IPV6, 0)).is_ok()
}

/// Checks that a start with `flags` fails, and that its error has every one of `phrases`.
#[track_caller]
fn assert_refused(flags: &[&str], phrases: &[&str]) {
    let output = process::command(flags).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{error}");
    for phrase in phrases {
        assert!(error.contains(phrase), "no {phrase:?} in:\n{error}");
    }
}

#[test]
fn the_defaults_are_what_crossplanes_deployment_expects() {
    let options = Flags::parse_from(["function-upbox"]).options;
    assert_eq!(options.address, ":9443");
    assert_eq!(options.metrics_address, ":8080");
    assert_eq!(options.network, Network::Tcp);
    assert!(!options.insecure);
}

#[tokio::test]
async fn an_address_without_a_host_takes_every_ip_version_that_the_host_has() {
    let (server, _) = insecure_server(&["--address", ":0"]);
    assert!(answers_on(&server, IPV4).await);
    if host_has_ipv6() {
        assert!(answers_on(&server, IPV6).await);
    }
}

#[tokio::test]
async fn the_network_flag_picks_one_ip_version() {
    let (server, _) = insecure_server(&["--address", ":0", "--network", "tcp4"]);
    assert_eq!(server.address.ip(), Ipv4Addr::UNSPECIFIED);
    assert!(answers_on(&server, IPV4).await);

    if host_has_ipv6() {
        // This port is free for the server only if it leaves IPv4 alone.
        let address = format!(":{}", server.address.port());
        let (server, _) = insecure_server(&["--address", &address, "--network", "tcp6"]);
        assert!(answers_on(&server, IPV6).await);
    }
}

#[tokio::test]
async fn a_host_name_is_an_address() {
    let (server, channel) = insecure_server(&["--address", "localhost:0"]);
    assert_eq!(server.address.ip(), IPV4);
    assert_answers(&channel).await;
}

#[tokio::test]
async fn an_empty_metrics_address_turns_metrics_off() {
    let (server, channel) = insecure_server(&["--metrics-address="]);
    assert_eq!(server.metrics_address, None);
    assert_answers(&channel).await;
}

#[tokio::test]
async fn the_certificates_may_be_named_by_the_other_flag_or_the_environment() {
    let pki = Pki::generate();
    let directory = pki.directory();
    let by_flag = process::command(&["--tls-server-certs-dir", directory.path().to_str().unwrap()]);
    let mut by_environment = process::command(&[]);
    by_environment.env("TLS_SERVER_CERTS_DIR", directory.path());

    for command in [by_flag, by_environment] {
        let server = Server::spawn(command);
        assert_answers(&pki.channel(&server)).await;
    }
}

#[tokio::test]
async fn insecure_wins_over_the_directory() {
    let directory = Pki::generate().directory();
    for directory in [directory.path().to_str().unwrap(), "/no/such/directory", ""] {
        let mut command = process::command(&["--insecure"]);
        command.env("TLS_SERVER_CERTS_DIR", directory);
        let server = Server::spawn(command);
        assert_answers(&channel(server.url())).await;
    }
}

#[test]
fn a_start_without_certificates_says_what_to_do() {
    let remedies = ["--tls-certs-dir", "TLS_SERVER_CERTS_DIR", "--insecure"];
    assert_refused(&[], &remedies);
    assert_refused(&["--tls-certs-dir="], &remedies);
}

#[test]
fn a_start_with_a_missing_empty_or_cut_off_file_names_it() {
    for name in ["tls.crt", "tls.key", "ca.crt"] {
        let directory = Pki::as_crossplane_issues().directory();
        let flags = ["--tls-certs-dir", directory.path().to_str().unwrap()];
        let phrases = [flags[1], "--insecure", &format!(": {name}")];
        let file = directory.path().join(name);
        let whole = fs::read(&file).unwrap();

        for length in [0, whole.len() / 2] {
            fs::write(&file, &whole[..length]).unwrap();
            assert_refused(&flags, &phrases);
        }
        fs::remove_file(&file).unwrap();
        assert_refused(&flags, &phrases);
    }
}

#[test]
fn a_start_with_another_certificates_key_says_so() {
    let mut pki = Pki::generate();
    pki.server.key = Pki::generate().server.key;
    let directory = pki.directory();
    assert_refused(
        &["--tls-certs-dir", directory.path().to_str().unwrap()],
        &["tls.key is not a usable key for tls.crt"],
    );
}

#[test]
fn a_start_on_a_taken_port_names_the_flag_to_change() {
    let taken = TcpListener::bind((IPV4, 0)).unwrap();
    let port = taken.local_addr().unwrap().port();
    for flag in ["--address", "--metrics-address"] {
        for address in [format!("127.0.0.1:{port}"), format!(":{port}")] {
            let remedy = format!("choose another address with {flag}");
            let phrases = [&*address, "in use", &remedy];
            assert_refused(&["--insecure", flag, &address], &phrases);
        }
    }
}

#[test]
fn a_start_with_a_bad_flag_shows_the_good_form() {
    let cases: [(&[&str], &str); 5] = [
        (&["--address", "9443"], ":PORT, HOST:PORT"),
        (&["--address", ":94430"], ":PORT, HOST:PORT"),
        (&["--network", "unix"], "tcp, tcp4, tcp6"),
        (&["--network", "tcp6"], "--network allows"),
        (&["--max-recv-message-size", "0"], "1..4096"),
    ];
    for (flags, form) in cases {
        assert_refused(&[&["--insecure"], flags].concat(), &[form]);
    }
}
