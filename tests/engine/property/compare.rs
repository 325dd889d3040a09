//! Holds the engine's decisions and explanations against the model's.

use std::collections::{BTreeMap, BTreeSet};

use ergo::engine::{Decision, Decisions, ProblemKind, World};
use ergo::plan::Status;

use super::game::Game;
use crate::model::{self, Tally};

/// What came up over some games.
#[derive(Default)]
pub struct Seen {
    /// Verdicts and statuses.
    pub reports: BTreeSet<String>,
    pub happenings: Tally,
    pub plans: usize,
}

impl Game {
    fn context(&self, agent: u64) -> String {
        let group = self.groups.iter().find(|group| group.order.contains(&agent)).unwrap();
        format!(
            "seed {}, tick {}, agent {agent}: {:#?}\n{}",
            self.seed,
            self.tick,
            self.agents[&agent],
            group.model.plan.text()
        )
    }

    pub fn check_decisions(&self, decisions: Decisions, as_rows: bool) {
        let all: Vec<Decision> = decisions.batches().flat_map(|batch| batch.iter()).chain(decisions.agents()).collect();
        let expected: Vec<u64> = if as_rows {
            self.agents.keys().copied().collect()
        } else {
            self.groups.iter().flat_map(|it| it.order.clone()).collect()
        };
        assert_eq!(all.iter().map(|decision| decision.agent).collect::<Vec<_>>(), expected, "seed {}", self.seed);
        for Decision { agent, behaviour, started, .. } in all {
            let got = model::Decision {
                status: behaviour.status,
                drive: behaviour.drive.clone(),
                action: behaviour.action.clone(),
                started,
            };
            assert_eq!(Some(got), self.agents[&agent].decision, "{}", self.context(agent));
        }
        let changed = self.agents.iter().filter(|(_, agent)| as_rows && agent.changed).map(|(id, _)| *id);
        assert!(decisions.changes().iter().map(|decision| decision.agent).eq(changed), "seed {}", self.seed);
        assert!(
            decisions.problems().iter().all(|problem| problem.kind == ProblemKind::StaleSignal),
            "{:?}",
            decisions.problems()
        );
        assert_eq!(decisions.problem_count() as usize, self.stale, "seed {}", self.seed);
    }

    pub fn check_state(&self, world: &World, seen: &mut Seen) {
        for group in &self.groups {
            for id in &group.order {
                let (agent, explanation) = (&self.agents[id], world.explain(*id).unwrap());
                let status = agent.decision.as_ref().unwrap().status;
                let names = explanation.plan.senses().iter().map(|sense| sense.name.as_str());
                let senses: BTreeMap<&str, f32> = names.zip(explanation.senses.iter().copied()).collect();
                // By bits, since the sign of a zero shows in a division.
                let is_same = senses.keys().eq(agent.mind.senses.keys())
                    && senses.values().zip(agent.mind.senses.values()).all(|(a, b)| a.to_bits() == b.to_bits());
                assert!(is_same, "{senses:?}: {}", self.context(*id));
                for ((report, state), drive) in
                    explanation.drives.iter().zip(&agent.drives).zip(&group.model.plan.drives)
                {
                    let (activation, stickiness) =
                        if drive.arbiter == "ramp" { (state.activation, state.stickiness) } else { (0.0, 0) };
                    let expected = (
                        state.verdict.filter(|_| status != Status::Finished),
                        state.armed,
                        state.urgent,
                        activation.to_bits(),
                        stickiness,
                    );
                    let got =
                        (report.verdict, report.armed, report.urgent, report.activation.to_bits(), report.stickiness);
                    assert_eq!(got, expected, "{}: {}", drive.name, self.context(*id));
                    if id % 16 == 0 {
                        seen.reports.extend([format!("{:?}", report.verdict), format!("{status:?}")]);
                    }
                }
            }
        }
    }
}
