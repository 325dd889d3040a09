//! A world of one plan, whose agents do the action that their one sense numbers. It panics at a frame that a real server
//! would find fault with.

use std::collections::BTreeMap;

use ergo_proto::v1::run_response::Response;
use ergo_proto::v1::*;

pub fn plan() -> PlanInfo {
    let running = |action: &str| Behaviour {
        status: Status::Running.into(),
        drive: "d".into(),
        action: action.into(),
        ..Default::default()
    };
    let idle = Behaviour { status: Status::Idle.into(), ..Behaviour::default() };
    let senses = vec![SenseInfo { name: "s".into(), ..SenseInfo::default() }];
    PlanInfo {
        name: "p".into(),
        version: 1,
        senses,
        behaviours: vec![running("a"), running("b"), idle],
        ..Default::default()
    }
}

#[derive(Clone, Default)]
pub struct ToyWorld {
    pub tick: u64,
    /// Each one's sense, and its last behaviour.
    pub agents: BTreeMap<u64, (f32, Option<u16>)>,
    pub max_agents: Option<usize>,
    order: Vec<u64>,
    kept: BTreeMap<u64, Decisions>,
}

impl ToyWorld {
    pub fn answer(&mut self, frame: &Frame) -> Response {
        if let Some(kept) = self.kept.get(&frame.tick) {
            return Response::Decisions(kept.clone());
        }
        let spawns: Vec<u64> = frame.spawn.iter().flat_map(|spawn| spawn.agents.clone()).collect();
        let after = (self.agents.len() + spawns.len()).saturating_sub(frame.despawn.len());
        if frame.tick != self.tick + 1 || self.max_agents.is_some_and(|most| after > most) {
            return Response::Rejected(Rejected { tick: self.tick, ..Rejected::default() });
        }
        for agent in &frame.despawn {
            assert!(self.agents.remove(agent).is_some(), "there is no agent {agent} to despawn");
        }
        for agent in spawns {
            assert!(self.agents.insert(agent, (0.0, None)).is_none(), "agent {agent} exists");
        }
        for batch in &frame.batches {
            if !batch.same_agents {
                self.order = batch.agents.as_chunks().0.iter().map(|id| u64::from_le_bytes(*id)).collect();
            }
            assert_eq!(self.order.len(), self.agents.len());
            for column in &batch.columns {
                let floats = column.floats.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
                let values: Vec<f32> = floats.chain(column.bools.iter().map(|value| f32::from(*value))).collect();
                let listed =
                    column.positions.as_chunks().0.iter().map(|it| self.order[u32::from_le_bytes(*it) as usize]);
                let agents = if column.positions.is_empty() { self.order.clone() } else { listed.collect() };
                assert_eq!(values.len(), agents.len());
                for (agent, value) in agents.iter().zip(values) {
                    self.agents.get_mut(agent).unwrap().0 = value;
                }
            }
        }
        for row in &frame.agents {
            self.agents.get_mut(&row.agent).unwrap().0 = row.senses["s"];
        }
        self.tick += 1;
        let batches = frame.batches.iter().map(|_| self.decide()).collect();
        let decisions = Decisions { tick: self.tick, batches, ..Decisions::default() };
        self.kept.retain(|tick, _| tick + u64::from(frame.unanswered) >= frame.tick);
        self.kept.insert(self.tick, decisions.clone());
        Response::Decisions(decisions)
    }

    fn decide(&mut self) -> BatchDecisions {
        let (mut behaviours, mut started) = (Vec::new(), Vec::new());
        for agent in &self.order {
            let (sense, last) = self.agents.get_mut(agent).unwrap();
            let behaviour = *sense as u16;
            behaviours.extend(behaviour.to_le_bytes());
            started.push(u8::from(last.replace(behaviour) != Some(behaviour) && behaviour != 2));
        }
        BatchDecisions { behaviours: behaviours.into(), started: started.into(), ..Default::default() }
    }
}
