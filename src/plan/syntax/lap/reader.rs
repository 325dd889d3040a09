//! Turns a .lap file's definitions into a draft.

use foldhash::HashSet;

use super::forms::{Fault, Read, name, number, parts, refuse_arguments, time};
use super::lists::{self, Definition, Kind, Node, kind_of};
use super::senses::Senses;
use crate::plan::diagnostic::Report;
use crate::plan::model::Arbiter;
use crate::plan::quoted;
use crate::plan::source::{At, Text};
use crate::plan::syntax::draft::{CompetenceDraft, Draft, DriveDraft, PatternDraft, RunDraft, StepDraft, Time};

#[derive(Default)]
struct Reader {
    draft: Draft,
    senses: Senses,
    has_collection: bool,
    drive_names: HashSet<String>,
    first_time_limit: Option<usize>,
}

pub(in crate::plan::syntax) fn read(text: &str, file_name: &str, report: &mut Report) -> Option<Draft> {
    let top = lists::parse(text, report)?;
    let definitions = match &top[..] {
        [file, extra, ..] if kind_of(file).is_none() && file.list().is_some() => {
            report.error(extra.at, "the plan's list has ended before this; there may be a `)` too many above");
            return None;
        }
        [file] if kind_of(file).is_none() => file.list().unwrap_or(&top),
        _ => &top,
    };
    let mut reader = Reader::default();
    for fault in definitions.iter().filter_map(|definition| reader.definition(definition).err()) {
        report.error(fault.at, fault.message);
    }
    if let Some(at) = reader.first_time_limit {
        report.warning(at, "the times of competences and patterns are ignored, as in jyPOSH's strict engine");
    }
    if report.has_errors() {
        return None;
    }
    let base_name = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
    reader
        .finish(&base_name[..base_name.len() - ".lap".len()])
        .map_err(|fault| report.error(fault.at, fault.message))
        .ok()
}

fn check(value: String, at: usize) -> StepDraft {
    StepDraft::Check { when: None, check: At { value, at } }
}

/// What drive elements and competence elements have in common.
struct Element<'n, 'a> {
    name: Text,
    when: Option<Text>,
    target: Text,
    /// A frequency or a retry count.
    last: Option<&'n Node<'a>>,
}

/// A goal, and each element with its group's rank, highest first.
type Body<'n, 'a> = (Option<Text>, Vec<(i64, Element<'n, 'a>)>);

impl Reader {
    fn definition(&mut self, node: &Node) -> Read<()> {
        if node.after("AD").is_some() {
            return Err(Fault::at(node, "`AD` is a Pogamut extension, which is not supported"));
        }
        let kind =
            kind_of(node).ok_or_else(|| Fault::at(node, "expected a definition: (DC ...), (C ...) or (AP ...)"))?;
        let form = node.list().unwrap_or_default();
        let named = |of| name(form.get(1).unwrap_or(node), of);
        match kind {
            Definition::Documentation => Ok(()),
            Definition::Collection if std::mem::replace(&mut self.has_collection, true) => {
                Err(Fault::at(node, "a plan can have only one drive collection"))
            }
            Definition::Collection => named("the drive collection").and_then(|_| self.collection(node, &form[2..])),
            Definition::Competence => self.competence(named("a competence")?, node, &form[2..]),
            Definition::Pattern => self.pattern(named("a pattern")?, node, &form[2..]),
        }
    }

