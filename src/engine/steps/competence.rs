//! A competence: it takes the first of its steps that is available and leads to an action.

use super::context::SearchContext;
use super::walk::{Fork, Observer, Onward, Search, Walk};
use super::way::{Change, Progress};
use crate::engine::evaluate::{Fate, Part};
use crate::engine::storage::AgentMask;
use crate::plan::ids::{ChoiceId, CompetenceId};
use crate::plan::model::{AnyStep, Choosing};

impl<O: Observer> Search<O> {
    #[inline]
    pub(super) fn enter_competence(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        id: CompetenceId,
        agents: AgentMask,
        progress: Progress,
    ) {
        let competence = &context.plan.competences[id];
        let reached = context.holds(competence.goal, agents);
        context.evaluator.note(Some(context.drive), Part::Competence(id), [(Fate::GoalHolds, reached)]);
        let agents = agents & !reached;
        match competence.choosing {
            Choosing::ByWeight { site, .. } => self.draw_choice(context, walk, (id, site), agents, progress),
            _ => self.forks.push(Fork { agents, untried: competence.choices.clone(), progress }),
        }
    }

    /// Tries one more step of the innermost competence, or leaves it.
    #[inline]
    pub(super) fn take_next_choice(&mut self, context: &mut SearchContext, walk: &mut Walk) {
        let Some(fork) = self.forks.last_mut() else { return };
        let seeking = fork.agents & !walk.arrived;
        let Some(id) = fork.untried.next().map(ChoiceId).filter(|_| seeking.any()) else {
            self.forks.pop();
            return;
        };
        let (choice, agents) = (&context.plan.choices[id], context.may_take(walk.level, id, seeking));
        let mut progress = Progress { last_choice: Change::To(Some(id)), ..fork.progress };
        match choice.run.scope {
            _ if agents.is_empty() => {}
            Some(scope) => self.take_scoped(context, walk, scope, agents, progress),
            None => {
                if choice.tries.is_some() {
                    progress.resume.blame = Change::To(Some(id));
                }
                self.observe(context, walk, AnyStep::Choice(id), agents);
                self.descend(context, walk, choice.run.target, agents, progress);
            }
        }
    }
}
