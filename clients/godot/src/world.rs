//! The node that opens a world and keeps its time. Its calls by agent id are in `crowd`.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use ergo_client::blocking::World;
use ergo_client::{ConnectOptions, Error, OpenOptions};
use godot::classes::notify::NodeNotification;
use godot::classes::{FileAccess, Os};
use godot::prelude::*;

use crate::handle::{Handle, report, warn};
use crate::plan_files::PlanFiles;
use crate::roster::{Owed, Roster};
use crate::worker::{News, Opening, Worker};

pub const GROUP: &str = "ergo_worlds";
/// It covers a round trip of 120 ms at 60 ticks a second, with four steps at a time.
const FRAMES_IN_FLIGHT: usize = 16;
/// For opening, and for each of a save's two waits.
const DEADLINE: Duration = Duration::from_secs(10);
const RELOAD_EVERY: Duration = Duration::from_millis(500);

/// Runs the plans of a scene's agents, in the game's process or on an ERGO server.
///
/// It opens on its first physics frame, without holding that up, and emits `opened`. From then on it ticks in the game's
/// time: it stands still while it is paused, and follows `Engine.time_scale`. Give it `ErgoAgent` nodes, or for a crowd use
/// `spawn()` and packed arrays. Mistakes go to Godot's output.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct ErgoWorld {
    /// Folders of plans, files, or the names of plans that are built in or on the server. Unless the game has been exported,
    /// files are loaded again when they change.
    #[export]
    #[init(val = PackedStringArray::from(&["res://plans".into()]))]
    plans: PackedStringArray,
    /// Ticks in a second of the game's time.
    #[export(range = (1.0, 240.0, or_greater))]
    #[init(val = 30)]
    tick_rate: u32,
    /// Settles the plans' chances and ties. The same seed and senses give the same decisions.
    #[export]
    seed: i64,
    /// Turn it off to tick only by `step()`, as a turn-based game would.
    #[export]
    #[init(val = true)]
    auto_step: bool,
    /// In-process, a loopback address such as `127.0.0.1:50052` on which to serve the inspector.
    #[export]
    inspector: GString,
    /// A server, as `host:port` or `https://host:port`. Leave it empty to run in-process.
    #[export_group(name = "Server")]
    #[export]
    address: GString,
    /// The world's name on the server. Whoever opens it takes it from any other game.
    #[export]
    #[init(val = "godot".into())]
    world_name: GString,
    /// Goes on with the server's world of that name, in place of discarding it.
    #[export]
    resume: bool,
    /// A PEM file of the certificate to trust for TLS, in place of the system's.
    #[export(file = "*.pem,*.crt")]
    ca_certificate: GString,
    /// The server's token. It is never saved with a scene, so set it in `_ready()`.
    #[var]
    token: GString,

    pub(crate) roster: Rc<RefCell<Roster>>,
    files: PlanFiles,
    worker: Option<Worker>,
    opens_by_itself: bool,
    next_reload: Option<Instant>,
    /// The part of a tick that has gone by.
    ticks_due: f64,
    base: Base<Node>,
}

#[godot_api]
impl INode for ErgoWorld {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE => {
                self.opens_by_itself = self.worker.is_none();
                self.base_mut().add_to_group(GROUP);
                self.base_mut().set_physics_process_internal(true);
            }
            NodeNotification::INTERNAL_PHYSICS_PROCESS => self.on_physics_frame(),
            NodeNotification::EXIT_TREE => {
                self.close();
                // Their nodes are leaving too.
                self.roster.borrow_mut().owed.clear();
            }
            _ => {}
        }
    }
}

#[godot_api]
impl ErgoWorld {
    /// The world is open, and takes calls.
    #[signal]
    fn opened();

    /// The world could not be opened, or has ended for good. Every action has stopped, and `open()` tries again. A server
    /// that is only away causes a warning, and agents keep their actions until it is back.
    #[signal]
    fn failed(reason: GString);

    /// A tick's decisions have come, and agents have had their signals.
    #[signal]
    fn ticked();

    /// Any agent's plan has emitted a message.
    #[signal]
    fn message(agent: i64, name: StringName, arguments: VarDictionary);

    /// Opens the world again, with its properties as they are now. Every action stops.
    #[func]
    fn open(&mut self) {
        self.begin_opening(Vec::new());
    }

    /// As `open()`, from what `save()` gave. Each `ErgoAgent` goes on as the saved agent with its id. In-process, bytes that
    /// cannot be loaded are an error, and the world goes on as it was.
    #[func]
    fn open_saved(&mut self, saved: PackedByteArray) {
        // A server may know a later format than this library does.
        let is_for_a_server = !self.address.is_empty() && !saved.is_empty();
        match (!is_for_a_server).then(|| ergo::engine::World::load(saved.as_slice())) {
            Some(Err(error)) => report(format!("the save cannot be loaded: {error}")),
            _ => self.begin_opening(saved.to_vec()),
        }
    }

    /// Whether it takes calls.
    #[func]
    fn is_open(&self) -> bool {
        self.handle().with(|_| ()).is_some()
    }

    /// The number of the latest tick whose decisions have come.
    #[func]
    fn get_tick(&self) -> i64 {
        self.handle().with(|world| world.latest_tick().cast_signed()).unwrap_or(0)
    }

    /// Begins one tick, which ends in `ticked`. It is false if a server is too far behind to take one.
    #[func]
    fn step(&mut self) -> bool {
        let send = |world: &mut World| {
            self.roster.borrow_mut().settle(world);
            world.send()
        };
        self.handle().call(send).unwrap_or(false)
    }

