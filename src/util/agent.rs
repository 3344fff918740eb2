//! What every HTTP request that ibid makes has in common.

use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

/// The caller adds its own timeouts, and its rule for redirects.
#[allow(deprecated, reason = "ring is the one provider that the crate is built with")]
pub(crate) fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    // The platform's verifier trusts the system's certificates and `SSL_CERT_FILE`, as a company's proxy needs.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder().tls_config(tls.build()).proxy(proxy).user_agent(concat!("ibid/", env!("CARGO_PKG_VERSION")))
}
