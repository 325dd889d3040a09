//! The zone's plans, built into the binary.

use std::collections::BTreeMap;

use super::character::Kind;

/// In the order of [`Kind`].
pub(crate) const PLANS: [&str; 5] = ["zone_villager", "zone_guard", "zone_elite_guard", "zone_wolf", "zone_boss"];

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../plans/characters/", $name)))),*] };
}

const OWN_FILES: [(&str, &str); 5] =
    files!["zone_villager.toml", "zone_guard.toml", "zone_elite_guard.toml", "zone_wolf.toml", "zone_boss.toml"];
const SHARED_FILES: [(&str, &str); 5] =
    files!["zone_mortal.toml", "town_guard.toml", "elite_guard.toml", "wandering.toml", "boss.toml"];

/// The name and text of the own file of one of [`PLANS`], by its position there.
pub(crate) fn plan_file(position: usize) -> (&'static str, &'static str) {
    OWN_FILES[position]
}

/// Every file that any of them may use.
pub(crate) fn used_files() -> BTreeMap<String, String> {
    OWN_FILES.iter().chain(&SHARED_FILES).map(|(name, text)| (name.to_string(), text.to_string())).collect()
}

pub fn plan_of(kind: Kind) -> &'static str {
    PLANS[kind as usize]
}
