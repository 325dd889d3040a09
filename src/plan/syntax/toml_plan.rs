//! The TOML plan format.

use foldhash::{HashMap, HashSet};
use toml::de::DeValue;

use super::draft::{
    CompetenceDraft, Draft, DriveDraft, Increment, PatternDraft, RampDraft, RuleDraft, RunDraft, SlotDraft, StepDraft,
};
use super::keys;
use super::merge::{Merged, MergedDrive};
use super::toml_fields::{Field, Table, parse_document};
use super::toml_senses::declare_all;
use super::toml_steps::{arguments, competence, effects, pattern, pattern_steps};
use crate::plan::diagnostic::Report;
use crate::plan::model::Arbiter;
use crate::plan::source::{At, Text};

/// Reads as much as it can, so that later stages report their mistakes in the same run. `files` are the texts and their
/// offsets, in the order of merging. A `fragment` needs no name or drive.
pub(super) fn read(files: &[(&str, usize)], is_fragment: bool, report: &mut Report) -> Option<Draft> {
    let documents: Vec<_> = files.iter().map(|(text, at)| Some((parse_document(text, *at, report)?, *at))).collect();
    let documents: Vec<_> = documents.into_iter().collect::<Option<_>>()?;
    let mut merged = Merged::default();
    for (document, at) in &documents {
        let file = Table::new(document, *at, keys::PLAN.kind, keys::PLAN.all, report);
        report.needs_format_2 |= file.has_any(keys::PLAN.newer());
        merged.add_file(file, report);
    }
    let (top, definitions) = (&merged.top, &merged.definitions);
    if !is_fragment {
        top.require("drive", "a plan", 0, report);
        top.require("name", "a plan", 0, report);
    }
    let when_idle = top.get("when_idle").and_then(|field| field.one_of(&[("wait", false), ("stop", true)], report));
    let defines = merged.values.of("define").filter_map(|field| Some((field.name(), field.condition(report)?)));
    let mut draft = Draft {
        defines: defines.collect(),
        name: top.get("name").and_then(|field| field.text(report)),
        goal: top.condition("goal", report),
        stop_when_idle: when_idle.unwrap_or(false),
        instant: merged.instant.iter().filter_map(|name| name.text(report)).collect(),
        ramp: ramp(&merged.ramp, report),
        rules: merged.rules.iter().filter_map(|field| rule(*field, report)).collect(),
        slots: merged.slots.of("slot").map(|field| slot(field, report)).collect(),
        competences: definitions.of("competence").map(|field| competence(field, report)).collect(),
        patterns: definitions.of("pattern").map(|field| pattern(field, report)).collect(),
        ..Draft::default()
    };
    declare_all(&merged.values, &mut draft, report);
    for merged in &merged.drives {
        add_drive(&mut draft, merged, report);
    }
    if files.len() > 1 {
        drop_unused_definitions(&mut draft, report);
    }
    Some(draft)
}

fn ramp(table: &Table, report: &mut Report) -> RampDraft {
    let increment = table.get("increment").and_then(|field| match field.value.get_ref() {
        DeValue::String(_) => field.text(report).map(Increment::Written),
        _ => field.positive(report).map(|number| Increment::PerTick(number.value)),
    });
    let mut positive = |key: &str| table.get(key)?.positive(report);
    RampDraft {
        base: positive("base"),
        increment,
        multiplier: positive("multiplier"),
        ceiling: positive("ceiling"),
        stickiness: table.get("stickiness").and_then(|field| field.count(0..=u16::MAX, report)),
        doubling: table.time("doubling", report),
        gain: table.condition("gain", report),
    }
}

fn rule(field: Field, report: &mut Report) -> Option<RuleDraft> {
    let table = field.part(&keys::RULE, report)?;
    if !table.has_any(&["emit"]) {
        table.require("set", "a rule without an `emit`", field.at(), report);
    }
    Some(RuleDraft {
        when: table.condition("when", report),
        effects: effects(&table, report),
        cooldown: table.time("cooldown", report),
    })
}

fn slot(field: Field, report: &mut Report) -> SlotDraft {
    let table = field.part(&keys::SLOT, report);
    let size = table.as_ref().and_then(|table| table.require("size", keys::SLOT.kind, field.key_at, report));
    SlotDraft {
        name: field.name(),
        size: size.and_then(|size| size.count(1..=u16::MAX, report)).unwrap_or(1),
        per: table.and_then(|table| table.condition("per", report)),
    }
}

