//! What a search finds: for each level, what it would keep, and the scope or the action in which it ends.

use crate::engine::storage::AgentMask;
use crate::plan::expr::Condition;
use crate::plan::ids::{ChoiceId, ScopeId, StepId, WritesId};

/// Some agents' way through one level.
#[derive(Clone, Copy, Debug)]
pub struct Way {
    pub agents: AgentMask,
    /// Where it ends, through however many scopes.
    pub behaviour: u16,
    pub instant: bool,
    pub resume: ResumePoint,
    /// The last `set` step on it, among the search's.
    pub last_set: Option<u32>,
    pub scope: Option<Entry>,
}

/// The scoped step in which a way leaves its level.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub scope: ScopeId,
    pub is_open: bool,
    /// The way on from there, among the search's inner ones. A step that names an action has none.
    pub inner: Option<u32>,
}

/// What a level keeps of its way, if its drive wins.
#[derive(Clone, Copy, Debug)]
pub struct ResumePoint {
    pub place: Change<StepId>,
    /// The last competence step before the place.
    pub entered_by: Change<ChoiceId>,
    /// The innermost unscoped step with `tries`.
    pub blame: Change<ChoiceId>,
}

/// Agents that go on from the same step can differ in the rest, so a search from there may leave that as it is.
#[derive(Clone, Copy, Debug)]
pub enum Change<T> {
    Unchanged,
    To(Option<T>),
}

/// How far a way has come in its level.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub resume: ResumePoint,
    pub last_choice: Change<ChoiceId>,
    pub last_set: Option<u32>,
}

impl Progress {
    pub const FROM_THE_START: Progress = Progress {
        resume: ResumePoint { place: Change::To(None), entered_by: Change::To(None), blame: Change::To(None) },
        last_choice: Change::To(None),
        last_set: None,
    };

    /// With the level's own place and blame.
    pub const GOING_ON: Progress = Progress {
        resume: ResumePoint { place: Change::Unchanged, entered_by: Change::Unchanged, blame: Change::Unchanged },
        last_choice: Change::Unchanged,
        last_set: None,
    };
}

/// A `set` step on a way.
#[derive(Clone, Copy, Debug)]
pub struct SetStep {
    pub when: Condition,
    pub writes: WritesId,
    pub previous: Option<u32>,
}

/// All that has been found since the caller last cleared it.
#[derive(Debug, Default)]
pub struct Ways {
    /// Through the levels at which searches began.
    pub found: Vec<Way>,
    /// Through the levels within those. Several outer ways can share one, each with some of its agents.
    pub inner: Vec<Way>,
    pub sets: Vec<SetStep>,
}

impl Ways {
    #[inline]
    pub fn clear(&mut self) {
        self.found.clear();
        self.inner.clear();
        self.sets.clear();
    }

    /// A way's part in each level, from the outside in.
    #[inline]
    pub fn levels<'w>(&'w self, way: &'w Way) -> impl Iterator<Item = &'w Way> {
        std::iter::successors(Some(way), |way| Some(&self.inner[way.scope?.inner? as usize]))
    }

    /// Those of one level, in the order of the way.
    pub fn sets_on(&self, way: &Way) -> impl Iterator<Item = SetStep> + use<> {
        let at = |number: Option<u32>| Some(self.sets[number? as usize]);
        Vec::from_iter(std::iter::successors(at(way.last_set), |set| at(set.previous))).into_iter().rev()
    }
}
