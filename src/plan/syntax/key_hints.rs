//! What to say about a key that does not exist, to someone who is used to code or to behaviour trees.

/// Each kind of table, keys that people try in it, and what to do instead.
const HINTS: [(&str, &[&str], &str); 17] = [
    ("a drive", &["while", "as_long_as", "guard"], "to run only while something holds, use `only_if`"),
    ("a drive", &["if", "condition", "trigger", "precondition"], "the condition that starts a drive is `when`"),
    ("a drive", &["unless"], "write `only_if = \"not (...)\"`"),
    (
        "a drive",
        &["goal", "stop_when", "end_when"],
        "a drive's goal is `until`; the plan's own `goal` goes above every table",
    ),
    ("a drive", &["action", "run", "task", "behaviour", "behavior"], "what a drive runs is `do`"),
    (
        "a drive",
        &["children", "sequence", "selector"],
        "write a [pattern.NAME] or a [competence.NAME], and name it in `do`",
    ),
    ("a drive", &["enter", "on_enter", "on_start", "exit", "on_exit"], "make that a pattern's first or last step"),
    ("a drive", &["score", "utility"], "drives compete by `priority`, and within one by their ramps"),
    ("a drive", &["tries", "retries"], "`tries` is for a competence's steps"),
    ("a competence's step", &["if", "while", "condition", "check", "only_if"], "a step's condition is `when`"),
    ("a competence's step", &["action", "run", "task", "name", "then"], "what a step runs is `do`"),
    ("a competence's step", &["retries", "attempts"], "the number of failures that it may have is `tries`"),
    ("a competence", &["children", "elements", "options"], "its list is `steps`"),
    ("a pattern", &["children", "sequence", "actions"], "its list is `steps`"),
    ("a pattern", &["tries", "retries"], "put `tries` on the competence step that names this pattern"),
    ("a pattern's check", &["tries", "retries"], "put `tries` on the competence step that names this pattern"),
    ("a pattern's check", &["do", "action"], "a pattern's action is just its name in quotes"),
];

/// The keys that only the top of a plan has.
const PLANS_OWN: [&str; 2] = ["when_idle", "instant"];

pub(super) fn hint(kind: &str, key: &str) -> Option<&'static str> {
    if PLANS_OWN.contains(&key) && kind != "a test" && kind != "a step" && kind != "a scenario file" {
        return Some("it is the plan's own key, and TOML puts a key under the last header, so move it above them all");
    }
    HINTS.iter().find(|(table, keys, _)| *table == kind && keys.contains(&key)).map(|(.., hint)| *hint)
}
