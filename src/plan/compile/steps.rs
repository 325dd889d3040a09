//! Compiles competences and patterns, and decides which of their steps are scoped.

use foldhash::HashMap;

use super::expressions::Expressions;
use crate::plan::expr::{Condition, Site};
use crate::plan::ids::CompetenceId;
use crate::plan::model::{
    AnyStep, Choice, Choosing, Competence, Cooldown, Pattern, Plan, Repeat, Run, Scope, Span, Step, Target,
};
use crate::plan::source::Text;
use crate::plan::syntax::draft::{CompetenceDraft, Draft, PatternDraft, RunDraft, StepDraft};

/// Names cooldowns by what they stand at and by their rank among its like, so that an edit elsewhere keeps them.
#[derive(Default)]
pub(super) struct Ranks<'a>(HashMap<&'a str, usize>);

impl<'a> Ranks<'a> {
    pub fn cooldown(&mut self, definition: &str, text: &'a str, span: Option<Span>) -> Option<Cooldown> {
        let rank = self.0.entry(text).or_default();
        *rank += 1;
        span.map(|span| Cooldown { span, name: format!("{definition}\n{rank}\n{text}") })
    }
}

pub(super) struct StepCompiler<'c, 'a> {
    pub plan: &'c mut Plan,
    pub expressions: &'c mut Expressions<'a>,
    pub targets: &'c HashMap<&'a str, Target>,
    pub wait: Option<Target>,
}

/// The competence or pattern that is being compiled.
struct Definition<'a> {
    place: String,
    competence: Option<(CompetenceId, Choosing)>,
    ranks: Ranks<'a>,
}

impl<'a> StepCompiler<'_, 'a> {
    pub fn compile(mut self, draft: &'a Draft) {
        for competence in &draft.competences {
            self.competence(competence);
        }
        for pattern in &draft.patterns {
            self.pattern(pattern);
        }
    }

    fn competence(&mut self, draft: &'a CompetenceDraft) {
        let (place, first) = (place_of("competence", &draft.name, &draft.of_drive), self.plan.choices.len() as u32);
        let choosing = self.choosing(draft, &place);
        let competence = Some((self.plan.competences.len().into(), choosing));
        let mut definition = Definition { place, competence, ranks: Ranks::default() };
        for (position, step) in draft.steps.iter().enumerate() {
            self.expressions.place = format!("{}.{position}", definition.place);
            let id = AnyStep::Choice(self.plan.choices.len().into());
            let run = self.run(step, id, choosing != Choosing::First, &mut definition);
            let weight = self.expressions.formula("weight", step.weight.as_ref());
            let tries = step.tries.or((step.timeout.is_some() && step.weight.is_none()).then_some(1));
            self.plan.choices.push(Choice { run, tries, weight });
        }
        self.expressions.place = definition.place;
        self.plan.competences.push(Competence {
            name: draft.name.value.clone(),
            goal: self.expressions.condition("goal", draft.goal.as_ref(), Condition::NEVER),
            choosing,
            choices: first..self.plan.choices.len() as u32,
        });
    }

    fn choosing(&mut self, draft: &CompetenceDraft, place: &str) -> Choosing {
        let report = &mut *self.expressions.report;
        if draft.steps.iter().all(|step| step.weight.is_none()) {
            if let Some(at) = draft.no_repeat {
                report.error(at, "`no_repeat` is only for a competence whose steps have weights");
            }
            return draft.choose.as_ref().map_or(Choosing::First, |choose| choose.value);
        }
        for step in draft.steps.iter().filter(|step| step.weight.is_none()) {
            report.error(step.target.at, "this step needs a `weight`, since another step of its competence has one");
        }
        if let Some(choose) = &draft.choose {
            report
                .error(choose.at, "a competence with weights keeps to the step that it drew, so it takes no `choose`");
        }
        Choosing::ByWeight { site: Site::new(&format!("{place}.weight"), 0), no_repeat: draft.no_repeat.is_some() }
    }

    fn pattern(&mut self, draft: &'a PatternDraft) {
        let place = place_of("pattern", &draft.name, &draft.of_drive);
        let mut definition = Definition { place, competence: None, ranks: Ranks::default() };
        self.plan.patterns.push(Pattern { name: draft.name.value.clone(), first: self.plan.steps.len().into() });
        for (position, step) in draft.steps.iter().enumerate() {
            self.expressions.place = format!("{}.{position}", definition.place);
            let step = match step {
                StepDraft::Check { when, check } => Step::Check {
                    when: self.expressions.condition("when", when.as_ref(), Condition::ALWAYS),
                    check: self.expressions.condition("check", Some(check), Condition::ALWAYS),
                },
                StepDraft::Effects { when, effects } => {
                    let when = self.expressions.condition("when", when.as_ref(), Condition::ALWAYS);
                    self.plan.writes.push(self.expressions.writes(effects));
                    Step::Set { when, writes: (self.plan.writes.len() - 1).into() }
                }
                StepDraft::Run(run) => {
                    let must_return =
                        position + 1 < draft.steps.len() && !matches!(self.target(run), Target::Action(_));
                    let id = AnyStep::PatternStep(self.plan.steps.len().into());
                    Step::Run(self.run(run, id, must_return, &mut definition))
                }
            };
            self.plan.steps.push(step);
        }
        self.plan.steps.push(Step::End);
    }

    fn target(&self, run: &RunDraft) -> Target {
        self.wait.filter(|_| run.is_wait).unwrap_or_else(|| self.targets[run.target.value.as_str()])
    }

    /// The defaults that depend on what the step names are left to `scopes`.
    fn run(&mut self, draft: &'a RunDraft, step: AnyStep, is_scoped: bool, definition: &mut Definition<'a>) -> Run {
        let (target, expressions) = (self.target(draft), &mut *self.expressions);
        let when = expressions.condition("when", draft.when.as_ref(), Condition::ALWAYS);
        let cooldown = expressions.span("cooldown", draft.cooldown.as_ref());
        let cooldown = definition.ranks.cooldown(&definition.place, &draft.target.value, cooldown);
        if !(is_scoped || draft.has_scoping_key) {
            return Run { when, target, scope: None };
        }
        let chooses_once = definition.competence.is_some_and(|(_, choosing)| choosing == Choosing::Once);
        self.plan.scopes.push(Scope {
            step,
            competence: definition.competence.map(|(id, _)| id),
            target,
            until: expressions.condition("until", draft.until.as_ref(), Condition::NEVER),
            ends_itself: draft.until.is_some() || draft.lasts.is_some(),
            fail_if: expressions.condition("fail_if", draft.fail_if.as_ref(), Condition::NEVER),
            lasts: expressions.span("for", draft.lasts.as_ref()),
            timeout: expressions.span("timeout", draft.timeout.as_ref()),
            cooldown,
            repeat: draft.repeat.unwrap_or(Repeat::Times(1)),
            optional: draft.optional,
            uninterruptible: draft.uninterruptible,
            always_holds: draft.weight.is_some() || draft.uninterruptible || chooses_once,
            is_wait: draft.is_wait,
            arguments: expressions.arguments(&draft.with),
        });
        Run { when, target, scope: Some((self.plan.scopes.len() - 1).into()) }
    }
}

fn place_of(kind: &str, name: &Text, of_drive: &Option<String>) -> String {
    of_drive.as_ref().map_or_else(|| format!("{kind}.{}", name.value), |drive| format!("drive.{drive}"))
}
