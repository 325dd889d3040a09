//! The tokens in the settings and in the token file.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use subtle::ConstantTimeEq;
use wildmatch::WildMatch;

use super::grant::{Grant, Pace, ROLES, Role};
use crate::server::allowance::Names;
use crate::server::files::{FileError, read_text};
use crate::server::runtime::settings::{Findings, Settings};

const LIMITS: [&str; 4] = ["worlds", "plans", "agents", "frames_per_second"];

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
    #[error("{place}: after the token may come worlds=, plans=, agents= and frames_per_second=, each once")]
    BadLimit { place: String },
    #[error("{place}: {limit}= needs {needs}")]
    BadValue { place: String, limit: String, needs: &'static str },
    #[error("{place}: this token is given twice, with different limits")]
    Twice { place: String },
    #[error(
        "{place}: a token must be printable ASCII, with no spaces; in a file, a limit after it is written as worlds=NAME"
    )]
    BadToken { place: String },
    #[error(
        "{place}: a limit stands where a token should; write the role, the token and each limit with spaces between"
    )]
    LimitAsToken { place: String },
    #[error(
        "{0} can be reached from other machines, and there are no tokens. Set ERGO_MANAGE_TOKEN to a long random text, such as \
         the output of `openssl rand -hex 32` (ERGO_PLAY_TOKEN and ERGO_READ_TOKEN allow less), or pass --insecure to let anyone in"
    )]
    Exposed(SocketAddr),
}

#[derive(Default)]
pub struct Tokens(Vec<(String, Arc<Grant>)>);

