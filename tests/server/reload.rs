//! Plans that change in the middle of a match.

use std::os::unix::fs::symlink;

use ergo_client::proto::PlanVersion;
use ergo_client::{Client, OpenOptions};

use crate::harness::{Server, eventually};
use crate::script::guard_version;
use crate::wire::*;

fn watching() -> Server {
    let server = Server::prepare(&["plans=plans", "plans_poll=10ms"]);
    std::fs::create_dir(server.path("plans")).unwrap();
    server
}

async fn latest_becomes(client: &Client, text: &str) -> u64 {
    eventually(async || client.get_plan("guard", 0).await.ok().filter(|plan| plan.source == text))
        .await
        .plan
        .unwrap()
        .version
}

#[tokio::test]
async fn a_folder_is_followed_through_writes_renames_and_mistakes() {
    let mut server = watching();
    let file = server.path("plans/guard.toml");
    std::fs::write(&file, guard_version(1)).unwrap();
    server.restart();
    let client = server.client().await;
    assert_eq!(
        client.get_plan("guard", 0).await.unwrap().source,
        guard_version(1),
        "the folder is read before the first call, and beats a built-in plan"
    );

    std::fs::write(&file, guard_version(22)).unwrap();
    assert_eq!(latest_becomes(&client, &guard_version(22)).await, 2);
    std::fs::write(server.path("plans/.guard.toml.swp"), guard_version(33)).unwrap();
    std::fs::rename(server.path("plans/.guard.toml.swp"), &file).unwrap();
    assert_eq!(latest_becomes(&client, &guard_version(33)).await, 3);

    std::fs::write(&file, guard_version(4).replace("priority", "priorty")).unwrap();
    eventually(async || server.log().contains("did you mean `priority`?").then_some(())).await;
    server.metric_becomes("ergo_faulty_plan_files", 1.0).await;
    assert_eq!(client.get_plan("guard", 0).await.unwrap().source, guard_version(33));
    std::fs::write(&file, guard_version(4)).unwrap();
    assert_eq!(latest_becomes(&client, &guard_version(4)).await, 4);
    server.metric_becomes("ergo_faulty_plan_files", 0.0).await;

    client.put_plan(&guard_version(5), "").await.unwrap();
    server.restart();
    assert_eq!(
        server.client().await.get_plan("guard", 0).await.unwrap().source,
        guard_version(5),
        "a file that has not changed undoes nothing"
    );
}

#[tokio::test]
async fn a_copy_of_a_file_gets_the_plan_only_when_the_original_gives_up_its_name() {
    let mut server = watching();
    std::fs::write(server.path("plans/guard.toml"), guard_version(1)).unwrap();
    server.restart();
    std::fs::write(server.path("plans/guard copy.toml"), guard_version(2)).unwrap();
    server.metric_becomes("ergo_faulty_plan_files", 1.0).await;
    server.restart();
    let client = server.client().await;
    assert_eq!(client.get_plan("guard", 0).await.unwrap().source, guard_version(1));

    std::fs::write(server.path("plans/guard.toml"), guard_version(1).replace("\"guard\"", "'sentry'")).unwrap();
    latest_becomes(&client, &guard_version(2)).await;
    server.metric_becomes("ergo_faulty_plan_files", 0.0).await;
}

#[tokio::test]
async fn the_file_named_after_a_plan_beats_its_copy_whichever_came_first() {
    for copy_comes_first in [false, true] {
        let mut server = watching();
        std::fs::write(server.path("plans/guard - Copy.toml"), guard_version(1)).unwrap();
        if copy_comes_first {
            server.restart();
        }
        std::fs::write(server.path("plans/guard.toml"), guard_version(2)).unwrap();
        if !copy_comes_first {
            server.restart();
        }
        assert_eq!(latest_becomes(&server.client().await, &guard_version(2)).await, 1 + u64::from(copy_comes_first));
        server.metric_becomes("ergo_faulty_plan_files", 1.0).await;
    }
}

#[tokio::test]
async fn an_edit_that_keeps_a_files_size_and_time_is_seen() {
    let mut server = watching();
    let file = server.path("plans/guard.toml");
    let publish = |version| {
        std::fs::write(file.with_extension("next"), guard_version(version)).unwrap();
        std::fs::File::open(file.with_extension("next")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        std::fs::rename(file.with_extension("next"), &file).unwrap();
    };
    publish(1);
    server.restart();
    publish(2);
    assert_eq!(latest_becomes(&server.client().await, &guard_version(2)).await, 2);
}

#[tokio::test]
async fn a_config_map_swap_is_followed() {
    let mut server = watching();
    let plans = server.path("plans");
    // As the kubelet does it, and with the same length and time, so that only the link tells.
    let publish = |version: u64| {
        let file = plans.join(format!("..{version}/guard.toml"));
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(&file, guard_version(version)).unwrap();
        std::fs::File::open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        symlink(format!("..{version}"), plans.join("..data_tmp")).unwrap();
        std::fs::rename(plans.join("..data_tmp"), plans.join("..data")).unwrap();
    };
    publish(1);
    symlink("..data/guard.toml", plans.join("guard.toml")).unwrap();
    server.restart();
    publish(2);
    assert_eq!(latest_becomes(&server.client().await, &guard_version(2)).await, 2);
}

#[tokio::test]
async fn a_world_changes_version_only_when_a_frame_says_so() {
    let server = Server::start(&[]);
    let client = server.client().await;
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", [1]).set(1, "sees_fire", 1.0).set(1, "weapon", 1.0)).await;
    let edited = guard_version(2)
        .replace("[\"fists\", \"club\"]", "[\"club\", \"fists\"]")
        .replace("when = \"sees_fire\"", "when = \"sees_fire\"\ndo = \"douse\"");
    client.put_plan(&edited, "").await.unwrap();

    let before = run.tick(frame().set(1, "sees_fire", 0.0).spawn("guard", [2])).await;
    assert_eq!(
        (&rows(&before)[..], &before.newer_plans[..]),
        ("1:extinguish 2:patrol*", &[PlanVersion { name: "guard".into(), version: 2, ..Default::default() }][..])
    );
    let after = run.tick(frame().version("guard", 2)).await;
    assert_eq!((&rows(&after)[..], after.plans[0].version, after.newer_plans.len()), ("1:douse* 2:patrol*", 2, 0));
    let explained = client.explain("w", 1).await.unwrap();
    assert_eq!((explained.senses["weapon"], explained.drives[1].activation), (0.0, 1.0 + 0.1 + 0.1 * 1.1 + 0.1 * 1.1));
}

#[tokio::test]
async fn the_client_follows_by_default_and_can_stay() {
    let server = Server::start(&[]);
    let client = server.client().await;
    let quiet = || OpenOptions::new().on_notice(|_| {});
    let mut worlds = Vec::new();
    for (name, options) in [
        ("follows", quiet().plan("guard")),
        ("stays", quiet().plan("guard").follow_plans(false)),
        ("pinned", quiet().plan_version("guard", 1)),
    ] {
        worlds.push(client.open(name, options).await.unwrap());
    }
    client.put_plan(&guard_version(2), "").await.unwrap();
    for (world, version) in worlds.iter_mut().zip([2, 1, 1]) {
        world.spawn("guard", [1]).unwrap();
        world.tick().await.unwrap();
        world.tick().await.unwrap();
        assert_eq!(world.plan("guard").unwrap().version, version);
    }
}
