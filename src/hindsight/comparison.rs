//! What another plan changes, tick after tick, when it is given the same frames.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ergo_proto::v1::{self as proto, argument::Value};
use foldhash::HashSet;

use crate::engine::{Argument, Message, World, are_alike, census, differing};
use crate::plan::{Behaviour, Plan, Status};
use crate::protocol::recording::PastTick;
use crate::protocol::reply;

/// How many of the agents that differ first are described.
const EXAMPLES: usize = 10;

pub(crate) struct Comparison {
    substitute: Arc<Plan>,
    /// A difference can reach other plans only by slots, or with an agent that changes plan.
    has_slots: bool,
    has_replanned: bool,
    pub decisions: usize,
    pub decisions_changed: usize,
    /// Those that differ on some tick.
    pub agents: HashSet<u64>,
    pub examples: Vec<Example>,
    /// By plan and name: the agent-ticks in each behaviour, as they were and with the substitute.
    pub behaviours: BTreeMap<(String, String), [usize; 2]>,
}

/// An agent's first difference.
pub(crate) struct Example {
    pub agent: u64,
    pub label: String,
    pub tick: u64,
    pub was: String,
    pub would_be: String,
}

impl Comparison {
    pub fn new(substitute: Arc<Plan>) -> Comparison {
        Comparison {
            has_slots: !substitute.slots.is_empty(),
            substitute,
            has_replanned: false,
            decisions: 0,
            decisions_changed: 0,
            agents: HashSet::default(),
            examples: Vec::new(),
            behaviours: BTreeMap::new(),
        }
    }

    /// For a tick that both have just had. `is_for_all` says that more than the substitute's plan was changed.
    pub fn add(&mut self, tick: &PastTick, [original, edited]: [&World; 2], is_for_all: bool) {
        let name = self.substitute.name();
        self.has_slots |= original.plans().any(|used| used.plan.name() == name && !used.plan.slots.is_empty());
        self.has_replanned = self.has_replanned || tick.moves().1;
        let may_differ = |plan: &Plan| {
            is_for_all || self.has_replanned || plan.name() == name || (self.has_slots && !plan.slots.is_empty())
        };
        let mut changed = BTreeSet::from_iter(differing(&original.directory(), &edited.directory(), may_differ));
        let sent = [original, edited].map(|world| world.latest_decisions().emitted());
        let senders = sent.into_iter().flatten().map(|message| message.agent);
        changed.extend(senders.filter(|agent| !send_alike(sent.map(|all| Message::sent_by(all, *agent)))));

        self.decisions += original.agent_count();
        self.decisions_changed += changed.len();
        for agent in changed {
            if self.agents.insert(agent) && self.examples.len() < EXAMPLES {
                let [was, would_be] = [original, edited].map(|world| all_that_it_does(world, agent));
                let label = original.directory().labels().of(agent).to_owned();
                self.examples.push(Example { agent, label, tick: original.latest_tick(), was, would_be });
            }
        }
        for (side, world) in [original, edited].into_iter().enumerate() {
            for (plan, counts) in census(&world.directory()) {
                for (behaviour, count) in plan.behaviours().iter().zip(counts).filter(|(_, count)| *count > 0) {
                    self.behaviours.entry((plan.name().to_owned(), describe(behaviour))).or_default()[side] += count;
                }
            }
        }
    }
}

fn send_alike([ones, others]: [&[Message]; 2]) -> bool {
    let is_alike =
        |(one, other): (&Message, &Message)| one.name == other.name && are_alike(&one.arguments, &other.arguments);
    ones.len() == others.len() && ones.iter().zip(others).all(is_alike)
}

pub(crate) fn describe(behaviour: &Behaviour) -> String {
    match behaviour.status {
        Status::Running if behaviour.drive == behaviour.action => behaviour.action.clone(),
        Status::Running => format!("{} / {}", behaviour.drive, behaviour.action),
        status => format!("({status:?})").to_lowercase(),
    }
}

/// An action or a message, such as `walk(speed: 1.4, to: #7)`. Texts are escaped, so that none can pass for a line.
pub(crate) fn call(name: &str, arguments: &[proto::Argument]) -> String {
    let arguments = arguments.iter().map(|proto::Argument { name, value }| match value {
        Some(Value::Number(number)) => format!("{name}: {number}"),
        Some(Value::Id(id)) => format!("{name}: #{id}"),
        Some(Value::Text(text)) => format!("{name}: {text:?}"),
        None => name.clone(),
    });
    let arguments = Vec::from_iter(arguments);
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
}

fn all_that_it_does(world: &World, agent: u64) -> String {
    let Some(it) = world.explain(agent) else { return "(gone)".to_owned() };
    let shown = |name: &str, arguments: &[Argument]| call(name, &Vec::from_iter(arguments.iter().map(reply::argument)));
    let layers = it.layers.iter().filter(|layer| layer.behaviour.status == Status::Running);
    let layers =
        layers.map(|layer| format!("; {}: {}", layer.name, shown(&describe(&layer.behaviour), &layer.arguments)));
    let sent = Message::sent_by(world.latest_decisions().emitted(), agent).iter();
    let sent = sent.map(|message| format!("; emits {}", shown(&message.name, &message.arguments)));
    [shown(&describe(&it.behaviour), &it.arguments)].into_iter().chain(layers).chain(sent).collect()
}
