//! Tokens, roles and TLS.

use ergo_client::proto::arbiter_service_client::ArbiterServiceClient;
use ergo_client::proto::*;
use ergo_client::{Client, ConnectOptions, OpenOptions};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tonic::Code;

use crate::harness::{Server, ergo, refusal, run};
use crate::wire::open;

const TOKENS: [&str; 3] = ["reader-0123456789ab", "player-0123456789ab", "manager-0123456789a"];

fn guarded(settings: &[&str]) -> Server {
    let mut server = Server::prepare(&[&["token_file=tokens", "log=trace"], settings].concat());
    std::fs::write(
        server.path("tokens"),
        format!("\u{feff}# The game\r\nread {}\r\n\r\nplay\t{} # until May\r\n", TOKENS[0], TOKENS[1]),
    )
    .unwrap();
    let mut command = ergo();
    command.env("ERGO_MANAGE_TOKEN", format!("the-next-one-0123456789, {}", TOKENS[2]));
    server.restart_as(command);
    server
}

pub async fn holder(server: &Server, token: &str) -> Client {
    Client::connect_with(&server.address, ConnectOptions::new().token(token)).await.unwrap()
}

#[tokio::test]
async fn each_role_against_each_call() {
    let server = guarded(&[]);
    let channel = server.client().await.channel();
    let near_miss = &TOKENS[2][..18];
    for (rank, token) in
        [(0, None), (0, Some(near_miss)), (1, Some(TOKENS[0])), (2, Some(TOKENS[1])), (3, Some(TOKENS[2]))]
    {
        let mut stub = ArbiterServiceClient::with_interceptor(channel.clone(), |mut request: tonic::Request<()>| {
            token.map(|token| {
                request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap())
            });
            Ok(request)
        });
        let opening = RunRequest { request: Some(run_request::Request::Open(open("w"))) };
        let calls = [
            ("GetPlan", 1, stub.get_plan(GetPlanRequest::default()).await.err()),
            ("ListPlans", 1, stub.list_plans(ListPlansRequest {}).await.err()),
            ("ListWorlds", 1, stub.list_worlds(ListWorldsRequest::default()).await.err()),
            ("Explain", 1, stub.explain(ExplainRequest::default()).await.err()),
            ("Watch", 1, stub.watch(WatchRequest::default()).await.err()),
            ("Inspect", 1, stub.inspect(InspectRequest::default()).await.err()),
            ("ExportWorld", 1, stub.export_world(ExportWorldRequest::default()).await.err()),
            ("Survey", 1, stub.survey(SurveyRequest::default()).await.err()),
            ("GetUsage", 1, stub.get_usage(GetUsageRequest {}).await.err()),
            ("Run", 2, stub.run(tokio_stream::once(opening)).await.err()),
            ("ImportWorld", 2, stub.import_world(tokio_stream::once(ImportWorldRequest::default())).await.err()),
            ("PutPlan", 3, stub.put_plan(PutPlanRequest::default()).await.err()),
            ("DeletePlan", 3, stub.delete_plan(DeletePlanRequest::default()).await.err()),
            ("DeleteWorld", 3, stub.delete_world(DeleteWorldRequest::default()).await.err()),
        ];
        assert_eq!(
            calls.len(),
            include_str!("../../proto/ergo/v1/arbiter.proto").matches("  rpc ").count(),
            "every call must be here"
        );
        for (call, needed, status) in calls {
            let refusal = status
                .map(|status| status.code())
                .filter(|code| matches!(code, Code::Unauthenticated | Code::PermissionDenied));
            let expected =
                (rank < needed).then_some(if rank == 0 { Code::Unauthenticated } else { Code::PermissionDenied });
            assert_eq!(refusal, expected, "{call} with {token:?}");
        }
        let header = token.map_or(String::new(), |token| format!("\nAuthorization: bearer {token}"));
        assert_eq!(server.http(&format!("GET /metrics{header}"), "").0, if rank == 0 { 401 } else { 200 });
    }
    assert_eq!([server.http("GET /healthz", "").0, server.http("GET /readyz", "").0], [200, 200]);
    server.cli(&["health"]).succeeded();
    server.cli(&["plans"]).failed_with("needs a token");
    assert!(!server.log().contains("0123456789"), "{}", server.log());
}

