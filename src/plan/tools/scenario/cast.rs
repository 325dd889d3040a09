//! The agents of a test, and the plans that they run.

use toml::de::DeValue;

use crate::plan::diagnostic::Report;
use crate::plan::source::Text;
use crate::plan::syntax::toml_fields::Field;
use crate::plan::{Plan, did_you_mean, quoted};

const MOST_AGENTS: u16 = 1_000;

pub(crate) struct Agent {
    pub name: String,
    pub id: u64,
    /// A position among the file's plans.
    pub plan: usize,
}

/// The plans that a scenario file has named so far.
pub struct Plans<'l> {
    pub all: Vec<Plan>,
    by_path: foldhash::HashMap<String, Option<usize>>,
    read: &'l mut dyn FnMut(&str) -> Option<Plan>,
}

impl<'l> Plans<'l> {
    pub fn new(read: &'l mut dyn FnMut(&str) -> Option<Plan>) -> Plans<'l> {
        Plans { all: Vec::new(), by_path: foldhash::HashMap::default(), read }
    }

    /// The position of the plan whose path the field gives.
    pub fn load(&mut self, field: Field, report: &mut Report) -> Option<usize> {
        let path = field.text(report)?;
        if let Some(known) = self.by_path.get(&path.value) {
            return *known;
        }
        let position = self.add(&path, report);
        self.by_path.insert(path.value, position);
        position
    }

    fn add(&mut self, path: &Text, report: &mut Report) -> Option<usize> {
        let Some(plan) = (self.read)(&path.value) else {
            report.error(path.at, "this plan cannot be used");
            return None;
        };
        let Some(position) = self.all.iter().position(|known| known.name() == plan.name()) else {
            self.all.push(plan);
            return Some(self.all.len() - 1);
        };
        if !self.all[position].source.has_texts_of(&plan.source) {
            let name = quoted(plan.name());
            report.error(path.at, format!("another plan here is called {name} too, and a world has one of each name"));
        }
        Some(position)
    }
}

/// From a test's `agents`: a number, a list of names, or a table of names and plans.
pub fn read(field: Option<Field>, plans: &mut Plans, report: &mut Report) -> Option<Vec<Agent>> {
    const FORMS: &str = "a number, a list of names, or a table such as { ann = \"guard.toml\" }";
    let numbered =
        |count: u16| (1..=count).map(|number| Agent { name: number.to_string(), id: number.into(), plan: 0 }).collect();
    let Some(field) = field else { return Some(numbered(1)) };
    let named: Vec<(Text, Option<usize>)> = match field.value.get_ref() {
        DeValue::Integer(_) => return field.count(1..=MOST_AGENTS, report).map(numbered),
        DeValue::Array(_) => field.names(report).into_iter().map(|name| (name, Some(0))).collect(),
        DeValue::Table(_) => {
            field.entries(FORMS, report).into_iter().map(|entry| (entry.name(), plans.load(entry, report))).collect()
        }
        _ => return field.refuse(FORMS, report),
    };
    if !(1..=usize::from(MOST_AGENTS)).contains(&named.len()) {
        return field.refuse(&format!("from 1 to {MOST_AGENTS} agents"), report);
    }
    let mut agents: Vec<Agent> = Vec::new();
    for (name, plan) in named {
        if agents.iter().any(|agent| agent.name == name.value) {
            report.error(name.at, format!("two agents are called {}", quoted(&name.value)));
        }
        // Agents count from 1, since the id 0 is none.
        agents.push(Agent { name: name.value, id: agents.len() as u64 + 1, plan: plan? });
    }
    Some(agents)
}

/// What a step may name.
#[derive(Clone, Copy)]
pub struct Cast<'a> {
    pub agents: &'a [Agent],
    pub plans: &'a [Plan],
}

impl Cast<'_> {
    /// The positions of those that a step's `agent` names, or else of all.
    pub fn chosen(self, field: Option<Field>, report: &mut Report) -> Vec<usize> {
        let Some(field) = field else { return (0..self.agents.len()).collect() };
        let mut chosen: Vec<usize> =
            one_or_more(field, report).into_iter().filter_map(|name| self.position(name, report)).collect();
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }

    fn position(self, field: Field, report: &mut Report) -> Option<usize> {
        let name = field.as_integer().map(|number| number.to_string()).or_else(|| Some(field.text(report)?.value))?;
        let position = self.agents.iter().position(|agent| agent.name == name);
        if position.is_none() {
            let mut hint = did_you_mean(&name, self.agents.iter().map(|agent| agent.name.as_str()));
            if hint.is_empty() {
                hint.push_str("; list it in the test's `agents`");
            }
            report.error(field.at(), format!("the test has no agent {}{hint}", quoted(&name)));
        }
        position
    }

    /// An id is written as a whole number, or as an agent's name.
    pub fn id(self, field: Field, report: &mut Report) -> Option<u64> {
        if field.value.get_ref().is_str() {
            return self.position(field, report).map(|position| self.agents[position].id);
        }
        field.as_whole().or_else(|| field.refuse("an id: a whole number, 0 for none, or an agent's name", report))
    }
}

/// The items of a list, or else the value itself.
pub fn one_or_more<'a>(field: Field<'a>, report: &mut Report) -> Vec<Field<'a>> {
    match field.value.get_ref() {
        DeValue::Array(_) => field.nonempty("a list", report).unwrap_or_default(),
        _ => vec![field],
    }
}
