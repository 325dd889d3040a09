//! The keys of each kind of table. In each list, those that format 1 knows come first.

pub(in crate::plan) struct Keys {
    /// What messages call such a table.
    pub kind: &'static str,
    pub all: &'static [&'static str],
    in_format_1: usize,
}

impl Keys {
    pub fn newer(&self) -> &'static [&'static str] {
        &self.all[self.in_format_1..]
    }
}

#[rustfmt::skip]
pub(in crate::plan) const PLAN: Keys = Keys {
    kind: "the plan",
    all: &[
        "name", "goal", "when_idle", "instant", "senses", "ramp", "drive", "competence", "pattern",
        "use", "memory", "events", "define", "rule", "world", "slot",
    ],
    in_format_1: 9,
};

#[rustfmt::skip]
pub(super) const DRIVE: Keys = Keys {
    kind: "a drive",
    all: &[
        "name", "priority", "arbiter", "when", "only_if", "until", "urgent", "hold_if", "do", "cooldown", "every",
        "resume", "ramp",
        "steps", "delay", "forget_after", "retry_after", "on_fail", "breaks_in", "with", "layer", "slot",
    ],
    in_format_1: 13,
};

pub(super) const RAMP: Keys = Keys {
    kind: "a ramp",
    all: &["base", "increment", "multiplier", "stickiness", "ceiling", "doubling", "gain"],
    in_format_1: 5,
};

pub(super) const RULE: Keys =
    Keys { kind: "a rule", all: &["when", "set", "cooldown", "emit", "with"], in_format_1: 0 };

pub(super) const SLOT: Keys = Keys { kind: "a slot", all: &["size", "per"], in_format_1: 0 };

pub(super) const COMPETENCE: Keys =
    Keys { kind: "a competence", all: &["goal", "steps", "choose", "no_repeat"], in_format_1: 2 };

pub(super) const PATTERN: Keys = Keys { kind: "a pattern", all: &["steps"], in_format_1: 1 };

#[rustfmt::skip]
pub(super) const CHOICE: Keys = Keys {
    kind: "a competence's step",
    all: &[
        "when", "do", "tries",
        "wait", "until", "for", "fail_if", "timeout", "repeat", "cooldown", "interruptible", "weight", "with",
    ],
    in_format_1: 3,
};

#[rustfmt::skip]
pub(super) const STEP: Keys = Keys {
    kind: "a pattern's step",
    all: &[
        "check",
        "do", "wait", "set", "when", "until", "for", "fail_if", "timeout", "repeat", "optional", "cooldown",
        "interruptible", "emit", "with",
    ],
    in_format_1: 1,
};

/// A step with any of these is scoped.
pub(super) const SCOPING: &[&str] = &[
    "wait",
    "until",
    "for",
    "fail_if",
    "timeout",
    "repeat",
    "optional",
    "cooldown",
    "interruptible",
    "weight",
    "with",
];

#[cfg(all(test, feature = "server"))]
mod tests {
    use super::*;

    #[test]
    fn the_schema_has_the_same_keys() {
        let schema: serde_json::Value = serde_json::from_str(include_str!("../../../schema/plan.schema.json")).unwrap();
        let defined = [
            ("drive", DRIVE),
            ("ramp", RAMP),
            ("rule", RULE),
            ("slot", SLOT),
            ("competence", COMPETENCE),
            ("pattern", PATTERN),
            ("competence_step", CHOICE),
            ("pattern_step", STEP),
        ];
        let tables = defined.map(|(name, keys)| (&schema["definitions"][name], keys));
        for (table, keys) in tables.into_iter().chain([(&schema, PLAN)]) {
            let mut all = keys.all.to_vec();
            all.sort_unstable();
            assert_eq!(table["properties"].as_object().expect(keys.kind).keys().collect::<Vec<_>>(), all);
        }
    }
}