    /// The whole world as of its latest tick, or nothing on an error. This alone waits for a server, and gives up
    /// on one that is silent for 10 s.
    #[func]
    fn save(&mut self) -> PackedByteArray {
        let is_settled = (0..self.in_flight()).all(|_| self.take_tick(|world| world.tick().map(|()| true)));
        let saved = is_settled.then(|| self.handle().call(|world| world.save())).flatten().unwrap_or_default();
        self.emit_owed();
        saved.into()
    }
}

impl ErgoWorld {
    pub(crate) fn handle(&self) -> Handle {
        self.roster.borrow().world.clone()
    }

    fn begin_opening(&mut self, saved: Vec<u8>) {
        self.close();
        let listed = self.plans.as_slice().iter().map(GString::to_string).filter(|it| !it.is_empty());
        let (places, plan_names) = listed.partition(|it| it.contains('/'));
        (self.files, self.opens_by_itself) = (PlanFiles::new(places), false);
        self.next_reload = (!Os::singleton().has_feature("template")).then(|| Instant::now() + RELOAD_EVERY);
        let options = OpenOptions::new().seed(self.seed.cast_unsigned()).tick_rate(self.tick_rate).deadline(DEADLINE);
        let mut connection = ConnectOptions::new();
        if !self.token.is_empty() {
            connection = connection.token(&self.token.to_string());
        }
        if !self.ca_certificate.is_empty() {
            if !FileAccess::file_exists(&self.ca_certificate) {
                return self.fail(&Error::Mistake(format!("there is no certificate {}", self.ca_certificate)));
            }
            connection = connection.ca_certificate(FileAccess::get_file_as_bytes(&self.ca_certificate).as_slice());
        }
        self.worker = Some(Worker::start(Opening {
            address: self.address.to_string().trim().to_owned(),
            connection,
            inspector: self.inspector.to_string(),
            name: self.world_name.to_string(),
            options: if self.resume { options } else { options.fresh() }.max_in_flight(FRAMES_IN_FLIGHT),
            saved,
            plan_names,
            plans: self.files.changes(),
        }));
    }

    fn on_physics_frame(&mut self) {
        if self.opens_by_itself {
            self.open();
        }
        self.reload_plans();
        self.take_ticks();
        if self.auto_step && self.is_open() {
            self.ticks_due += self.base().get_physics_process_delta_time() * f64::from(self.tick_rate);
        }
        // Godot may round a frame's time down.
        while self.ticks_due > 0.999 {
            self.ticks_due = (self.ticks_due - 1.0).max(0.0);
            self.step();
            self.take_ticks();
        }
    }

    fn reload_plans(&mut self) {
        let (Some(worker), Some(due)) = (&self.worker, self.next_reload) else { return };
        if Instant::now() >= due {
            self.next_reload = Some(Instant::now() + RELOAD_EVERY);
            for plan in self.files.changes() {
                _ = worker.changed_plans.send(plan);
            }
        }
    }

    fn take_news(&mut self, news: News) {
        match news {
            News::Opened(world, plans) => {
                self.handle().replace(Some(*world));
                plans.into_iter().for_each(|plan| self.handle().learn(plan));
                self.handle().with(|world| self.roster.borrow_mut().settle(world));
                self.owe("opened", Vec::new());
            }
            News::NotOpened(error) => self.fail(&error),
            News::Plan(plan) => self.handle().learn(plan),
            News::Mistake(mistake) => report(mistake),
            News::Warning(warning) => warn(warning),
            News::Remark(remark) => godot_print!("ERGO: {remark}"),
        }
    }

    fn in_flight(&self) -> usize {
        self.handle().with(|world| world.in_flight()).unwrap_or(0)
    }

    fn take_ticks(&mut self) {
        while let Some(news) = self.worker.as_ref().and_then(|worker| worker.news.try_recv().ok()) {
            self.take_news(news);
        }
        self.emit_owed();
        // In-process, a handler's `step()` is answered at once, and must wait for the next frame. With none in flight,
        // a poll still finds a world that has ended.
        for _ in 0..self.in_flight().max(1) {
            self.take_tick(|world| world.poll());
            self.emit_owed();
        }
    }

    /// False after an error.
    fn take_tick(&mut self, take: impl FnOnce(&mut World) -> Result<bool, Error>) -> bool {
        let node = self.base().instance_id();
        let follow = |world: &mut World| {
            take(world).map(|has_come| has_come.then(|| self.roster.borrow_mut().follow_tick(world, node)))
        };
        match self.handle().with(follow) {
            Some(Err(error)) if error.is_final() => self.fail(&error),
            Some(Err(error)) => report(error),
            _ => return true,
        }
        false
    }

    fn fail(&mut self, error: &Error) {
        report(error);
        self.close();
        self.owe("failed", vec![error.to_string().to_variant()]);
    }

    /// A server stores the last tick that it had, so there is nothing to wait for.
    fn close(&mut self) {
        self.roster.borrow_mut().close();
        (self.worker, self.ticks_due) = (None, 0.0);
    }

    fn owe(&self, signal: &'static str, arguments: Vec<Variant>) {
        self.roster.borrow_mut().owed.push_back(Owed { node: self.base().instance_id(), signal, arguments });
    }

    fn emit_owed(&mut self) {
        let roster = self.roster.clone();
        let next = || roster.borrow_mut().owed.pop_front();
        let _scripts_may_call_back = self.base_mut();
        while let Some(Owed { node, signal, arguments }) = next() {
            if let Ok(mut node) = Gd::<Node>::try_from_instance_id(node) {
                node.emit_signal(signal, &arguments);
            }
        }
    }
}
