//! A call that names something that there is not.

/// The call changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Mistake(pub String);

/// For a name that is not among `known`, with the nearest that is.
pub(crate) fn unknown<'a>(owner: &str, kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Mistake {
    let nearest = known.map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
    let hint = nearest.filter(|(distance, _)| *distance <= name.len().div_ceil(3));
    let hint = hint.map_or_else(String::new, |(_, nearest)| format!("; did you mean {nearest:?}?"));
    Mistake(format!("{owner} has no {kind} {name:?}{hint}"))
}

/// For a call, or a frame, that an older server would ignore.
pub(crate) fn too_old(feature: &str) -> String {
    format!("this server is too old for {feature}; upgrade it")
}
