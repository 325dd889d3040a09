//! The search itself: depth first through one level, from its scope, from its place, or from its `do`.

use super::action;
use super::context::SearchContext;
use super::walk::{Observer, Onward, Search, Walk};
use super::way::Progress;
use crate::engine::storage::AgentMask;
use crate::plan::model::Target;

impl<O: Observer> Search<O> {
    /// Returns those of `agents` for which the drive leads to an action, and adds their ways to `found`. A drive that
    /// names an action has no way to go.
    #[inline(always)]
    pub fn run(&mut self, context: &mut SearchContext, agents: AgentMask) -> AgentMask {
        match context.drive.target {
            Target::Competence(_) | Target::Pattern(_) if agents.any() => {
                self.run_level(context, 0, context.drive.target, agents)
            }
            _ => agents,
        }
    }

    /// As `run`, for one of the drive's open levels, whose `do` is `target`.
    pub fn run_level(
        &mut self,
        context: &mut SearchContext,
        depth: usize,
        target: Target,
        agents: AgentMask,
    ) -> AgentMask {
        self.forget_new_scopes();
        self.search_level(context, Some(depth), target, agents)
    }

    /// One half of `run_level`, for a level that has no scope open: from its place, or else from `target`.
    #[cfg(feature = "server")]
    pub fn run_half(&mut self, context: &mut SearchContext, depth: usize, target: Option<Target>, agents: AgentMask) {
        self.walk(context, Some(depth), |search, context, walk| match target {
            Some(target) => search.explore(context, walk, target, agents, Progress::FROM_THE_START),
            None => search.walk_from_places(context, walk, depth, agents),
        });
    }
}

impl<O: Observer> Onward for Search<O> {
    fn search_level(
        &mut self,
        context: &mut SearchContext,
        level: Option<usize>,
        target: Target,
        agents: AgentMask,
    ) -> AgentMask {
        self.walk(context, level, |search, context, walk| {
            if let Some(depth) = level {
                search.walk_from_scopes(context, walk, depth, agents);
                search.walk_from_places(context, walk, depth, agents & !walk.arrived);
            }
            search.explore(context, walk, target, agents & !walk.arrived, Progress::FROM_THE_START);
        })
    }

    #[inline]
    fn explore(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        target: Target,
        agents: AgentMask,
        progress: Progress,
    ) {
        self.descend(context, walk, target, agents, progress);
        while self.forks.len() > walk.first_fork {
            self.take_next_choice(context, walk);
        }
    }

    fn descend(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        mut target: Target,
        mut agents: AgentMask,
        mut progress: Progress,
    ) {
        while agents.any() {
            agents = self.first_visit(context, walk, target, agents);
            match target {
                Target::Action(action) => return self.arrive(walk, action::way_to(context, action, agents, progress)),
                Target::Competence(id) => return self.enter_competence(context, walk, id, agents, progress),
                Target::Pattern(id) => {
                    progress.resume.entered_by = progress.last_choice;
                    let first = context.plan.patterns[id].first;
                    let Some(onward) = self.walk_pattern(context, walk, first, agents, progress) else { return };
                    (target, agents, progress) = onward;
                }
            }
        }
    }
}
