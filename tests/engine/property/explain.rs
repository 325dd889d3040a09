//! Holds the engine's explanation of each agent against the model's state.

use std::collections::BTreeMap;

use ergo::engine::{Explanation, World};

use super::compare::Seen;
use super::stage::Stage;
use crate::model::Agent;

impl Stage {
    pub fn check_state(&self, world: &World, seen: &mut Seen) {
        for agent in self.model.agents.values() {
            let it = world.explain(agent.id).unwrap();
            let (layers, plan) = (&agent.version.layers, &agent.version.plan);
            let expected = (&*plan.name, agent.version.number, agent.is_paused);
            assert_eq!((it.plan.name(), it.plan_version, it.paused), expected, "{}", self.context(agent.id));
            assert!(it.plan.layers().eq(layers.iter().copied()), "{}", self.context(agent.id));
            assert!(it.layers.iter().map(|layer| &layer.name).eq(&layers[1..]), "{}", self.context(agent.id));
            self.check_decision(agent.id, "", &it.behaviour, it.started, &it.arguments);
            for layer in &it.layers {
                self.check_decision(agent.id, &layer.name, &layer.behaviour, layer.started, &layer.arguments);
            }
            self.check_senses(agent, &it);
            self.check_drives(agent, &it, seen);
        }
    }

    fn check_senses(&self, agent: &Agent, explanation: &Explanation) {
        let names = explanation.plan.senses().iter().map(|sense| sense.name.as_str());
        let senses: BTreeMap<&str, f32> = names.zip(explanation.senses.iter().copied()).collect();
        // By bits, since the sign of a zero shows in a division.
        let is_same = senses.keys().eq(agent.mind.senses.keys())
            && senses.values().zip(agent.mind.senses.values()).all(|(a, b)| a.to_bits() == b.to_bits());
        assert!(is_same, "{senses:?}: {}", self.context(agent.id));
        let names = explanation.plan.ids().iter().map(|sense| sense.name.as_str());
        let ids: BTreeMap<&str, u64> = names.zip(explanation.ids.iter().copied()).collect();
        assert_eq!(ids, agent.mind.ids, "{}", self.context(agent.id));
    }

    fn check_drives(&self, agent: &Agent, explanation: &Explanation, seen: &mut Seen) {
        assert_eq!(explanation.drives.len(), agent.drives.len(), "{}", self.context(agent.id));
        for ((report, state), drive) in explanation.drives.iter().zip(&agent.drives).zip(&agent.version.plan.drives) {
            let (activation, stickiness) =
                if drive.arbiter == "ramp" { (state.activation, state.stickiness) } else { (0.0, 0) };
            // Until an agent has run in its version, the rules give no verdict.
            let verdict = if agent.is_finished() { None } else { state.verdict.or(report.verdict) };
            let expected =
                (verdict, state.armed, state.urgent, activation.to_bits(), stickiness, state.claim.has_ticket);
            let got = (
                report.verdict,
                report.armed,
                report.urgent,
                report.activation.to_bits(),
                report.stickiness,
                report.has_ticket,
            );
            assert_eq!(got, expected, "{}: {}", drive.name, self.context(agent.id));
            if agent.id.is_multiple_of(16) {
                seen.reports.extend([format!("{verdict:?}"), format!("{:?}", explanation.behaviour.status)]);
            }
        }
    }
}
