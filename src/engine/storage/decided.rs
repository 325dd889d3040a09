//! What a shard's agents have decided in each layer, and with which arguments.
//!
//! Only the main layer's decisions are kept as such. Another's are its active drives' actions.

use std::sync::Arc;

use super::columns::Column;
use super::ids::{BlockId, ShardSeat};
use super::mask::{AgentMask, BLOCK};
use super::registers::Registers;
use super::shard::{BlockFlags, Shard};
use crate::engine::api::{Argument, Value};
use crate::plan::Plan;
use crate::plan::ids::LayerId;
use crate::plan::model::{FINISHED, IDLE, ScopeRegisters};

/// One block's flags for one layer.
#[derive(Clone, Copy, Debug)]
pub struct LayerFlags {
    pub idle: AgentMask,
    pub started: AgentMask,
    pub changed: AgentMask,
}

impl LayerFlags {
    #[inline(always)]
    pub fn read(plan: &Plan, layer: LayerId, status: &BlockFlags, registers: &Registers, block: BlockId) -> LayerFlags {
        let Some(declared) = plan.layout.layers[layer] else {
            return LayerFlags { idle: status.idle, started: status.started, changed: status.changed };
        };
        let [idle, started, changed] =
            [declared.idle, declared.started, declared.changed].map(|it| *registers[it].at(block));
        LayerFlags { idle, started, changed: changed | (status.changed & status.finished) }
    }

    #[inline(always)]
    pub fn write(
        self,
        plan: &Plan,
        layer: LayerId,
        status: &mut BlockFlags,
        registers: &mut Registers,
        block: BlockId,
    ) {
        let Some(declared) = plan.layout.layers[layer] else {
            return (status.idle, status.started, status.changed) = (self.idle, self.started, self.changed);
        };
        for (register, agents) in
            [(declared.idle, self.idle), (declared.started, self.started), (declared.changed, self.changed)]
        {
            registers[register].clear(block, !agents);
            registers[register].raise(block, agents);
        }
    }
}

impl Shard {
    #[inline]
    pub fn layer_flags(&self, block: BlockId, layer: LayerId) -> LayerFlags {
        LayerFlags::read(&self.plan.plan, layer, &self.blocks[block], &self.registers, block)
    }

    /// Each lane's behaviour.
    #[inline]
    pub fn decided(&self, block: BlockId, layer: LayerId) -> [u16; BLOCK] {
        if layer == LayerId::MAIN { self.behaviours[block] } else { self.work_out_decided(block, layer) }
    }

    /// Between two ticks, only a paused agent has an active drive with no action. It is idle.
    pub fn work_out_decided(&self, block: BlockId, layer: LayerId) -> [u16; BLOCK] {
        let mut behaviours = [IDLE; BLOCK];
        for (_, state) in self.plan.plan.drives.iter().zip(self.drive_states(block)).filter(|(it, _)| it.layer == layer)
        {
            for lane in state.flags.active.lanes() {
                behaviours[lane] = state.get(state.declared.action).get(lane).unwrap_or(IDLE);
            }
        }
        for lane in self.blocks[block].finished.lanes() {
            behaviours[lane] = FINISHED;
        }
        behaviours
    }

    /// Those of an agent's action in one layer.
    pub fn arguments(&self, seat: ShardSeat, layer: LayerId) -> Vec<Argument> {
        let plan = &self.plan.plan;
        let mut drives = plan.drives.iter().zip(self.drive_states(seat.block())).take_while(|_| plan.has_arguments());
        let active = drives.find(|(drive, state)| drive.layer == layer && state.flags.active.has(seat.lane()));
        let scopes = active.map_or(&[][..], |(_, state)| &state.declared.scopes);
        kept_arguments(plan, scopes, &self.registers, seat.block(), seat.lane())
    }

    /// The names of an agent's drives and actions, in all layers. A new version may have cleared an action earlier in
    /// this frame, so those for which `doing` still holds count too.
    pub fn doing_names<'p>(&self, plan: &'p Plan, block: BlockId) -> impl Fn(usize) -> Vec<&'p str> + use<'p> {
        let by_layer: Vec<_> = plan.layer_ids().map(|layer| self.decided(block, layer)).collect();
        let holding: Vec<_> = plan.layout.doing.iter().map(|it| *self.registers[*it].at(block)).collect();
        move |lane| {
            let asked = plan.program.doing().iter().zip(&holding).filter(|(_, agents)| agents.has(lane));
            let running =
                by_layer.iter().map(|it| &plan.behaviours()[usize::from(it[lane])]).filter(|it| !it.drive.is_empty());
            running.flat_map(|it| [it.drive.as_str(), &it.action]).chain(asked.map(|(name, _)| name.as_str())).collect()
        }
    }

    /// Has `doing` say this of an agent, on its next tick.
    #[inline]
    pub fn add_doing<'n>(&mut self, block: BlockId, lane: usize, names: impl IntoIterator<Item = &'n str>) {
        let plan = &self.plan.plan;
        for id in names.into_iter().filter_map(|name| plan.program.doing_id(name)) {
            self.registers[plan.layout.doing[id]].raise(block, AgentMask::only(lane));
        }
    }

    /// Brings `doing` up to date with the decisions that have changed.
    pub fn note_doing(&mut self, plan: &Plan, block: BlockId) {
        let changed = plan.layer_ids().fold(AgentMask::NONE, |all, layer| all | self.layer_flags(block, layer).changed);
        for register in &plan.layout.doing {
            self.registers[*register].clear(block, changed);
        }
        for layer in plan.layer_ids().take_while(|_| changed.any()) {
            let decided = self.decided(block, layer);
            for lane in changed.lanes() {
                let behaviour = &plan.behaviours()[usize::from(decided[lane])];
                self.add_doing(block, lane, [behaviour.drive.as_str(), &behaviour.action]);
            }
        }
    }

    /// For paused agents, which no tick will find to be idle.
    pub fn note_idle(&mut self, block: BlockId, agents: AgentMask) {
        for layer in self.plan.plan.layer_ids().take_while(|_| agents.any()) {
            let (decided, mut flags) = (self.decided(block, layer), self.layer_flags(block, layer));
            let newly_idle = agents & !flags.idle & AgentMask::from_bytes(decided.map(|it| (it == IDLE).into()));
            flags.idle |= newly_idle;
            flags.write(&self.plan.plan, layer, &mut self.blocks[block], &mut self.registers, block);
            self.blocks[block].touched |= newly_idle;
        }
    }
}

/// Those of the entered ones among these scopes, the inner winning.
pub fn kept_arguments(
    plan: &Plan,
    scopes: &[ScopeRegisters],
    registers: &Registers,
    block: BlockId,
    lane: usize,
) -> Vec<Argument> {
    let mut arguments = Vec::new();
    for declared in scopes.iter().flat_map(|scope| &scope.arguments) {
        if let Some(word) = registers[declared.word].at(block).get(lane) {
            add_argument(plan, &mut arguments, &declared.name, declared.is_id, word);
        }
    }
    arguments
}

/// To a list that is sorted by name, in place of any of that name.
pub fn add_argument(plan: &Plan, arguments: &mut Vec<Argument>, name: &Arc<str>, is_id: bool, word: u64) {
    let value = match plan.program.texts.get(word) {
        _ if is_id => Value::Id(word),
        Some(text) => Value::Text(text.clone()),
        None => Value::Number(f32::from_bits(word as u32)),
    };
    match arguments.binary_search_by(|it| it.name.cmp(name)) {
        Ok(position) => arguments[position].value = value,
        Err(position) => arguments.insert(position, Argument { name: name.clone(), value }),
    }
}
