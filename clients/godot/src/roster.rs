//! The agents that have nodes, their running actions, and the signals that each tick owes them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::rc::Rc;

use ergo_client::blocking::World;
use ergo_client::{Decision, Error, Status};
use godot::prelude::*;

use crate::action::ErgoAction;
use crate::handle::{Handle, report};
use crate::member::Member;
use crate::values::dictionary;

/// Ids that are chosen for nodes begin here, clear of those that a game counts for itself.
const FIRST_CHOSEN_ID: u64 = 1 << 32;

/// A signal that is due. Its node may be freed before its turn.
pub struct Owed {
    pub node: InstanceId,
    pub signal: &'static str,
    pub arguments: Vec<Variant>,
}

struct Enrolled {
    node: InstanceId,
    member: Rc<RefCell<Member>>,
    /// Why it could not be seated, so that this is said once.
    complaint: String,
}

#[derive(Default)]
pub struct Roster {
    pub world: Handle,
    pub owed: VecDeque<Owed>,
    /// Of every version so far, since an action stops with its layer.
    layers: BTreeSet<String>,
    waiting: Vec<Enrolled>,
    seated: HashMap<u64, Enrolled>,
    /// They are despawned only at the next step, so that a node can move in the tree and go on.
    leaving: BTreeSet<u64>,
    /// Taken over from a saved world, and not yet told what they are doing.
    under_way: BTreeSet<u64>,
    running: HashMap<u64, Vec<(String, Gd<ErgoAction>)>>,
    chosen_ids: u64,
    has_ticked: bool,
}

impl Roster {
    pub fn enrol(&mut self, node: InstanceId, member: &Rc<RefCell<Member>>) {
        let id = member.borrow().id;
        if self.seated.get(&id).is_some_and(|it| it.node == node) {
            self.leaving.remove(&id);
        } else {
            member.borrow_mut().is_seated = false;
            self.waiting.push(Enrolled { node, member: member.clone(), complaint: String::new() });
        }
    }

    pub fn withdraw(&mut self, node: InstanceId, id: u64) {
        if self.seated.get(&id).is_some_and(|it| it.node == node) {
            self.leaving.insert(id);
        } else {
            self.waiting.retain(|it| it.node != node);
        }
    }

    /// On opening, and before each step.
    pub fn settle(&mut self, world: &mut World) {
        for id in std::mem::take(&mut self.leaving) {
            // A script may have despawned it already.
            _ = world.despawn(id);
            self.forget(id);
        }
        for mut enrolled in std::mem::take(&mut self.waiting) {
            match self.seat(&enrolled, world) {
                Ok(id) => _ = self.seated.insert(id, enrolled),
                Err(mistake) => {
                    if enrolled.complaint != mistake.to_string() {
                        enrolled.complaint = mistake.to_string();
                        report(format!("{}: {mistake}", path_of(enrolled.node)));
                    }
                    self.waiting.push(enrolled);
                }
            }
        }
    }

    fn seat(&mut self, enrolled: &Enrolled, world: &mut World) -> Result<u64, Error> {
        let mut member = enrolled.member.borrow_mut();
        self.world.check_plan(&member.plan)?;
        // An id that an earlier world chose for it may be another's here.
        if member.wanted_id != 0 || self.seated.contains_key(&member.id) {
            member.id = member.wanted_id;
        }
        while member.id == 0 {
            let id = FIRST_CHOSEN_ID + self.chosen_ids;
            self.chosen_ids += 1;
            // A scene that is as it was saved gets the same ids, and so the same agents. Later nodes are new.
            let is_taken = self.seated.contains_key(&id) || (self.has_ticked && world.position(id).is_some());
            if !is_taken {
                member.id = id;
            }
        }
        if let Some(other) = self.seated.get(&member.id) {
            return Err(Error::Mistake(format!("{} already has the id {}", path_of(other.node), member.id)));
        }
        let is_under_way = world.position(member.id).is_some();
        for mistake in member.seat(world)? {
            report(format!("{}: {mistake}", path_of(enrolled.node)));
        }
        self.under_way.extend(is_under_way.then_some(member.id));
        Ok(member.id)
    }

