//! Resolves a draft's names and conditions into a [`Plan`].

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{graph, registers};
use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::expr::{self, Condition, Done, Fault, Scope};
use crate::plan::ids::{DriveId, numbered};
use crate::plan::limits::{PlanLimits, check_name};
use crate::plan::model::{Action, Arbiter, Choice, Competence, Drive, Pattern, Plan, Ramp, Step, Target};
use crate::plan::syntax::draft::{Draft, DriveDraft, RampDraft, StepDraft, Text};
use crate::plan::syntax::toml_fields::offset_in_file;
use crate::plan::{Sense, quoted};

const DONE_OUTSIDE_UNTIL: Done =
    Done::Forbidden("`done` can be used only in a drive's `until`; for a sense of that name, put it in backticks");
const DONE_WITH_COMPETENCE: Done =
    Done::Forbidden("`done` cannot end a drive whose `do` is a competence; test a sense instead");

struct Compiler<'a, 'r> {
    limits: &'a PlanLimits,
    report: &'a mut Report<'r>,
    plan: Plan,
    targets: HashMap<&'a str, Target>,
}

/// The plan mirrors the draft part for part, but is fit to run only if `report` has no errors.
pub(in crate::plan) fn compile(draft: &Draft, limits: &PlanLimits, report: &mut Report) -> Option<Plan> {
    if let Some(sense) = draft.senses.get(limits.senses) {
        report.error(
            sense.name.at,
            format!("the plan has more senses than the limit of {} (max_plan_senses)", limits.senses),
        );
        return None;
    }
    if let Some(drive) = draft.drives.get(limits.drives) {
        report.error(
            drive.name.at,
            format!("the plan has more drives than the limit of {} (max_plan_drives)", limits.drives),
        );
        return None;
    }
    let mut compiler = Compiler { limits, report, plan: Plan::default(), targets: HashMap::default() };
    if let Some(name) = &draft.name {
        compiler.check_name("plan", name);
        compiler.plan.name.clone_from(&name.value);
    }
    compiler.senses(draft);
    compiler.name_targets(draft);
    compiler.plan.goal = compiler.condition(draft.goal.as_ref(), Condition::NEVER);
    compiler.plan.stop_when_idle = draft.stop_when_idle;
    compiler.competences(draft);
    compiler.patterns(draft);
    let ramp = compiler.ramp(&draft.ramp, Ramp::default());
    for drive in &draft.drives {
        compiler.drive(drive, ramp);
    }
    compiler.ranks(draft);

    let mut plan = compiler.plan;
    plan.program.finish();
    graph::check_patterns(draft, &plan, report);
    graph::number_behaviours(draft, &mut plan, limits, report);
    plan.layout = registers::lay_out(&plan);
    #[cfg(feature = "protocol")]
    {
        plan.name_bytes = crate::plan::model::NameBytes::of(&plan);
    }
    Some(plan)
}

