//! Certificate authorities, each with a server's and a client's certificate.

use std::fs;
use std::path::Path;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, ExtendedKeyUsagePurpose, IsCa, KeyPair,
};
use tempfile::TempDir;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};

use super::process::{PATIENCE, Server};

const SERVER_NAME: &str = "function-upbox.crossplane-system";

/// Everything in PEM.
#[derive(Clone)]
pub struct Pki {
    pub authority: String,
    pub server: Leaf,
    pub client: Option<Leaf>,
}

#[derive(Clone)]
pub struct Leaf {
    pub certificate: String,
    pub key: String,
}

impl Pki {
    pub fn as_crossplane_issues() -> Self {
        let directory = Path::new("tests/server/fixtures/test-only-certificates");
        let read = |name: &str| fs::read_to_string(directory.join(name)).unwrap();
        let leaf = |name| Leaf {
            certificate: read(&format!("{name}.crt")),
            key: read(&format!("{name}.key")),
        };
        Self {
            authority: read("ca.crt"),
            server: leaf("server"),
            client: Some(leaf("client")),
        }
    }

    /// A new authority, with ECDSA keys in PKCS#8.
    pub fn generate() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let leaf = |name: &str, usage| {
            let key = KeyPair::generate().unwrap();
            let mut params = CertificateParams::new([name.to_owned()]).unwrap();
            params.extended_key_usages = vec![usage];
            Leaf {
                certificate: params.signed_by(&key, &issuer).unwrap().pem(),
                key: key.serialize_pem(),
            }
        };
        Self {
            authority: issuer.pem(),
            server: leaf(SERVER_NAME, ExtendedKeyUsagePurpose::ServerAuth),
            client: Some(leaf("crossplane", ExtendedKeyUsagePurpose::ClientAuth)),
        }
    }

    /// The same, but the client presents `client`.
    pub fn with_client(&self, client: Option<Leaf>) -> Self {
        Self {
            client,
            ..self.clone()
        }
    }

    /// Writes the server's three files.
    pub fn write(&self, directory: &Path) {
        fs::write(directory.join("ca.crt"), &self.authority).unwrap();
        fs::write(directory.join("tls.crt"), &self.server.certificate).unwrap();
        fs::write(directory.join("tls.key"), &self.server.key).unwrap();
    }

    pub fn directory(&self) -> TempDir {
        let directory = TempDir::new().unwrap();
        self.write(directory.path());
        directory
    }

    /// A server with these certificates, and the directory that it watches.
    pub fn serve(&self) -> (Server, TempDir) {
        let directory = self.directory();
        let server = Server::start(&["--tls-certs-dir", directory.path().to_str().unwrap()]);
        (server, directory)
    }

    /// A channel that makes a new handshake on its first call.
    pub fn channel(&self, server: &Server) -> Channel {
        let mut tls = ClientTlsConfig::new()
            .domain_name(SERVER_NAME)
            .ca_certificate(Certificate::from_pem(&self.authority));
        if let Some(client) = &self.client {
            tls = tls.identity(Identity::from_pem(&client.certificate, &client.key));
        }
        let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap();
        let endpoint = endpoint.tls_config(tls).unwrap();
        endpoint.timeout(PATIENCE).connect_lazy()
    }
}