fn add_drive(draft: &mut Draft, MergedDrive { at, table, ramp: ramp_table }: &MergedDrive, report: &mut Report) {
    let name = table.require("name", keys::DRIVE.kind, *at, report).and_then(|name| name.text(report));
    // A stand-in name lets the rest of a nameless drive be checked.
    let name = name.unwrap_or_else(|| At { value: format!("(drive at byte {at})"), at: *at });
    let mut target = table.get("do").and_then(|field| field.text(report));
    if let Some(steps) = table.get("steps") {
        let own_name = At { value: format!("{} (steps)", name.value), at: steps.key_at };
        target = Some(own_name.clone());
        let steps = pattern_steps(steps, report);
        draft.patterns.push(PatternDraft { name: own_name, of_drive: Some(name.value.clone()), steps });
    }
    match table.get("with") {
        Some(with) if table.has_any(&["steps"]) => {
            report.error(with.key_at, "a drive's `with` goes beside `do`; with `steps`, put it on a step");
        }
        Some(with) => {
            let own_name = At { value: format!("{} (with)", name.value), at: with.key_at };
            let step = RunDraft::named(target.replace(own_name.clone()).unwrap_or_else(|| name.clone()));
            let steps = vec![RunDraft { has_scoping_key: true, with: arguments(with, report), ..step }];
            let of_drive = Some(name.value.clone());
            draft.competences.push(CompetenceDraft { name: own_name, of_drive, steps, ..Default::default() });
        }
        None => {}
    }
    let priority =
        table.get("priority").and_then(|field| field.as_integer().or_else(|| field.refuse("a whole number", report)));
    let on_fail = table.get("on_fail").and_then(|field| field.one_of(&[("retry", false), ("forget", true)], report));
    draft.drives.push(DriveDraft {
        name,
        priority: priority.unwrap_or(0),
        arbiter: table
            .get("arbiter")
            .map_or(Some(Arbiter::Ramp), |field| field.one_of(&Arbiter::ALL.map(|it| (it.name(), it)), report)),
        when: table.condition("when", report),
        only_if: table.condition("only_if", report),
        until: table.condition("until", report),
        urgent: table.condition("urgent", report),
        hold_if: table.condition("hold_if", report),
        target,
        has_steps: table.has_any(&["steps"]),
        cooldown: table.time("cooldown", report),
        every: table.time("every", report),
        delay: table.time("delay", report),
        forget_after: table.time("forget_after", report),
        retry_after: table.time("retry_after", report),
        forgets_on_fail: on_fail == Some(true),
        breaks_in: table.boolean("breaks_in", report) == Some(true),
        resume: table.boolean("resume", report),
        ramp: table.get("ramp").map(|field| At { value: ramp(ramp_table, report), at: field.key_at }),
        layer: table.get("layer").and_then(|field| field.text(report)).filter(|layer| !layer.value.is_empty()),
        slot: table.get("slot").and_then(|field| field.text(report)),
    });
}

/// Takes out the competences and patterns of used files to which nothing leads, so that they cost nothing.
fn drop_unused_definitions(draft: &mut Draft, report: &Report) {
    let mut steps_of: HashMap<&str, Vec<&Text>> = HashMap::default();
    let mut pending: Vec<&Text> = draft.drives.iter().map(DriveDraft::target).collect();
    let competences = draft.competences.iter().map(|it| (&it.name, it.steps.iter().collect::<Vec<_>>()));
    let patterns = draft.patterns.iter().map(|it| (&it.name, it.steps.iter().filter_map(StepDraft::as_run).collect()));
    for (name, runs) in competences.chain(patterns) {
        steps_of.entry(&name.value).or_default().extend(runs.iter().filter(|it| !it.is_wait).map(|it| &it.target));
        pending.extend(report.is_own(name.at).then_some(name));
    }
    while let Some(name) = pending.pop() {
        pending.extend(steps_of.remove(name.value.as_str()).unwrap_or_default());
    }
    let unused: HashSet<String> = steps_of.into_keys().map(str::to_owned).collect();
    draft.competences.retain(|competence| !unused.contains(&competence.name.value));
    draft.patterns.retain(|pattern| !unused.contains(&pattern.name.value));
}
