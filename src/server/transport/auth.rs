//! Bearer tokens, and what each may do.

use std::net::SocketAddr;

use subtle::ConstantTimeEq;
use tonic::{Request, Status};

use crate::server::files::{FileError, read_text};
use crate::server::runtime::settings::{Findings, Settings};

/// Each role may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Read = 1,
    Play,
    Manage,
}

const ROLES: [(&str, Role); 3] = [("read", Role::Read), ("play", Role::Play), ("manage", Role::Manage)];

/// Shorter than this, a token could be guessed.
const SAFE_TOKEN_BYTES: usize = 16;

/// A `place` is a setting's name, or a file and line.
#[derive(Debug, thiserror::Error)]
enum TokenFault {
    #[error("token_file: {0}")]
    File(FileError),
    #[error("token_file: {file} has no tokens")]
    NoTokens { file: String },
    #[error("{place}: expected read, play or manage, then a space and the token")]
    BadLine { place: String },
    #[error(
        "{place}: a comma separates tokens, but these are under {SAFE_TOKEN_BYTES} characters; give each a line, with no comma"
    )]
    AmbiguousComma { place: String },
    #[error("{place}: a token must be printable ASCII, with no spaces")]
    BadToken { place: String },
    #[error(
        "{0} can be reached from other machines, and there are no tokens. Set ERGO_MANAGE_TOKEN to a long random text, such as \
         the output of `openssl rand -hex 32` (ERGO_PLAY_TOKEN and ERGO_READ_TOKEN allow less), or pass --insecure to let anyone in"
    )]
    Exposed(SocketAddr),
}

#[derive(Default)]
pub struct Tokens(Vec<(String, Role)>);

impl Tokens {
    pub fn load(settings: &Settings, findings: &mut Findings) -> Tokens {
        let mut tokens = Tokens::default();
        let faults_before = findings.faults.len();
        for ((name, role), secret) in
            ROLES.into_iter().zip([&settings.read_token, &settings.play_token, &settings.manage_token])
        {
            if let Some(secret) = secret {
                tokens.add_list(&secret.0, role, &format!("{name}_token"), findings);
            }
        }
        if let Some(path) = &settings.token_file {
            match read_text(path) {
                Ok(text) => tokens.add_lines(&text, &path.display().to_string(), findings),
                Err(fault) => findings.fault(TokenFault::File(fault)),
            }
        }

        let exposed =
            [settings.listen.0, settings.http.0].into_iter().find(|address| !address.ip().to_canonical().is_loopback());
        match exposed {
            Some(address) if tokens.0.is_empty() && settings.insecure => {
                findings
                    .warnings
                    .push(format!("there are no tokens, so anyone who can reach {address} can do anything"));
            }
            Some(address) if tokens.0.is_empty() && findings.faults.len() == faults_before => {
                findings.fault(TokenFault::Exposed(address))
            }
            Some(_) if settings.tls_cert.is_none() => {
                findings.warnings.push("there is no TLS, so tokens cross the network in the clear".to_owned())
            }
            _ => {}
        }
        tokens
    }

    /// No message quotes a line: a misplaced word may be a token.
    fn add_lines(&mut self, text: &str, file: &str, findings: &mut Findings) {
        let mut written = (1..)
            .zip(text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
            .peekable();
        if written.peek().is_none() {
            findings.fault(TokenFault::NoTokens { file: file.to_owned() });
        }
        for (number, line) in written {
            let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
            let (place, list) = (format!("{file}:{number}"), words[1..].join(" "));
            match ROLES.iter().find(|(name, _)| words[0] == *name) {
                // A comma may be part of one token, and splitting that would let a short piece of it in.
                Some(_) if list.contains(',') && list.split(',').any(|token| token.trim().len() < SAFE_TOKEN_BYTES) => {
                    findings.fault(TokenFault::AmbiguousComma { place })
                }
                Some((_, role)) if !list.is_empty() => self.add_list(&list, *role, &place, findings),
                _ => findings.fault(TokenFault::BadLine { place }),
            }
        }
    }

    /// Tokens with commas between them, each or all of them perhaps in quotes.
    fn add_list(&mut self, list: &str, role: Role, place: &str, findings: &mut Findings) {
        let is_one_quoted_text = !unquoted(list).contains(['"', '\'']);
        for token in if is_one_quoted_text { unquoted(list) } else { list }.split(',') {
            self.add(unquoted(token), role, place, findings);
        }
        // A client that is given the same text, quotes and all, sends it as it stands.
        if unquoted(list) != list || list.contains(',') {
            self.0.extend([list].into_iter().chain(list.split(',')).map(|token| (token.trim().to_owned(), role)));
        }
    }

    fn add(&mut self, token: &str, role: Role, place: &str, findings: &mut Findings) {
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return findings.fault(TokenFault::BadToken { place: place.to_owned() });
        }
        if token.len() < SAFE_TOKEN_BYTES {
            findings.warnings.push(format!("{place}: a token of under {SAFE_TOKEN_BYTES} characters is easy to guess"));
        }
        self.0.push((token.to_owned(), role));
    }

    /// The role that an `authorization` header has. With no tokens set, everyone may do everything.
    pub fn role(&self, header: Option<&[u8]>) -> Result<Role, Status> {
        if self.0.is_empty() {
            return Ok(Role::Manage);
        }
        let bearer = header
            .and_then(|header| header.split_at_checked(7))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer "));
        let (_, offered) = bearer.ok_or_else(|| {
            Status::unauthenticated("this server needs a token, sent as `authorization: Bearer TOKEN`")
        })?;
        let matches =
            self.0.iter().map(|(token, role)| token.as_bytes().ct_eq(offered.trim_ascii()).unwrap_u8() * *role as u8);
        let best = matches.max().unwrap_or(0);
        ROLES
            .iter()
            .map(|(_, role)| *role)
            .find(|role| *role as u8 == best)
            .ok_or_else(|| Status::unauthenticated("the token is not valid"))
    }

    pub fn strongest(&self) -> Option<&str> {
        self.0.iter().rev().max_by_key(|(_, role)| *role).map(|(token, _)| token.as_str())
    }

    /// Runs before a request's body is read.
    pub fn admit(&self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let role = self.role(request.metadata().get("authorization").map(|header| header.as_bytes()))?;
        request.extensions_mut().insert(role);
        Ok(request)
    }
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

impl Role {
    pub fn require(self, needed: Role) -> Result<Role, Status> {
        let name = |role: Role| ROLES[role as usize - 1].0;
        if self >= needed {
            return Ok(self);
        }
        Err(Status::permission_denied(format!(
            "this needs a {} token, and was given a {} token",
            name(needed),
            name(self)
        )))
    }
}

/// The caller's role, if it is enough.
pub fn require<T>(request: &Request<T>, needed: Role) -> Result<Role, Status> {
    request
        .extensions()
        .get::<Role>()
        .ok_or_else(|| Status::unauthenticated("the call was not checked for a token"))?
        .require(needed)
}
