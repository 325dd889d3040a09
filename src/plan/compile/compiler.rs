//! Resolves a draft's names, and compiles its parts in their order.

use foldhash::{HashMap, HashSet};

use super::expressions::Expressions;
use super::steps::{Ranks, StepCompiler};
use super::{drives, graph, registers, scopes};
use crate::plan::diagnostic::Report;
use crate::plan::expr::{Condition, Notes, Pieces, Program, Vocabulary};
use crate::plan::ids::numbered;
use crate::plan::limits::{PlanLimits, check_name};
use crate::plan::model::{Action, Plan, Rule, Target};
use crate::plan::source::Text;
use crate::plan::syntax::draft::{Draft, SenseDraft, WAIT};
use crate::plan::syntax::toml_fields::offset_in_file;
use crate::plan::{Sense, SenseKind, did_you_mean, quoted};

/// The plan mirrors the draft part for part, but is fit to run only if `report` has no errors. If there are `pieces`,
/// they are filled.
pub(in crate::plan) fn compile(
    draft: &Draft,
    limits: &PlanLimits,
    pieces: &mut Option<Pieces>,
    report: &mut Report,
) -> Option<Plan> {
    let too_many = [
        (draft.senses.iter().chain(&draft.ids).nth(limits.senses).map(|it| it.name.at), "senses", limits.senses),
        (draft.drives.get(limits.drives).map(|it| it.name.at), "drives", limits.drives),
    ];
    if let Some((Some(at), things, limit)) = too_many.into_iter().find(|(at, ..)| at.is_some()) {
        report.error(at, format!("the plan has more {things} than the limit of {limit} (max_plan_{things})"));
        return None;
    }
    let mut plan = Plan { stop_when_idle: draft.stop_when_idle, ..Plan::default() };
    let mut names = Names { limits, report };
    if let Some(name) = &draft.name {
        names.check("plan", name);
        plan.name.clone_from(&name.value);
    }
    let (senses, sense_numbers) = names.senses(&draft.senses, |_| false);
    let (ids, id_numbers) = names.senses(&draft.ids, |name| sense_numbers.contains_key(name));
    let defines = names.defines(draft, |name| sense_numbers.contains_key(name) || id_numbers.contains_key(name));
    let (targets, wait) = names.targets(draft, &mut plan);

    let first_of = |kind| senses.partition_point(|sense| sense.kind < kind);
    plan.world_senses = first_of(SenseKind::World) as u16..first_of(SenseKind::Event) as u16;
    plan.events = first_of(SenseKind::Event) as u16..first_of(SenseKind::Memory) as u16;
    let mut expressions = Expressions {
        vocabulary: Vocabulary {
            senses: &senses,
            sense_numbers: &sense_numbers,
            ids: &ids,
            id_numbers: &id_numbers,
            defines,
            limits,
        },
        program: Program::new(first_of(SenseKind::Memory), ids.partition_point(|id| id.kind < SenseKind::Memory)),
        notes: Notes { pieces: pieces.take(), ..Notes::default() },
        report,
        place: "plan".to_owned(),
    };
    plan.goal = expressions.condition("goal", draft.goal.as_ref(), Condition::NEVER);
    rules(draft, &mut plan, &mut expressions);
    StepCompiler { plan: &mut plan, expressions: &mut expressions, targets: &targets, wait }.compile(draft);
    let goals = scopes::finish(draft, &mut plan, &mut expressions.program, expressions.report);
    drives::compile(draft, &mut plan, &targets, goals.as_deref().unwrap_or_default(), &mut expressions);

    let Expressions { program, mut notes, report, .. } = expressions;
    *pieces = notes.pieces.take();
    plan.program = program;
    plan.program.finish();
    graph::check_patterns(draft, &plan, report);
    // Without goals, the scopes are in a circle or too deep, and have no levels to number.
    if goals.is_some() {
        graph::number_behaviours(draft, &mut plan, limits, report);
    }
    check_notes(draft, &plan, &notes, report);
    plan.needs_format_2 = report.needs_format_2 || notes.needs_format_2 || !plan.scopes.is_empty();
    (plan.senses, plan.sense_numbers) = (senses.clone(), sense_numbers.clone());
    (plan.ids, plan.id_numbers) = (ids.clone(), id_numbers.clone());

    plan.layout = registers::lay_out(&plan);
    let (bytes, limit) = (registers::limited_bytes(&plan.layout), limits.state_bytes);
    if bytes > limit {
        report.error(
            0,
            format!("timers, cooldowns and scopes would take {bytes} bytes for each agent, and the limit is {limit} (max_plan_state_bytes)"),
        );
    }
    #[cfg(feature = "protocol")]
    if !report.has_errors() {
        plan.reply_room = super::reply_room::measure(&plan);
    }
    Some(plan)
}

fn rules<'a>(draft: &'a Draft, plan: &mut Plan, expressions: &mut Expressions<'a>) {
    let mut ranks = Ranks::default();
    for (number, rule) in draft.rules.iter().enumerate() {
        expressions.place = format!("rule.{number}");
        let when = expressions.condition("when", rule.when.as_ref(), Condition::ALWAYS);
        plan.writes.push(expressions.writes(&rule.effects));
        let span = expressions.span("cooldown", rule.cooldown.as_ref());
        let cooldown = ranks.cooldown("", rule.when.as_ref().map_or("", |when| &when.value), span);
        plan.rules.push(Rule { when, writes: (plan.writes.len() - 1).into(), cooldown });
    }
}

