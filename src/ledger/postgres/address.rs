//! Reads a database's URL. No message quotes it, since any part of one that is malformed may be the password.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Certificates};
use crate::error::{Error, Result};

const DEFAULT_PORT: u16 = 5432;
const CONNECT_WITHIN: Duration = Duration::from_secs(2);

/// Options of libpq's that the driver lacks. Only a known name is safe to quote.
const UNSUPPORTED: [&str; 8] =
    ["gssencmode", "passfile", "require_auth", "requirepeer", "service", "sslcrl", "sslpassword", "sslsni"];

pub(super) struct Address {
    pub places: Vec<Place>,
    pub tls: MakeRustlsConnect,
    /// For each place, from dialling to being logged in.
    pub connect_within: Duration,
}

/// One of the servers that may be the primary.
pub(super) struct Place {
    pub host: Host,
    /// Dialled in place of the host, whose name the certificate must still have.
    pub ip: Option<IpAddr>,
    pub port: u16,
    pub login: Config,
}

impl Place {
    pub fn name(&self) -> String {
        match &self.host {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        }
    }
}

fn malformed(problem: &str) -> Error {
    Error::Invalid(format!(
        "the database's address {problem}. Write it as postgres://ROLE:PASSWORD@HOST:PORT/NAME, and percent-encode \
         any @ / ? # or % in the password"
    ))
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let url = url.trim();
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
            return Err(malformed("does not start with postgres://"));
        }
        // The driver takes all before the first `@` for the role and the password.
        let (login, rest) = url.split_at(url.find('@').unwrap_or(0));
        if rest.matches('@').count() > 1 || login.split_once('?').is_some_and(|(_, query)| query.contains('=')) {
            return Err(malformed("has an @ that does not end the password"));
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut mode, mut certificates, mut others) = (None, Certificates::default(), Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
            match key {
                "sslmode" => mode = Some(value),
                "sslrootcert" => certificates.roots = Some(PathBuf::from(value)),
                "sslcert" => certificates.own = Some(PathBuf::from(value)),
                "sslkey" => certificates.key = Some(PathBuf::from(value)),
                // ibid always takes the primary, speaks UTF-8, and watches its connections itself.
                "target_session_attrs" | "client_encoding" | "fallback_application_name" | "keepalives_count" => {}
                "gssencmode" if value != "require" => {}
                _ if UNSUPPORTED.contains(&key) => {
                    return Err(Error::Invalid(format!(
                        "the database's address sets {key}, which ibid lacks. Leave it out"
                    )));
                }
                _ => others.push(option),
            }
        }
        let mut config: Config = format!("{login}{place}?{}", others.join("&"))
            .parse()
            .map_err(|_| malformed("has a port or an option that cannot be read"))?;
        if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("ibid");
        }
        let insists = match mode.as_deref() {
            Some("disable") => Some(false),
            Some("require" | "verify-ca" | "verify-full") => Some(true),
            None | Some("allow" | "prefer") => (certificates != Certificates::default()).then_some(true),
            Some(_) => return Err(malformed("has an sslmode other than verify-full, require or disable")),
        };
        let places = places(&config, insists)?;
        let is_used = places.iter().any(|place| place.login.get_ssl_mode() == SslMode::Require);
        let connect_within = config.get_connect_timeout().copied().unwrap_or(CONNECT_WITHIN);
        Ok(Self { places, tls: tls::connector(is_used.then_some(&certificates))?, connect_within })
    }
}

/// Unless the address `insists` on TLS or on none, only what stays on this machine is plain.
fn places(config: &Config, insists: Option<bool>) -> Result<Vec<Place>> {
    let (hosts, ports) = (config.get_hosts(), config.get_ports());
    if hosts.is_empty() || hosts.contains(&Host::Tcp(String::new())) {
        return Err(malformed("names no host"));
    }
    let place = |(at, host): (usize, &Host)| {
        let (ip, mut login) = (config.get_hostaddrs().get(at).copied(), config.clone());
        let uses_tls = match host {
            Host::Tcp(name) => {
                insists.unwrap_or(!ip.or(name.parse().ok()).map_or(name == "localhost", |ip| ip.is_loopback()))
            }
            #[cfg(unix)]
            Host::Unix(_) => false,
        };
        login.ssl_mode(if uses_tls { SslMode::Require } else { SslMode::Disable });
        Place { host: host.clone(), ip, port: ports.get(at).or(ports.first()).copied().unwrap_or(DEFAULT_PORT), login }
    };
    Ok(hosts.iter().enumerate().map(place).collect())
}
