//! The walk itself: depth first, from a drive's place or from its `do`.

use std::ops::Range;

use super::context::SearchContext;
use super::{action, competence, pattern};
use crate::engine::storage::AgentMask;
use crate::plan::ids::{ChoiceId, CompetenceId, StepId};
use crate::plan::model::{Step, Target};

/// The action that some agents' way leads to.
#[derive(Clone, Copy, Debug)]
pub struct FoundAction {
    pub agents: AgentMask,
    pub behaviour: u16,
    pub instant: bool,
    pub resume: ResumePoint,
}

/// What a drive keeps of its way, if it wins.
#[derive(Clone, Copy, Debug)]
pub struct ResumePoint {
    pub place: Option<StepId>,
    /// The last competence step before the place.
    pub entered_by: Change<ChoiceId>,
    /// The failure counter of the innermost step with `tries`.
    pub blame: Change<u16>,
}

/// Agents that share a place can differ in the rest, so a search from a place may leave that as it is.
#[derive(Clone, Copy, Debug)]
pub enum Change<T> {
    Unchanged,
    To(Option<T>),
}

/// How far a way has come.
#[derive(Clone, Copy, Debug)]
struct Progress {
    resume: ResumePoint,
    last_choice: Change<ChoiceId>,
}

const FROM_THE_START: Progress = Progress {
    resume: ResumePoint { place: None, entered_by: Change::To(None), blame: Change::To(None) },
    last_choice: Change::To(None),
};

/// A step on a way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    Choice(ChoiceId),
    PatternStep(StepId),
}

/// Is told each step that a search takes, including those that turn out to lead nowhere.
pub trait Observer {
    /// `depth` counts the competences that the way is in. A choice undoes all that was taken at its depth or deeper.
    fn took(&mut self, step: Taken, depth: usize);
}

/// The tick's observer, which costs nothing.
impl Observer for () {
    #[inline(always)]
    fn took(&mut self, _: Taken, _: usize) {}
}

/// A competence being tried. Competences can chain thousands deep, so these stack up on the heap.
#[derive(Debug)]
struct Fork {
    agents: AgentMask,
    untried: Range<u32>,
    progress: Progress,
}

/// Working memory, which one thread reuses from search to search.
#[derive(Debug, Default)]
pub struct Search<O = ()> {
    /// What has been found since the caller last cleared it.
    pub found: Vec<FoundAction>,
    pub observer: O,
    forks: Vec<Fork>,
    /// By competence: the agents that this search has taken into it.
    entered: Vec<AgentMask>,
    to_reset: Vec<CompetenceId>,
    arrived: AgentMask,
}

impl<O: Observer> Search<O> {
    /// Returns those of `agents` that lead to an action, and adds those actions to `found`.
    #[inline(always)]
    pub fn run(&mut self, context: &SearchContext, agents: AgentMask) -> AgentMask {
        match context.drive.target {
            _ if agents.is_empty() => agents,
            Target::Action(action) => {
                let (behaviour, instant) = (context.drive.first_behaviour, context.plan.actions[action].instant);
                self.found.push(FoundAction { agents, behaviour, instant, resume: FROM_THE_START.resume });
                agents
            }
            _ => {
                self.begin(context);
                self.walk_from_places(context, agents);
                self.walk_from_start(context, agents & !self.arrived);
                self.arrived
            }
        }
    }

    /// Forgets where the last search has been.
    pub fn begin(&mut self, context: &SearchContext) {
        for competence in self.to_reset.drain(..) {
            self.entered[competence] = AgentMask::NONE;
        }
        self.entered.resize(context.plan.competences.len(), AgentMask::NONE);
        self.arrived = AgentMask::NONE;
    }

    /// The first half of a search, for those of `agents` that have a place.
    pub fn walk_from_places(&mut self, context: &SearchContext, mut agents: AgentMask) {
        let places = context.state.get(context.state.declared.place);
        while let Some((group, place)) = places.take_group(&mut agents) {
            let place = StepId(place);
            if let Step::Do(target) = context.plan.steps[place] {
                self.observer.took(Taken::PatternStep(place), 0);
                let resume =
                    ResumePoint { place: Some(place), entered_by: Change::Unchanged, blame: Change::Unchanged };
                self.explore(context, target, group, Progress { resume, last_choice: Change::Unchanged });
            }
        }
    }

    /// The second half.
    pub fn walk_from_start(&mut self, context: &SearchContext, agents: AgentMask) {
        self.explore(context, context.drive.target, agents, FROM_THE_START);
    }

    fn explore(&mut self, context: &SearchContext, target: Target, agents: AgentMask, progress: Progress) {
        self.descend(context, target, agents, progress);
        while let Some(fork) = self.forks.last_mut() {
            let seeking = fork.agents & !self.arrived;
            let Some(choice) = fork.untried.next().map(ChoiceId).filter(|_| seeking.any()) else {
                self.forks.pop();
                continue;
            };
            let (agents, counter) = competence::open_to(context, choice, seeking);
            let mut progress = Progress { last_choice: Change::To(Some(choice)), ..fork.progress };
            if counter.is_some() {
                progress.resume.blame = Change::To(counter);
            }
            self.observer.took(Taken::Choice(choice), self.forks.len());
            self.descend(context, context.plan.choices[choice].target, agents, progress);
        }
    }

    /// Goes as far as an action or a competence.
    fn descend(&mut self, context: &SearchContext, mut target: Target, mut agents: AgentMask, mut progress: Progress) {
        let plan = context.plan;
        while agents.any() {
            match target {
                Target::Action(action) => {
                    if let Some(behaviour) = action::behaviour(context.drive, action) {
                        let instant = plan.actions[action].instant;
                        self.found.push(FoundAction { agents, behaviour, instant, resume: progress.resume });
                        self.arrived |= agents;
                    }
                    return;
                }
                Target::Competence(id) => {
                    let agents = competence::unfinished(context, id, agents) & !self.entered[id];
                    self.entered[id] |= agents;
                    self.to_reset.push(id);
                    return self.forks.push(Fork { agents, untried: plan.competences[id].choices.clone(), progress });
                }
                Target::Pattern(id) => {
                    let (place, passed) =
                        pattern::pass_checks(plan, context.conditions, plan.patterns[id].first, agents);
                    let Step::Do(next) = plan.steps[place] else { return };
                    self.observer.took(Taken::PatternStep(place), self.forks.len());
                    progress.resume.place = Some(place);
                    progress.resume.entered_by = progress.last_choice;
                    (target, agents) = (next, passed);
                }
            }
        }
    }
}
