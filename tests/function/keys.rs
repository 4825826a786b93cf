//! Keys as attendees send them.

use function_upbox::api::Reason::{self, *};
use function_upbox::internals::public_key;
use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::crossplane::{ECDSA_KEY, KEY, OTHER_KEY, Scene};

const RSA: &str = include_str!("../../testkit/keys/rsa-3000.pub").trim_ascii();
const SMALL_RSA: &str = include_str!("../../testkit/keys/rsa-1024.pub").trim_ascii();
const RFC_4716: &str = include_str!("../../testkit/keys/rsa-3000.rfc4716");
const PEM: &str = include_str!("../../testkit/keys/rsa-1024.pem");
const DSA: &str = include_str!("../../testkit/keys/dsa.pub").trim_ascii();
const HARDWARE: &str = include_str!("../../testkit/keys/sk-ed25519.pub").trim_ascii();

fn one(text: &str) -> Result<String, Reason> {
    public_key::parse(text)
        .map(|key| key.text().to_owned())
        .map_err(|refusal| refusal.reason)
}

/// What an entry of `additionalPublicKeys` puts in `authorized_keys`.
fn additional(text: &str) -> Result<String, Reason> {
    let answer = Scene::upbox()
        .with(json!({"additionalPublicKeys": [text]}))
        .call();
    if let Some(problem) = answer.problems.first() {
        return Err(problem.reason);
    }
    let script = answer.for_provider("instance")["userData"]
        .as_str()
        .unwrap();
    Ok(script
        .split_once("'KEYS'\n")
        .unwrap()
        .1
        .strip_suffix("\nKEYS")
        .unwrap()
        .to_owned())
}

fn wrapped(text: &str, width: usize, separator: &str) -> String {
    let (key, comment) = text.rsplit_once(' ').unwrap();
    let pieces: Vec<_> = key
        .as_bytes()
        .chunks(width)
        .map(|it| str::from_utf8(it).unwrap())
        .collect();
    format!("{} {comment}", pieces.join(separator))
}

fn without_comment(key: &str) -> &str {
    key.rsplit_once(' ').unwrap().0
}

#[test]
fn a_valid_key_is_passed_on_exactly_as_typed() {
    let bare = without_comment(KEY);
    for key in [
        KEY,
        RSA,
        SMALL_RSA,
        bare,
        &KEY.replace(' ', "  "),
        &KEY.replace(' ', "\t"),
        &format!("{bare} corp\\user 02 'é\u{a0}語' $(id) my PRIVATE KEY's twin, ssh-rsa"),
    ] {
        assert_eq!(one(key).as_deref(), Ok(key));
        assert_eq!(additional(key).as_deref(), Ok(key));
    }
}

#[test]
fn what_has_one_reading_is_mended() {
    for key in [KEY, RSA] {
        for sent in [
            format!("  {key}\r\n"),
            format!("\u{feff}{key}"),
            format!("{key}\u{200b}\r"),
            key.replace(' ', "\u{a0}"),
            key.replace(' ', "\n"),
            format!("“{key}”"),
            format!("```\n{key}\n```\n"),
            key.replacen('s', "S", 1),
            key.split_once(' ').unwrap().1.to_owned(),
            wrapped(key, 64, "\n"),
            wrapped(key, 72, "\r\n  "),
            wrapped(key, 76, " "),
        ] {
            assert_eq!(one(&sent).as_deref(), Ok(key), "{sent:?}");
            assert_eq!(additional(&sent).as_deref(), Ok(key), "{sent:?}");
        }
    }
}

#[test]
fn puttygens_format_is_mended_also_after_mail_or_yaml() {
    let continued = RFC_4716.replace("@example", "@\\\nexample");
    for sent in [
        RFC_4716,
        &RFC_4716.replace('\n', "\r\n"),
        &RFC_4716.replace('\n', " "),
        &RFC_4716.replace("----", "——"),
        &continued,
    ] {
        assert_eq!(one(sent).as_deref(), Ok(RSA), "{sent}");
        assert_eq!(additional(sent).as_deref(), Ok(RSA), "{sent}");
    }
}

