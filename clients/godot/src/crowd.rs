//! The world's calls by agent id and by packed array, for agents that have no node.

use ergo_client::Decision;
use godot::prelude::*;

use crate::action::ErgoAction;
use crate::values;
use crate::world::ErgoWorld;

#[godot_api(secondary)]
impl ErgoWorld {
    /// Sets a sense that plans have under `[world]`, for every agent.
    #[func]
    fn set_world_sense(&self, sense: String, value: Variant) {
        self.handle().call(|world| values::set_world_sense(world, &sense, &value));
    }

    /// Adds agents that have no node, at the end of `get_agents()`. Keep their ids under 2^32, where those of nodes begin.
    #[func]
    fn spawn(&self, plan: String, agents: PackedInt64Array) {
        self.handle().call_for(&plan, |world| world.spawn(&plan, unsigned(&agents)));
    }

    /// Removes agents. The last of a plan's `get_agents()` takes each one's place.
    #[func]
    fn despawn(&self, agents: PackedInt64Array) {
        for agent in unsigned(&agents) {
            self.handle().call(|world| world.despawn(agent));
        }
    }

    /// Says what people call an agent, so that they can find it in the inspector.
    #[func]
    fn set_label(&self, agent: i64, label: String) {
        self.handle().call(|world| world.set_label(agent.cast_unsigned(), &label));
    }

    /// Stops time for these agents, or has them go on.
    #[func]
    fn set_paused(&self, agents: PackedInt64Array, paused: bool) {
        self.handle()
            .call(|world| if paused { world.pause(unsigned(&agents)) } else { world.resume(unsigned(&agents)) });
    }

    /// A plan's agents, in the order of its arrays. Those with nodes are among them.
    #[func]
    fn get_agents(&self, plan: String) -> PackedInt64Array {
        let agents =
            self.handle().call_for(&plan, |world| Ok(world.agents(&plan).iter().map(|id| id.cast_signed()).collect()));
        agents.unwrap_or_default()
    }

    /// Sets a sense for all of a plan's agents, from a packed array in the order of `get_agents()`, or from one value.
    #[func]
    fn set_senses(&self, plan: String, sense: String, values: Variant) {
        self.handle().call_for(&plan, |world| values::set_senses(world, &plan, &sense, &values));
    }

    /// As `ErgoAgent.set_sense()`.
    #[func]
    fn set_sense(&self, agent: i64, sense: String, value: Variant) {
        self.handle().call(|world| values::set_sense(world, agent.cast_unsigned(), &sense, &value));
    }

    /// As `ErgoAgent.send_event()`.
    #[func]
    fn send_event(&self, agent: i64, event: String, fields: AnyDictionary) {
        self.handle().call(|world| values::send_event(world, agent.cast_unsigned(), &event, &fields));
    }

    /// As `ErgoAgent.signal_drive()`.
    #[func]
    fn signal_drive(&self, agent: i64, drive: String, kind: String) {
        self.handle().call(|world| world.signal_drive(agent.cast_unsigned(), &drive, values::signal_kind(&kind)?));
    }

    /// What an agent is doing in a layer, or null.
    #[func]
    fn get_action(&self, agent: i64, #[opt(default = "")] layer: GString) -> Option<Gd<ErgoAction>> {
        self.roster.borrow_mut().action_of(agent.cast_unsigned(), &layer.to_string())
    }

    /// The agents whose action began on the latest tick. Read it on `ticked`.
    #[func]
    fn get_started(&self, #[opt(default = "")] layer: GString) -> PackedInt64Array {
        self.handle().call(|world| Ok(agents_of(world.started_in(&layer.to_string())))).unwrap_or_default()
    }

    /// The agents whose action ended on the latest tick. Read it on `ticked`, before `get_started()`.
    #[func]
    fn get_stopped(&self, #[opt(default = "")] layer: GString) -> PackedInt64Array {
        self.handle().call(|world| Ok(agents_of(world.stopped_in(&layer.to_string())))).unwrap_or_default()
    }

    /// What a plan's agents are doing in the main layer, in the order of `get_agents()`. Each number indexes
    /// `get_action_names()`, or is -1 until a tick has decided that agent.
    #[func]
    fn get_actions(&self, plan: String) -> PackedInt32Array {
        let index = |number: &u16| if *number == u16::MAX { -1 } else { i32::from(*number) };
        self.handle()
            .call_for(&plan, |world| Ok(world.behaviours(&plan).iter().map(index).collect()))
            .unwrap_or_default()
    }

    /// The names that `get_actions()` indexes. One may come twice, an empty one means no action, and a reload changes them.
    #[func]
    fn get_action_names(&self, plan: String) -> PackedStringArray {
        let names = self.handle().call_for(&plan, |world| {
            Ok(world.plan(&plan).iter().flat_map(|plan| &plan.behaviours).map(|it| GString::from(&it.action)).collect())
        });
        names.unwrap_or_default()
    }
}

fn unsigned(agents: &PackedInt64Array) -> impl Iterator<Item = u64> {
    agents.as_slice().iter().map(|agent| agent.cast_unsigned())
}

fn agents_of<'w>(decisions: impl Iterator<Item = Decision<'w>>) -> PackedInt64Array {
    decisions.map(|decision| decision.agent.cast_signed()).collect()
}
