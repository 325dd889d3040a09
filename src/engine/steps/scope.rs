//! A scoped step: the search goes on inside it, in a level of its own.

use super::action;
use super::context::SearchContext;
use super::walk::{NewScope, Observer, Onward, Search, Walk};
use super::way::{Entry, Progress, Way};
use crate::engine::evaluate::Fate;
use crate::engine::storage::{AgentMask, DriveState};
use crate::plan::ids::ScopeId;
use crate::plan::model::{Choosing, Target};

impl<O: Observer> Search<O> {
    /// For those of `agents` whose scope in this level protects them, or holds and is a competence's step.
    #[inline]
    pub(super) fn walk_from_scopes(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        depth: usize,
        agents: AgentMask,
    ) {
        let (plan, state) = (context.plan, context.state);
        if (agents & state.in_scope(depth)).is_empty() {
            return;
        }
        let mut protected = agents & state.protected_from(depth);
        let mut holding = agents & holds(state, depth) & !protected;
        while let Some((group, scope)) = state.take_scope(depth, &mut protected) {
            self.go_inside(context, walk, scope, group, Progress::GOING_ON);
        }
        while let Some((group, scope)) = state.take_scope(depth, &mut holding) {
            match plan.scopes[scope].competence {
                Some(id) if plan.competences[id].choosing == Choosing::Always => {
                    self.explore(context, walk, Target::Competence(id), group, Progress::GOING_ON);
                }
                Some(_) => self.take_scoped(context, walk, scope, group, Progress::GOING_ON),
                None => {}
            }
        }
    }

    #[inline]
    pub(super) fn take_scoped(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        scope: ScopeId,
        agents: AgentMask,
        progress: Progress,
    ) {
        let agents = context.not_failing(scope, agents);
        if agents.any() {
            self.go_inside(context, walk, scope, agents, progress);
        }
    }

    fn go_inside(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        id: ScopeId,
        agents: AgentMask,
        progress: Progress,
    ) {
        let (scope, open) = (&context.plan.scopes[id], context.with_open(walk.level, id, agents));
        context.note(scope.step, Fate::Taken, agents);
        let through = |way: Way, agents, is_open, inner| Way {
            agents,
            instant: way.instant && !scope.is_wait,
            resume: progress.resume,
            last_set: progress.last_set,
            scope: Some(Entry { scope: id, is_open, inner }),
            ..way
        };
        if let Target::Action(action) = scope.target {
            for (agents, is_open) in [(open, true), (agents & !open, false)] {
                let way = action::way_to(context, action, agents, progress);
                self.arrive(walk, way.map(|way| through(way, agents, is_open, None)));
            }
            return;
        }

        let (first, untried) = (self.ways.found.len(), open & !walk.tried_scope);
        if untried.any() {
            walk.tried_scope |= untried;
            walk.arrived |= self.search_level(context, walk.level.map(|depth| depth + 1), scope.target, untried);
        }
        for way in &mut self.ways.found[first..] {
            self.ways.inner.push(*way);
            *way = through(*way, way.agents, true, Some(self.ways.inner.len() as u32 - 1));
        }

        let leading = self.leads_as_new_scope(context, scope.target, agents & !open);
        let known = context.plan.definition_number(scope.target).filter(|_| leading.any());
        for &inner in known.into_iter().flat_map(|definition| &self.new_scopes[definition].ways) {
            let way = self.ways.inner[inner as usize];
            if (way.agents & leading).any() {
                self.ways.found.push(through(way, way.agents & leading, false, Some(inner)));
            }
        }
        walk.arrived |= leading;
    }

    /// Those of `agents` for which a new scope would lead to an action. That depends only on what its step names, so
    /// all steps that name one definition share the answer. Otherwise nesting would take exponential time.
    pub(super) fn leads_as_new_scope(
        &mut self,
        context: &mut SearchContext,
        target: Target,
        agents: AgentMask,
    ) -> AgentMask {
        let Some(definition) = context.plan.definition_number(target).filter(|_| agents.any()) else { return agents };
        if self.new_scopes.len() <= definition {
            self.new_scopes.resize_with(definition + 1, NewScope::default);
        }
        let (first, unasked) = (self.ways.found.len(), agents & !self.new_scopes[definition].asked);
        if unasked.any() {
            let leading = self.search_level(context, None, target, unasked);
            let known = &mut self.new_scopes[definition];
            (known.asked, known.leading) = (known.asked | unasked, known.leading | leading);
            self.asked.push(definition);
            for way in self.ways.found.drain(first..) {
                known.ways.push(self.ways.inner.len() as u32);
                self.ways.inner.push(way);
            }
        }
        agents & self.new_scopes[definition].leading
    }
}

/// The agents whose scope in this level *holds*.
fn holds(state: DriveState, depth: usize) -> AgentMask {
    let scopes = state.declared.scopes[depth..].iter().zip(&state.declared.levels[depth + 1..]);
    scopes.fold(AgentMask::NONE, |all, (scope, inner)| {
        all | *state.get(scope.always_holds) | state.get(inner.place).present()
    })
}
