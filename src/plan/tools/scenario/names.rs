//! Finds in the plan what a step names.

use toml::de::DeValue;

use super::cast::Cast;
use crate::plan::diagnostic::Report;
use crate::plan::ids::LayerId;
use crate::plan::source::Text;
use crate::plan::syntax::toml_fields::Field;
use crate::plan::{Behaviour, Plan, Sense, SenseKind, Status, did_you_mean, quoted};

pub fn unknown<'a, T>(
    at: usize,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
    report: &mut Report,
) -> Option<T> {
    report.error(at, format!("the plan has no {kind} {}{}", quoted(name), did_you_mean(name, known)));
    None
}

/// A value for a sense, or for a memory.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    /// A position in [`Plan::senses`], and its value.
    Number(usize, f32),
    /// A position in [`Plan::ids`], and its value.
    Id(usize, u64),
}

/// The sense with this name, and the value that the field gives it.
pub fn setting(name: &str, field: Field, plan: &Plan, cast: Cast, report: &mut Report) -> Option<Setting> {
    if let Some(number) = plan.id_number(name) {
        return Some(Setting::Id(number.into(), cast.id(field, report)?));
    }
    let known = plan.senses.iter().chain(&plan.ids).map(|sense| sense.name.as_str());
    let number = plan.sense_number(name).or_else(|| unknown(field.key_at, "sense", name, known, report))?;
    let sense = &plan.senses[usize::from(number)];
    if sense.kind == SenseKind::World {
        report.error(field.key_at, format!("{} is a world sense, so set it under `world`", quoted(name)));
    }
    Some(Setting::Number(number.into(), number_for(sense, field, report)?))
}

fn number_for(sense: &Sense, field: Field, report: &mut Report) -> Option<f32> {
    match field.value.get_ref() {
        DeValue::String(name) => {
            let (index, known) = (sense.choices.iter().position(|it| it == name), sense.choices.iter());
            Some(index.or_else(|| unknown(field.at(), "value", name, known.map(String::as_str), report))? as f32)
        }
        _ => field.as_sense(report).or_else(|| field.refuse("a number, true, false or a value's name", report)),
    }
}

/// A world's senses are for all its plans, so it is enough that one of them has the name.
pub fn world_sense(field: Field, cast: Cast, report: &mut Report) -> Option<(String, f32)> {
    let plans = cast.agents.iter().map(|agent| &cast.plans[agent.plan]);
    let mut declared = plans.flat_map(|plan| &plan.senses).filter(|sense| sense.kind == SenseKind::World);
    let known = declared.clone().map(|sense| sense.name.as_str());
    let sense = declared
        .find(|sense| sense.name == field.key)
        .or_else(|| unknown(field.key_at, "world sense", field.key, known, report))?;
    Some((sense.name.clone(), number_for(sense, field, report)?))
}

pub fn slots(field: Field, cast: Cast, report: &mut Report) -> Vec<String> {
    let known = cast.plans.iter().flat_map(|plan| &plan.slots).map(|slot| slot.name.as_str());
    let names = field.names(report);
    for name in names.iter().filter(|name| known.clone().all(|known| known != name.value)) {
        unknown::<()>(name.at, "slot", &name.value, known.clone(), report);
    }
    names.into_iter().map(|name| name.value).collect()
}

fn require(kind: SenseKind, name: &str, at: usize, plan: &Plan, report: &mut Report) -> Option<()> {
    let known = plan.senses.iter().chain(&plan.ids).filter(|sense| sense.kind == kind).map(|sense| sense.name.as_str());
    let noun = if kind == SenseKind::Event { "event" } else { "memory" };
    known.clone().any(|known| known == name).then_some(()).or_else(|| unknown(at, noun, name, known, report))
}

pub fn memory(field: Field, plan: &Plan, cast: Cast, report: &mut Report) -> Option<Setting> {
    require(SenseKind::Memory, field.key, field.key_at, plan, report)?;
    setting(field.key, field, plan, cast, report)
}

/// From a name, a list of names, or a table that gives each name a table.
pub fn with_fields<'a>(field: Field<'a>, forms: &str, report: &mut Report) -> Vec<(Text, Vec<Field<'a>>)> {
    match field.value.get_ref() {
        DeValue::String(_) => field.text(report).into_iter().map(|name| (name, Vec::new())).collect(),
        DeValue::Array(_) => field.names(report).into_iter().map(|name| (name, Vec::new())).collect(),
        _ => field
            .entries(forms, report)
            .into_iter()
            .map(|entry| (entry.name(), entry.entries("a table of its fields, or {}", report)))
            .collect(),
    }
}

/// The senses that events set.
pub fn events(field: Field, plan: &Plan, cast: Cast, report: &mut Report) -> Vec<Setting> {
    const FORMS: &str = "a list such as [\"noise\"], or a table such as { hit = { damage = 5 } }";
    let mut settings = Vec::new();
    for (event, fields) in with_fields(field, FORMS, report) {
        if require(SenseKind::Event, &event.value, event.at, plan, report).is_some() {
            for field in fields {
                settings.extend(setting(&format!("{}.{}", event.value, field.key), field, plan, cast, report));
            }
            settings.extend(plan.sense_number(&event.value).map(|number| Setting::Number(number.into(), 1.0)));
        }
    }
    settings
}

pub fn layer(field: Field, plan: &Plan, report: &mut Report) -> Option<LayerId> {
    let name = field.text(report)?.value;
    let found = plan.layers().position(|layer| layer == name).map(LayerId::from);
    found.or_else(|| unknown(field.at(), "layer", &name, plan.layers(), report))
}

/// What a name stands for in one layer.
pub struct Named<'p> {
    pub name: String,
    pub layer: LayerId,
    pub behaviours: Vec<&'p Behaviour>,
}

/// A drive's name, an action's, both as `drive/action`, or else `idle` or `finished`. With no layer given, it is the
/// main one if that has the name, and else the only one that does.
pub fn behaviours<'p>(field: Field, layer: Option<LayerId>, plan: &'p Plan, report: &mut Report) -> Option<Named<'p>> {
    let name = field.text(report)?.value;
    let running_in = |layer: LayerId| {
        plan.behaviours.iter().filter(move |it| it.status == Status::Running && it.layer == plan.layers[layer].name)
    };
    let is_named = |it: &&Behaviour| {
        it.drive == name || it.action == name || name.split_once('/') == Some((&it.drive, &it.action))
    };
    let searched = plan.layer_ids().filter(|it| layer.is_none_or(|layer| layer == *it));
    let having: Vec<LayerId> = searched.filter(|layer| running_in(*layer).any(|it| is_named(&it))).collect();
    if let [first, ..] = having[..] {
        if first != LayerId::MAIN && having.len() > 1 {
            report.error(field.at(), format!("several layers have {}, so say which with `layer`", quoted(&name)));
        }
        return Some(Named { behaviours: running_in(first).filter(is_named).collect(), layer: first, name });
    }
    let status = match name.as_str() {
        "idle" => Status::Idle,
        "finished" => Status::Finished,
        _ => {
            let known = plan.behaviours.iter().filter(|it| layer.is_none_or(|id| it.layer == plan.layers[id].name));
            let known = known.flat_map(|it| [it.drive.as_str(), &it.action]).chain(["idle", "finished"]);
            let kind = if layer.is_some() { "drive or action in that layer called" } else { "drive or action" };
            return unknown(field.at(), kind, &name, known, report);
        }
    };
    let behaviours = plan.behaviours.iter().filter(|it| it.status == status).collect();
    Some(Named { name, layer: layer.unwrap_or(LayerId::MAIN), behaviours })
}
