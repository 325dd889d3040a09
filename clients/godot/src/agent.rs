//! The node for one character.

use std::cell::RefCell;
use std::rc::Rc;

use ergo_client::Error;
use ergo_client::blocking::World;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use crate::action::ErgoAction;
use crate::handle::report;
use crate::member::Member;
use crate::roster::Roster;
use crate::values;
use crate::world::{ErgoWorld, GROUP};

/// The mind of one character. Set its senses, and carry out the actions that its plan starts.
///
/// It joins an `ErgoWorld` once that is open, and may be given senses and events before then. Its time stands still while
/// it is paused or disabled. It is despawned if it is out of the tree when the world next ticks.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct ErgoAgent {
    /// The `name` of one of the world's plans. If it changes, the agent keeps what the two plans have in common.
    #[export]
    #[var(get = get_plan, set = set_plan)]
    plan: PhantomVar<GString>,
    /// Senses by name, which are set when the node is ready, unless a script has set them.
    #[export]
    starting_senses: VarDictionary,
    /// Its world. Leave it empty if the tree has only one.
    #[export]
    world: Option<Gd<ErgoWorld>>,
    /// What saves, a server and the inspector know it by, from when it next joins a world. With 0, the world numbers agents in
    /// the order in which they join.
    #[export]
    #[var(set = set_id)]
    id: i64,
    /// What people call it, so that they can find it in the inspector.
    #[export]
    #[var(set = set_label)]
    label: GString,

    member: Rc<RefCell<Member>>,
    roster: Rc<RefCell<Roster>>,
    base: Base<Node>,
}

#[godot_api]
impl INode for ErgoAgent {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            // A world that comes later in the scene is in the tree only by the time that this is ready.
            NodeNotification::POST_ENTER_TREE => self.enrol(),
            NodeNotification::EXIT_TREE => {
                self.roster.borrow_mut().withdraw(self.base().instance_id(), self.member.borrow().id);
            }
            NodeNotification::PAUSED | NodeNotification::UNPAUSED => self.follow_pause(),
            _ => {}
        }
    }
}

#[godot_api]
impl ErgoAgent {
    /// The plan has begun an action, in any layer.
    #[signal]
    fn action_started(action: Gd<ErgoAction>);

    /// An action has ended, however that came about. This comes before the next one's start.
    #[signal]
    fn action_stopped(action: Gd<ErgoAction>);

    /// The plan has emitted a message.
    #[signal]
    fn message(name: StringName, arguments: VarDictionary);

    /// Sets a sense or a memory, until it is set again. It takes a number, a boolean or a value's name, and for an id an
    /// object, an integer or null.
    #[func]
    fn set_sense(&self, sense: String, value: Variant) {
        self.tell(|world, id| values::set_sense(world, id, &sense, &value));
        self.member.borrow_mut().senses.insert(sense, value);
    }

    /// Makes an event true for one tick, and sets those of its fields that are in the dictionary, which may be empty.
    #[func]
    fn send_event(&self, event: String, fields: AnyDictionary) {
        if !self.tell(|world, id| values::send_event(world, id, &event, &fields)) {
            self.member.borrow_mut().events.insert(event, fields);
        }
    }

    /// Signals a drive by its name: `"goal_reached"`, `"urgent"`, `"calm"`, `"interrupted"` or `"cancelled"`.
    #[func]
    fn signal_drive(&self, drive: String, kind: String) {
        if !self.tell(|world, id| world.signal_drive(id, &drive, values::signal_kind(&kind)?)) {
            self.complain("it has not joined a world yet, so it has no drive to signal");
        }
    }

    /// What it is doing in a layer, or null. A layer that its plan does not have is no error, since a reload may drop one.
    #[func]
    fn get_action(&self, #[opt(default = "")] layer: GString) -> Option<Gd<ErgoAction>> {
        let member = self.member.borrow();
        member.is_seated.then(|| self.roster.borrow_mut().action_of(member.id, &layer.to_string()))?
    }

    /// The value of `plan`.
    #[func]
    fn get_plan(&self) -> GString {
        (&self.member.borrow().plan).into()
    }

    /// Changes `plan`.
    #[func]
    fn set_plan(&self, plan: GString) {
        let plan = plan.to_string();
        let mut is_refused = false;
        self.tell(|world, id| {
            let known = self.roster.borrow().world.check_plan(&plan);
            known.and_then(|()| world.replan(&plan, [id])).inspect_err(|_| is_refused = true)
        });
        if !is_refused {
            self.member.borrow_mut().plan = plan;
        }
    }

    /// The id that the world knows it by, or 0 until it has one.
    #[func]
    fn get_agent_id(&self) -> i64 {
        self.member.borrow().id.cast_signed()
    }

    /// Changes `id`.
    #[func]
    fn set_id(&mut self, id: i64) {
        self.id = id;
        self.member.borrow_mut().wanted_id = id.cast_unsigned();
    }

    /// Changes `label`.
    #[func]
    fn set_label(&mut self, label: GString) {
        self.member.borrow_mut().label = label.to_string();
        self.tell(|world, id| world.set_label(id, &label.to_string()));
        self.label = label;
    }
}

impl ErgoAgent {
    fn enrol(&mut self) {
        let world = match self.find_world() {
            Ok(world) => world,
            Err(mistake) => return self.complain(mistake),
        };
        for (sense, value) in self.starting_senses.iter_shared() {
            self.member.borrow_mut().senses.entry(sense.to_string()).or_insert(value);
        }
        self.roster = world.bind().roster.clone();
        self.roster.borrow_mut().enrol(self.base().instance_id(), &self.member);
        self.follow_pause();
    }

    fn find_world(&self) -> Result<Gd<ErgoWorld>, &'static str> {
        if let Some(world) = self.world.clone().filter(Gd::is_instance_valid) {
            return Ok(world);
        }
        let nodes = self.base().get_tree().get_nodes_in_group(GROUP);
        let mut worlds = nodes.iter_shared().filter_map(|node| node.try_cast().ok());
        match (worlds.next(), worlds.next()) {
            (Some(world), None) => Ok(world),
            (None, _) => Err("there is no ErgoWorld in the tree; add one to the scene"),
            _ => Err("there are several ErgoWorld nodes in the tree; set `world` to one"),
        }
    }

    fn follow_pause(&self) {
        let is_paused = !self.base().can_process();
        if std::mem::replace(&mut self.member.borrow_mut().is_paused, is_paused) != is_paused {
            self.tell(|world, _| self.member.borrow().follow_pause(world));
        }
    }

    /// False if it has not joined a world.
    fn tell(&self, call: impl FnOnce(&mut World, u64) -> Result<(), Error>) -> bool {
        let Member { id, is_seated, .. } = *self.member.borrow();
        let world = self.roster.borrow().world.clone();
        if is_seated && let Some(Err(mistake)) = world.with(|world| call(world, id)) {
            self.complain(mistake);
        }
        is_seated
    }

    fn complain(&self, mistake: impl std::fmt::Display) {
        let base = self.base();
        let node = if base.is_inside_tree() { base.get_path().to_string() } else { base.get_name().to_string() };
        report(format!("{node}: {mistake}"));
    }
}
