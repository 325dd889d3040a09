//! The calls behind the inspector's editor: changes that keep a file's layout, and saving.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Server;

const PLAN: &str = r#"# Above.
name = "p"
senses = { x = 0 }

# The first.
[[drive]]
name = "a"   # Beside.
priority = 1

# The second.
[[drive]]
name = "b"
steps = ["walk", "rest"]

[competence.a]
steps = [
  # Up close.
  { when = "x > 1", do = "strike" }, # Hard.
  { do = "chase" },
]
"#;

fn post(server: &Server, path: &str, token: &str, draft: &Value) -> (u16, String) {
    let request = format!("POST /api/{path}\nContent-Type: application/json\nAuthorization: Bearer {token}");
    server.http(&request, &draft.to_string())
}

fn draft(base: &str, text: &str) -> Value {
    json!({ "name": "p", "version": 1, "file_name": "p.toml", "base": { "": base }, "texts": { "": text } })
}

fn changed(server: &Server, mut draft: Value, change: &Value) -> Value {
    draft["changes"] = json!([change]);
    let (status, answer) = post(server, "check", "", &draft);
    assert_eq!(status, 200, "{answer}");
    serde_json::from_str::<Value>(&answer).unwrap()["texts"].take()
}

fn at(kind: &str, name: &str, step: Option<usize>) -> Value {
    json!({ "owner": { kind: name }, "step": step })
}

#[test]
fn a_change_touches_only_what_it_names() {
    let server = Server::start(&[]);
    let (a, b) = (at("drive", "a", None), at("drive", "b", None));
    let [strike, chase] = [0, 1].map(|step| at("competence", "a", Some(step)));
    let [walk, rest] = [0, 1].map(|step| at("drive", "b", Some(step)));
    let strike_lines = "  # Up close.\n  { when = \"x > 1\", do = \"strike\" }, # Hard.\n";
    let chase_line = "  { do = \"chase\" },\n";
    let first = "# The first.\n[[drive]]\nname = \"a\"   # Beside.\npriority = 1\n\n";
    let second = "# The second.\n[[drive]]\nname = \"b\"\nsteps = [\"walk\", \"rest\"]\n\n";
    let set = |at: &Value, key: &str, value: Option<&str>| json!({ "set": { "at": at, "key": key, "value": value } });
    for (change, old, new) in [
        (set(&strike, "when", Some("x > 2")), "x > 1", "x > 2"),
        (set(&strike, "when", None), "when = \"x > 1\", ", ""),
        (set(&chase, "tries", Some("2")), "\"chase\" }", "\"chase\", tries = 2 }"),
        (set(&a, "name", Some("c")), "\"a\"   #", "\"c\"   #"),
        (set(&a, "when", Some("x")), "priority = 1\n", "priority = 1\nwhen = \"x\"\n"),
        (set(&rest, "for", Some("2s")), "\"rest\"", "{ do = \"rest\", for = \"2s\" }"),
        (json!({ "remove": { "at": strike } }), strike_lines, ""),
        (json!({ "remove": { "at": walk } }), "\"walk\", ", ""),
        (json!({ "remove": { "at": b } }), second, ""),
        (json!({ "swap": { "at": walk, "with": rest } }), "\"walk\", \"rest\"", "\"rest\", \"walk\""),
        (
            json!({ "swap": { "at": strike, "with": chase } }),
            &[strike_lines, chase_line].concat(),
            &[chase_line, strike_lines].concat(),
        ),
        (json!({ "swap": { "at": a, "with": b } }), &[first, second].concat(), &[second, first].concat()),
        (json!({ "add_step": { "at": walk, "name": "sit" } }), "\"walk\", ", "\"walk\", \"sit\", "),
        (json!({ "add_step": { "at": strike, "name": "dodge" } }), "Hard.\n", "Hard.\n  \"dodge\",\n"),
        (json!({ "add_drive": { "name": "c" } }), "[competence", "[[drive]]\nname = \"c\"\n\n[competence"),
    ] {
        assert_eq!(changed(&server, draft(PLAN, PLAN), &change)[""], PLAN.replace(old, new), "{change}");
    }
}

#[test]
fn a_change_goes_to_the_file_that_says_it() {
    let server = Server::start(&[]);
    let own = "use = ['base.toml']\nname = 'p'\n";
    let mut draft = draft(own, own);
    draft["texts"]["base.toml"] = PLAN.into();
    let change = json!({ "set": { "at": at("competence", "a", Some(0)), "key": "when", "value": "x > 2" } });
    assert_eq!(changed(&server, draft, &change), json!({ "": own, "base.toml": PLAN.replace("x > 1", "x > 2") }));
}

fn watching(bytes: &[u8]) -> Server {
    let mut server = Server::prepare(&["plans=plans", "play_token=player", "manage_token=manager"]);
    fs::create_dir(server.path("plans")).unwrap();
    fs::write(server.path("plans/p.toml"), bytes).unwrap();
    server.restart();
    server
}

#[test]
fn saving_keeps_a_files_encoding_and_line_ends() {
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        let (server, edited) = (watching(&form(PLAN)), PLAN.replace("Hard", "Härter"));
        assert_eq!(post(&server, "save", "manager", &draft(PLAN, &edited)).0, 200);
        assert_eq!(fs::read(server.path("plans/p.toml")).unwrap(), form(&edited));
        assert_eq!(fs::read_dir(server.path("plans")).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn saving_needs_the_role_the_latest_text_and_a_file_in_the_folder() {
    let server = watching(PLAN.as_bytes());
    let (edited, other) = (PLAN.replace("x > 1", "x > 2"), "define.y = 1\n");
    fs::write(server.path("outside.toml"), other).unwrap();
    std::os::unix::fs::symlink("../outside.toml", server.path("plans/link.toml")).unwrap();
    let using = |path: &str| {
        let mut draft = draft(PLAN, &format!("use = ['{path}']\n{PLAN}"));
        (draft["base"][path], draft["texts"][path]) = (other.into(), "define.y = 2\n".into());
        draft
    };
    let mut renamed = draft(other, &edited);
    renamed["file_name"] = "../outside.toml".into();
    for (token, draft, words) in [
        ("player", draft(PLAN, &edited), "manage"),
        ("manager", draft(&PLAN.replace("Above", "Older"), &edited), "has changed since"),
        ("manager", draft(PLAN, &PLAN.replace("x > 1", "z > 1")), "`z`"),
        ("manager", renamed, "watched folder"),
        ("manager", using("../outside.toml"), "watched folder"),
        ("manager", using("link.toml"), "watched folder"),
    ] {
        let (status, message) = post(&server, "save", token, &draft);
        assert!(status >= 400 && message.contains(words), "{status}: {message}");
        let texts = ["plans/p.toml", "outside.toml"].map(|path| fs::read_to_string(server.path(path)).unwrap());
        assert_eq!(texts, [PLAN, other]);
    }
}
