//! Several games on one server, each with a token of its own; and tokens and certificates that change.

use ergo_client::{Client, ConnectOptions, Error, OpenOptions};
use tonic::Code;

use crate::access::{holder, issue};
use crate::harness::{Server, ergo, eventually, refusal, run};
use crate::wire::*;

const OPERATOR: &str = "operator-0123456789";
const RED: &str = "red-team-0123456789";
const RED_PLAN: &str = "name = 'red-wolf'\ndrive = [{ name = 'd' }]";

fn write_tokens(server: &Server, line: &str) {
    std::fs::write(server.path("tokens"), format!("manage {OPERATOR}\n{line}\n")).unwrap();
}

fn shared(line: &str) -> Server {
    let mut server = Server::prepare(&["token_file=tokens"]);
    write_tokens(&server, line);
    server.restart();
    server
}

fn quiet() -> OpenOptions {
    OpenOptions::new().on_notice(|_| {})
}

fn http(server: &Server, token: &str, path: &str) -> (u16, String) {
    server.http(&format!("GET {path}\nAuthorization: Bearer {token}"), "")
}

#[tokio::test]
async fn a_token_reaches_only_its_own_worlds_and_plans() {
    let server = shared(&format!("manage {RED} worlds = red-*, lobby plans=red-*,survival # The red team"));
    let (operator, red) = (holder(&server, OPERATOR).await, holder(&server, RED).await);
    let mut blue = operator.session("blue", quiet()).await.unwrap();
    blue.tick(frame().spawn("guard", [1])).await.unwrap();
    let guarded = operator.save("blue").await.unwrap();
    red.put_plan(RED_PLAN, "").await.unwrap();
    let mut own = red.session("red-1", quiet()).await.unwrap();
    own.tick(frame().spawn("red-wolf", [1]).spawn("survival", [2])).await.unwrap();
    red.load("lobby", red.save("red-1").await.unwrap(), false).await.unwrap();

    for (code, message) in [
        refusal(red.session("blue", quiet()).await),
        refusal(red.explain("blue", 1).await),
        refusal(red.save("blue").await),
        refusal(red.delete_world("blue").await),
        refusal(red.load("blue", red.save("red-1").await.unwrap(), true).await),
        refusal(red.load("red-2", guarded, false).await),
        refusal(red.get_plan("guard", 0).await),
        refusal(red.put_plan(&RED_PLAN.replace("red-wolf", "guard"), "").await),
        refusal(red.delete_plan("guard").await),
    ] {
        assert!(code == Code::PermissionDenied && message.contains("the token may not use"), "{code}: {message}");
    }
    blue.tick(frame().spawn("survival", [2])).await.unwrap();
    assert_eq!(refusal(red.delete_plan("survival").await).1, "a world uses the plan `survival`");
    let borrowed = own.tick(frame().version("guard", 1).spawn("guard", [3])).await;
    assert!(
        matches!(borrowed, Err(Error::Rejected { message, .. }) if message.contains("may not use the plan `guard`"))
    );
    assert_eq!(Vec::from_iter(red.worlds().await.unwrap().into_iter().map(|it| it.name)), ["lobby", "red-1"]);
    for path in ["/api/survey?name=blue", "/api/plan?name=guard"] {
        assert_eq!(http(&server, RED, path).0, 403, "{path}");
    }
    let ask = |world: &str, question| {
        server.http(&format!("POST /api/ask?name={world}\nAuthorization: Bearer {RED}"), question)
    };
    assert_eq!(ask("blue", r#"{"find": {}}"#).0, 403);
    assert_eq!(ask("red-1", r#"{"test": {"agent": "1", "plan": "guard", "ticks": [1, 1]}}"#).0, 403);
    let (_, home) = http(&server, RED, "/api/home");
    assert!(home.contains("red-wolf") && !home.contains("\"guard\"") && !home.contains("blue"), "{home}");
    assert_eq!(blue.tick(frame()).await.unwrap().tick, 3);
}

#[tokio::test]
async fn a_quota_of_agents_is_for_all_the_worlds_that_a_token_has_open() {
    let server = shared(&format!("play {RED} agents=10"));
    let red = holder(&server, RED).await;
    let (mut first, mut second) = (red.session("1", quiet()).await.unwrap(), red.session("2", quiet()).await.unwrap());
    first.tick(frame().spawn("guard", 0..6)).await.unwrap();
    let over = second.tick(frame().spawn("guard", 0..5)).await;
    assert!(matches!(over, Err(Error::Rejected { message, .. }) if message.contains("quota of 10 agents")));
    second.tick(frame().spawn("guard", 0..4)).await.unwrap();
    let mut other = holder(&server, OPERATOR).await.session("3", quiet()).await.unwrap();
    other.tick(frame().spawn("guard", 0..50)).await.unwrap();

    first.close().await.unwrap();
    second.tick(frame().spawn("guard", 4..10)).await.unwrap();
    assert_eq!(refusal(red.session("1", quiet()).await).0, Code::ResourceExhausted);
}

/// Only a least time is asserted, which no slow machine can miss.
#[tokio::test]
async fn frames_over_their_quota_wait_and_are_not_lost() {
    let server = shared(&format!("play {RED} frames_per_second=20"));
    let (red, began) = (holder(&server, RED).await, std::time::Instant::now());
    for world in ["1", "2"] {
        let mut session = red.session(world, quiet()).await.unwrap();
        for tick in 1..=30 {
            assert_eq!(session.tick(frame()).await.unwrap().tick, tick);
        }
    }
    assert!(began.elapsed().as_millis() >= 1000, "40 go at once, and the other 20 take a second");
}

#[test]
fn a_faulty_limit_is_named_and_a_line_that_was_valid_means_what_it_did() {
    let mut server = Server::prepare(&["token_file=tokens"]);
    for (limits, words) in [
        ("world=a", "tokens:2: after the token may come worlds="),
        ("worlds=a worlds=b", "each once"),
        ("worlds=a b", "after the token may come"),
        ("worlds= plans=a", "worlds= needs names"),
        ("worlds=a;b", "worlds= needs names"),
        ("worlds:a", "written as worlds=NAME"),
        (",worlds=red-team-*,plans=red-team-*", "a limit stands where a token should"),
        ("\nplay worlds=red-team-one plans=a", "tokens:3: a limit stands where a token should"),
        ("agents=0", "agents= needs a whole number"),
        (&format!("agents=5\nplay {RED}"), "given twice"),
    ] {
        write_tokens(&server, &format!("play {RED} {limits}"));
        assert!(!run(&mut server.serve(ergo())).failed_with(words).err.contains(RED));
    }
    write_tokens(&server, &format!("read {RED}, worlds=0123456789ab\nread agents=5"));
    server.restart();
    assert_eq!(server.log().matches("a limit stands where a token should").count(), 2);
    for token in [RED, "worlds=0123456789ab", "agents=5"] {
        assert!(http(&server, token, "/api/home").1.contains("guard"), "{token}");
    }
}

#[tokio::test]
async fn a_changed_token_file_takes_effect_even_on_open_streams_and_a_faulty_one_does_not() {
    let server = shared(&format!("play {RED}"));
    let mut red = holder(&server, RED).await.session("red", quiet()).await.unwrap();
    let undisturbed = OpenOptions::new().on_notice(|notice| panic!("{notice}"));
    let mut bystander = holder(&server, OPERATOR).await.session("blue", undisturbed).await.unwrap();
    let logged =
        async |words, count| eventually(async || (server.log().matches(words).count() == count).then_some(())).await;

    write_tokens(&server, &format!("play {RED} agents=lots"));
    logged("keeping the old tokens", 1).await;
    assert!(http(&server, RED, "/metrics").1.contains("ergo_faulty_credentials 1"));
    red.tick(frame().spawn("guard", 0..3)).await.unwrap();

    write_tokens(&server, &format!("play {RED} agents=3"));
    logged("read the tokens and certificates again", 1).await;
    assert!(matches!(red.tick(frame().spawn("guard", [3])).await, Err(Error::Rejected { .. })));

    write_tokens(&server, "read newcomer-0123456789");
    logged("read the tokens and certificates again", 2).await;
    assert!(matches!(red.tick(frame()).await, Err(Error::Ended(message)) if message.contains("not valid")));
    assert_eq!([RED, "newcomer-0123456789"].map(|token| http(&server, token, "/metrics").0), [401, 200]);
    assert!(server.log().contains("its token has been removed"));
    assert!(http(&server, OPERATOR, "/metrics").1.contains("ergo_refused_tokens_total 2"));
    bystander.tick(frame()).await.unwrap();
}

#[tokio::test]
async fn a_renewed_certificate_is_shown_to_new_connections_and_an_expired_one_is_not() {
    let mut server = Server::prepare(&["tls_cert=server.pem", "tls_key=server.key"]);
    issue(&server, "server");
    server.restart();
    let trusting = || ConnectOptions::new().ca_certificate(std::fs::read(server.path("server-ca.pem")).unwrap());
    let (old, undisturbed) = (trusting(), OpenOptions::new().on_notice(|notice| panic!("{notice}")));
    let mut session =
        Client::connect_with(&server.address, old.clone()).await.unwrap().session("w", undisturbed).await.unwrap();
    issue(&server, "server");
    eventually(async || Client::connect_with(&server.address, trusting()).await.ok()).await;
    assert!(Client::connect_with(&server.address, old).await.is_err());

    let (key, mut expired) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    std::fs::write(server.path("server.pem"), expired.self_signed(&key).unwrap().pem()).unwrap();
    std::fs::write(server.path("server.key"), key.serialize_pem()).unwrap();
    eventually(async || server.log().contains("tls_cert: it expired at 2001-01-01").then_some(())).await;
    Client::connect_with(&server.address, trusting()).await.unwrap();
    session.tick(frame()).await.unwrap();
}
