//! The rules of docs/architecture.md about the shape of the code.

mod sources;

use std::collections::BTreeSet;

use sources::Sources;

/// For each of these modules, its parts from the top down. A part may use only parts on later lines.
const LAYERS: [(&str, &[&str]); 4] = [
    ("crate", &["cli fuzzing embedded", "lab", "server", "hindsight", "protocol store", "engine", "plan"]),
    (
        "crate::engine",
        &["world", "snapshot", "state", "inspect batch", "phases", "steps", "evaluate", "storage", "api"],
    ),
    (
        "crate::server",
        &[
            "in_process",
            "lifecycle",
            "prepare inspector",
            "credentials",
            "transport",
            "inquiry",
            "runtime",
            "host",
            "allowance",
            "share json files",
            "error",
        ],
    ),
    (
        "crate::plan",
        &[
            "tools",
            "parse",
            "lint",
            "compile",
            "syntax",
            "model",
            "expr",
            "diagnostic limits sense",
            "duration examples ids source wording",
        ],
    ),
];

const ASYNC_AND_GRPC: &str = "tokio tokio_stream tokio_util tonic axum";
const CLOCK_FILE_AND_CHANCE: &str = "Instant SystemTime std::fs std::env std::net std::thread std::process fastrand";

fn is_within(module: &str, folder: &str) -> bool {
    format!("{module}::").starts_with(&format!("{folder}::"))
}

#[test]
fn imports_go_down_through_the_layers() {
    let mut upwards = Vec::new();
    for (user, used) in Sources::read("src").imports() {
        for (parent, layers) in LAYERS {
            let part =
                |module: &str| Some(module.strip_prefix(parent)?.strip_prefix("::")?.split("::").next()?.to_owned());
            let Some((from, to)) = part(&user).zip(part(&used)).filter(|(from, to)| from != to) else { continue };
            let depth = |part: &str| {
                let depth = layers.iter().position(|layer| layer.split(' ').any(|it| it == part));
                depth.unwrap_or_else(|| panic!("give {parent}::{part} a place in LAYERS"))
            };
            if depth(&from) >= depth(&to) {
                upwards.push(format!("{user} uses {used}"));
            }
        }
    }
    assert!(upwards.is_empty(), "{upwards:#?}");
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    for folder in ["src", "clients/core/src", "clients/rust/src"] {
        let mut imports = Sources::read(folder).imports();
        assert!(imports.len() > 20);
        // What is left, once files that use nothing or that nothing uses have been taken away, is the circles.
        loop {
            let (users, used): (BTreeSet<String>, BTreeSet<String>) = imports.iter().cloned().unzip();
            if users == used {
                break;
            }
            imports.retain(|(from, to)| used.contains(from) && users.contains(to));
        }
        assert!(imports.is_empty(), "in {folder}: {imports:#?}");
    }
}

#[test]
fn each_part_keeps_clear_of_what_it_must_not_know() {
    let pure = format!("{ASYNC_AND_GRPC} {CLOCK_FILE_AND_CHANCE} anyhow");
    let rules = [
        ("crate::plan", format!("{pure} prost ergo_proto")),
        ("crate::engine", format!("{pure} prost ergo_proto")),
        ("crate::protocol", format!("{pure} ergo_client")),
        ("crate::hindsight", format!("{pure} ergo_client")),
        ("crate::embedded", format!("{pure} ergo_client")),
        ("crate::server::host", pure.clone()),
        ("crate::server::runtime", "tonic axum anyhow".to_owned()),
        ("crate::server::inquiry", "tonic axum anyhow".to_owned()),
        ("crate::server", "ergo_client".to_owned()),
        ("crate::store", "tonic ergo_client anyhow".to_owned()),
    ];
    let mut found = Vec::new();
    for (module, file) in &Sources::read("src").0 {
        let forbidden =
            rules.iter().filter(|(folder, _)| is_within(module, folder)).flat_map(|(_, names)| names.split(' '));
        for name in forbidden {
            let paths = file.paths.iter().filter(|path| format!("::{path}::").contains(&format!("::{name}::")));
            found.extend(paths.map(|path| format!("{module} names {path}")));
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_error_is_a_string_and_no_code_is_excused_or_only_for_tests() {
    let mut found = Vec::new();
    for (module, file) in &Sources::read("src").0 {
        for (number, _) in file.code.match_indices("Result <") {
            let signature = file.code[number..].split([';', '=']).next().unwrap();
            let (mut depth, mut second) = (0, String::new());
            for token in signature.split(' ').skip(1) {
                depth += i32::from(matches!(token, "<" | "(")) - i32::from(matches!(token, ">" | ")"));
                match token {
                    _ if depth == 0 => break,
                    "," if depth == 1 => second = ",".to_owned(),
                    _ => second += token,
                }
            }
            if [",String", ",Vec<String>"].contains(&&second[..]) {
                found.push(format!("{module} has a Result of a String"));
            }
        }
        for words in ["allow ( dead_code", "allow ( unused"] {
            found.extend(file.code.contains(words).then(|| format!("{module} has {words} )")));
        }
        found.extend(file.code.contains("# ( cfg ( test ").then(|| format!("{module} has cfg(test) inside an item")));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_folder_opens_with_its_job_and_its_invariants() {
    let sources = Sources::read("src");
    let silent = sources.0.iter().filter(|(_, file)| {
        !file.text.starts_with("//! ") || (file.is_folder && !file.text.contains("//! Invariants:\n//! - "))
    });
    let silent: Vec<&String> = silent.map(|(module, _)| module).collect();
    assert!(silent.is_empty(), "{silent:#?}");
}

#[test]
fn each_case_of_durability_names_a_test_that_exists() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = std::fs::read_dir(root.join("tests/server")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.chain(["src/store/suite.rs", "src/server/tests.rs"].map(|file| root.join(file)));
    let code = String::from_iter(files.map(|file| std::fs::read_to_string(file).unwrap()));
    let rows = include_str!("../../docs/durability.md").lines().filter(|line| line.starts_with("| "));
    let tests = Vec::from_iter(rows.filter_map(|row| row.rsplit('|').nth(1)).filter(|cell| *cell != " Test "));
    assert!(tests.len() > 10);
    for test in tests {
        assert!(code.contains(&format!("fn {}(", test.trim_matches([' ', '`']))), "{test}");
    }
}
