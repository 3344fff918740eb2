//! TLS to the database, whose certificate is always verified.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

/// PEM files.
#[derive(Default, PartialEq)]
pub(super) struct Certificates {
    /// Without them, the system's.
    pub roots: Option<PathBuf>,
    pub own: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

fn unusable(file: &Path, problem: impl Display) -> Error {
    Error::input(file.display(), format!("it cannot be used for TLS ({problem})"), "Name a PEM file")
}

fn read(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(|error| unusable(file, error))
}

/// Without `certificates` it trusts nobody, and spares a plain connection the reading of the system's.
#[allow(deprecated, reason = "ring is the one provider that the crate is built with")]
pub(super) fn connector(certificates: Option<&Certificates>) -> Result<MakeRustlsConnect> {
    let failed = |error: rustls::Error| {
        Error::Invalid(format!("TLS cannot be set up ({error}). Name the database's authority with sslrootcert"))
    };
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider)).with_safe_default_protocol_versions();
    let builder = builder.map_err(failed)?;
    let Some(Certificates { roots, own, key }) = certificates else {
        return Ok(MakeRustlsConnect::new(
            builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth(),
        ));
    };
    let verifier: Arc<dyn ServerCertVerifier> = match roots.as_deref().filter(|&file| file != Path::new("system")) {
        None => Arc::new(rustls_platform_verifier::Verifier::new(provider).map_err(failed)?),
        Some(file) => {
            let (named, mut store) = (read(file)?, RootCertStore::empty());
            store.add_parsable_certificates(named.iter().cloned());
            let chains = WebPkiServerVerifier::builder_with_provider(store.into(), provider).build();
            Arc::new(Named { chains: chains.map_err(|_| unusable(file, "it holds no certificate"))?, named })
        }
    };
    let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
    let config = match (own, key) {
        (None, None) => builder.with_no_client_auth(),
        (Some(own), Some(file)) => {
            let key = PrivateKeyDer::from_pem_file(file).map_err(|_| unusable(file, "no private key can be read"))?;
            builder.with_client_auth_cert(read(own)?, key).map_err(|error| unusable(own, error))?
        }
        _ => return Err(Error::Invalid("the database's address has only one of sslcert and sslkey. Give both".into())),
    };
    Ok(MakeRustlsConnect::new(config))
}

/// Trusts the named certificates as authorities, and each as itself: one that signed itself is mostly marked as an
/// authority, which rustls does not take from a server.
#[derive(Debug)]
struct Named {
    chains: Arc<WebPkiServerVerifier>,
    named: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Named {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.chains.verify_server_cert(own, chain, name, ocsp, now) {
            // Its dates are checked first, and have errors of their own.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_))) if self.named.contains(own) => {
                verify_server_name(&ParsedCertificate::try_from(own)?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