    /// `[time] [goal] (KEYWORD group+)`.
    fn body<'n, 'a>(&mut self, whole: &Node, form: &'n [Node<'a>], keyword: &str) -> Read<Body<'n, 'a>> {
        let (mut goal, mut groups) = (None, None);
        for part in parts(form)?.into_iter().filter(|part| !part.is("nil")) {
            match (part.after("goal"), part.after(keyword)) {
                (Some(senses), _) if goal.is_none() => goal = self.senses.all_of(part.at, senses)?,
                (_, Some(found)) if groups.is_none() => groups = Some(found),
                _ if time(part).is_some() => _ = self.first_time_limit.get_or_insert(part.at),
                _ if kind_of(part).is_some() => {
                    return Err(Fault::at(whole, "this definition lacks a `)`, so the next one is inside it"));
                }
                _ => return Err(Fault::at(part, format!("expected a time, (goal ...) or one ({keyword} ...)"))),
            }
        }
        let groups = parts(groups.unwrap_or_default())?;
        let mut elements = Vec::new();
        for (rank, group) in (0..groups.len() as i64).rev().zip(groups) {
            for element in parts(group.list().ok_or_else(|| Fault::at(group, "expected a group: a list of elements"))?)?
            {
                elements.push((rank, self.element(element)?));
            }
        }
        if elements.is_empty() {
            let named = whole.list().and_then(|form| form.get(1)?.word()).unwrap_or_default();
            return Err(Fault::at(whole, format!("{} has no {keyword}", quoted(named))));
        }
        Ok((goal, elements))
    }

    fn element<'n, 'a>(&mut self, node: &'n Node<'a>) -> Read<Element<'n, 'a>> {
        let shape =
            || Fault::at(node, "expected an element, (name [trigger] target ...), inside a group's own parentheses");
        let form = node.list().ok_or_else(shape)?;
        let mut parts = parts(form)?;
        let element_name = name(parts.pop_front().ok_or_else(shape)?, "an element")?;
        let when = match parts
            .front()
            .filter(|part| part.is("nil") || part.list().is_some())
            .is_some()
            .then(|| parts.pop_front())
            .flatten()
        {
            Some(trigger) if trigger.list().is_some_and(|items| !items.is_empty()) => self.senses.all_of(
                trigger.at,
                trigger
                    .after("trigger")
                    .ok_or_else(|| Fault::at(trigger, "expected (trigger ...) or the element's target"))?,
            )?,
            _ => None,
        };
        let target = name(
            parts
                .pop_front()
                .ok_or_else(|| Fault::at(node, format!("the element {} has no target", quoted(&element_name.value))))?,
            "a target",
        )?;
        let last = parts.pop_front().filter(|last| !last.is("nil"));
        if last.is_some_and(|last| time(last).is_none()) {
            refuse_arguments(&form[1..]).or_else(|fault| if fault.at > target.at { Err(fault) } else { Ok(()) })?;
        }
        parts.pop_front().map_or(Ok(Element { name: element_name, when, target, last }), |extra| {
            Err(Fault::at(extra, "expected `)`: the element has ended"))
        })
    }

    fn collection(&mut self, whole: &Node, form: &[Node]) -> Read<()> {
        let elements;
        (self.draft.goal, elements) = self.body(whole, form, "drives")?;
        for (priority, Element { name, when, target, last }) in elements {
            let every = last
                .map(|last| {
                    time(last).ok_or_else(|| Fault::at(last, "expected a frequency, such as (seconds 2) or (hz 10)"))
                })
                .transpose()?;
            let every = every.flatten().map(|value| Time::Fixed(At { value, at: name.at }));
            self.add_drive(DriveDraft { name, priority, when, target: Some(target), every, ..DriveDraft::default() });
        }
        Ok(())
    }

    /// POSH lets two elements have one name, but a signal must be able to tell drives apart.
    fn add_drive(&mut self, mut drive: DriveDraft) {
        let written = drive.name.value.clone();
        let mut number = self.draft.drives.len();
        while !self.drive_names.insert(drive.name.value.clone()) {
            number += 1;
            drive.name.value = format!("{written}-{number}");
        }
        self.draft.drives.push(DriveDraft { arbiter: Some(Arbiter::None), ..drive });
    }

    fn competence(&mut self, name: Text, whole: &Node, form: &[Node]) -> Read<()> {
        let (goal, elements) = self.body(whole, form, "elements")?;
        let steps = elements.into_iter().map(|(_, Element { when, target, last, .. })| {
            let retries = last
                .map(|last| last.word().and_then(number).ok_or_else(|| Fault::at(last, "expected a number of retries")))
                .transpose()?;
            let tries = retries.map(|retries| retries as u16).filter(|tries| *tries > 0);
            Ok(RunDraft { when, tries, ..RunDraft::named(target) })
        });
        let steps = steps.collect::<Read<_>>()?;
        self.draft.competences.push(CompetenceDraft { name, goal, steps, ..CompetenceDraft::default() });
        Ok(())
    }

    fn pattern(&mut self, pattern_name: Text, whole: &Node, form: &[Node]) -> Read<()> {
        let mut parts = parts(form)?;
        if let Some(limit) = (parts.len() > 1).then(|| parts.pop_front()).flatten().filter(|limit| !limit.is("nil")) {
            time(limit)
                .ok_or_else(|| Fault::at(limit, "expected a time, such as (seconds 1), and then one list of steps"))?;
            self.first_time_limit.get_or_insert(limit.at);
        }
        if let Some(extra) = parts.get(1) {
            return Err(Fault::at(extra, "expected `)`: a pattern has one list of steps"));
        }
        let written = parts.front().and_then(|steps| steps.list()).filter(|steps| !steps.is_empty());
        let written =
            written.ok_or_else(|| Fault::at(whole, format!("{} has no steps", quoted(&pattern_name.value))))?;
        refuse_arguments(written)?;
        let run = |step| name(step, "a step").map(|name| StepDraft::Run(RunDraft::named(name).into()));
        let steps = written.iter().map(|step| match step.list() {
            None => run(step),
            Some([alone]) => run(alone),
            Some(_) => self.senses.condition(step).map(|value| check(value, step.at)),
        });
        let steps = steps.collect::<Read<_>>()?;
        self.draft.patterns.push(PatternDraft { name: pattern_name, of_drive: None, steps });
        Ok(())
    }

    fn finish(mut self, plan_name: &str) -> Read<Draft> {
        let competences = self.draft.competences.iter().map(|competence| &competence.name);
        let definitions: Vec<Text> =
            competences.chain(self.draft.patterns.iter().map(|pattern| &pattern.name)).cloned().collect();
        match &definitions[..] {
            _ if self.has_collection => {}
            [only] => self.add_drive(DriveDraft { name: only.clone(), ..DriveDraft::default() }),
            _ => {
                return Err(Fault {
                    at: 0,
                    message: "a plan needs a drive collection, or else a single competence or pattern".to_owned(),
                });
            }
        }
        let mut taken: HashSet<String> = definitions.into_iter().map(|name| name.value).collect();
        for step in self.draft.patterns.iter_mut().flat_map(|pattern| &mut pattern.steps) {
            if let Some(RunDraft { target: At { value, at }, .. }) = step.as_run()
                && self.senses.knows(value)
            {
                let value = self.senses.condition(&Node { at: *at, end: *at, kind: Kind::Word(value) })?;
                *step = check(value, *at);
            }
        }
        let instant = self.draft.targets().filter(|target| taken.insert(target.value.clone())).cloned().collect();
        Ok(Draft {
            name: Some(At { value: plan_name.to_owned(), at: 0 }),
            senses: self.senses.drafts,
            stop_when_idle: true,
            instant,
            ..self.draft
        })
    }
}