#[tokio::test]
async fn a_player_cannot_bring_in_a_plan_inside_a_saved_world() {
    let elsewhere = Server::start(&[]);
    let author = elsewhere.client().await;
    author.put_plan("name = 'smuggled'\ndrive = [{ name = 'd' }]", "").await.unwrap();
    let mut saves = Vec::new();
    for plan in ["guard", "smuggled"] {
        let mut world = author.open(plan, OpenOptions::new().plan(plan)).await.unwrap();
        world.spawn(plan, [1]).unwrap();
        world.tick().await.unwrap();
        saves.push(author.save(plan).await.unwrap());
    }
    let server = guarded(&[]);
    let player = holder(&server, TOKENS[1]).await;
    player.load("a", saves[0].clone(), false).await.unwrap();
    assert_eq!(refusal(player.load("b", saves[1].clone(), false).await).0, Code::PermissionDenied);
    assert_eq!(refusal(player.get_plan("smuggled", 0).await).0, Code::NotFound);
    holder(&server, TOKENS[2]).await.load("b", saves[1].clone(), false).await.unwrap();
}

#[test]
fn with_no_tokens_it_refuses_to_listen_beyond_loopback() {
    // An address reserved for documentation, which no machine has: a server that passes the check then cannot bind it.
    let server = Server::prepare(&[]);
    for flag in ["--listen", "--http"] {
        let serve = |more: &[&str]| run(server.serve(ergo()).args([flag, "192.0.2.1:1"]).args(more));
        serve(&[]).failed_with("Set ERGO_MANAGE_TOKEN");
        serve(&["--insecure"]).failed_with("cannot listen on 192.0.2.1:1");
        serve(&["--set=play_token=0123456789abcdef"]).failed_with("cannot listen on 192.0.2.1:1");
    }
}

#[test]
fn a_faulty_token_file_is_reported_without_quoting_it() {
    let server = Server::prepare(&["token_file=tokens"]);
    for (text, words) in
        [("hunter2-secret play\n", "tokens:1: expected read, play or manage"), ("# none yet\n", "has no tokens")]
    {
        std::fs::write(server.path("tokens"), text).unwrap();
        assert!(!run(&mut server.serve(ergo())).failed_with(words).err.contains("hunter2"));
    }
}

/// Writes `NAME-ca.pem`, and `NAME.pem` and `NAME.key`, which that signs.
pub fn issue(server: &Server, name: &str) {
    let mut authority = CertificateParams::new([]).unwrap();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    for (suffix, pem) in [("-ca.pem", authority.pem()), (".pem", certificate.pem()), (".key", key.serialize_pem())] {
        std::fs::write(server.path(&format!("{name}{suffix}")), pem).unwrap();
    }
}

#[test]
fn certificates_are_read_however_they_were_saved() {
    let mut server = Server::prepare(&["tls_cert=server.pem", "tls_key=server.key"]);
    issue(&server, "server");
    let files = ["server.pem", "server.key", "server-ca.pem"].map(|name| server.path(name));
    let texts = files.each_ref().map(|file| std::fs::read_to_string(file).unwrap());
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| [b"# caf\xe9\n", text.as_bytes()].concat(),
        |text| text.replace('\n', "\r").into_bytes(),
    ];
    for save in ways {
        files.iter().zip(&texts).for_each(|(file, text)| std::fs::write(file, save(text)).unwrap());
        server.restart();
        server.cli(&["plans", "--ca=server-ca.pem"]).succeeded();
    }
    std::fs::write(&files[0], b"\x30\x82\x01\xff").unwrap();
    run(&mut server.serve(ergo())).failed_with("server.pem holds no PEM certificate");
}

#[test]
fn tls_and_mutual_tls() {
    let mut server = Server::prepare(&["tls_cert=server.pem", "tls_key=server.key"]);
    ["server", "client", "stranger"].iter().for_each(|name| issue(&server, name));
    server.restart();
    assert!(server.cli(&["plans", "--ca=server-ca.pem"]).succeeded().contains("guard"));
    server.cli(&["plans", "--ca=stranger-ca.pem"]).failed_with("UnknownIssuer");
    server.cli(&["plans"]).failed_with("TLS");
    assert_eq!([server.http("GET /readyz", "").0, server.http("GET /metrics", "").0], [200, 403]);
    server
        .cli(&[
            "load",
            "--agents=10",
            "--duration=100ms",
            "--ca=server-ca.pem",
            "--token=a-token",
            "--set=tls_cert=server.pem",
            "--set=tls_key=server.key",
        ])
        .succeeded();

    server.settings.push("--set=tls_client_ca=client-ca.pem".to_owned());
    server.restart();
    server.cli(&["plans", "--ca=server-ca.pem", "--client-cert=client.pem", "--client-key=client.key"]).succeeded();
    server
        .cli(&["plans", "--ca=server-ca.pem", "--client-cert=stranger.pem", "--client-key=stranger.key"])
        .failed_with("TLS");
    server.cli(&["plans", "--ca=server-ca.pem"]).failed_with("TLS");
    run(ergo().args(["health", "--http", &server.http])).succeeded();
    run(server.serve(ergo()).arg("--set=tls_key=client.key")).failed_with("tls_key does not go with tls_cert");
}
