//! A plan's drives, steps and rules as the designer wrote them: what the graph draws, and what reasons refer to.

use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;

use crate::plan::SenseKind;
use crate::plan::model::Arbiter;
use crate::plan::source::{Source, Text};
use crate::plan::syntax::draft::{Draft, RunDraft, SenseDraft};
use crate::plan::tools::clauses::{self, Clause};
use crate::plan::tools::edit::{Address, Files, Owner};
use crate::plan::tools::{Study, draft_with_lines};

#[derive(Serialize)]
pub(crate) struct Outline {
    pub name: String,
    pub senses: Vec<Sense>,
    pub defines: Vec<String>,
    /// The text and the depth of each piece of each expression.
    pub pieces: Vec<(String, usize)>,
    pub goal: Vec<Saying>,
    pub rules: Vec<Node>,
    pub drives: Vec<Drive>,
    /// The competences, and then the patterns.
    pub definitions: Vec<Definition>,
}

#[derive(Serialize)]
pub(crate) struct Sense {
    pub name: String,
    pub kind: &'static str,
    pub choices: Vec<String>,
    pub is_boolean: bool,
    pub is_id: bool,
}

#[derive(Serialize)]
pub(crate) struct Node {
    /// Such as `rule 0`, `drive 1`, `definition 2` or `step 2 0`.
    pub id: String,
    pub title: String,
    pub clauses: Vec<Saying>,
    /// The definition that it runs.
    pub target: Option<usize>,
    pub address: Address,
    /// These two are only for the editor: its file and line, and its keys if it is in TOML.
    pub place: Option<(String, usize)>,
    pub keys: Option<Vec<(String, String)>>,
}

/// A clause, with the positions of its expression's pieces.
#[derive(Serialize)]
pub(crate) struct Saying {
    pub key: &'static str,
    pub value: String,
    pub pieces: Range<usize>,
    /// For a drive's `until`: as many others, in which `done` holds.
    #[serde(skip)]
    pub pieces_if_done: Range<usize>,
}

#[derive(Serialize)]
pub(crate) struct Drive {
    #[serde(flatten)]
    pub node: Node,
    pub priority: i64,
    pub arbiter: &'static str,
    pub layer: String,
    /// What it runs, by name.
    pub runs: String,
}

#[derive(Serialize)]
pub(crate) struct Definition {
    #[serde(flatten)]
    pub node: Node,
    pub kind: &'static str,
    /// It is a drive's own `steps` or `with`.
    pub is_inline: bool,
    pub steps: Vec<Node>,
}

struct Outliner<'a> {
    draft: &'a Draft,
    definitions: HashMap<&'a str, usize>,
    study: Option<&'a Study>,
    files: Option<Files>,
    place_of: &'a dyn Fn(usize) -> Option<(String, usize)>,
}

impl Outline {
    pub fn of_study(study: &Study) -> Outline {
        Outliner::new(&study.draft, Some(study), None, &|_| None).outline()
    }

    /// The plan need not compile, but its files must be well formed.
    pub fn for_editing(source: &Source) -> Option<Outline> {
        let (draft, line_of) = draft_with_lines(source)?;
        Some(Outliner::new(&draft, None, Files::read(source).ok(), &|at| Some(line_of(at))).outline())
    }
}