/// What can be said only once every expression has been read.
fn check_notes(draft: &Draft, plan: &Plan, notes: &Notes, report: &mut Report) {
    if report.has_errors() {
        return;
    }
    let behaviours =
        plan.behaviours().iter().flat_map(|it| [it.drive.as_str(), &it.action]).filter(|it| !it.is_empty());
    let known: HashSet<&str> = behaviours.clone().collect();
    for (name, (text, at)) in plan.program.doing().iter().zip(&notes.doing) {
        if !known.contains(name.as_str()) && plan.drive_id(name).is_none() && !report.is_full() {
            let hint = did_you_mean(name, behaviours.clone());
            let message = format!(
                "`doing` needs a drive, or an action that one can reach, and {} is neither{hint}",
                quoted(name)
            );
            report.error(offset_in_file(report, text, *at), message);
        }
    }
    for (name, _) in draft.defines.iter().filter(|(name, _)| !notes.used_defines.contains(name.value.as_str())) {
        if report.is_own(name.at) {
            report.warning(name.at, format!("the define {} is unused", quoted(&name.value)));
        }
    }
}

struct Names<'a> {
    limits: &'a PlanLimits,
    report: &'a mut Report,
}

impl Names<'_> {
    fn check(&mut self, kind: &'static str, name: &Text) {
        if let Err(fault) = check_name(kind, &name.value, self.limits.name_bytes) {
            self.report.error(name.at, fault.to_string());
        }
    }

    fn taken(&mut self, name: &Text) {
        self.report.error(name.at, format!("{} already names a sense, a memory or an event", quoted(&name.value)));
    }

    fn senses(&mut self, drafts: &[SenseDraft], is_taken: impl Fn(&str) -> bool) -> (Vec<Sense>, HashMap<String, u16>) {
        let (mut senses, mut numbers) = (Vec::new(), HashMap::default());
        for (number, sense) in (0..=u16::MAX).zip(drafts) {
            self.check("sense", &sense.name);
            let mut seen = HashSet::default();
            for choice in &sense.choices {
                self.check("value", choice);
                if !seen.insert(&choice.value) {
                    self.report.error(choice.at, format!("the value {} is listed twice", quoted(&choice.value)));
                }
            }
            if numbers.insert(sense.name.value.clone(), number).is_some() || is_taken(&sense.name.value) {
                self.taken(&sense.name);
            }
            let choices = sense.choices.iter().map(|choice| choice.value.clone()).collect();
            let (start, kind, is_boolean) = (sense.start, sense.kind, sense.is_boolean);
            senses.push(Sense { name: sense.name.value.clone(), start, choices, kind, is_boolean });
        }
        (senses, numbers)
    }

    fn defines<'d>(&mut self, draft: &'d Draft, is_taken: impl Fn(&str) -> bool) -> HashMap<&'d str, &'d Text> {
        for (name, _) in &draft.defines {
            self.check("define", name);
            if is_taken(&name.value) {
                self.taken(name);
            }
        }
        draft.defines.iter().map(|(name, text)| (name.value.as_str(), text)).collect()
    }

    /// Lists the plan's actions. Returns what each name stands for, and what a `wait` step runs, if there is one.
    fn targets<'d>(&mut self, draft: &'d Draft, plan: &mut Plan) -> (HashMap<&'d str, Target>, Option<Target>) {
        let mut targets = HashMap::default();
        let competences = numbered(&draft.competences)
            .map(|(id, it)| (it.of_drive.is_none().then_some("competence"), &it.name, Target::Competence(id)));
        let patterns = numbered(&draft.patterns)
            .map(|(id, it)| (it.of_drive.is_none().then_some("pattern"), &it.name, Target::Pattern(id)));
        for (kind, name, target) in competences.chain(patterns) {
            if let Some(kind) = kind {
                self.check(kind, name);
            }
            if targets.insert(name.value.as_str(), target).is_some() {
                self.report.error(name.at, format!("{} already names a competence or pattern", quoted(&name.value)));
            }
        }
        let mut add_action = |name: &str| {
            plan.actions.push(Action { name: name.to_owned(), instant: false });
            Target::Action((plan.actions.len() - 1).into())
        };
        for (number, name) in draft.targets().enumerate() {
            targets.entry(&name.value).or_insert_with(|| {
                if draft.drives.get(number).is_none_or(|drive| drive.target.is_some()) {
                    self.check("action", name);
                }
                add_action(&name.value)
            });
        }
        let wait = draft.runs().any(|run| run.is_wait).then(|| match targets.get(WAIT) {
            Some(action @ Target::Action(_)) => *action,
            _ => add_action(WAIT),
        });
        for name in &draft.instant {
            if let Some(Target::Action(action)) = targets.get(name.value.as_str()) {
                plan.actions[*action].instant = true;
            }
        }
        for drive in &draft.drives {
            self.check("drive", &drive.name);
            drive.layer.iter().for_each(|layer| self.check("layer", layer));
        }
        for slot in &draft.slots {
            self.check("slot", &slot.name);
        }
        (targets, wait)
    }
}