    fn forget(&mut self, id: u64) -> Option<Enrolled> {
        for (_, mut action) in self.running.remove(&id).into_iter().flatten() {
            action.bind_mut().stop();
            self.owe(id, "action_stopped", vec![action.to_variant()]);
        }
        self.under_way.remove(&id);
        self.seated.remove(&id).inspect(|it| it.member.borrow_mut().is_seated = false)
    }

    /// Stops every action, and leaves the nodes waiting for the next world.
    pub fn close(&mut self) {
        self.world.replace(None);
        let mut back = Vec::new();
        for id in BTreeSet::from_iter(self.seated.keys().chain(self.running.keys()).copied()) {
            back.extend(self.forget(id).filter(|_| !self.leaving.remove(&id)));
        }
        self.waiting.splice(..0, back);
        self.has_ticked = false;
    }

    /// After each tick. `node` is the world's.
    pub fn follow_tick(&mut self, world: &World, node: InstanceId) {
        self.has_ticked = true;
        self.layers
            .extend(self.world.plans().iter().filter_map(|plan| world.plan(plan)).flat_map(|plan| plan.layers.clone()));
        let layers = Vec::from_iter(std::iter::once(String::new()).chain(self.layers.iter().cloned()));
        for decision in layers.iter().flat_map(|layer| world.stopped_in(layer)) {
            let Some(actions) = self.running.get_mut(&decision.agent) else { continue };
            let stopped = actions.extract_if(.., |(layer, _)| layer == decision.layer).next();
            if actions.is_empty() {
                self.running.remove(&decision.agent);
            }
            if let Some((_, mut action)) = stopped {
                action.bind_mut().stop();
                self.owe(decision.agent, "action_stopped", vec![action.to_variant()]);
            }
        }
        let under_way = std::mem::take(&mut self.under_way);
        for layer in &layers {
            let resumed = under_way.iter().filter_map(|id| world.decision_in(layer, *id));
            let resumed = resumed.filter(|it| it.status == Status::Running && !it.started);
            for decision in resumed.chain(world.started_in(layer)) {
                if self.seated.contains_key(&decision.agent) {
                    let action = self.action(&decision);
                    self.owe(decision.agent, "action_started", vec![action.to_variant()]);
                }
            }
        }
        for message in world.emitted() {
            let (name, arguments) = (StringName::from(message.name), dictionary(message.arguments));
            let arguments = vec![message.agent.cast_signed().to_variant(), name.to_variant(), arguments.to_variant()];
            self.owe(message.agent, "message", arguments[1..].to_vec());
            self.owed.push_back(Owed { node, signal: "message", arguments });
        }
        self.owed.push_back(Owed { node, signal: "ticked", arguments: Vec::new() });
    }

    /// The same object for as long as the action runs.
    pub fn action_of(&mut self, agent: u64, layer: &str) -> Option<Gd<ErgoAction>> {
        self.world.clone().with(|world| {
            world.decision_in(layer, agent).filter(|it| it.status == Status::Running).map(|it| self.action(&it))
        })?
    }

    fn action(&mut self, decision: &Decision) -> Gd<ErgoAction> {
        let actions = self.running.entry(decision.agent).or_default();
        if let Some((_, action)) = actions.iter().find(|(layer, _)| layer == decision.layer) {
            return action.clone();
        }
        let action = ErgoAction::begin(decision, &self.world);
        actions.push((decision.layer.to_owned(), action.clone()));
        action
    }

    fn owe(&mut self, agent: u64, signal: &'static str, arguments: Vec<Variant>) {
        if let Some(Enrolled { node, .. }) = self.seated.get(&agent) {
            self.owed.push_back(Owed { node: *node, signal, arguments });
        }
    }
}

fn path_of(node: InstanceId) -> String {
    Gd::<Node>::try_from_instance_id(node).map(|node| node.get_path().to_string()).unwrap_or_default()
}