impl<'a> Outliner<'a> {
    fn new(
        draft: &'a Draft,
        study: Option<&'a Study>,
        files: Option<Files>,
        place_of: &'a dyn Fn(usize) -> Option<(String, usize)>,
    ) -> Outliner<'a> {
        let names = draft.competences.iter().map(|it| &it.name).chain(draft.patterns.iter().map(|it| &it.name));
        Outliner {
            draft,
            definitions: names.map(|name| name.value.as_str()).zip(0..).collect(),
            study,
            files,
            place_of,
        }
    }

    fn outline(&self) -> Outline {
        let draft = self.draft;
        let rules = draft.rules.iter().enumerate().map(|(number, rule)| {
            let (clauses, address) = (clauses::rule_clauses(rule), Address { owner: Owner::Rule(number), step: None });
            self.node(format!("rule {number}"), ("rule", first_offset(&clauses)), clauses, address)
        });
        let drives = draft.drives.iter().enumerate().map(|(number, drive)| {
            let Text { value: name, at } = &drive.name;
            let address = Address { owner: Owner::Drive(name.clone()), step: None };
            let node = self.node(format!("drive {number}"), (name, *at), clauses::drive_clauses(drive), address);
            Drive {
                node: Node { target: self.definitions.get(&*drive.target().value).copied(), ..node },
                priority: drive.priority,
                arbiter: drive.arbiter.unwrap_or(Arbiter::Ramp).name(),
                layer: drive.layer.as_ref().map(|layer| layer.value.clone()).unwrap_or_default(),
                runs: drive.target().value.clone(),
            }
        });
        let senses = draft.senses.iter().map(|it| sense(it, false)).chain(draft.ids.iter().map(|it| sense(it, true)));
        let pieces = self.study.map_or(&[][..], Study::pieces).iter();
        Outline {
            name: draft.name.as_ref().map(|name| name.value.clone()).unwrap_or_default(),
            senses: senses.collect(),
            defines: draft.defines.iter().map(|(name, _)| name.value.clone()).collect(),
            pieces: pieces.map(|piece| (piece.text.clone(), piece.depth)).collect(),
            goal: clauses::expression("goal", &draft.goal).map(|clause| self.saying(clause)).into_iter().collect(),
            rules: rules.collect(),
            drives: drives.collect(),
            definitions: self.competences().chain(self.patterns()).collect(),
        }
    }

    fn competences(&self) -> impl Iterator<Item = Definition> {
        self.draft.competences.iter().enumerate().map(|(number, it)| {
            let (name, is_inline) = (&it.name, it.of_drive.is_some());
            let owner = it.of_drive.clone().map_or_else(|| Owner::Competence(name.value.clone()), Owner::Drive);
            let steps = it.steps.iter().enumerate().map(|(position, run)| {
                // The one step of a drive's `with` is written as the drive's own keys.
                let address = Address { owner: owner.clone(), step: (!is_inline).then_some(position) };
                self.run(format!("step {number} {position}"), run, address)
            });
            let (steps, address) = (steps.collect(), Address { owner, step: None });
            let node = self.node(
                format!("definition {number}"),
                (&name.value, name.at),
                clauses::competence_clauses(it),
                address,
            );
            Definition { node, kind: "competence", is_inline, steps }
        })
    }

    fn patterns(&self) -> impl Iterator<Item = Definition> {
        (self.draft.competences.len()..).zip(&self.draft.patterns).map(|(number, it)| {
            let owner = it.of_drive.clone().map_or_else(|| Owner::Pattern(it.name.value.clone()), Owner::Drive);
            let steps = it.steps.iter().enumerate().map(|(position, step)| {
                let (id, address) =
                    (format!("step {number} {position}"), Address { owner: owner.clone(), step: Some(position) });
                let clauses = clauses::step_clauses(step);
                match step.as_run() {
                    Some(run) => self.run(id, run, address),
                    None => self.node(id, (clauses::step_title(step), first_offset(&clauses)), clauses, address),
                }
            });
            let (steps, address) = (steps.collect(), Address { owner, step: None });
            let node = self.node(format!("definition {number}"), (&it.name.value, it.name.at), Vec::new(), address);
            Definition { node, kind: "pattern", is_inline: it.of_drive.is_some(), steps }
        })
    }

    fn run(&self, id: String, run: &RunDraft, address: Address) -> Node {
        let target = self.definitions.get(&*run.target.value).copied().filter(|_| !run.is_wait);
        Node { target, ..self.node(id, (&run.target.value, run.target.at), clauses::run_clauses(run), address) }
    }

    fn node(&self, id: String, (title, at): (&str, usize), clauses: Vec<Clause>, address: Address) -> Node {
        Node {
            id,
            title: title.to_owned(),
            clauses: clauses.into_iter().map(|clause| self.saying(clause)).collect(),
            target: None,
            place: (self.place_of)(at),
            keys: self.files.as_ref().map(|files| files.keys(&address)),
            address,
        }
    }

    fn saying(&self, Clause { key, value, expression }: Clause) -> Saying {
        let pieces = |is_done| self.study.zip(expression).map_or(0..0, |(study, text)| study.pieces_of(text, is_done));
        Saying { key, value, pieces: pieces(false), pieces_if_done: pieces(true) }
    }
}

fn first_offset(clauses: &[Clause]) -> usize {
    clauses.iter().filter_map(|clause| clause.expression).map(|text| text.at).min().unwrap_or(0)
}

fn sense(draft: &SenseDraft, is_id: bool) -> Sense {
    let kind = match draft.kind {
        SenseKind::Sense => "sense",
        SenseKind::World => "world",
        SenseKind::Event => "event",
        SenseKind::Memory => "memory",
    };
    let choices = draft.choices.iter().map(|choice| choice.value.clone()).collect();
    Sense { name: draft.name.value.clone(), kind, choices, is_boolean: draft.is_boolean, is_id }
}
