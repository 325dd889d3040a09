//! A TCP proxy that can cut connections, and can do so just as a chosen kind of reply goes by.

use std::sync::{Arc, Mutex};

use ergo_client::Client;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

/// The first byte of a `RunResponse` of each kind.
pub const OPENED: u8 = 0x0a;
pub const DECISIONS: u8 = 0x12;

#[derive(Default)]
struct State {
    upstream: String,
    is_not_grpc: bool,
    is_silent: bool,
    cut: CancellationToken,
    frozen: CancellationToken,
    to_lose: Vec<u8>,
    lost: Vec<u8>,
}

pub struct Proxy {
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub async fn start(upstream: &str) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Proxy { address: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        proxy.point_at(upstream);
        let state = proxy.state.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, state.clone()));
            }
        });
        proxy
    }

    /// For any protocol.
    pub async fn bytes(upstream: &str) -> Proxy {
        let proxy = Proxy::start(upstream).await;
        proxy.state.lock().unwrap().is_not_grpc = true;
        proxy
    }

    /// While it is silent, no connection carries anything, old or new.
    pub fn be_silent(&self, is_silent: bool) {
        self.state.lock().unwrap().is_silent = is_silent;
        if is_silent { self.freeze() } else { self.cut() }
    }

    pub async fn client(&self) -> Client {
        Client::connect(&self.address).await.unwrap()
    }

    /// An empty address refuses every connection, so that none reaches a port that another test now has.
    pub fn point_at(&self, upstream: &str) {
        self.state.lock().unwrap().upstream = upstream.to_owned();
    }

    pub fn cut(&self) {
        std::mem::take(&mut self.state.lock().unwrap().cut).cancel();
    }

    /// The present connections stay open, and carry nothing more.
    pub fn freeze(&self) {
        std::mem::take(&mut self.state.lock().unwrap().frozen).cancel();
    }

    pub fn lose_next(&self, kind: u8) {
        self.state.lock().unwrap().to_lose.push(kind);
    }

    pub fn lost(&self, kind: u8) -> usize {
        self.state.lock().unwrap().lost.iter().filter(|lost| **lost == kind).count()
    }
}

async fn relay(mut client: TcpStream, state: Arc<Mutex<State>>) -> std::io::Result<()> {
    let (upstream, cut, frozen, is_not_grpc, is_silent) = {
        let state = state.lock().unwrap();
        (state.upstream.clone(), state.cut.clone(), state.frozen.clone(), state.is_not_grpc, state.is_silent)
    };
    if is_silent {
        cut.cancelled().await;
        return Ok(());
    }
    let mut server = TcpStream::connect(upstream).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let replies = async {
        if is_not_grpc {
            return tokio::io::copy(&mut from_server, &mut to_client).await.map(drop);
        }
        loop {
            let mut frame = vec![0; 9];
            from_server.read_exact(&mut frame).await?;
            frame.resize(9 + u32::from_be_bytes([0, frame[0], frame[1], frame[2]]) as usize, 0);
            from_server.read_exact(&mut frame[9..]).await?;
            // An HTTP/2 DATA frame, and after its heading, gRPC's five bytes.
            if frame[3] == 0 && frame.get(14).is_some_and(|kind| state.lock().unwrap().loses(*kind)) {
                return Ok(());
            }
            to_client.write_all(&frame).await?;
        }
    };
    tokio::select! {
        biased;
        () = cut.cancelled() => Ok(()),
        () = frozen.cancelled() => std::future::pending().await,
        ended = replies => ended,
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
    }
}

impl State {
    fn loses(&mut self, kind: u8) -> bool {
        let position = self.to_lose.iter().position(|wanted| *wanted == kind);
        position.map(|position| self.lost.push(self.to_lose.remove(position))).is_some()
    }
}
