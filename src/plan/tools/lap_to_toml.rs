//! A plan read from a .lap file, written as TOML that decides identically.

use super::written::draft_of;
use crate::plan::Plan;
use crate::plan::duration::Duration;
use crate::plan::source::Text;
use crate::plan::syntax::draft::{Draft, DriveDraft, StepDraft, Time};

const LINE_WIDTH: usize = 100;

const HEADING: &str = "# Converted from POSH. To let drives of one priority compete by ERGO ramps, remove their `arbiter`\n\
                       # and give each an `until`, or have the game signal its goal.\n";

/// Names and conditions from a .lap file hold no control characters.
fn string(text: &Text) -> String {
    format!("\"{}\"", text.value.replace('\\', "\\\\").replace('"', "\\\""))
}

fn key(name: &Text) -> String {
    if name.value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-') {
        name.value.clone()
    } else {
        string(name)
    }
}

/// As a plan writes it, exactly.
fn duration(time: &Time) -> String {
    let duration = match time {
        Time::Fixed(fixed) => fixed.value,
        Time::Written(text) => return string(text),
    };
    match duration {
        Duration::Ticks(ticks) => ticks.to_string(),
        Duration::Seconds { numerator, denominator } => match numerator.checked_mul(1000) {
            _ if numerator % denominator == 0 => format!("\"{}s\"", numerator / denominator),
            Some(millis) if millis % denominator == 0 => format!("\"{}ms\"", millis / denominator),
            _ => format!("\"{numerator}/{denominator}s\""),
        },
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    let one_line = format!("[{}]", items.join(", "));
    if one_line.len() <= LINE_WIDTH { one_line } else { format!("[\n  {},\n]", items.join(",\n  ")) }
}

fn pair(key: &str, value: Option<String>) -> Option<String> {
    value.map(|value| format!("{key} = {value}"))
}

fn table(heading: &str, pairs: impl IntoIterator<Item = Option<String>>) -> String {
    pairs.into_iter().flatten().fold(heading.to_owned(), |text, line| text + &line + "\n")
}

fn drive(drive: &DriveDraft) -> String {
    let pairs = [
        pair("name", Some(string(&drive.name))),
        pair("priority", Some(drive.priority.to_string())),
        pair("arbiter", Some("\"none\"".to_owned())),
        pair("when", drive.when.as_ref().map(string)),
        pair("do", drive.target.as_ref().map(string)),
        pair("every", drive.every.as_ref().map(duration)),
    ];
    table("[[drive]]\n", pairs)
}

/// Only for a plan from a .lap file: it writes no key that those cannot give.
pub(crate) fn lap_to_toml(plan: &Plan) -> String {
    let Draft { name, goal, instant, senses, drives, competences, patterns, .. } = draft_of(plan);
    let top = [
        pair("name", name.as_ref().map(string)),
        pair("goal", goal.as_ref().map(string)),
        pair("when_idle", Some("\"stop\"".to_owned())),
        pair("instant", Some(list(instant.iter().map(string)))),
    ];
    let starts = senses.iter().map(|it| {
        pair(
            &key(&it.name),
            Some(if it.choices.is_empty() { "0".to_owned() } else { list(it.choices.iter().map(string)) }),
        )
    });
    let competences = competences.iter().map(|competence| {
        let steps = competence.steps.iter().map(|step| {
            let pairs = [
                pair("when", step.when.as_ref().map(string)),
                pair("do", Some(string(&step.target))),
                pair("tries", step.tries.map(|it| it.to_string())),
            ];
            format!("{{ {} }}", pairs.into_iter().flatten().collect::<Vec<_>>().join(", "))
        });
        table(
            &format!("[competence.{}]\n", key(&competence.name)),
            [pair("goal", competence.goal.as_ref().map(string)), pair("steps", Some(list(steps)))],
        )
    });
    let patterns = patterns.iter().map(|pattern| {
        let steps = pattern.steps.iter().filter_map(|step| match step {
            StepDraft::Check { check, .. } => Some(format!("{{ check = {} }}", string(check))),
            _ => step.as_run().map(|run| string(&run.target)),
        });
        table(&format!("[pattern.{}]\n", key(&pattern.name)), [pair("steps", Some(list(steps)))])
    });
    let tables = [table(HEADING, top), table("[senses]\n", starts)]
        .into_iter()
        .chain(drives.iter().map(drive))
        .chain(competences)
        .chain(patterns);
    tables.collect::<Vec<_>>().join("\n")
}
