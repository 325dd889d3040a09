//! TLS: for the two ports, for the database, and between replicas.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::{VerifierBuilderError, WebPkiClientVerifier};
use tokio_rustls::rustls::sign::CertifiedKey;
use tokio_rustls::rustls::{self, RootCertStore, ServerConfig};
use tonic::transport::{Certificate, ClientTlsConfig, Identity};
use x509_cert::der::Decode;
use x509_cert::time::Time;

use crate::server::files::{FileError, read_pem};
use crate::server::runtime::settings::Settings;
use crate::store::{DatabaseUrl, Trust};

/// A `&str` here is the setting at fault.
#[derive(Debug, thiserror::Error)]
pub enum TlsFault {
    #[error("TLS needs both tls_cert and tls_key")]
    Incomplete,
    #[error("{0}: {1}")]
    File(&'static str, FileError),
    #[error("{}: {} holds no PEM certificate", .0, .1.display())]
    NoCertificate(&'static str, PathBuf),
    #[error("{}: {} holds no unencrypted PEM private key", .0, .1.display())]
    NoKey(&'static str, PathBuf),
    #[error("{0} does not go with {1}: {2}")]
    KeyMismatch(&'static str, &'static str, rustls::Error),
    #[error("tls_cert: it expired at {0}")]
    Expired(Time),
    #[error("tls_client_ca: {0}")]
    ClientAuthority(#[from] VerifierBuilderError),
    #[error("peer_name: with TLS, replicas need the name that is in one another's certificate")]
    NoPeerName,
    #[error(transparent)]
    Unsupported(#[from] rustls::Error),
}

pub fn for_ports(settings: &Settings) -> Result<Option<ServerConfig>, TlsFault> {
    let (certificate, key) = match (&settings.tls_cert, &settings.tls_key) {
        (Some(certificate), Some(key)) => (certificate, key),
        (None, None) if settings.tls_client_ca.is_none() => return Ok(None),
        _ => return Err(TlsFault::Incomplete),
    };
    let (chain, key) = (certificates("tls_cert", certificate)?, private_key("tls_key", key)?);
    let builder = ServerConfig::builder_with_provider(crypto()).with_safe_default_protocol_versions()?;
    let builder = match &settings.tls_client_ca {
        None => builder.with_no_client_auth(),
        Some(path) => {
            let roots = Arc::new(trusting(certificates("tls_client_ca", path)?));
            builder.with_client_cert_verifier(WebPkiClientVerifier::builder_with_provider(roots, crypto()).build()?)
        }
    };
    builder.with_single_cert(chain, key).map(Some).map_err(|error| TlsFault::KeyMismatch("tls_key", "tls_cert", error))
}

/// Any other fault in the file is for `for_ports` to find.
pub fn expiry(settings: &Settings) -> Option<TlsFault> {
    let chain = certificates("tls_cert", settings.tls_cert.as_ref()?).ok()?;
    let end = x509_cert::Certificate::from_der(&chain[0]).ok()?.tbs_certificate.validity.not_after;
    (end.to_unix_duration() < std::time::UNIX_EPOCH.elapsed().ok()?).then_some(TlsFault::Expired(end))
}

pub fn for_database(settings: &Settings, url: &DatabaseUrl) -> Result<Trust, TlsFault> {
    let roots = match &url.root_certificate {
        Some(path) => certificates(if settings.database_ca.is_some() { "database_ca" } else { "sslrootcert" }, path)?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let identity = url.identity.as_ref().map(|(certificate, key)| {
        CertifiedKey::from_der(certificates("sslcert", certificate)?, private_key("sslkey", key)?, &crypto())
            .map_err(|error| TlsFault::KeyMismatch("sslkey", "sslcert", error))
    });
    Ok(Trust { crypto: crypto(), roots, identity: identity.transpose()?.map(Arc::new) })
}

/// With TLS, replicas check one another's certificate and show their own.
pub fn for_peers(settings: &Settings) -> Result<Option<ClientTlsConfig>, TlsFault> {
    let (Some(_), Some(certificate), Some(key)) = (&settings.database_url, &settings.tls_cert, &settings.tls_key)
    else {
        return Ok(None);
    };
    let mut tls = ClientTlsConfig::new().domain_name(settings.peer_name.as_ref().ok_or(TlsFault::NoPeerName)?);
    tls = match &settings.peer_ca {
        Some(path) => tls.ca_certificate(Certificate::from_pem(pem("peer_ca", path)?)),
        None => tls.with_native_roots(),
    };
    if settings.tls_client_ca.is_some() {
        tls = tls.identity(Identity::from_pem(pem("tls_cert", certificate)?, pem("tls_key", key)?));
    }
    Ok(Some(tls))
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds and links statically")]
fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn pem(setting: &'static str, path: &Path) -> Result<String, TlsFault> {
    read_pem(path).map_err(|error| TlsFault::File(setting, error))
}

fn private_key(setting: &'static str, path: &Path) -> Result<PrivateKeyDer<'static>, TlsFault> {
    PrivateKeyDer::from_pem_slice(pem(setting, path)?.as_bytes()).map_err(|_| TlsFault::NoKey(setting, path.to_owned()))
}

fn certificates(setting: &'static str, path: &Path) -> Result<Vec<CertificateDer<'static>>, TlsFault> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem(setting, path)?.as_bytes()).collect();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| TlsFault::NoCertificate(setting, path.to_owned()))
}

fn trusting(certificates: Vec<CertificateDer>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    roots
}
