//! An embedded store whose file is damaged.

use tonic::Code;

use crate::harness::{Server, ergo, run};
use crate::wire::*;

const FILE: &str = "ergo-data/ergo.redb";
const PAGE: usize = 4096;

#[test]
fn an_empty_file_is_not_taken_for_a_new_store() {
    let mut server = Server::start(&[]);
    server.kill();
    std::fs::write(server.path(FILE), "").unwrap();
    run(&mut server.serve(ergo())).failed_with("ergo.redb, is empty");
}

#[tokio::test]
async fn whichever_page_is_zeroed_the_file_is_kept_and_each_world_opens_or_is_named_and_can_be_deleted() {
    let (mut server, names) = (Server::start(&["builtin_plans=false"]), ["a", "b", "c"]);
    server.client().await.put_plan("name = 'p'\ndrive = [{ name = 'd' }]", "").await.unwrap();
    for name in names {
        let mut run = Run::open(&server, open(name)).await;
        run.tick(frame().spawn("p", 0..150)).await;
        run.close().await;
    }
    server.stop().await;
    let whole = std::fs::read(server.path(FILE)).unwrap();
    let (mut refused, mut mended, mut worlds_lost) = (0, 0, 0);
    for page in (0..whole.len() / PAGE).filter(|page| whole[page * PAGE..][..PAGE].iter().any(|byte| *byte != 0)) {
        let mut damaged = whole.clone();
        damaged[page * PAGE..][..PAGE].fill(0);
        let mut server = Server::prepare(&["builtin_plans=false"]);
        std::fs::create_dir(server.path("ergo-data")).unwrap();
        std::fs::write(server.path(FILE), &damaged).unwrap();
        let ran = run(&mut server.serve(ergo()));
        assert!(!ran.err.contains("panicked"), "page {page}: {}", ran.err);
        if ran.code != 0 {
            ran.failed_with("its database file is damaged");
            assert!(std::fs::read(server.path(FILE)).unwrap()[PAGE..] == damaged[PAGE..], "page {page}");
            refused += 1;
            continue;
        }
        if let Ok(kept) = std::fs::read(server.path("ergo-data/ergo.redb.damaged-1")) {
            assert!(kept[PAGE..] == damaged[PAGE..] && ran.err.contains("set aside"), "page {page}");
            mended += 1;
        }
        server.restart();
        for name in names {
            match Run::try_open(&server, open(name)).await {
                Ok(run) => assert_eq!(run.opened.agent_count, 150, "page {page}"),
                Err(status) => {
                    assert_eq!(status.code(), Code::DataLoss, "page {page}: {status}");
                    worlds_lost += 1;
                }
            }
            server.client().await.delete_world(name).await.unwrap();
        }
    }
    println!("{refused} pages stop the start, and {mended} are mended, at a cost of {worlds_lost} worlds");
    assert!(mended > 0 && worlds_lost > 0);
}

#[tokio::test]
async fn worlds_that_a_damaged_file_has_lost_are_named_or_counted() {
    let mut server = Server::start(&["builtin_plans=false"]);
    for name in ["first-world", "second-world"] {
        let mut run = Run::open(&server, open(name)).await;
        run.tick(frame()).await;
        run.close().await;
    }
    server.stop().await;
    let whole = std::fs::read(server.path(FILE)).unwrap();
    for (in_the_page, logged, listed) in [
        (&b"\"second-world\""[..], r#"unreadable_worlds=["first-world", "second-world"] vanished_worlds=0"#, 2),
        (b"second-world", "unreadable_worlds=[] vanished_worlds=2", 0),
    ] {
        let mut damaged = whole.clone();
        for page in damaged.chunks_mut(PAGE).filter(|page| page.windows(in_the_page.len()).any(|it| it == in_the_page))
        {
            page.fill(0);
        }
        std::fs::write(server.path(FILE), &damaged).unwrap();
        let said = run(&mut server.serve(ergo())).err;
        assert!(said.contains(logged), "{said}");
        server.restart();
        assert!(server.log().contains("may lack worlds"));
        assert_eq!(run(ergo().args(["worlds", "--server", &server.address])).out.matches("damaged").count(), listed);
        server.stop().await;
    }
}