impl Tokens {
    pub fn load(settings: &Settings, findings: &mut Findings) -> Tokens {
        let mut tokens = Tokens::default();
        let faults_before = findings.faults.len();
        for ((name, role), secret) in
            ROLES.into_iter().zip([&settings.read_token, &settings.play_token, &settings.manage_token])
        {
            if let Some(secret) = secret {
                tokens.add_list(&secret.0, &Arc::new(Grant::unlimited(role)), &format!("{name}_token"), findings);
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
            let (place, (list, limits)) = (format!("{file}:{number}"), split_limits(&words[1..]));
            match ROLES.iter().find(|(name, _)| words[0] == *name) {
                // It would be a token that anyone can guess, and the real one would have no limit.
                Some(_) if has_limit(&list) && (!limits.is_empty() || list.contains(['*', '?'])) => {
                    findings.fault(TokenFault::LimitAsToken { place })
                }
                // A comma may be part of one token, and splitting that would let a short piece of it in.
                Some(_) if list.contains(',') && list.split(',').any(|token| token.trim().len() < SAFE_TOKEN_BYTES) => {
                    findings.fault(TokenFault::AmbiguousComma { place })
                }
                Some((_, role)) if !list.is_empty() => {
                    // The first release took it for a token.
                    if has_limit(&list) {
                        findings.warnings.push(TokenFault::LimitAsToken { place: place.clone() }.to_string());
                    }
                    if let Some(grant) = findings.passed(read_grant(*role, &limits, &place)) {
                        self.add_list(&list, &Arc::new(grant), &place, findings);
                    }
                }
                _ => findings.fault(TokenFault::BadLine { place }),
            }
        }
    }

    /// Tokens with commas between them, each or all of them perhaps in quotes.
    fn add_list(&mut self, list: &str, grant: &Arc<Grant>, place: &str, findings: &mut Findings) {
        let is_one_quoted_text = !unquoted(list).contains(['"', '\'']);
        for token in if is_one_quoted_text { unquoted(list) } else { list }.split(',') {
            self.add(unquoted(token), grant, place, findings);
        }
        // A client that is given the same text, quotes and all, sends it as it stands.
        if unquoted(list) != list || list.contains(',') {
            self.0.extend(
                [list].into_iter().chain(list.split(',')).map(|token| (token.trim().to_owned(), grant.clone())),
            );
        }
    }

    fn add(&mut self, token: &str, grant: &Arc<Grant>, place: &str, findings: &mut Findings) {
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return findings.fault(TokenFault::BadToken { place: place.to_owned() });
        }
        if token.len() < SAFE_TOKEN_BYTES {
            findings.warnings.push(format!("{place}: a token of under {SAFE_TOKEN_BYTES} characters is easy to guess"));
        }
        if self.0.iter().any(|(other, earlier)| other == token && earlier.limits != grant.limits) {
            return findings.fault(TokenFault::Twice { place: place.to_owned() });
        }
        self.0.push((token.to_owned(), grant.clone()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// It takes as long whichever token matches, and wherever the others differ.
    pub fn find(&self, offered: &[u8]) -> Option<&Arc<Grant>> {
        let matching = self.0.iter().filter(|(token, _)| token.as_bytes().ct_eq(offered).into());
        matching.map(|(_, grant)| grant).max_by_key(|grant| grant.role)
    }

    pub fn strongest(&self) -> Option<&str> {
        let best = self.0.iter().rev().max_by_key(|(_, grant)| (grant.limits.is_empty(), grant.role));
        best.map(|(token, _)| token.as_str())
    }

    /// A token that is as it was keeps its grant, with what it has used of its quotas, and its streams go on.
    pub fn carry_over(&mut self, old: &Tokens) {
        let mut replaced = Vec::new();
        for (token, grant) in &self.0 {
            let before = old.find(token.as_bytes()).filter(|it| (it.role, &it.limits) == (grant.role, &grant.limits));
            // The tokens of one line share a grant, and no other line may come to share it.
            let is_free = |before: &&Arc<Grant>| replaced.iter().all(|(_, taken)| !Arc::ptr_eq(taken, before));
            replaced.extend(before.filter(is_free).map(|before| (grant.clone(), before.clone())));
        }
        for (_, grant) in &mut self.0 {
            if let Some((_, before)) = replaced.iter().find(|(new, _)| Arc::ptr_eq(new, grant)) {
                *grant = before.clone();
            }
        }
    }
}

/// The tokens of a line, and its limits as they are written. A token may hold `=`, but never follows a bare space.
fn split_limits(words: &[&str]) -> (String, String) {
    let is_limit = |at: &usize| {
        (words[*at].contains('=') || LIMITS.contains(&words[*at]))
            && !words[at - 1].ends_with(',')
            && !words[*at].starts_with(',')
    };
    let (tokens, limits) = words.split_at((1..words.len()).find(is_limit).unwrap_or(words.len()));
    let tidy = |text: String, (loose, tight)| text.replace(loose, tight);
    (tokens.join(" "), [(" =", "="), ("= ", "="), (" ,", ","), (", ", ",")].into_iter().fold(limits.join(" "), tidy))
}

fn has_limit(list: &str) -> bool {
    list.split(',').filter_map(|token| token.split_once('=')).any(|(key, _)| LIMITS.contains(&key.trim()))
}

fn read_grant(role: Role, limits: &str, place: &str) -> Result<Grant, TokenFault> {
    let (mut grant, mut seen) = (Grant { limits: limits.to_owned(), ..Grant::unlimited(role) }, Vec::new());
    for limit in limits.split_whitespace() {
        let known = limit.split_once('=').filter(|(key, _)| LIMITS.contains(key) && !seen.contains(key));
        let (key, value) = known.ok_or_else(|| TokenFault::BadLimit { place: place.to_owned() })?;
        seen.push(key);
        let bad = |needs| TokenFault::BadValue { place: place.to_owned(), limit: key.to_owned(), needs };
        let number =
            || unquoted(value).replace('_', "").parse::<NonZeroU32>().map_err(|_| bad("a whole number above 0"));
        let names = || {
            let each = value.split(',').map(|name| name.trim_matches(['"', '\'', '“', '”', '‘', '’']));
            let patterns =
                each.map(|name| (!name.is_empty() && !name.contains(['=', ';'])).then(|| WildMatch::new(name)));
            patterns.collect::<Option<_>>().map(|it| Names(Some(it))).ok_or_else(|| bad("names, with commas between"))
        };
        match key {
            "worlds" => grant.allowance.worlds = names()?,
            "plans" => grant.allowance.plans = names()?,
            "agents" => grant.allowance.max_agents = Some(number()?.get() as usize),
            _ => grant.pace = Some(Pace::new(number()?)),
        }
    }
    Ok(grant)
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}
