//! A plan's names as constants in a game's language, so that its compiler finds a misspelt one.
//!
//! Invariants:
//! - Any names give a file that compiles, or a `Clash`. The same plans give the same bytes.

mod languages;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use languages::Language;

use crate::plan::wording::quoted;
use crate::plan::{Plan, Sense, SenseKind};

/// Two names that a language would spell the same.
#[derive(Debug, thiserror::Error)]
#[error("{} and {} would both be called `{identifier}` among {among}; rename one", quoted(.first), quoted(.second))]
pub(crate) struct Clash {
    first: String,
    second: String,
    identifier: String,
    among: String,
}

/// What to call each constant, and its text.
type Constants<'a> = BTreeSet<(String, &'a str)>;

fn plain<'a>(names: impl IntoIterator<Item = &'a str>) -> Constants<'a> {
    names.into_iter().filter(|name| !name.is_empty()).map(|name| (name.to_owned(), name)).collect()
}

fn groups(plan: &Plan) -> [(&'static str, Constants<'_>); 11] {
    fn names<'a>(senses: &'a [Sense], kinds: &'a [SenseKind]) -> impl Iterator<Item = &'a str> {
        senses.iter().filter(|sense| kinds.contains(&sense.kind)).map(|sense| sense.name.as_str())
    }
    const OWN: &[SenseKind] = &[SenseKind::Sense, SenseKind::Memory];
    let events = || names(plan.senses(), &[SenseKind::Event]);
    let fields = names(plan.senses(), OWN).chain(names(plan.ids(), OWN)).filter_map(|name| {
        events().find_map(|event| name.strip_prefix(event)?.strip_prefix('.')).map(|field| (name.to_owned(), field))
    });
    let values = plan
        .senses()
        .iter()
        .flat_map(|sense| sense.choices.iter().map(|value| (format!("{} {value}", sense.name), value.as_str())));
    let of_steps = plan.drives.iter().flat_map(|drive| &drive.levels).flat_map(|level| &level.arguments);
    let of_messages = plan.writes.iter().filter_map(|writes| writes.emit.as_ref()).flat_map(|emit| &emit.arguments);
    [
        ("senses", plain(names(plan.senses(), OWN))),
        ("ids", plain(names(plan.ids(), OWN))),
        ("values", values.collect()),
        ("world_senses", plain(names(plan.senses(), &[SenseKind::World]))),
        ("events", plain(events())),
        ("fields", fields.collect()),
        ("drives", plain(plan.drives.iter().map(|drive| drive.name.as_str()))),
        ("layers", plain(plan.layers())),
        ("actions", plain(plan.behaviours().iter().map(|behaviour| behaviour.action.as_str()))),
        ("messages", plain(plan.messages())),
        ("arguments", plain(of_steps.map(|(name, _)| &**name).chain(of_messages.map(|argument| &*argument.name)))),
    ]
}

/// Each item under its identifier.
fn identify<T>(
    items: impl IntoIterator<Item = (String, T)>,
    spell: impl Fn(&str) -> String,
    among: &str,
) -> Result<impl Iterator<Item = (String, T)>, Clash> {
    let mut taken = BTreeMap::new();
    for (name, item) in items {
        let identifier = spell(&name);
        if let Some((first, _)) = taken.insert(identifier.clone(), (name.clone(), item)) {
            return Err(Clash { first, second: name, identifier, among: among.to_owned() });
        }
    }
    Ok(taken.into_iter().map(|(identifier, (_, item))| (identifier, item)))
}

/// One source file for all of these plans.
pub(crate) fn to_constants(plans: &[Plan], language: Language) -> Result<String, Clash> {
    let mut parts = vec![language.heading()];
    let plans = plans.iter().map(|plan| (plan.name().to_owned(), plan));
    for (scope, plan) in identify(plans, |name| language.scope_name(&format!("{name} plan")), "the plans")? {
        let mut body = vec![language.constant(&language.constant_name("name", &scope), plan.name())];
        for (group, constants) in groups(plan).into_iter().filter(|(_, constants)| !constants.is_empty()) {
            let (inner, among) = (language.scope_name(group), format!("the {group} of {}", quoted(plan.name())));
            let constants = identify(constants, |name| language.constant_name(name, &inner), &among)?;
            let lines = Vec::from_iter(constants.map(|(identifier, text)| language.constant(&identifier, text)));
            body.push(language.scope(&inner, &lines.concat()));
        }
        parts.push(language.scope(&scope, &body.join("\n")));
    }
    Ok(parts.join("\n"))
}
