//! A search's working memory, and the way back into it that each kind of step needs.

use std::ops::Range;

use super::context::SearchContext;
use super::way::{Progress, Way, Ways};
use crate::engine::evaluate::{Fate, Part};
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
    pub first_fork: usize,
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

/// Steps lead to steps of any kind. `search` knows them all, and provides this.
pub(super) trait Onward {
    /// Goes as far as an action, a scoped step or a competence.
    fn descend(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        target: Target,
        agents: AgentMask,
        progress: Progress,
    );
    /// Goes into `target`, and tries every step of each competence on the way.
    fn explore(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        target: Target,
        agents: AgentMask,
        progress: Progress,
    );
    /// Searches a whole level, whose `do` is `target`. Returns the agents that arrived.
    fn search_level(
        &mut self,
        context: &mut SearchContext,
        level: Option<usize>,
        target: Target,
        agents: AgentMask,
    ) -> AgentMask;
}

impl<O: Observer> Search<O> {
    pub(super) fn forget_new_scopes(&mut self) {
        for definition in self.asked.drain(..) {
            let known = &mut self.new_scopes[definition];
            (known.asked, known.leading) = (AgentMask::NONE, AgentMask::NONE);
            known.ways.clear();
        }
    }

    /// Gives `body` a walk that has been nowhere. Returns the agents that arrived.
    #[inline(always)]
    pub(super) fn walk(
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

    /// Those of `agents` that this walk has not yet taken into `target`.
    #[inline]
    pub(super) fn first_visit(
        &mut self,
        context: &mut SearchContext,
        walk: &Walk,
        target: Target,
        agents: AgentMask,
    ) -> AgentMask {
        let plan = context.plan;
        let Some(definition) = plan.definition_number(target) else { return agents };
        let entry = walk.nesting * (plan.competences.len() + plan.patterns.len()) + definition;
        if self.visited.len() <= entry {
            self.visited.resize(entry + 1, AgentMask::NONE);
        }
        context.evaluator.note(Some(context.drive), Part::Drive, [(Fate::Circles, agents & self.visited[entry])]);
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
    pub(super) fn observe(&mut self, context: &mut SearchContext, walk: &Walk, step: AnyStep, agents: AgentMask) {
        context.note(step, Fate::Taken, agents);
        if walk.nesting == 0 {
            self.observer.took(step, self.forks.len());
        }
    }
}
