//! Certificates for a server, made by `openssl` as an operator would.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::printed;

pub struct Certificate(TempDir);

impl Certificate {
    pub fn authority() -> Self {
        Self::new("/CN=Test authority", |_| {})
    }

    /// `name` is a subjectAltName, as in `IP:127.0.0.1`.
    pub fn self_signed(name: &str) -> Self {
        Self::new("/CN=Test server", |request| {
            request.args(["-addext", &format!("subjectAltName={name}")]);
        })
    }

    pub fn issue(&self, name: &str) -> Self {
        Self::new("/CN=Test server", |request| {
            request.args(["-addext", &format!("subjectAltName={name}"), "-addext", "basicConstraints=CA:FALSE"]);
            request.arg("-CA").arg(self.file()).arg("-CAkey").arg(self.key());
        })
    }

    pub fn file(&self) -> PathBuf {
        self.0.path().join("certificate.pem")
    }

    pub fn key(&self) -> PathBuf {
        self.0.path().join("key.pem")
    }

    fn new(subject: &str, complete: impl FnOnce(&mut Command)) -> Self {
        let (made, mut request) = (Self(tempfile::tempdir().unwrap()), Command::new("openssl"));
        request.args(["req", "-x509", "-noenc", "-days", "2", "-subj", subject]);
        request.args(["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]);
        request.arg("-out").arg(made.file()).arg("-keyout").arg(made.key());
        complete(&mut request);
        printed(&mut request);
        made
    }
}
