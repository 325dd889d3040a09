//! `ergo::protocol::Session`, against the real server.

use ergo::engine::{Catalog, World};
use ergo::plan::{EXAMPLE_PLANS, Plan};
use ergo::protocol::{Session, StreamError};
use ergo_client::proto::run_request::Request;
use ergo_client::proto::run_response::Response;
use ergo_client::proto::{Open, OpenMode, RunRequest, RunResponse};
use prost::Message;

use crate::harness::Server;
use crate::script::{frames, guard_version};
use crate::wire::*;

fn catalog() -> Catalog {
    let mut catalog = Catalog::new();
    EXAMPLE_PLANS.iter().for_each(|(file, text)| _ = catalog.add(Plan::parse(text, file).unwrap()));
    catalog
}

fn ask(session: &mut Session, request: Request, catalog: &Catalog) -> Result<Response, StreamError> {
    let reply = session.answer(&RunRequest { request: Some(request) }.encode_to_vec(), catalog)?;
    Ok(RunResponse::decode(&reply[..]).unwrap().response.unwrap())
}

#[tokio::test]
async fn it_gives_the_same_replies_and_the_same_save_as_a_server() {
    let (server, mut catalog, mut session) = (Server::start(&[]), catalog(), Session::new());
    let open = Open { seed: 4, ephemeral: true, changes_only: true, describe_newer_plans: true, lease: 7, ..open("w") };
    let mut run = Run::open(&server, open.clone()).await;
    assert_eq!(ask(&mut session, Request::Open(open.clone()), &catalog), Ok(Response::Opened(run.opened.clone())));

    let mut requests: Vec<Request> = frames(3, 40).into_iter().map(Request::Frame).collect();
    let odd_frames = [frame().at(10), frame().at(99), frame().spawn("gaurd", [5]), frame().set(1, "watr", 1.0)];
    requests.splice(10..10, odd_frames.into_iter().map(Request::Frame).chain([Request::Open(open)]));
    requests.insert(30, Request::Frame(frame().version("guard", 0)));
    for (number, request) in requests.into_iter().enumerate() {
        if number == 25 {
            server.client().await.put_plan(&guard_version(2), "guard.toml").await.unwrap();
            catalog.add(Plan::parse(&guard_version(2), "guard.toml").unwrap());
        }
        run.send(request.clone());
        assert_eq!(ask(&mut session, request, &catalog).ok(), run.next().await.unwrap(), "request {number}");
    }
    assert!(session.world().unwrap().save() == server.client().await.save("w").await.unwrap());
}

#[test]
fn it_resumes_a_saved_world_and_offers_an_edited_plan_of_the_same_number() {
    let (mut first, opening) = (Session::new(), |mode: OpenMode| Request::Open(leased("w", 1, mode)));
    assert_eq!(ask(&mut first, Request::Frame(frame()), &catalog()), Err(StreamError::NotOpened));
    assert_eq!(ask(&mut first, opening(OpenMode::Resume), &catalog()), Err(StreamError::NothingToResume));
    ask(&mut first, opening(OpenMode::Unspecified), &catalog()).unwrap();
    assert_eq!(first.answer(b"\xff", &catalog()), Err(StreamError::NotARequest));
    ask(&mut first, Request::Frame(frame().spawn("guard", [1])), &catalog()).unwrap();

    let mut edited = Catalog::new();
    edited.add(Plan::parse(&guard_version(2).replace("patrol", "stroll"), "guard.toml").unwrap());
    let resume = || Session::resuming(World::load(&first.world().unwrap().save()).unwrap());
    assert!(matches!(ask(&mut resume(), opening(OpenMode::Fresh), &edited), Ok(Response::Opened(it)) if it.tick == 0));
    let mut second = resume();
    assert!(matches!(ask(&mut second, opening(OpenMode::Resume), &edited), Ok(Response::Opened(it)) if it.tick == 1));
    let mut tick = |frame| match ask(&mut second, Request::Frame(frame), &edited) {
        Ok(Response::Decisions(it)) => (rows(&it), it.plans.len(), it.newer_plans.len()),
        other => panic!("{other:?}"),
    };
    assert_eq!(tick(frame()), ("1:patrol".to_owned(), 1, 1));
    assert_eq!(tick(frame().version("guard", 1)), ("1:stroll*".to_owned(), 1, 0));
}
