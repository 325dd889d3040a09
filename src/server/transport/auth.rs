//! Checking callers against the tokens, which can change while the server runs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use prometheus_client::metrics::counter::Counter;
use tokio_stream::{Stream, StreamExt};
use tonic::{Request, Status};

use super::grant::{Grant, Role};
use super::tokens::Tokens;

pub struct Gate {
    tokens: RwLock<Tokens>,
    /// How often they have been replaced, so that a frame need only compare one number.
    generation: AtomicU64,
    refusals: Counter,
}

/// A call's `authorization` header, and what that was granted when the call began.
#[derive(Clone)]
pub struct Pass {
    pub grant: Arc<Grant>,
    header: Option<Arc<[u8]>>,
}

impl Gate {
    pub fn new(tokens: Tokens, refusals: Counter) -> Gate {
        Gate { tokens: RwLock::new(tokens), generation: AtomicU64::new(0), refusals }
    }

    pub fn replace(&self, mut tokens: Tokens) {
        let mut present = self.tokens.write().unwrap_or_else(PoisonError::into_inner);
        tokens.carry_over(&present);
        *present = tokens;
        self.generation.fetch_add(1, Ordering::Release);
    }

    pub fn strongest_token(&self) -> Option<String> {
        self.tokens.read().unwrap_or_else(PoisonError::into_inner).strongest().map(str::to_owned)
    }

    pub fn pass(&self, header: Option<&[u8]>) -> Result<Pass, Status> {
        Ok(Pass { grant: self.grant(header)?, header: header.map(Arc::from) })
    }

    /// With no tokens set, everyone may do everything.
    fn grant(&self, header: Option<&[u8]>) -> Result<Arc<Grant>, Status> {
        static EVERYTHING: LazyLock<Arc<Grant>> = LazyLock::new(|| Arc::new(Grant::unlimited(Role::Manage)));
        let tokens = self.tokens.read().unwrap_or_else(PoisonError::into_inner);
        if tokens.is_empty() {
            return Ok(EVERYTHING.clone());
        }
        let bearer = header
            .and_then(|header| header.split_at_checked(7))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer "));
        let (_, offered) = bearer.ok_or_else(|| {
            Status::unauthenticated("this server needs a token, sent as `authorization: Bearer TOKEN`")
        })?;
        tokens.find(offered.trim_ascii()).cloned().ok_or_else(|| {
            self.refusals.inc();
            Status::unauthenticated("the token is not valid")
        })
    }

    /// Runs before a request's body is read.
    pub fn admit(&self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let pass = self.pass(request.metadata().get("authorization").map(|header| header.as_bytes()))?;
        request.extensions_mut().insert(pass);
        Ok(request)
    }

    /// A long call's messages, for as long as its token stays as it was.
    pub fn guard<T, S: Stream<Item = Result<T, Status>>>(
        self: &Arc<Self>,
        pass: Pass,
        messages: S,
    ) -> impl Stream<Item = Result<T, Status>> + use<T, S> {
        let (gate, mut checked) = (self.clone(), 0);
        messages.map(move |message| {
            let generation = gate.generation.load(Ordering::Acquire);
            let note =
                |_: &Status| tracing::warn!(limits = pass.grant.limits, "ending a stream: its token has been removed");
            if checked != generation
                && !Arc::ptr_eq(&gate.grant(pass.header.as_deref()).inspect_err(note)?, &pass.grant)
            {
                return Err(Status::unavailable("what the token may do has changed; call again"));
            }
            checked = generation;
            message
        })
    }
}

/// The caller's pass, if its role is enough.
pub fn require<T>(request: &Request<T>, needed: Role) -> Result<Pass, Status> {
    let pass = request.extensions().get::<Pass>();
    let pass = pass.ok_or_else(|| Status::unauthenticated("the call was not checked for a token"))?;
    pass.grant.require(needed).map(|()| pass.clone())
}
