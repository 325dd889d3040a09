//! What to say about a key that does not exist, to someone who is used to code or to behaviour trees.

use super::keys;

/// Kinds of table, keys that people try in them, and what to do instead.
#[rustfmt::skip]
const HINTS: &[(&[&str], &[&str], &str)] = &[
    (&[PLAN], &["include", "import", "extends", "inherit", "uses"], "to build on other files, write `use = [\"guard.toml\"]`"),
    (&[PLAN], &["blackboard", "variables", "vars", "state"], "what a plan writes is declared under [memory]"),
    (&[PLAN], &["constants", "const", "params", "parameters"], "names for numbers and expressions go under [define]"),
    (&[PLAN], &["sequence", "selector"], "a sequence is a [pattern.NAME], and a selector is a [competence.NAME]"),
    (&[DRIVE], &["while", "as_long_as", "guard"], "to run only while something holds, use `only_if`"),
    (&[DRIVE], &["if", "condition", "trigger", "precondition"], "the condition that starts a drive is `when`"),
    (&[DRIVE], &["unless"], "write `only_if = \"not (...)\"`"),
    (&[DRIVE], &["goal", "stop_when", "end_when"], "a drive's goal is `until`; the plan's own `goal` goes above every table"),
    (&[DRIVE], &["action", "run", "task", "behaviour", "behavior"], "what a drive runs is `do`"),
    (&[DRIVE], &["children", "sequence", "selector"], "list a sequence in `steps`, or name a [competence.NAME] in `do`"),
    (&[DRIVE, CHOICE, STEP], &["enter", "on_enter", "on_start", "exit", "on_exit"], "make that a pattern's first or last step"),
    (&[DRIVE], &["score", "utility", "weight"], "drives compete by `priority`, and within one by their ramps, which a `gain` speeds up"),
    (&[DRIVE], &["tries", "retries"], "`tries` is for a competence's steps"),
    (&[DRIVE, COMPETENCE, PATTERN], &["timeout", "for", "fail_if", "repeat", "interruptible", "optional"], "that key is for a step, as in `steps = [{ do = \"walk\", timeout = \"6s\" }]`"),
    (&[DRIVE], &["set", "emit"], "put it in a step of its own, or in a [[rule]]"),
    (&[DRIVE], &["increment", "multiplier", "gain", "doubling", "stickiness", "ceiling", "base"], "put it in the drive's `ramp = { ... }`"),
    (&[DRIVE, CHOICE, STEP, RULE], &["once"], "test a [memory] in `when`, and `set` it"),
    (&[DRIVE, STEP, RULE], &["chance", "probability"], "write `when = \"random < 0.3\"`"),
    (&[CHOICE], &["chance", "probability", "score", "utility"], "to draw a step by chance, give each a `weight`"),
    (&[CHOICE], &["if", "while", "condition", "check", "only_if"], "a step's condition is `when`"),
    (&[STEP, RULE], &["if", "condition", "only_if", "on", "trigger"], "its condition is `when`"),
    (&[STEP], &["while"], "to end a step when something stops holding, use `until` or `fail_if`"),
    (&[CHOICE, STEP], &["action", "run", "task", "name", "then"], "what a step runs is `do`"),
    (&[CHOICE, STEP], &["duration", "time", "seconds"], "how long it runs is `for`"),
    (&[CHOICE, STEP], &["sleep", "delay", "pause"], "a pause is a step of its own, such as { wait = \"2s\" }"),
    (&[CHOICE, STEP], &["loop", "times", "count"], "to run it again, use `repeat`"),
    (&[CHOICE], &["retries", "attempts"], "the number of failures that it may have is `tries`"),
    (&[DRIVE, CHOICE, STEP, RULE], &["args", "arguments", "params", "parameters", "target"], "arguments go in `with`, as in `with = { target = \"foe\" }`"),
    (&[STEP, RULE], &["say", "send", "message", "event", "fire", "notify"], "to tell the game something without stopping, use `emit`"),
    (&[DRIVE], &["parallel", "channel", "track"], "drives run side by side if each has another `layer`"),
    (&[PLAN], &["slots", "groups", "tokens"], "a limit that agents share is a [slot.NAME]"),
    (&[PLAN], &["globals", "global", "shared"], "what the game sets once for everyone goes under [world]"),
    (&[CHOICE], &["set", "emit", "optional"], "that is only for a pattern's steps, so name a pattern here"),
    (&[STEP], &["weight"], "only a competence draws its steps by weight"),
    (&[PATTERN, STEP], &["tries", "retries"], "put `tries` on the competence step that names this pattern"),
    (&[PATTERN, COMPETENCE], &["when", "until", "cooldown"], "put that on the step or the drive that names it"),
    (&[COMPETENCE], &["children", "elements", "options"], "its list is `steps`"),
    (&[PATTERN], &["children", "sequence", "actions"], "its list is `steps`"),
    (&[RULE], &["do", "action", "steps", "then"], "a rule only writes memory, with `set`, and sends a message, with `emit`"),
    (&[RULE], &["name"], "rules have no names, so use a comment"),
];

const PLAN: &str = keys::PLAN.kind;
const DRIVE: &str = keys::DRIVE.kind;
const RULE: &str = keys::RULE.kind;
const COMPETENCE: &str = keys::COMPETENCE.kind;
const PATTERN: &str = keys::PATTERN.kind;
const CHOICE: &str = keys::CHOICE.kind;
const STEP: &str = keys::STEP.kind;

/// The keys that only the top of a plan has.
const PLANS_OWN: [&str; 3] = ["when_idle", "instant", "use"];

pub(super) fn hint(kind: &str, key: &str) -> Option<&'static str> {
    if PLANS_OWN.contains(&key) && kind != "a test" && kind != "a step" && kind != "a scenario file" {
        return Some("it is the plan's own key, and TOML puts a key under the last header, so move it above them all");
    }
    HINTS.iter().find(|(tables, keys, _)| tables.contains(&kind) && keys.contains(&key)).map(|(.., hint)| *hint)
}
