//! What an agent's node has said, kept so that it need not care whether a world is open yet.

use std::collections::BTreeMap;

use ergo_client::Error;
use ergo_client::blocking::World;
use godot::prelude::*;

use crate::values::{send_event, set_sense};

#[derive(Default)]
pub struct Member {
    /// The node's property. A chosen id is not kept there, or a copy of the node would have it too.
    pub wanted_id: u64,
    /// 0 until it is first seated.
    pub id: u64,
    pub plan: String,
    pub label: String,
    /// The latest of each.
    pub senses: BTreeMap<String, Variant>,
    /// Those that were sent while it was not seated.
    pub events: BTreeMap<String, AnyDictionary>,
    pub is_paused: bool,
    /// Whether the open world has it.
    pub is_seated: bool,
}

impl Member {
    /// Spawns the agent, or takes over the one that a saved world has. Returns the mistakes in what it had said.
    pub fn seat(&mut self, world: &mut World) -> Result<Vec<Error>, Error> {
        let is_in_world = world.position(self.id).is_some();
        if is_in_world { world.replan(&self.plan, [self.id]) } else { world.spawn(&self.plan, [self.id]) }?;
        self.is_seated = true;
        let mut mistakes = Vec::new();
        for (sense, value) in &self.senses {
            mistakes.extend(set_sense(world, self.id, sense, value).err());
        }
        for (event, fields) in std::mem::take(&mut self.events) {
            mistakes.extend(send_event(world, self.id, &event, &fields).err());
        }
        if !self.label.is_empty() {
            mistakes.extend(world.set_label(self.id, &self.label).err());
        }
        if is_in_world || self.is_paused {
            mistakes.extend(self.follow_pause(world).err());
        }
        Ok(mistakes)
    }

    pub fn follow_pause(&self, world: &mut World) -> Result<(), Error> {
        if self.is_paused { world.pause([self.id]) } else { world.resume([self.id]) }
    }
}
