//! Who gets in, and certificates that change.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use testkit::server::client::{assert_answers, call, channel, request};
use testkit::server::pki::Pki;
use testkit::server::process::{PATIENCE, Server};
use tonic::transport::Channel;

fn assert_reloads_within_ten_seconds(server: &Server) {
    let changed = Instant::now();
    server.wait_for_log("certificates reloaded", 1);
    assert!(changed.elapsed() < Duration::from_secs(10));
}

async fn assert_refused(channel: &Channel) {
    assert!(call(channel, request("")).await.is_err());
}

#[tokio::test]
async fn certificates_as_crossplane_issues_them_work() {
    let pki = Pki::as_crossplane_issues();
    assert!(pki.server.key.contains("BEGIN RSA PRIVATE KEY"));
    let (server, _directory) = pki.serve();
    assert_answers(&pki.channel(&server)).await;
}

#[tokio::test]
async fn a_client_without_our_authoritys_client_certificate_is_refused_and_logged() {
    let pki = Pki::as_crossplane_issues();
    let (server, _directory) = pki.serve();
    let foreign = pki.with_client(Pki::generate().client);
    // Every function's server certificate comes from the same authority.
    let another_function = pki.with_client(Some(pki.server.clone()));
    let strangers = [
        (pki.with_client(None).channel(&server), "no certificates"),
        (foreign.channel(&server), "UnknownIssuer"),
        (another_function.channel(&server), "extended key usage"),
        (channel(server.url()), "corrupt message"),
    ];
    for (index, (channel, cause)) in strangers.iter().enumerate() {
        assert_refused(channel).await;
        let line = server.wait_for_log("TLS handshake failed", index + 1);
        assert!(line["error"].as_str().unwrap().contains(cause), "{line}");
    }
    assert_answers(&pki.channel(&server)).await;
}

#[tokio::test]
async fn rewritten_files_serve_new_connections_and_leave_open_ones_alone() {
    let (old, new) = (Pki::as_crossplane_issues(), Pki::generate());
    let (server, directory) = old.serve();
    let open = old.channel(&server);
    assert_answers(&open).await;

    new.write(directory.path());
    assert_reloads_within_ten_seconds(&server);

    assert_answers(&new.channel(&server)).await;
    assert_refused(&new.with_client(old.client).channel(&server)).await;
    assert_answers(&open).await;
}

#[tokio::test]
async fn a_change_of_the_authority_alone_is_followed_and_it_may_be_a_bundle() {
    let (first, second) = (Pki::as_crossplane_issues(), Pki::generate());
    let (server, directory) = first.serve();

    let bundle = [&*first.authority, &second.authority].concat();
    fs::write(directory.path().join("ca.crt"), bundle).unwrap();
    assert_reloads_within_ten_seconds(&server);

    assert_answers(&first.channel(&server)).await;
    assert_answers(&first.with_client(second.client).channel(&server)).await;
}

#[tokio::test]
async fn the_kubelets_swap_of_a_symlink_is_followed() {
    let new = Pki::generate();
    let (old_files, new_files) = (Pki::generate().directory(), new.directory());
    let mount = TempDir::new().unwrap();
    let path = |name| mount.path().join(name);
    symlink(old_files.path(), path("..data")).unwrap();
    for name in ["tls.crt", "tls.key", "ca.crt"] {
        symlink(format!("..data/{name}"), path(name)).unwrap();
    }
    let server = Server::start(&["--tls-certs-dir", mount.path().to_str().unwrap()]);

    symlink(new_files.path(), path("..data_tmp")).unwrap();
    fs::rename(path("..data_tmp"), path("..data")).unwrap();
    assert_reloads_within_ten_seconds(&server);

    assert_answers(&new.channel(&server)).await;
}

#[tokio::test]
async fn a_half_written_set_keeps_the_last_good_one_until_it_is_whole() {
    let (old, new) = (Pki::as_crossplane_issues(), Pki::generate());
    let (server, directory) = old.serve();
    let steps = [
        ("tls.crt", &*new.server.certificate, "tls.key is not"),
        ("ca.crt", &new.authority[..100], "ca.crt: "),
        ("tls.key", "", "tls.key: "),
    ];
    for (index, (name, content, cause)) in steps.into_iter().enumerate() {
        fs::write(directory.path().join(name), content).unwrap();
        let line = server.wait_for_log("keeping the last good certificates", index + 1);
        assert!(line["error"].as_str().unwrap().contains(cause), "{line}");
        assert_answers(&old.channel(&server)).await;
    }

    new.write(directory.path());
    assert_reloads_within_ten_seconds(&server);
    assert_answers(&new.channel(&server)).await;
}

#[tokio::test]
async fn stalled_handshakes_block_nobody_and_are_closed_in_the_end() {
    let pki = Pki::generate();
    let (server, _directory) = pki.serve();
    let start_of_a_hello = [0x16, 0x03, 0x01];
    let stalled = [&[][..], &start_of_a_hello].map(|sent| {
        let mut socket = TcpStream::connect(server.address).unwrap();
        socket.write_all(sent).unwrap();
        socket
    });

    assert_answers(&pki.channel(&server)).await;

    for socket in &stalled {
        socket.set_nonblocking(true).unwrap();
        assert!(socket.peek(&mut [0]).is_err(), "it should still be open");
    }
    for mut socket in stalled {
        socket.set_nonblocking(false).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        assert_eq!(socket.read(&mut [0]).unwrap(), 0);
    }
}
