//! Holds the engine's answer to a frame against the model's.

use std::collections::BTreeSet;

use ergo::engine::{Argument, Decision, Decisions, Value};
use ergo::plan::Behaviour;

use super::stage::Stage;
use crate::model::{self, Tally};

/// What came up over some games.
#[derive(Default)]
pub struct Seen {
    /// Verdicts and statuses.
    pub reports: BTreeSet<String>,
    pub happenings: Tally,
    pub plans: usize,
}

fn arguments(arguments: &[Argument]) -> model::Arguments {
    assert!(arguments.is_sorted_by(|a, b| a.name < b.name), "{arguments:?}");
    let value = |value: &Value| match value {
        Value::Number(number) => model::Value::Number(*number),
        Value::Id(id) => model::Value::Id(*id),
        Value::Text(text) => model::Value::Text(text.to_string()),
        other => panic!("{other:?}"),
    };
    arguments.iter().map(|argument| (argument.name.to_string(), value(&argument.value))).collect()
}

impl Stage {
    pub fn moment(&self) -> String {
        format!("seed {}, tick {}", if self.leads() { self.model.seed } else { !self.model.seed }, self.model.tick)
    }

    pub fn context(&self, id: u64) -> String {
        let Some(agent) = self.model.agents.get(&id) else { return format!("{}, no agent {id}", self.moment()) };
        format!("{}: {agent:#?}\n{}", self.moment(), agent.version.plan.text())
    }

    pub fn check_decision(&self, agent: u64, layer: &str, behaviour: &Behaviour, started: bool, with: &[Argument]) {
        let Behaviour { status, drive, action, .. } = behaviour;
        let got = model::Decision { status: *status, drive, action, started, arguments: arguments(with) };
        let expected = self.model.agents[&agent].decisions.get(layer);
        assert_eq!(Some(&got), expected, "layer {layer:?}, {}", self.context(agent));
        // The layers share the behaviours that have no drive.
        assert_eq!(behaviour.layer, if drive.is_empty() { "" } else { layer }, "{}", self.context(agent));
    }

    pub fn check_answer(&self, decisions: Decisions, as_rows: bool, is_full: bool) {
        self.check_decisions(decisions, as_rows);
        self.check_changes(decisions, as_rows, is_full);
        self.check_messages(decisions);
        self.check_problems(decisions);
        let has_bytes = decisions.exported().iter().map(|bytes| !bytes.is_empty());
        assert!(has_bytes.eq(self.input.leavers.iter().map(Option::is_some)), "{}", self.moment());
    }

    /// Each agent's main layer by id, and then their other layers.
    fn in_row_order(&self) -> impl Iterator<Item = (u64, &str)> {
        let others = self.model.agents.values().flat_map(|it| it.version.layers[1..].iter().map(|name| (it.id, *name)));
        self.model.agents.keys().map(|id| (*id, "")).chain(others)
    }

    fn check_decisions(&self, decisions: Decisions, as_rows: bool) {
        let mut all = [decisions.agents(), decisions.layers()].concat();
        let mut expected: Vec<(u64, &str)> = self.in_row_order().filter(|_| as_rows).collect();
        assert_eq!(decisions.batches().count(), if as_rows { 0 } else { 2 });
        for ((batch, order), version) in decisions.batches().zip(&self.orders).zip(self.model.versions.values()) {
            all.extend(batch.iter());
            for it in batch.layers() {
                assert_eq!([it.behaviours.len(), it.started.len()], [order.len(); 2], "{}", self.moment());
                for (index, mut decision) in batch.iter().enumerate() {
                    decision.behaviour = &batch.plan.behaviours()[usize::from(it.behaviours[index])];
                    (decision.layer, decision.started) = (it.layer, it.started[index] == 1);
                    all.push(decision);
                }
            }
            expected.extend(version.layers.iter().flat_map(|layer| order.iter().map(|agent| (*agent, *layer))));
        }
        assert_eq!(all.iter().map(|it| (it.agent, it.layer)).collect::<Vec<_>>(), expected, "{}", self.moment());
        all.iter().for_each(|it| self.check_listed(decisions, it));
    }

    fn check_listed(&self, decisions: Decisions, it: &Decision) {
        self.check_decision(it.agent, it.layer, it.behaviour, it.started, &decisions.arguments(it));
    }

    /// In a full game, an agent that has just moved may be listed even though nothing changed.
    fn check_changes(&self, decisions: Decisions, as_rows: bool, is_full: bool) {
        let changes = [decisions.changes(), decisions.layer_changes()].concat();
        changes.iter().for_each(|it| self.check_listed(decisions, it));
        let listed: Vec<(u64, &str)> = changes.iter().map(|it| (it.agent, it.layer)).collect();
        let is_due = |(agent, layer): &(u64, &str)| {
            let is_allowed = is_full && self.model.moved.contains(agent) && listed.contains(&(*agent, layer));
            as_rows && (self.model.agents[agent].changed.contains(layer) || is_allowed)
        };
        let expected: Vec<(u64, &str)> = self.in_row_order().filter(is_due).collect();
        if let Some((agent, _)) = first_difference(&listed, &expected) {
            panic!("listed {listed:?}, and not {expected:?}: {}", self.context(*agent));
        }
    }

    fn check_messages(&self, decisions: Decisions) {
        let messages = decisions.emitted().iter();
        let got: Vec<_> = messages
            .map(|it| (it.agent, model::Message { name: it.name.to_string(), arguments: arguments(&it.arguments) }))
            .collect();
        self.check_by_agent(&got, &self.model.messages);
    }

    fn check_problems(&self, decisions: Decisions) {
        let mut got: Vec<_> = decisions.problems().iter().map(|it| (it.agent, it.kind as u8)).collect();
        let mut expected: Vec<_> = self.model.problems.iter().map(|(kind, agent)| (*agent, *kind as u8)).collect();
        got.sort_unstable();
        expected.sort_unstable();
        if got.len() == decisions.problem_count() as usize {
            self.check_by_agent(&got, &expected);
        }
        assert_eq!(decisions.problem_count() as usize, expected.len(), "{}", self.moment());
    }

    /// Both lists go by agent.
    fn check_by_agent<T: PartialEq + std::fmt::Debug>(&self, got: &[(u64, T)], expected: &[(u64, T)]) {
        if let Some((agent, _)) = first_difference(got, expected) {
            let [got, expected] = [got, expected].map(|all| all.iter().filter(|it| it.0 == *agent).collect::<Vec<_>>());
            panic!("{got:?}, and not {expected:?}: {}", self.context(*agent));
        }
    }
}

/// Of the first two items that differ, the one with the lower agent.
fn first_difference<'a, T: PartialEq>(a: &'a [(u64, T)], b: &'a [(u64, T)]) -> Option<&'a (u64, T)> {
    let index = (0..a.len().max(b.len())).find(|index| a.get(*index) != b.get(*index))?;
    a.get(index).into_iter().chain(b.get(index)).min_by_key(|item| item.0)
}
