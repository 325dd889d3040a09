//! Deals a plan out over four files that merge into the same plan. Earlier files get decoys, which later ones replace.

use fastrand::Rng;

use super::document::{Document, DriveTables, Table};
use super::tree::Kind;

/// Each path with its `use`, in the order of merging. The first is used twice, by different relative paths.
const FILES: [(&str, &str); 4] = [
    ("lib/base.toml", "[]"),
    ("lib/left.toml", r#"["base.toml"]"#),
    ("right.toml", r#"["lib/base.toml"]"#),
    ("random.toml", r#"["lib/left.toml", "right.toml"]"#),
];
const OWN: usize = FILES.len() - 1;
const DECOY_STEPS: &str = r#"[{ do = "decoy" }]"#;

/// Returns the files, and the definitions that went into used ones.
pub(super) fn split(whole: Document, rng: &mut Rng) -> (Vec<(&'static str, String)>, Vec<&'static str>) {
    let mut dealer = Dealer { rng, files: Default::default() };
    dealer.heading(whole.top, whole.instant, whole.ramp);
    dealer.names(whole.names);
    dealer.slots(whole.slots);
    for (file, rule) in dealer.in_order(whole.rules) {
        dealer.files[file].rules.push(rule);
    }
    for (file, drive) in dealer.in_order(whole.drives) {
        dealer.drive(drive, file);
    }
    let shared = dealer.definitions(whole.definitions);
    let texts =
        FILES.iter().zip(dealer.files).map(|((path, used), it)| (*path, format!("use = {used}\n{}", it.text())));
    (texts.collect(), shared)
}

fn decoy(key: &'static str) -> (&'static str, String) {
    let (key, value) = match key {
        "do" => ("steps", DECOY_STEPS),
        "steps" => ("do", "\"decoy\""),
        "with" => (key, "{ decoy = 1 }"),
        "layer" | "slot" => (key, "\"decoy\""),
        "when_idle" => (key, "\"stop\""),
        "on_fail" => (key, "\"forget\""),
        "resume" | "breaks_in" => (key, "true"),
        "priority" | "stickiness" => (key, "9"),
        "base" | "increment" | "multiplier" => (key, "1.5"),
        "ceiling" => (key, "3.0"),
        "cooldown" | "every" | "delay" | "forget_after" | "retry_after" | "doubling" => (key, "\"1s\""),
        _ => (key, "\"x > 1\""),
    };
    (key, value.to_owned())
}

struct Dealer<'a> {
    rng: &'a mut Rng,
    files: [Document; FILES.len()],
}

impl Dealer<'_> {
    /// A file from `first` on, and perhaps an earlier one for a decoy.
    fn file(&mut self, first: usize) -> (usize, Option<usize>) {
        let file = self.rng.usize(first..=OWN);
        (file, self.rng.choice(first..file).filter(|_| self.rng.bool()))
    }

    fn in_order<T>(&mut self, items: Vec<T>) -> Vec<(usize, T)> {
        let mut files: Vec<usize> = items.iter().map(|_| self.rng.usize(..=OWN)).collect();
        files.sort_unstable();
        files.into_iter().zip(items).collect()
    }

    fn keys(&mut self, table: Table, first: usize) -> [Table; FILES.len()] {
        let mut tables: [Table; FILES.len()] = Default::default();
        for (key, value) in table {
            let (file, earlier) = self.file(first);
            tables[file].push((key, value));
            earlier.inspect(|earlier| tables[*earlier].push(decoy(key)));
        }
        tables
    }

    fn heading(&mut self, top: Table, instant: Vec<&'static str>, ramp: Table) {
        let (name, top): (Table, Table) = top.into_iter().partition(|it| it.0 == "name");
        let (tops, ramps) = (self.keys(top, 0), self.keys(ramp, 0));
        for ((file, top), ramp) in self.files.iter_mut().zip(tops).zip(ramps) {
            (file.top, file.ramp) = (top, ramp);
        }
        self.files[OWN].top.extend(name);
        self.files[self.rng.usize(..OWN)].top.push(("name", "\"decoy\"".to_owned()));
        instant.into_iter().for_each(|action| self.files[self.rng.usize(..=OWN)].instant.push(action));
    }

    fn names(&mut self, names: Vec<(&'static str, &'static str, String)>) {
        for (section, name, value) in names {
            let (file, earlier) = self.file(0);
            self.files[file].names.push((section, name, value));
            let decoys =
                [("senses", "5"), ("memory", "5"), ("events", "{ decoy = 5 }"), ("world", "5"), ("define", "5")];
            let (section, value) = self.rng.choice(decoys).unwrap();
            earlier.inspect(|earlier| self.files[*earlier].names.push((section, name, value.to_owned())));
        }
    }

    fn slots(&mut self, slots: Vec<(&'static str, Table)>) {
        for (name, table) in slots {
            let (file, earlier) = self.file(0);
            self.files[file].slots.push((name, table));
            let decoy = vec![("size", "9".to_owned()), ("per", "\"decoy\"".to_owned())];
            earlier.inspect(|earlier| self.files[*earlier].slots.push((name, decoy)));
        }
    }

    /// `steps` removes an earlier `with`, so a true one comes after them, and a decoy before.
    fn with(&mut self, with: Table, keys: &mut [Table; FILES.len()], first: usize) {
        let file_of = |key| keys.iter().position(|table| table.iter().any(|it| it.0 == key));
        let (target, steps) = (file_of("do"), file_of("steps"));
        if let Some((decoy_file, _)) = target.zip(steps).filter(|(target, steps)| target < steps) {
            keys[decoy_file].push(decoy("with"));
        }
        for (table, with) in keys.iter_mut().zip(self.keys(with, steps.map_or(first, |file| file + 1))) {
            table.extend(with);
        }
    }

    fn drive(&mut self, DriveTables { name, keys, ramp }: DriveTables, first: usize) {
        let (arbiter, keys): (Table, Table) = keys.into_iter().partition(|it| it.0 == "arbiter");
        let (with, keys): (Table, Table) = keys.into_iter().partition(|it| it.0 == "with");
        let (tied, free): (Table, Table) = keys.into_iter().partition(|it| matches!(it.0, "urgent" | "hold_if"));
        let settled = if self.rng.bool() { first } else { self.rng.usize(first..=OWN) };
        let (mut keys, tied, mut ramps) = (self.keys(free, first), self.keys(tied, settled), self.keys(ramp, settled));
        self.with(with, &mut keys, first);
        // Another arbiter must remove the keys of the first, and the same one again must remove nothing.
        if settled > first && arbiter[0].1 == "\"ramp\"" {
            keys[first].extend([("arbiter", "\"flexible-latch\"".to_owned()), decoy("hold_if")]);
        } else if settled > first {
            keys[first].extend([("arbiter", "\"ramp\"".to_owned()), decoy("urgent")]);
            ramps[first].push(decoy("base"));
        }
        for (file, ((mut keys, tied), ramp)) in keys.into_iter().zip(tied).zip(ramps).enumerate().skip(first) {
            keys.extend(tied);
            if file == settled || (file > settled && self.rng.u32(..4) == 0) {
                keys.extend(arbiter.clone());
            }
            if file == first || !keys.is_empty() || !ramp.is_empty() {
                self.files[file].drives.push(DriveTables { name, keys, ramp });
            }
        }
    }

    fn definitions(&mut self, definitions: Vec<(Kind, &'static str, Table)>) -> Vec<&'static str> {
        let mut shared = Vec::new();
        for (kind, name, table) in definitions {
            let (file, earlier) = self.file(0);
            self.files[file].definitions.push((kind, name, table));
            let kind = self.rng.choice([Kind::Pattern, Kind::Competence]).unwrap();
            let decoy = (kind, name, vec![("steps", DECOY_STEPS.to_owned())]);
            earlier.inspect(|earlier| self.files[*earlier].definitions.push(decoy));
            shared.extend((file != OWN).then_some(name));
        }
        shared
    }
}
