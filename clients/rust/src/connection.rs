//! The channel to a server: its address, TLS and token.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ergo_proto::refusal::Refusal;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

use crate::Error;
use crate::error::{is_from_transport, refusal, root_cause};
use crate::proto::arbiter_service_client::ArbiterServiceClient;

pub(crate) const DEFAULT_DEADLINE: Duration = Duration::from_secs(30);

/// TLS, credentials and the deadline. An `https://` address alone is checked against the system's certificates.
#[derive(Clone, Default)]
pub struct ConnectOptions {
    token: Option<String>,
    authority: Option<Certificate>,
    identity: Option<Identity>,
    pub(crate) deadline: Option<Duration>,
}

impl ConnectOptions {
    /// No token, and no certificates of one's own.
    pub fn new() -> ConnectOptions {
        ConnectOptions::default()
    }

    /// A bearer token, sent with every call.
    pub fn token(mut self, token: &str) -> Self {
        self.token = Some(token.trim().to_owned());
        self
    }

    /// Uses TLS, and trusts this PEM certificate in place of the system's.
    pub fn ca_certificate(mut self, pem: impl AsRef<[u8]>) -> Self {
        self.authority = Some(Certificate::from_pem(pem));
        self
    }

    /// Uses mutual TLS, with this PEM certificate and key.
    pub fn identity(mut self, certificate: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Self {
        self.identity = Some(Identity::from_pem(certificate, key));
        self
    }

    /// How long each of the client's calls waits. The default is 30 s. A world has a deadline of its own.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// Where to connect, and the `authorization` header. Public for bindings that only carry calls.
    #[doc(hidden)]
    pub fn endpoint(self, address: &str) -> Result<(Endpoint, Option<MetadataValue<Ascii>>), Error> {
        let has_certificates = self.authority.is_some() || self.identity.is_some();
        let url = match address.split_once("://") {
            None if has_certificates => format!("https://{address}"),
            None => format!("http://{address}"),
            Some(("http", _)) if has_certificates => {
                return Err(Error::Mistake(format!(
                    "certificates were given, but {address:?} is not an https:// address"
                )));
            }
            Some(("http" | "https", _)) => address.to_owned(),
            Some(_) => {
                return Err(Error::Mistake(format!("{address:?} is neither an http:// nor an https:// address")));
            }
        };
        let unusable =
            |error: tonic::transport::Error| Error::Mistake(format!("cannot use {address:?}: {}", root_cause(&error)));
        let mut endpoint = Endpoint::from_shared(url.clone())
            .map_err(unusable)?
            .connect_timeout(Duration::from_secs(5))
            .http2_keep_alive_interval(Duration::from_secs(10))
            .keep_alive_timeout(Duration::from_secs(10))
            .initial_stream_window_size(8 << 20)
            .initial_connection_window_size(64 << 20)
            .max_frame_size(1 << 20);
        if url.starts_with("https://") {
            let mut tls = match self.authority {
                Some(authority) => ClientTlsConfig::new().ca_certificate(authority),
                None => ClientTlsConfig::new().with_native_roots(),
            };
            if let Some(identity) = self.identity {
                tls = tls.identity(identity);
            }
            endpoint = endpoint.tls_config(tls.timeout(Duration::from_secs(5))).map_err(unusable)?;
        }
        let header = self.token.map(|token| format!("Bearer {token}").parse::<MetadataValue<Ascii>>()).transpose();
        let mut header =
            header.map_err(|_| Error::Mistake("the token holds a character that a header cannot".to_owned()))?;
        if let Some(header) = &mut header {
            header.set_sensitive(true);
        }
        Ok((endpoint, header))
    }
}

#[derive(Clone)]
pub(crate) struct Bearer(Option<MetadataValue<Ascii>>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// A channel, and which of its connector's it is.
#[derive(Clone)]
pub(crate) struct Connection {
    pub channel: Channel,
    bearer: Bearer,
    number: u64,
}

/// Keeps one connection, for all of a client's calls and worlds.
pub(crate) struct Connector {
    pub address: String,
    endpoint: Endpoint,
    present: Mutex<Connection>,
}

impl Connector {
    pub async fn connect(address: &str, options: ConnectOptions) -> Result<Connector, Error> {
        let (endpoint, header) = options.endpoint(address)?;
        let unreachable = |error| Error::Unreachable { address: address.to_owned(), cause: root_cause(&error) };
        let channel = endpoint.connect().await.map_err(unreachable)?;
        let present = Mutex::new(Connection { channel, bearer: Bearer(header), number: 0 });
        Ok(Connector { address: address.to_owned(), endpoint, present })
    }

    pub fn connection(&self) -> Connection {
        self.present.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Later calls get a new connection, for which a balancer may pick another replica. Many worlds that see one break
    /// still share one.
    pub fn distrust(&self, connection: &Connection) {
        let mut present = self.present.lock().unwrap_or_else(PoisonError::into_inner);
        if present.number == connection.number {
            (present.channel, present.number) = (self.endpoint.connect_lazy(), present.number + 1);
        }
    }

    /// A connection may have died unnoticed, so a call that is safe to repeat gets a second try.
    pub async fn call<T, F: Future<Output = Result<T, Status>>>(
        &self,
        is_safe_to_repeat: bool,
        call: impl Fn(Connection) -> F,
    ) -> Result<T, Error> {
        let connection = self.connection();
        let outcome = match call(connection.clone()).await {
            Err(status) if is_from_transport(&status) => {
                self.distrust(&connection);
                if is_safe_to_repeat { call(self.connection()).await } else { Err(status) }
            }
            outcome => outcome,
        };
        outcome.map_err(|status| {
            let mut refusal = refusal(&status);
            if is_from_transport(&status) && refusal.code == Refusal::UNAVAILABLE {
                refusal.message = format!("cannot reach the server at {}: {}", self.address, refusal.message);
            }
            Error::refused(refusal)
        })
    }
}

// The server's settings limit the size of messages in both directions.
impl Connection {
    pub fn stub(self) -> ArbiterServiceClient<InterceptedService<Channel, Bearer>> {
        ArbiterServiceClient::with_interceptor(self.channel, self.bearer).max_decoding_message_size(usize::MAX)
    }

    /// A call with one request and one response, by its name in the protocol.
    pub async fn unary<Q, A>(self, method: &str, request: Q) -> Result<A, Status>
    where
        Q: prost::Message + 'static,
        A: prost::Message + Default + 'static,
    {
        let mut grpc =
            Grpc::new(InterceptedService::new(self.channel, self.bearer)).max_decoding_message_size(usize::MAX);
        grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
        let path = PathAndQuery::try_from(format!("/ergo.v1.ArbiterService/{method}"));
        let path = path.map_err(|error| Status::internal(error.to_string()))?;
        Ok(grpc.unary(Request::new(request), path, ProstCodec::default()).await?.into_inner())
    }
}
