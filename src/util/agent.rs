//! What every HTTP request that ibid makes has in common.

use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy, ProxyBuilder};

/// The caller adds its own timeouts, and its rule for redirects.
#[allow(deprecated, reason = "ring is the one provider that the crate is built with")]
pub(crate) fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    // The platform's verifier trusts the system's certificates and `SSL_CERT_FILE`, as a company's proxy needs.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Agent::config_builder().tls_config(tls.build()).proxy(proxy).user_agent(concat!("ibid/", env!("CARGO_PKG_VERSION")))
}

/// The proxy that the environment names for `url`. One that cannot be used is an error: going direct would bypass it.
pub(crate) fn proxy_for(url: &str) -> Result<Option<Proxy>, String> {
    proxy_among(url, |name| std::env::var(name).ok())
}

fn proxy_among(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let set = |name: &str| {
        let values = [name.to_owned(), name.to_lowercase()].into_iter().filter_map(|name| variable(&name));
        values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
    };
    let mut names = ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"];
    if url.starts_with("http:") {
        names.reverse();
    }
    let Some((name, address)) = names.into_iter().find_map(|name| Some((name, set(name)?))) else { return Ok(None) };
    // The address is not echoed, since it may hold a password.
    let unusable = |_| format!("{name} is not the address of an HTTP or SOCKS proxy, such as socks5h://127.0.0.1:1080");
    let named = Proxy::new(&address).map_err(unusable)?;
    // Only the builder takes exceptions.
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    proxy = named.username().into_iter().fold(proxy, ProxyBuilder::username);
    proxy = named.password().into_iter().fold(proxy, ProxyBuilder::password);
    let exceptions = set("NO_PROXY").unwrap_or_default();
    proxy = exceptions.split(',').map(str::trim).filter(|host| !host.is_empty()).fold(proxy, ProxyBuilder::no_proxy);
    proxy.resolve_target(named.resolve_target()).build().map(Some).map_err(unusable)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<Proxy>, String> {
        proxy_among(url, |wanted| variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).into()))
    }

    #[test]
    fn the_schemes_own_proxy_comes_first_and_an_unusable_one_is_an_error() {
        let all = [("ALL_PROXY", "socks5h://ann:p%40ss@all:1"), ("https_proxy", "secure:2"), ("NO_PROXY", "a, .b")];
        assert_eq!(chosen("https://c", &all).unwrap().unwrap().host(), "secure");
        let socks = chosen("http://c", &all).unwrap().unwrap();
        assert_eq!((socks.host(), socks.port(), socks.password()), ("all", 1, Some("p@ss")));
        assert!(!socks.resolve_target() && socks.is_no_proxy(&"http://x.b".parse().unwrap()));
        assert!(chosen("https://c", &[("HTTPS_PROXY", "")]).unwrap().is_none());
        let problem = chosen("https://c", &[("ALL_PROXY", "gopher://ann:tulip@all")]).unwrap_err();
        assert!(problem.contains("ALL_PROXY") && !problem.contains("tulip"));
    }
}
