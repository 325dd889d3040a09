//! A pattern: its steps run in order, and a check that fails ends it.

use super::context::SearchContext;
use super::walk::{Observer, Onward, Search, Walk};
use super::way::{Change, Progress, SetStep};
use crate::engine::evaluate::Fate;
use crate::engine::storage::AgentMask;
use crate::plan::ids::StepId;
use crate::plan::model::{AnyStep, Step, Target};

impl<O: Observer> Search<O> {
    /// For those of `agents` that have a place in this level.
    #[inline]
    pub(super) fn walk_from_places(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        depth: usize,
        mut agents: AgentMask,
    ) {
        let (plan, places) = (context.plan, context.state.get(context.state.declared.levels[depth].place));
        while let Some((group, place)) = places.take_group(&mut agents) {
            let Step::Run(run) = plan.steps[StepId(place)] else { continue };
            let Some(scope) = run.scope else {
                self.observe(context, walk, AnyStep::PatternStep(StepId(place)), group);
                self.explore(context, walk, run.target, group, Progress::GOING_ON);
                continue;
            };
            let ended = context.holds(plan.scopes[scope].until, group);
            context.note(plan.scopes[scope].step, Fate::UntilHolds, ended);
            self.go_on_from(context, walk, StepId(place + 1), ended);
            self.take_scoped(context, walk, scope, group & !walk.arrived, Progress::GOING_ON);
            if plan.scopes[scope].optional {
                self.go_on_from(context, walk, StepId(place + 1), group & !ended & !walk.arrived);
            }
        }
    }

    fn go_on_from(&mut self, context: &mut SearchContext, walk: &mut Walk, step: StepId, agents: AgentMask) {
        if let Some((target, agents, progress)) = self.walk_pattern(context, walk, step, agents, Progress::GOING_ON) {
            self.explore(context, walk, target, agents, progress);
        }
    }

    /// Takes each agent to its first step from `step` on. If that is the last, and hands over to another definition,
    /// it is left to the caller, since patterns too can chain thousands deep.
    #[inline]
    pub(super) fn walk_pattern(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        mut step: StepId,
        mut agents: AgentMask,
        mut progress: Progress,
    ) -> Option<(Target, AgentMask, Progress)> {
        while agents.any() {
            match context.plan.steps[step] {
                Step::End => break,
                Step::Check { when, check } => {
                    agents = context.check(AnyStep::PatternStep(step), (when, check), agents)
                }
                Step::Set { when, writes } => {
                    let previous = progress.last_set.replace(self.ways.sets.len() as u32);
                    self.ways.sets.push(SetStep { when, writes, previous });
                }
                Step::Run(run) => {
                    let here = context.available(walk.level, AnyStep::PatternStep(step), run, agents);
                    progress.resume.place = Change::To(Some(step));
                    agents &= !here;
                    match run.scope {
                        _ if here.is_empty() => {}
                        Some(scope) => {
                            self.take_scoped(context, walk, scope, here, progress);
                            if context.plan.scopes[scope].optional {
                                agents |= here & !walk.arrived;
                            }
                        }
                        None => {
                            self.observe(context, walk, AnyStep::PatternStep(step), here);
                            let Target::Action(_) = run.target else { return Some((run.target, here, progress)) };
                            self.descend(context, walk, run.target, here, progress);
                        }
                    }
                }
            }
            step.0 += 1;
        }
        None
    }
}
