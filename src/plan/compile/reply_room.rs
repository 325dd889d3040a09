//! Works out the most that a plan's agents can add to a reply.

use crate::plan::model::{Drive, Plan, ReplyRoom, Room, Writes};

/// What each of these takes besides its names and texts.
const TABLE_ENTRY: usize = 16;
const ARRAY_HEADING: usize = 40;
const DECISION: Room = Room { simple: 26, packed: 3 };
const POSITION: Room = Room { simple: 0, packed: 4 };
const ARGUMENT: Room = Room { simple: 20, packed: 12 };
const MESSAGE: Room = Room { simple: 20, packed: 12 };

pub(super) fn measure(plan: &Plan) -> ReplyRoom {
    let mut sizer =
        Sizer { plan, longest_text: plan.program.texts.lengths().max().unwrap_or(0), by_writes: Vec::new() };
    sizer.by_writes = plan.writes.iter().map(|writes| sizer.message(writes)).collect();
    let by_drive: Vec<(Room, Room)> = plan.drives.iter().map(|it| (sizer.decision(it), sizer.messages(it))).collect();
    let (mut decisions, mut messages) = (Vec::new(), Vec::new());
    for layer in &plan.layers {
        let drives = layer.ranks.iter().flatten().map(|drive| by_drive[*drive]);
        let name = if layer.name.is_empty() { 0 } else { layer.name.len() + 3 };
        decisions.extend([named(DECISION, name), drives.clone().map(|it| it.0).fold(Room::default(), Room::max)]);
        decisions.extend(plan.has_arguments().then_some(POSITION));
        messages.push(drives.map(|it| it.1).fold(Room::default(), Room::max));
    }
    // Any drive may take a result and move on, and then each layer's winner takes its way.
    messages.extend(by_drive.iter().map(|it| it.1).chain(plan.rules.iter().map(|rule| sizer.by_writes[rule.writes])));
    ReplyRoom { tables: tables(plan), decisions: decisions.into_iter().sum(), messages: messages.into_iter().sum() }
}

fn named(room: Room, name_bytes: usize) -> Room {
    Room { simple: room.simple + name_bytes, ..room }
}

fn tables(plan: &Plan) -> usize {
    let behaviours = plan.behaviours().iter().map(|it| it.drive.len() + it.action.len() + it.layer.len());
    let senses = plan.senses().iter().chain(plan.ids()).flat_map(|sense| sense.choices.iter().chain([&sense.name]));
    let messages = plan.writes.iter().filter_map(|writes| writes.emit.as_ref());
    let entries = (behaviours.chain(senses.map(String::len)).chain([plan.name().len(); 2]))
        .chain(plan.layers().skip(1).map(str::len))
        .chain(messages.clone().flat_map(|emit| [emit.name.len(); 2]))
        .chain(plan.program.texts.lengths());

    // An argument can have an array of texts and one of numbers, for its layer and for the messages.
    let of_steps = plan.drives.iter().flat_map(|drive| &drive.levels).flat_map(|level| &level.arguments);
    let of_messages = messages.flat_map(|emit| &emit.arguments).map(|argument| &argument.name);
    let arrays = of_steps.map(|(name, _)| name).chain(of_messages).map(|name| 4 * (name.len() + ARRAY_HEADING));
    entries.map(|bytes| bytes + TABLE_ENTRY).chain(arrays).sum()
}

struct Sizer<'a> {
    plan: &'a Plan,
    longest_text: usize,
    by_writes: Vec<Room>,
}

impl Sizer<'_> {
    fn argument(&self, name: &str) -> Room {
        named(ARGUMENT, name.len() + self.longest_text)
    }

    /// Those of all the scopes that can be open around this level.
    fn arguments_around(&self, drive: &Drive, depth: usize) -> Room {
        drive.levels[..depth].iter().flat_map(|level| &level.arguments).map(|(name, _)| self.argument(name)).sum()
    }

    fn decision(&self, drive: &Drive) -> Room {
        let longest_action = drive.actions.iter().map(|action| self.plan.actions[*action].name.len()).max();
        named(self.arguments_around(drive, drive.levels.len()), drive.name.len() + longest_action.unwrap_or(0))
    }

    fn message(&self, writes: &Writes) -> Room {
        let Some(emit) = &writes.emit else { return Room::default() };
        emit.arguments.iter().map(|it| self.argument(&it.name)).chain([named(MESSAGE, emit.name.len())]).sum()
    }

    /// Each `emit` step once, in each level that can have it.
    fn messages(&self, drive: &Drive) -> Room {
        let levels = drive.levels.iter().enumerate().flat_map(|(depth, level)| {
            let around = self.arguments_around(drive, depth);
            level.emits.iter().flat_map(move |writes| [self.by_writes[*writes], around])
        });
        levels.sum()
    }
}
