//! The walk itself: depth first through one level, from its scope, from its place, or from its `do`.

use std::ops::Range;

use super::action;
use super::context::SearchContext;
use super::way::{Progress, Way, Ways};
use crate::engine::storage::AgentMask;
use crate::plan::model::{AnyStep, Target};

/// Is told each unscoped step that a search takes in its first level, including those that turn out to lead nowhere.
pub trait Observer {
    /// `depth` counts the competences that the way is in. A choice undoes all that was taken at its depth or deeper.
    fn took(&mut self, step: AnyStep, depth: usize);
}

/// The tick's observer, which costs nothing.
impl Observer for () {
    #[inline(always)]
    fn took(&mut self, _: AnyStep, _: usize) {}
}

/// A competence being tried. Competences can chain thousands deep, so these stack up on the heap.
#[derive(Debug)]
pub(super) struct Fork {
    pub agents: AgentMask,
    pub untried: Range<u32>,
    pub progress: Progress,
}

/// The search of one level.
pub(super) struct Walk {
    /// The level's depth if it is open, and `None` if it would be a new scope's.
    pub level: Option<usize>,
    /// The agents that have found an action.
    pub arrived: AgentMask,
    /// The agents whose open scope has been searched. If they are still seeking, it leads nowhere.
    pub tried_scope: AgentMask,
    /// How many walks it is within.
    nesting: usize,
    /// The forks before this one are of those outer walks.
    first_fork: usize,
}

/// What going into a definition as a new scope has come to.
#[derive(Debug, Default)]
pub(super) struct NewScope {
    pub asked: AgentMask,
    pub leading: AgentMask,
    /// Among the inner ways.
    pub ways: Vec<u32>,
}

/// Working memory, which one thread reuses from search to search.
#[derive(Debug, Default)]
pub struct Search<O = ()> {
    pub ways: Ways,
    pub observer: O,
    pub(super) forks: Vec<Fork>,
    /// By definition, and then the definitions that have anything there.
    pub(super) new_scopes: Vec<NewScope>,
    pub(super) asked: Vec<usize>,
    /// By nesting and then by definition: the agents that the walk has taken into it. Then the entries that have any.
    visited: Vec<AgentMask>,
    to_reset: Vec<usize>,
    nesting: usize,
}

impl<O: Observer> Search<O> {
    /// Returns those of `agents` for which the drive leads to an action, and adds their ways to `found`.
    #[inline(always)]
    pub fn run(&mut self, context: &mut SearchContext, agents: AgentMask) -> AgentMask {
        match context.drive.target {
            _ if agents.is_empty() => agents,
            Target::Action(action) => {
                let (behaviour, instant) = (context.drive.first_behaviour, context.plan.actions[action].instant);
                let resume = Progress::GOING_ON.resume;
                self.ways.found.push(Way { agents, behaviour, instant, resume, last_set: None, scope: None });
                agents
            }
            target => self.run_level(context, 0, target, agents),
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

    fn forget_new_scopes(&mut self) {
        for definition in self.asked.drain(..) {
            let known = &mut self.new_scopes[definition];
            (known.asked, known.leading) = (AgentMask::NONE, AgentMask::NONE);
            known.ways.clear();
        }
    }

    pub(super) fn search_level(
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

    /// Gives `body` a walk that has been nowhere. Returns the agents that arrived.
    #[inline(always)]
    fn walk(
        &mut self,
        context: &mut SearchContext,
        level: Option<usize>,
        body: impl FnOnce(&mut Self, &mut SearchContext, &mut Walk),
    ) -> AgentMask {
        let (arrived, tried_scope, first_reset) = (AgentMask::NONE, AgentMask::NONE, self.to_reset.len());
        let walk = &mut Walk { level, arrived, tried_scope, nesting: self.nesting, first_fork: self.forks.len() };
        self.nesting += 1;
        body(self, context, walk);
        self.nesting -= 1;
        for entry in self.to_reset.drain(first_reset..) {
            self.visited[entry] = AgentMask::NONE;
        }
        walk.arrived
    }

    /// Goes into `target`, and tries every step of each competence on the way.
    #[inline]
    pub(super) fn explore(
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

    /// Goes as far as an action, a scoped step or a competence.
    pub(super) fn descend(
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

    /// Those of `agents` that this walk has not yet taken into `target`.
    #[inline]
    fn first_visit(&mut self, context: &SearchContext, walk: &Walk, target: Target, agents: AgentMask) -> AgentMask {
        let plan = context.plan;
        let Some(definition) = plan.definition_number(target) else { return agents };
        let entry = walk.nesting * (plan.competences.len() + plan.patterns.len()) + definition;
        if self.visited.len() <= entry {
            self.visited.resize(entry + 1, AgentMask::NONE);
        }
        let agents = agents & !self.visited[entry];
        self.visited[entry] |= agents;
        self.to_reset.push(entry);
        agents
    }

    #[inline]
    pub(super) fn arrive(&mut self, walk: &mut Walk, way: Option<Way>) {
        if let Some(way) = way {
            walk.arrived |= way.agents;
            self.ways.found.push(way);
        }
    }

    #[inline(always)]
    pub(super) fn observe(&mut self, walk: &Walk, step: AnyStep) {
        if walk.nesting == 0 {
            self.observer.took(step, self.forks.len());
        }
    }
}
