//! TLS for PostgreSQL, with the meanings that libpq gives to `sslmode` and its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

/// The parameters of a URL that [`Tls::new`] reads.
pub const PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

pub struct Tls {
    /// How to try connecting, in order.
    pub attempts: &'static [SslMode],
    pub connector: MakeRustlsConnect,
}

impl Tls {
    /// `given` finds a parameter in the URL. The environment and `~/.postgresql` supply the rest.
    pub fn new(given: impl Fn(&str) -> Option<String>) -> Result<Tls> {
        let setting = |name: &str| {
            let variable = || std::env::var(format!("PG{}", name.to_uppercase())).ok();
            given(name).or_else(variable).filter(|value| !value.is_empty())
        };
        let is_system = setting("sslrootcert").is_some_and(|file| file == "system");
        let mode = setting("sslmode");
        let mode = mode.as_deref().unwrap_or(if is_system { "verify-full" } else { "prefer" });
        let attempts: &[SslMode] = match mode {
            "disable" => &[SslMode::Disable],
            "allow" => &[SslMode::Disable, SslMode::Require],
            "prefer" => &[SslMode::Prefer, SslMode::Disable],
            "require" | "verify-ca" | "verify-full" => &[SslMode::Require],
            _ => {
                return Err(Error::input(
                    "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        if is_system && mode != "verify-full" {
            return Err(Error::input("`sslrootcert=system` needs `sslmode=verify-full`")
                .help("anyone can get a public authority to sign a certificate for another name"));
        }
        let file = |name: &str, default: &str| {
            let in_home = || Some(std::env::home_dir()?.join(".postgresql").join(default));
            let path = setting(name).map(PathBuf::from);
            path.or_else(|| in_home().filter(|path| path.exists())).filter(|_| mode != "disable")
        };

        #[expect(deprecated, reason = "it lacks only post-quantum key exchange")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let trusted = match file("sslrootcert", "root.crt") {
            _ if is_system => Some(Trusted::public()),
            Some(path) => Some(Trusted::read(&path)?),
            None if mode.starts_with("verify") => {
                return Err(Error::input(format!("`sslmode={mode}` needs a root certificate"))
                    .help("set `sslrootcert` to its file, or to `system` for a public authority"));
            }
            None => None,
        };
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { trusted, checks_name: mode == "verify-full", algorithms };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(Error::input)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (file("sslcert", "postgresql.crt"), file("sslkey", "postgresql.key"))
        {
            (None, _) => builder.with_no_client_auth(),
            (Some(path), None) => return Err(Error::io(path, "there is no `sslkey` for it")),
            (Some(path), Some(key_path)) => {
                let key = PrivateKeyDer::from_pem_slice(&read(&key_path)?)
                    .map_err(|_| Error::io(&key_path, "this is no unencrypted PEM key"))?;
                let config = builder.with_client_auth_cert(certificates(&path)?, key);
                config.map_err(|cause| Error::io(&path, cause))?
            }
        };
        // `sslnegotiation=direct` needs this.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Tls { attempts, connector: MakeRustlsConnect::new(config) })
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::io(path, cause))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(path)?).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| Error::io(path, "this is no PEM certificate"))
}

#[derive(Debug)]
struct Trusted {
    roots: RootCertStore,
    /// The same as they were listed, since one may be the server's own.
    listed: Vec<CertificateDer<'static>>,
}

impl Trusted {
    fn public() -> Trusted {
        let roots = webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect();
        Trusted { roots, listed: Vec::new() }
    }

    fn read(path: &Path) -> Result<Trusted> {
        let (listed, mut roots) = (certificates(path)?, RootCertStore::empty());
        for certificate in &listed {
            roots.add(certificate.clone()).map_err(|cause| Error::io(path, cause))?;
        }
        Ok(Trusted { roots, listed })
    }
}

#[derive(Debug)]
struct Verifier {
    /// With none, the connection is encrypted but any server is believed.
    trusted: Option<Trusted>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

/// OpenSSL marks a self-signed certificate as an authority's, and lets a server use it all the
/// same. Webpki objects, though only after it has checked the dates.
fn is_authority_as_server(fault: &rustls::Error) -> bool {
    matches!(fault, rustls::Error::InvalidCertificate(CertificateError::Other(other))
        if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(Trusted { roots, listed }) = &self.trusted {
            let (parsed, all) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
            match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, all) {
                Err(fault) if is_authority_as_server(&fault) && !listed.contains(certificate) => {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                Err(fault) if !is_authority_as_server(&fault) => return Err(fault),
                _ if self.checks_name => verify_server_name(&parsed, name)?,
                _ => {}
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<rustls::SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