impl<'a> Compiler<'a, '_> {
    fn check_name(&mut self, kind: &'static str, name: &Text) {
        if let Err(fault) = check_name(kind, &name.value, self.limits.name_bytes) {
            self.report.error(name.at, fault.to_string());
        }
    }

    fn senses(&mut self, draft: &Draft) {
        for (number, sense) in (0..=u16::MAX).zip(&draft.senses) {
            self.check_name("sense", &sense.name);
            let mut seen = HashSet::default();
            for choice in &sense.choices {
                self.check_name("value", choice);
                if !seen.insert(&choice.value) {
                    self.report.error(choice.at, format!("the value {} is listed twice", quoted(&choice.value)));
                }
            }
            let choices = sense.choices.iter().map(|choice| choice.value.clone()).collect();
            self.plan.sense_numbers.insert(sense.name.value.clone(), number);
            self.plan.senses.push(Sense { name: sense.name.value.clone(), start: sense.start, choices });
        }
    }

    fn name_targets(&mut self, draft: &'a Draft) {
        let competences =
            numbered(&draft.competences).map(|(number, it)| ("competence", &it.name, Target::Competence(number)));
        let patterns = numbered(&draft.patterns).map(|(number, it)| ("pattern", &it.name, Target::Pattern(number)));
        for (kind, name, target) in competences.chain(patterns) {
            self.check_name(kind, name);
            if self.targets.insert(&name.value, target).is_some() {
                self.report.error(name.at, format!("{} already names a competence or pattern", quoted(&name.value)));
            }
        }
        for name in draft.targets() {
            if !self.targets.contains_key(name.value.as_str()) {
                if !draft.drives.iter().any(|drive| std::ptr::eq(&drive.name, name)) {
                    self.check_name("action", name);
                }
                self.targets.insert(&name.value, Target::Action(self.plan.actions.len().into()));
                self.plan.actions.push(Action { name: name.value.clone(), instant: false });
            }
        }
        for name in &draft.instant {
            if let Some(Target::Action(action)) = self.targets.get(name.value.as_str()) {
                self.plan.actions[*action].instant = true;
            }
        }
    }

    fn target(&self, name: &Text) -> Target {
        self.targets[name.value.as_str()]
    }

    fn condition(&mut self, text: Option<&Text>, default: Condition) -> Condition {
        self.condition_with(text, default, DONE_OUTSIDE_UNTIL)
    }

    fn condition_with(&mut self, text: Option<&Text>, default: Condition, done: Done) -> Condition {
        let Some(text) = text.filter(|_| !self.report.is_full()) else { return default };
        let scope = Scope {
            senses: &self.plan.senses,
            sense_numbers: &self.plan.sense_numbers,
            done,
            max_nesting: self.limits.nesting,
        };
        let mut warnings = Vec::new();
        let parsed = expr::parse(&text.value, &scope, &mut self.plan.program, &mut warnings);
        for Fault { at, message } in warnings {
            self.report.warning(offset_in_file(self.report.text, text, at), message);
        }
        parsed.unwrap_or_else(|faults| {
            for Fault { at, message } in faults {
                self.report.error(offset_in_file(self.report.text, text, at), message);
            }
            default
        })
    }

    fn competences(&mut self, draft: &Draft) {
        for competence in &draft.competences {
            let first = self.plan.choices.len() as u32;
            for step in &competence.steps {
                let when = self.condition(step.when.as_ref(), Condition::ALWAYS);
                self.plan.choices.push(Choice { when, target: self.target(&step.target), tries: step.tries });
            }
            let goal = self.condition(competence.goal.as_ref(), Condition::NEVER);
            self.plan.competences.push(Competence {
                name: competence.name.value.clone(),
                goal,
                choices: first..self.plan.choices.len() as u32,
            });
        }
    }

    fn patterns(&mut self, draft: &Draft) {
        for pattern in &draft.patterns {
            self.plan.patterns.push(Pattern { name: pattern.name.value.clone(), first: self.plan.steps.len().into() });
            for step in &pattern.steps {
                let step = match step {
                    StepDraft::Check(text) => Step::Check(self.condition(Some(text), Condition::ALWAYS)),
                    StepDraft::Do(name) => Step::Do(self.target(name)),
                };
                self.plan.steps.push(step);
            }
            self.plan.steps.push(Step::End);
        }
    }

    fn ramp(&mut self, draft: &RampDraft, inherited: Ramp) -> Ramp {
        let ramp = Ramp {
            base: draft.base.as_ref().map_or(inherited.base, |base| base.value),
            increment: draft.increment.unwrap_or(inherited.increment),
            multiplier: draft.multiplier.unwrap_or(inherited.multiplier),
            stickiness: draft.stickiness.unwrap_or(inherited.stickiness),
            ceiling: draft.ceiling.as_ref().map_or(inherited.ceiling, |ceiling| ceiling.value),
        };
        if let Some(culprit) = draft.ceiling.as_ref().or(draft.base.as_ref())
            && ramp.ceiling <= ramp.base
        {
            self.report
                .error(culprit.at, format!("`ceiling` ({:?}) must be above `base` ({:?})", ramp.ceiling, ramp.base));
        }
        ramp
    }

    fn drive(&mut self, draft: &DriveDraft, plan_ramp: Ramp) {
        self.check_name("drive", &draft.name);
        if self.plan.drive_ids.insert(draft.name.value.clone(), self.plan.drives.len().into()).is_some() {
            self.report.error(draft.name.at, format!("there is already a drive named {}", quoted(&draft.name.value)));
        }
        let arbiter_keys = [
            ("urgent", draft.urgent.as_ref().map(|it| it.at), Arbiter::Ramp, "ramp"),
            ("ramp", draft.ramp.as_ref().map(|it| it.at), Arbiter::Ramp, "ramp"),
            ("hold_if", draft.hold_if.as_ref().map(|it| it.at), Arbiter::FlexibleLatch, "flexible-latch"),
        ];
        for (key, at, needed, needed_name) in arbiter_keys {
            if let Some(at) = at.filter(|_| draft.arbiter.is_some_and(|arbiter| arbiter != needed)) {
                self.report.error(at, format!("`{key}` is only for a drive with arbiter = \"{needed_name}\""));
            }
        }
        let target = self.target(draft.target());
        let done =
            |is_done| if matches!(target, Target::Competence(_)) { DONE_WITH_COMPETENCE } else { Done::Is(is_done) };
        let drive = Drive {
            name: draft.name.value.clone(),
            priority: draft.priority,
            arbiter: draft.arbiter.unwrap_or(Arbiter::Ramp),
            when: self.condition(draft.when.as_ref(), Condition::ALWAYS),
            only_if: self.condition(draft.only_if.as_ref(), Condition::ALWAYS),
            until: self.condition_with(draft.until.as_ref(), Condition::NEVER, done(false)),
            until_done: self.condition_with(draft.until.as_ref(), Condition::NEVER, done(true)),
            urgent: self.condition(draft.urgent.as_ref(), Condition::NEVER),
            hold_if: self.condition(draft.hold_if.as_ref(), Condition::NEVER),
            target,
            cooldown: draft.cooldown.unwrap_or(Duration::Ticks(0)),
            every: draft.every.unwrap_or(Duration::Ticks(1)),
            resume: draft.resume.unwrap_or(true),
            ramp: draft.ramp.as_ref().map_or(plan_ramp, |ramp| self.ramp(&ramp.value, plan_ramp)),
            actions: Vec::new(),
            first_behaviour: 0,
            counters: Vec::new(),
        };
        self.plan.drives.push(drive);
    }

    fn ranks(&mut self, draft: &Draft) {
        let family = |arbiter| match arbiter {
            Arbiter::Ramp => "a ramp",
            Arbiter::StrictLatch | Arbiter::FlexibleLatch => "a latch",
            Arbiter::None => "\"none\"",
        };
        let mut ranks: BTreeMap<Reverse<i64>, Vec<DriveId>> = BTreeMap::new();
        for (number, drive) in numbered(&draft.drives) {
            let Some(arbiter) = drive.arbiter else { continue };
            let rank = ranks.entry(Reverse(drive.priority)).or_default();
            if let Some(first) = rank.first().map(|first| &self.plan.drives[*first])
                && family(first.arbiter) != family(arbiter)
            {
                let message = format!(
                    "{} is {} but {}, also at priority {}, is {}; drives of one priority must be all ramps, all latches or all \"none\"",
                    quoted(&drive.name.value),
                    family(arbiter),
                    quoted(&first.name),
                    drive.priority,
                    family(first.arbiter),
                );
                self.report.error(drive.name.at, message);
            }
            rank.push(number);
        }
        self.plan.ranks = ranks.into_values().collect();
    }
}
