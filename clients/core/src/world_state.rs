//! A world as a game sees it. `calls` has what the game tells it, and `reading` what the game asks.

use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::v1::{Decisions, Frame, Opened, PlanInfo};

use crate::agent_table::AgentTable;
use crate::arguments::KeptMessage;
use crate::array::ids_in;
use crate::frame_builder::FrameBuilder;
use crate::lost_steps::LostSteps;
use crate::mistake::Mistake;
use crate::notice::{Notice, removals};
use crate::passed::Passed;

/// What a tick rate of 0 means.
const DEFAULT_TICK_RATE: u32 = 30;

/// The game's half of a client. `ergo_client::World` says what each of the game's calls does.
pub struct WorldState {
    pub(crate) builder: FrameBuilder,
    pub(crate) is_server_old: bool,
    pub(crate) opened_tick: u64,
    pub(crate) tick: u64,
    pub(crate) durable_tick: u64,
    pub(crate) passed: Passed,
    /// These two are the latest tick's.
    pub(crate) emitted: Vec<KeptMessage>,
    pub(crate) exported: Vec<(u64, Bytes)>,
    lost_steps: LostSteps,
    notices: Vec<Notice>,
}

impl WorldState {
    /// `asked_rate` is the `Open`'s. Each plan comes with whether the game chose its version.
    pub fn new(opened: Opened, asked_rate: u32, plans: Vec<(PlanInfo, bool)>, keep_running: bool) -> WorldState {
        let asked = if asked_rate == 0 { DEFAULT_TICK_RATE } else { asked_rate };
        let mut world = WorldState {
            builder: FrameBuilder { keep_running, ..FrameBuilder::default() },
            is_server_old: opened.revision == 0,
            passed: Passed::default(),
            emitted: Vec::new(),
            exported: Vec::new(),
            opened_tick: opened.tick,
            tick: opened.tick,
            durable_tick: opened.durable_tick,
            lost_steps: LostSteps::new(asked),
            notices: Vec::new(),
        };
        if ![0, asked].contains(&opened.tick_rate) {
            world.notices.push(Notice::TickRateDiffers { tick_rate: opened.tick_rate, asked });
        }
        for (number, population) in opened.populations.into_iter().enumerate() {
            let mut table = AgentTable::new(Arc::new(population.plan.unwrap_or_default()));
            table.sent_plan = Some(table.plan.clone());
            table.layers[0].latest.plan = Some(table.plan.clone());
            world.builder.tables.push(table);
            for agent in ids_in(&population.agents) {
                world.builder.add(number, agent, 0);
            }
        }
        for (plan, pinned) in plans {
            // A resumed world goes on with the version that it has, until it hears of a newer one.
            if pinned || world.table(&plan.name).is_none() {
                world.adopt(plan, pinned);
            }
        }
        world
    }

    /// Takes up a plan, or another version of one.
    pub fn adopt(&mut self, plan: PlanInfo, pinned: bool) {
        let plan = Arc::new(plan);
        let number = self.builder.table_number(&plan.name).unwrap_or_else(|| {
            self.builder.tables.push(AgentTable::new(plan.clone()));
            self.builder.tables.len() - 1
        });
        let table = &mut self.builder.tables[number];
        table.pinned = pinned;
        if table.plan.version != plan.version {
            self.notices.push(Notice::PlanChanged { plan: plan.name.clone(), version: plan.version });
            self.notices.extend(removals(&table.plan, &plan));
            let has_agents = table.sent_plan.is_some();
            self.builder.change_plan(number, plan);
            if self.is_server_old && has_agents && std::mem::take(&mut self.builder.keep_running) {
                self.notices.push(Notice::ReloadRestarts);
            }
        }
    }

    /// All that has collected, as the frame for the tick after those in flight.
    pub fn take_frame(&mut self) -> Arc<Frame> {
        self.builder.take_frame(self.tick + self.builder.in_flight.len() as u64 + 1, !self.is_server_old)
    }

    /// Notes that the game has come to the end of a step, and whether there was room for its frame.
    pub fn count_step(&mut self, was_sent: bool) {
        self.notices.extend(self.lost_steps.count(!was_sent));
    }

    /// Takes the answer to the oldest frame in flight. Returns false, and changes nothing, if it does not fit that.
    pub fn take_decisions(&mut self, decisions: Decisions) -> bool {
        let Some(sent) = self.builder.take_decisions(&decisions) else { return false };
        let texts: Vec<Arc<str>> = decisions.texts.iter().map(|text| text.as_str().into()).collect();
        self.passed.follow(&sent.frame, &sent.batches, &decisions, &texts);
        self.emitted = decisions.packed_emitted.map(|packed| KeptMessage::unpack(&packed, &texts)).unwrap_or_default();
        self.exported = sent.frame.export_agents.iter().copied().zip(decisions.exported_agents).collect();
        (self.tick, self.durable_tick) = (decisions.tick, decisions.durable_tick);
        let unlisted = decisions.problem_count.saturating_sub(decisions.problems.len() as u32);
        self.notices.extend(decisions.problems.into_iter().map(Notice::Problem));
        self.notices.extend((unlisted > 0).then_some(Notice::MoreProblems(unlisted)));
        for plan in decisions.newer_plan_details {
            if self.table(&plan.name).is_some_and(|table| {
                !table.pinned && table.refused_version != plan.version && plan.version > table.plan.version
            }) {
                self.adopt(plan, false);
            }
        }
        true
    }

    /// The oldest frame in flight was rejected. None is in flight after this.
    pub fn take_rejection(&mut self) {
        self.builder.take_back();
    }

    /// The notices since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub(crate) fn table(&self, plan: &str) -> Option<&AgentTable> {
        self.builder.table_number(plan).map(|number| &self.builder.tables[number])
    }

    pub(crate) fn table_number(&self, plan: &str) -> Result<usize, Mistake> {
        let hint = "name it among the plans when opening, or call use_plan";
        let number = self.builder.table_number(plan);
        number.ok_or_else(|| Mistake(format!("this world has not fetched the plan {plan:?}; {hint}")))
    }
}
