//! Mutual TLS from a directory whose files may change while we serve.

use std::{
    convert::Infallible,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};
use rustls::{
    RootCertStore, ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";
const AUTHORITY: &str = "ca.crt";

/// Polling sees every way to change a file, the kubelet's swap of a symlink too.
const POLL: Duration = Duration::from_secs(1);

/// The acceptor made from the last good set of files.
pub type Current = watch::Receiver<TlsAcceptor>;

/// A certificate directory, and the acceptor that follows it.
pub struct Certificates {
    directory: PathBuf,
    loaded: Files,
    acceptor: watch::Sender<TlsAcceptor>,
}

impl Certificates {
    pub fn load(directory: &Path) -> anyhow::Result<Self> {
        let loaded = Files::read(directory);
        let acceptor = loaded.acceptor().with_context(|| {
            format!(
                "cannot use the certificates in {}; point --tls-certs-dir at a directory with \
                 {CERTIFICATE}, {KEY} and {AUTHORITY} in PEM, or pass --insecure for local use",
                directory.display()
            )
        })?;
        Ok(Self {
            directory: directory.to_owned(),
            loaded,
            acceptor: watch::Sender::new(acceptor),
        })
    }

    pub fn current(&self) -> Current {
        self.acceptor.subscribe()
    }

    /// Loads the files again whenever they have changed.
    pub async fn follow(mut self) -> Infallible {
        let mut previous = self.loaded.clone();
        loop {
            tokio::time::sleep(POLL).await;
            let files = Files::read(&self.directory);
            // A new CA beside the old certificate is usable, so wait until the writer is done.
            if files == previous && files != self.loaded {
                self.reload(files.clone());
            }
            previous = files;
        }
    }

    fn reload(&mut self, files: Files) {
        match files.acceptor() {
            Ok(acceptor) => {
                self.acceptor.send_replace(acceptor);
                tracing::info!("certificates reloaded");
            }
            Err(error) => tracing::warn!(
                error = format!("{error:#}"),
                "keeping the last good certificates"
            ),
        }
        self.loaded = files;
    }
}

/// A file's bytes, or why it could not be read.
type Content = Result<Vec<u8>, String>;

/// What the directory held at one moment.
#[derive(Clone, PartialEq)]
struct Files {
    certificate: Content,
    key: Content,
    authority: Content,
}

impl Files {
    fn read(directory: &Path) -> Self {
        let read = |name| fs::read(directory.join(name)).map_err(|error| error.to_string());
        Self {
            certificate: read(CERTIFICATE),
            key: read(KEY),
            authority: read(AUTHORITY),
        }
    }

    fn acceptor(&self) -> anyhow::Result<TlsAcceptor> {
        let chain = certificates(&self.certificate).context(CERTIFICATE)?;
        let key = private_key(&self.key).context(KEY)?;
        let roots = roots(&self.authority).context(AUTHORITY)?;

        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let clients =
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build()?;
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(clients)
            .with_single_cert(chain, key)
            .with_context(|| format!("{KEY} is not a usable key for {CERTIFICATE}"))?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

fn bytes(content: &Content) -> anyhow::Result<&[u8]> {
    content
        .as_deref()
        .map_err(|error| anyhow::Error::msg(error.clone()))
}

// The PEM parser's errors are left out below: they quote the file, which may be a key.

fn certificates(content: &Content) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(bytes(content)?).collect();
    let certificates = parsed.ok().context("the PEM is cut off or damaged")?;
    ensure!(
        !certificates.is_empty(),
        "there is no PEM certificate in it"
    );
    Ok(certificates)
}

fn private_key(content: &Content) -> anyhow::Result<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_slice(bytes(content)?)
        .ok()
        .context("there is no whole, unencrypted PEM private key in it")
}

fn roots(content: &Content) -> anyhow::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(content)? {
        roots.add(certificate)?;
    }
    Ok(roots)
}
