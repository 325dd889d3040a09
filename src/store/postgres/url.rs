//! A connection string, in either of libpq's forms: a URL, or keywords with values.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

/// No message quotes a value, which may be a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadUrl {
    #[error(
        "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any special character percent-encoded; \
         or KEY=VALUE with spaces between, and 'quotes' round a value that has a space"
    )]
    Form,
    #[error("the parameter `{0}` is not supported")]
    Unsupported(String),
    #[error("the parameter `{0}` has a value that it cannot take")]
    Value(String),
    #[error("`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full")]
    Mode,
    #[error("`target_session_attrs` must be any, read-write or primary, since ERGO writes")]
    ReadOnly,
    #[error("`host`, `hostaddr` and `port` must list as many as each other, or one port")]
    HostCount,
    #[error("`sslcert` and `sslkey` go together")]
    HalfAnIdentity,
}

/// libpq's, in rising strictness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SslMode {
    Disable,
    Allow,
    #[default]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone, Default)]
pub(crate) struct DatabaseUrl {
    /// One for each host.
    pub(super) hosts: Vec<Config>,
    pub(super) mode: SslMode,
    /// `sslrootcert`.
    pub root_certificate: Option<PathBuf>,
    /// `sslcert` and `sslkey`.
    pub identity: Option<(PathBuf, PathBuf)>,
}

type Parameters = Vec<(String, String)>;

impl DatabaseUrl {
    pub fn parse(text: &str) -> Result<DatabaseUrl, BadUrl> {
        let text = text.trim();
        let is_url = text.starts_with("postgres://") || text.starts_with("postgresql://");
        let (base, mut parameters) = if is_url { split_url(text)? } else { (Config::new(), split_keywords(text)?) };
        let mut take =
            |key: &str| Vec::from_iter(parameters.extract_if(.., |(it, _)| it == key).map(|(_, value)| value));
        let mode = match take("sslmode").pop().as_deref() {
            None | Some("prefer") => SslMode::Prefer,
            Some("disable") => SslMode::Disable,
            Some("allow") => SslMode::Allow,
            Some("require") => SslMode::Require,
            Some("verify-ca") => SslMode::VerifyCa,
            Some("verify-full") => SslMode::VerifyFull,
            Some(_) => return Err(BadUrl::Mode),
        };
        let (root, certificate, key) = (take("sslrootcert").pop(), take("sslcert").pop(), take("sslkey").pop());
        if certificate.is_some() != key.is_some() {
            return Err(BadUrl::HalfAnIdentity);
        }
        let needs_primary = match take("target_session_attrs").pop().as_deref() {
            None | Some("any") => false,
            Some("read-write" | "primary") => true,
            Some(_) => return Err(BadUrl::ReadOnly),
        };
        let places = ["host", "hostaddr", "port"].map(|key| take(key).join(","));
        parameters.extend(needs_primary.then(|| ("target_session_attrs".to_owned(), "read-write".to_owned())));
        let is_system = root.as_deref() == Some("system");
        Ok(DatabaseUrl {
            hosts: each_host(&base, places, &shared(&base, &parameters)?)?,
            mode: if is_system { SslMode::VerifyFull } else { mode },
            root_certificate: root.filter(|_| !is_system).map(PathBuf::from),
            identity: certificate.zip(key).map(|(certificate, key)| (certificate.into(), key.into())),
        })
    }

    /// For the setting `database_ca`, which has always meant that everything is checked.
    pub fn trust_only(&mut self, root_certificate: PathBuf) {
        (self.root_certificate, self.mode) = (Some(root_certificate), SslMode::VerifyFull);
    }

    /// The first host and port.
    pub fn server(&self) -> Option<(String, u16)> {
        let first = self.hosts.first()?;
        let host = match (first.get_hostaddrs(), first.get_hosts()) {
            ([address, ..], _) => address.to_string(),
            (_, [Host::Tcp(host), ..]) => host.clone(),
            _ => return None,
        };
        Some((host, *first.get_ports().first()?))
    }
}

fn split_url(url: &str) -> Result<(Config, Parameters), BadUrl> {
    // A password may hold a question mark, and a parameter an at sign.
    let after_password = url.find('@').filter(|at| !url[..*at].contains('?') || url[..*at].matches('/').count() == 2);
    let start = after_password.unwrap_or(0);
    let (base, query) = url[start..].find('?').map_or((url, ""), |at| (&url[..start + at], &url[start + at + 1..]));
    let decode = |text| percent_decode_str(text).decode_utf8().ok().map(String::from);
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').and_then(|(key, value)| decode(key).zip(decode(value))));
    base.parse().ok().zip(pairs.collect()).ok_or(BadUrl::Form)
}

fn split_keywords(mut text: &str) -> Result<Parameters, BadUrl> {
    let mut parameters = Vec::new();
    while !text.is_empty() {
        let (key, rest) = text.split_once('=').ok_or(BadUrl::Form)?;
        let (rest, mut value) = (rest.trim_start(), String::new());
        let (is_quoted, mut characters) =
            rest.strip_prefix('\'').map_or((false, rest.chars()), |it| (true, it.chars()));
        loop {
            match characters.next() {
                Some('\\') => value.extend(characters.next()),
                Some('\'') if is_quoted => break,
                Some(character) if is_quoted || !character.is_whitespace() => value.push(character),
                None if is_quoted => return Err(BadUrl::Form),
                _ => break,
            }
        }
        parameters.push((key.trim().to_owned(), value));
        text = characters.as_str().trim_start();
    }
    Ok(parameters)
}

