//! Settings, tokens, folders and scenarios as people really write them.

use ergo_client::{Client, ConnectOptions};

use crate::harness::{Server, ergo, run};
use crate::wire::*;

fn write(place: &Server, name: &str, text: &str) {
    std::fs::create_dir_all(place.path(name).parent().unwrap()).unwrap();
    std::fs::write(place.path(name), text).unwrap();
}

#[test]
fn settings_are_read_in_any_plain_spelling_and_the_rest_name_the_cause() {
    let mut server = Server::prepare(&[]);
    let text = "max_memory_bytes = '1.5GiB'\ncheckpoint_interval = '2sec'\nidle_timeout = '1m30s'\nlog = 'Warning'\nlog_format = 'JSON'";
    write(&server, "ergo.toml", text);
    server.settings.push("--config=ergo.toml".to_owned());
    server.restart();
    assert_eq!(server.metric("ergo_memory_budget_bytes"), 1.5 * f64::from(1 << 30));
    server.kill();
    for (text, words) in [
        ("idle_timeout = '30 ticks'", "is in ticks"),
        ("idle_timeout = 60", "it has no unit"),
        ("\nplay_token = “hunter2”", "ergo.toml:2:14: error: this is a curly quote"),
    ] {
        write(&server, "ergo.toml", text);
        assert!(!run(&mut server.serve(ergo())).failed_with(words).err.contains("hunter2"));
    }
}

#[test]
fn a_tilde_is_the_home_folder_unless_a_folder_of_that_name_is_in_use() {
    let mut server = Server::prepare(&["data_dir=~/saves"]);
    let at_home = |server: &Server| {
        let mut command = ergo();
        command.env("HOME", server.path("home"));
        command
    };
    server.restart_as(at_home(&server));
    assert!(server.path("home/saves/ergo.redb").exists() && !server.path("~").exists());
    std::fs::create_dir_all(server.path("~/saves")).unwrap();
    server.restart_as(at_home(&server));
    assert!(server.path("~/saves/ergo.redb").exists());
    for path in ["~someone/rec", "$HOME/rec", "%APPDATA%/rec"] {
        run(server.serve(ergo()).args(["--record-dir", path])).failed_with("only a shell fills in");
    }
}

#[tokio::test]
async fn tokens_may_be_quoted_or_listed_in_a_file_as_in_a_setting() {
    let token = |number: u32| format!("token-{number}-0123456789");
    let [a, b, c, d, e] = [1, 2, 3, 4, 5].map(token);
    let mut server = Server::prepare(&["token_file=tokens", &format!("read_token=\"{d}\", '{e}'")]);
    write(&server, "tokens", &format!("play \"{a}\"\nmanage {b}, {c} # two\n"));
    server.restart();
    let is_let_in = async |token: &str| {
        let client = Client::connect_with(&server.address, ConnectOptions::new().token(token)).await.unwrap();
        client.plans().await.is_ok()
    };
    for token in [&a, &b, &c, &d, &e, &format!("\"{a}\"")] {
        assert!(is_let_in(token).await, "{token}");
    }
    assert!(!is_let_in(&format!("{b},")).await && !is_let_in("two").await);
    write(&server, "tokens", &format!("play x,{a}\n"));
    run(&mut server.serve(ergo())).failed_with("tokens:1: a comma separates tokens");
}

#[tokio::test]
async fn a_star_stands_anywhere_in_the_names_of_worlds_to_record() {
    let mut server = Server::start(&["record_dir=rec", "record_worlds=*-match,a*z"]);
    for name in ["eu-match", "match", "abz", "abza"] {
        Run::open(&server, open(name)).await;
    }
    server.stop().await;
    let mut files: Vec<_> = std::fs::read_dir(server.path("rec")).unwrap().map(|it| it.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["abz-3.ergorec", "eu-match-1.ergorec"]);
}

const PLAN: &str = "name = 'npc'\nsenses.now = 0\ndrive = [{ name = 'patrol', arbiter = 'none', when = 'now < 5' }]";

fn scenario(plan: &str, steps: &str) -> String {
    format!("plan = '{plan}'\n[[test]]\nname = 't'\ntick_rate = 10\nsteps = [{steps}]")
}

#[test]
fn check_and_test_search_folders_and_tell_plans_from_scenarios() {
    let place = Server::prepare(&[]);
    let patrols = "{ tick = 1, expect = 'patrol' }";
    write(&place, "plans/npc.toml", PLAN);
    place.cli(&["test", "plans"]).failed_with("only plans");
    write(&place, "plans/npc.test.toml", &scenario("npc.toml", patrols));
    write(&place, "plans/more/story.toml", &scenario("../npc.toml", patrols));
    write(&place, "plans/.drafts/old.toml", "nonsense");
    write(&place, "plans/notes.txt", "nonsense");
    assert_eq!(
        place.cli(&["check", "plans"]).succeeded(),
        "plans/more/story.toml: ok\nplans/npc.test.toml: ok\nplans/npc.toml: ok\n"
    );
    assert!(place.cli(&["test", "plans"]).succeeded().ends_with("2 passed, 0 failed\n"));
    assert!(
        place.cli(&["test", "plans/npc.toml", "plans/npc.test.toml"]).succeeded().ends_with("1 passed, 0 failed\n")
    );
    assert_eq!(place.cli(&["check", "--graph", "plans"]).succeeded().matches("flowchart").count(), 1);

    write(&place, "plans/npc.test.toml", &scenario("npc.toml", "{ tick = 1, expect = 'patorl' }"));
    place.cli(&["check", "plans"]).failed_with("did you mean `patrol`?");
    write(&place, "plans/npc.test.toml", "plan = “npc.toml”");
    place.cli(&["test", "plans"]).failed_with("1 passed, 0 failed; 1 file could not be used");
    std::fs::create_dir(place.path("empty")).unwrap();
    place.cli(&["check", "empty"]).failed_with("empty has no .toml or .lap files");
}

#[test]
fn a_scenario_takes_durations_at_its_own_tick_rate_and_warns_of_numbers_that_do_not_fit() {
    let place = Server::prepare(&[]);
    write(&place, "npc.toml", PLAN);
    let test = |steps: &str| {
        write(&place, "t.toml", &scenario("npc.toml", steps));
        place.cli(&["test", "t.toml"])
    };
    let stops = "{ tick = '2s', senses.now = 9 }";
    test(&format!("{{ tick = '0s', expect = 'patrol', for = '2s' }}, {stops}")).succeeded();
    test(&format!("{{ tick = 1, expect = 'patrol', for = '2.1 sec' }}, {stops}"))
        .failed_with("for 21 ticks\non tick 21");
    test(&format!("{{ tick = '1 tick', expect = 'idle', within = '2s' }}, {stops}")).succeeded();
    test("{ tick = 1, expect = 'patrol', for = '100h' }").failed_with("`for` must be from 1 to 1000000 ticks");
    let clock = test("{ tick = 1, senses.now = 1800000030, expect = 'idle' }");
    assert!(clock.err.contains("t.toml:5:35: warning: 1800000030 becomes 1800000000"), "{}", clock.err);
}
