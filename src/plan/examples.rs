//! The plans that are built into the server.

/// The example plans, as file name and text.
pub const EXAMPLE_PLANS: &[(&str, &str)] = &[
    ("antelope.toml", include_str!("../../plans/antelope.toml")),
    ("curious.toml", include_str!("../../plans/curious.toml")),
    ("guard.toml", include_str!("../../plans/guard.toml")),
    ("survival.toml", include_str!("../../plans/survival.toml")),
];