fn keyword(key: &str, value: &str) -> String {
    format!("{key}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// What all hosts have in common.
fn shared(base: &Config, parameters: &Parameters) -> Result<Config, BadUrl> {
    for (key, value) in parameters {
        // Anything else may be a piece of a password that should have been in quotes.
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            return Err(BadUrl::Form);
        }
        if let Err(error) = keyword(key, value).parse::<Config>() {
            let is_unknown = std::error::Error::source(&error).is_some_and(|it| it.to_string().starts_with("unknown"));
            return Err(if is_unknown { BadUrl::Unsupported(key.clone()) } else { BadUrl::Value(key.clone()) });
        }
    }
    let named = [("application_name", Some("ergo")), ("user", base.get_user()), ("dbname", base.get_dbname())];
    let named = named.into_iter().filter_map(|(key, value)| Some(keyword(key, value?)));
    let all = String::from_iter(named.chain(parameters.iter().map(|(key, value)| keyword(key, value))));
    let mut config: Config = all.parse().map_err(|_| BadUrl::Form)?;
    if let (None, Some(password)) = (config.get_password(), base.get_password()) {
        config.password(password);
    }
    Ok(config)
}

fn each_host(base: &Config, [host, hostaddr, port]: [String; 3], shared: &Config) -> Result<Vec<Config>, BadUrl> {
    // As in libpq, a parameter overrides the same part of the URL.
    let part = |key: &str, list: &str| match list {
        "" => Ok(base.clone()),
        _ => keyword(key, list).parse::<Config>().map_err(|_| BadUrl::Value(key.to_owned())),
    };
    let (hosts, addresses, ports) = (part("host", &host)?, part("hostaddr", &hostaddr)?, part("port", &port)?);
    let (hosts, addresses, ports) = (hosts.get_hosts(), addresses.get_hostaddrs(), ports.get_ports());
    let count = hosts.len().max(addresses.len());
    // Parameters with the wrong separator would go to the resolver as a name, password and all.
    if count == 0 || hosts.iter().any(|host| matches!(host, Host::Tcp(name) if name.contains([';', '=', '&']))) {
        return Err(BadUrl::Form);
    }
    if [hosts.len(), addresses.len()].iter().any(|it| ![0, count].contains(it)) || ![0, 1, count].contains(&ports.len())
    {
        return Err(BadUrl::HostCount);
    }
    Ok(Vec::from_iter((0..count).map(|number| {
        let mut config = shared.clone();
        match hosts.get(number) {
            Some(Host::Tcp(name)) => config.host(name),
            #[cfg(unix)]
            Some(Host::Unix(folder)) => config.host_path(folder),
            // TLS needs a name.
            None => config.host(addresses[number].to_string()),
        };
        if let Some(address) = addresses.get(number) {
            config.hostaddr(*address);
        }
        config.port(ports.get(number).or(ports.first()).copied().unwrap_or(5432));
        config
    })))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, BadUrl> {
        let url = DatabaseUrl::parse(text)?;
        let places = url.hosts.iter().map(|it| format!("{:?}:{} ", it.get_hosts()[0], it.get_ports()[0]));
        let password = String::from_utf8_lossy(url.hosts[0].get_password().unwrap_or_default());
        Ok(format!("{}{:?} {password}", String::from_iter(places), url.mode))
    }

    #[test]
    fn both_forms_are_read_as_libpq_reads_them() {
        for text in [
            "postgres://u:it's?@a,b:6/d?sslmode=require",
            "postgresql://u:it%27s%3F@a:5432,b:6/d?sslmode=disable&ssl%6Dode=requir%65",
            "postgres:///d?host=a,b&port=5432,6&password=it's?&sslmode=require&user=me@home",
            r"host=a,b port=5432,6 password='it\'s?' sslmode='require'",
            r" host = a,b  port = 5432,6 password=it\'s? sslmode = require ",
        ] {
            assert_eq!(read(text).unwrap(), r#"Tcp("a"):5432 Tcp("b"):6 Require it's?"#, "{text}");
        }
        assert_eq!(read("host=a password=sslmode=require").unwrap(), r#"Tcp("a"):5432 Prefer sslmode=require"#);
    }

    #[test]
    fn a_parameter_that_is_refused_is_named() {
        for (text, fault) in [
            ("postgres://a/d?gssencmode=require", BadUrl::Unsupported("gssencmode".to_owned())),
            ("host=a sslmode=required", BadUrl::Mode),
            ("host=a connect_timeout=soon", BadUrl::Value("connect_timeout".to_owned())),
            ("host=a target_session_attrs=standby", BadUrl::ReadOnly),
            ("host=a,b,c port=1,2", BadUrl::HostCount),
            ("host=a sslcert=me.pem", BadUrl::HalfAnIdentity),
            ("host=a password=two words sslmode=require", BadUrl::Form),
            ("host=a;password=secret", BadUrl::Form),
            ("host=a password='open", BadUrl::Form),
        ] {
            assert_eq!(read(text), Err(fault), "{text}");
        }
    }
}
