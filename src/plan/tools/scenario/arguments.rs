//! The arguments that a test expects of an action or a message.

use std::fmt;
use std::ops::RangeInclusive;

use toml::de::DeValue;

use super::cast::{Cast, one_or_more};
use super::names::unknown;
use crate::plan::compile::reach;
use crate::plan::diagnostic::Report;
use crate::plan::expr::ValueKind;
use crate::plan::model::{Drive, Passed, Target};
use crate::plan::syntax::toml_fields::Field;
use crate::plan::{Behaviour, Plan};

pub(crate) struct WantedArgument {
    pub name: String,
    /// Any one of these will do.
    pub allowed: Vec<Allowed>,
}

pub(crate) enum Allowed {
    Numbers(RangeInclusive<f32>),
    Id(u64),
    Text(String),
}

/// All that the scoped steps within a drive pass.
fn passed_within<'p>(drive: &Drive, plan: &'p Plan) -> Vec<&'p Passed> {
    let definitions: Vec<Target> = reach(plan, [drive.target]).targets.into_iter().collect();
    let scopes = definitions.into_iter().flat_map(|target| plan.runs(target)).filter_map(|(_, run)| run.scope);
    scopes.flat_map(|scope| &plan.scopes[scope].arguments).collect()
}

/// What the actions of these behaviours' drives may be passed.
pub fn of_actions<'p>(behaviours: &[&Behaviour], plan: &'p Plan) -> Vec<&'p Passed> {
    let drives = plan.drives.iter().filter(|drive| behaviours.iter().any(|it| it.drive == drive.name));
    drives.flat_map(|drive| passed_within(drive, plan)).collect()
}

/// What a message may be passed: its own arguments, and those within any drive that sends it.
pub fn of_message<'p>(name: &str, plan: &'p Plan) -> Vec<&'p Passed> {
    let own = plan.writes.iter().filter_map(|writes| writes.emit.as_ref()).filter(|emit| &*emit.name == name);
    let sends_it = |drive: &&Drive| {
        let emits = drive.levels.iter().flat_map(|level| &level.emits);
        emits.filter_map(|writes| plan.writes[*writes].emit.as_ref()).any(|emit| &*emit.name == name)
    };
    let around = plan.drives.iter().filter(sends_it).flat_map(|drive| passed_within(drive, plan));
    own.flat_map(|emit| &emit.arguments).chain(around).collect()
}

pub fn read(fields: &[Field], passed: &[&Passed], plan: &Plan, cast: Cast, report: &mut Report) -> Vec<WantedArgument> {
    let mut wanted = Vec::new();
    for &field in fields {
        let kinds: Vec<ValueKind> = passed.iter().filter(|it| &*it.name == field.key).map(|it| it.kind).collect();
        if kinds.is_empty() {
            let known = passed.iter().map(|it| &*it.name);
            unknown::<()>(field.key_at, "argument there called", field.key, known, report);
            continue;
        }
        let values = one_or_more(field, report).into_iter();
        let allowed = values.flat_map(|value| readings(value, &kinds, plan, cast, report)).collect();
        wanted.push(WantedArgument { name: field.key.to_owned(), allowed });
    }
    wanted
}

/// One name may be an id in one step and a number in another, so a whole number can stand for both.
fn readings(field: Field, kinds: &[ValueKind], plan: &Plan, cast: Cast, report: &mut Report) -> Vec<Allowed> {
    let [is_id, is_text] = [ValueKind::Id, ValueKind::Text].map(|kind| kinds.contains(&kind));
    if kinds.iter().all(|kind| *kind == ValueKind::Id) {
        return Vec::from_iter(cast.id(field, report).map(Allowed::Id));
    }
    let DeValue::String(text) = field.value.get_ref() else {
        let id = field.as_whole().filter(|_| is_id).map(Allowed::Id);
        let number = field.as_sense(report).or_else(|| field.refuse("a number, text or an id", report));
        return number.map(|number| Allowed::Numbers(number..=number)).into_iter().chain(id).collect();
    };
    // A plan puts its text in inner quotes, and a test may copy them.
    let bare = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')).unwrap_or(text);
    let mut texts: Vec<&str> = plan.program.texts.all().collect();
    texts.sort_unstable();
    let allowed = match range(text) {
        _ if is_text && texts.contains(&bare) => Some(Allowed::Text(bare.to_owned())),
        Some(range) => Some(Allowed::Numbers(range)),
        None if is_id => cast.id(field, report).map(Allowed::Id),
        None if is_text => unknown(field.at(), "text", bare, texts.into_iter(), report),
        None => field.refuse("a number, or a range with the lower end first, such as \"400..600\"", report),
    };
    Vec::from_iter(allowed)
}

fn range(text: &str) -> Option<RangeInclusive<f32>> {
    let (low, high) = text.split_once("..")?;
    Some(low.trim().parse().ok()?..=high.trim().parse().ok()?).filter(|range| !range.is_empty())
}

/// Such as " with speed = 1.4, to = #7", or nothing.
pub fn words(arguments: &[WantedArgument]) -> String {
    let each = arguments.iter().map(|WantedArgument { name, allowed }| {
        format!("{} = {}", name.escape_debug(), Vec::from_iter(allowed.iter().map(Allowed::to_string)).join(" or "))
    });
    if arguments.is_empty() { String::new() } else { format!(" with {}", Vec::from_iter(each).join(", ")) }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Allowed::Numbers(range) if range.start() == range.end() => write!(f, "{}", range.start()),
            Allowed::Numbers(range) => write!(f, "{}..{}", range.start(), range.end()),
            Allowed::Id(id) => write!(f, "#{id}"),
            Allowed::Text(text) => write!(f, "{text:?}"),
        }
    }
}
