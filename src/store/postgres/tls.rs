//! What each `sslmode` checks of the database's certificate.

use std::sync::Arc;

use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::{rfc4519::CN, rfc5280::ID_CE_SUBJECT_ALT_NAME};

use super::url::{DatabaseUrl, SslMode};

/// The certificates that a connection goes by.
#[derive(Clone)]
pub(crate) struct Trust {
    pub crypto: Arc<CryptoProvider>,
    /// Those of the URL's root certificate. Without one, the system's.
    pub roots: Vec<CertificateDer<'static>>,
    pub identity: Option<Arc<CertifiedKey>>,
}

/// It is asked for each new connection, since certificates are renewed.
pub type TrustSource = tokio::sync::watch::Receiver<Trust>;

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub fn client_config(url: &DatabaseUrl, Trust { crypto, roots, identity }: Trust) -> Result<ClientConfig, Error> {
    let has_root = url.root_certificate.is_some();
    let verifier = Verifier {
        // libpq checks nothing for a bare `require`. The first release did, and so that stays.
        roots: (has_root || url.mode >= SslMode::Require).then_some(roots),
        // Anyone can get a certificate that the system trusts, so with those only the name proves anything.
        checks_name: url.mode == SslMode::VerifyFull || !has_root,
        algorithms: crypto.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(config)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        let fields = Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?.tbs_certificate;
        // A self-signed certificate is its own authority, which webpki does not allow a server's to be.
        if roots.contains(certificate) {
            let [from, to] = [fields.validity.not_before, fields.validity.not_after].map(|it| it.to_unix_duration());
            if !(from.as_secs()..=to.as_secs()).contains(&now.as_secs()) {
                return Err(CertificateError::Expired.into());
            }
        } else {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(roots.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(&parsed, &store, chain, now, self.algorithms.all)?;
        }
        // As in libpq, a certificate with no alternative names goes by its common name.
        let has_other_names = fields.extensions.iter().flatten().any(|it| it.extn_id == ID_CE_SUBJECT_ALT_NAME);
        let common_name = fields.subject.0.iter().flat_map(|part| part.0.iter()).find(|it| it.oid == CN);
        let is_named = common_name.is_some_and(|it| it.value.value().eq_ignore_ascii_case(name.to_str().as_bytes()));
        if self.checks_name && (has_other_names || !is_named) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