#[test]
fn the_rest_is_refused_by_name() {
    let blob = KEY.split(' ').nth(1).unwrap();
    for (sent, reason) in [
        ("hello", InvalidPublicKey),
        ("KEYS", InvalidPublicKey),
        ("~/.ssh/id_ed25519.pub", InvalidPublicKey),
        (PEM, InvalidPublicKey),
        (&format!("here is my key: {KEY}"), InvalidPublicKey),
        (&format!("user-01 {KEY}"), InvalidPublicKey),
        (&RSA[..200], TruncatedKey),
        (&format!("{}… user-01", &RSA[..60]), TruncatedKey),
        ("ssh-rsa", TruncatedKey),
        (&format!("ssh-rsa {blob}"), TruncatedKey),
        (&RFC_4716[..200], TruncatedKey),
        (
            "256 SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU user-01 (ED25519)",
            FingerprintGiven,
        ),
        (
            "ssh-rsa 2048 d4:1d:8c:d9:8f:00:b2:04:e9:80:09:98:ec:f8:42:7e",
            FingerprintGiven,
        ),
        (&format!("{KEY} {OTHER_KEY}"), MultipleKeys),
        (&format!("{KEY}{RSA}"), MultipleKeys),
    ] {
        assert_eq!(
            (one(sent), additional(sent)),
            (Err(reason), Err(reason)),
            "{sent}"
        );
    }
}

#[test]
fn a_key_cut_at_any_length_is_never_accepted() {
    let key = without_comment(SMALL_RSA);
    for length in "ssh-rsa".len()..key.len() {
        assert_eq!(one(&key[..length]), Err(TruncatedKey), "{length}");
    }
}

#[test]
fn only_additional_keys_may_be_what_ec2_does_not_import() {
    for (sent, reason) in [
        (ECDSA_KEY, UnsupportedKeyType),
        (DSA, UnsupportedKeyType),
        (HARDWARE, UnsupportedKeyType),
        (&format!("{KEY}\n{OTHER_KEY}\n"), MultipleKeys),
        (
            &format!(r#"no-pty,command="echo \"AAAA b\"" {KEY}"#),
            InvalidPublicKey,
        ),
        (&format!("# helpers\n\n  {KEY}"), InvalidPublicKey),
    ] {
        assert_eq!(one(sent), Err(reason), "{sent}");
        assert_eq!(additional(sent).as_deref(), Ok(sent));
    }
}

#[test]
fn each_key_of_an_entry_is_mended_and_a_stray_line_is_not_swallowed() {
    let sent = format!(
        "# helpers\r\n{}\r\n{RFC_4716}{ECDSA_KEY}\r\n",
        wrapped(KEY, 64, "\r\n")
    );
    assert_eq!(
        additional(&sent),
        Ok(format!("# helpers\n{KEY}\n{RSA}\n{ECDSA_KEY}"))
    );
    assert_eq!(additional(&format!("{KEY}\nKEYS")), Err(InvalidPublicKey));
    assert_eq!(
        additional(&format!("{}\nSHA256:47DEQpj8HBSa", without_comment(KEY))),
        Err(FingerprintGiven)
    );
}

#[test]
fn a_private_key_in_any_format_is_never_passed_on_or_quoted() {
    // Headers and first bytes are real; the rest stands for the secret.
    let body = "hiddenHIDDENhiddenHIDDENhiddenHIDDENhiddenHIDDEN";
    let armoured = |kind| {
        format!("-----BEGIN {kind}PRIVATE KEY-----\n{body}\n-----END {kind}PRIVATE KEY-----\n")
    };
    for private in [
        armoured("OPENSSH "),
        armoured("RSA "),
        armoured("ENCRYPTED "),
        armoured("").replace('\n', " "),
        armoured("").replace(' ', "\u{a0}"),
        format!("---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\n{body}"),
        format!(
            "PuTTY-User-Key-File-3: ssh-ed25519\nPublic-Lines: 1\n{}\nPrivate-Lines: 1\n{body}",
            KEY.split(' ').nth(1).unwrap()
        ),
        format!("b3BlbnNzaC1rZXktdjEAAAAABG5vbmU{body}"),
        format!("MIIEowIBAAKCAQEA{body}"),
        format!("MC4CAQAwBQYDK2VwBCIEI{body}"),
    ] {
        for sent in [
            private.clone(),
            format!("{KEY}\n{private}"),
            format!("{KEY} {}", private.replace('\n', " ")),
            format!("# {}", private.replace('\n', "\n# ")),
        ] {
            assert_eq!(
                (one(&sent), additional(&sent)),
                (Err(PrivateKeyGiven), Err(PrivateKeyGiven)),
                "{sent}"
            );
            let users = json!({"user-01": {"publicKey": sent}, "user-02": {"additionalPublicKeys": [sent]}, sent.clone(): {"publicKey": KEY}});
            let answer = Scene::set(3).with(json!({"users": users})).call();
            assert_eq!(answer.keys(), ["upbox-user-03"]);
            assert!(!answer.said().contains("HIDDEN"), "{}", answer.said());
        }
    }
}

#[test]
fn a_comment_that_the_provider_would_evaluate_is_dropped() {
    let bare = without_comment(KEY);
    assert_eq!(one(&format!("{bare} ${{file(x)}}")).as_deref(), Ok(bare));
}
