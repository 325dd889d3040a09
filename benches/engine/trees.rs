//! The same jobs as bonsai-bt trees, one tree for each agent. They latch, and keep no ramps.

use bonsai_bt::Behavior::{Action, Select, Sequence};
use bonsai_bt::{ActionArgs, BT, Event, Status, UpdateArgs};

use crate::games::{Input, News};
use crate::race::Decider;

#[derive(Clone, Copy)]
enum Leaf {
    /// Runs the action of this number if its condition holds.
    Try(u16),
    /// The same, but only if no earlier action's condition holds: the leaf does the selector's work.
    TryFirst(u16),
    Check(u16),
    Run(u16),
}

pub trait Blackboard: Clone + Default {
    const LEAVES: u16;

    fn actions() -> Vec<&'static str>;
    fn new(_agent: usize) -> Self {
        Self::default()
    }
    fn sense(&mut self, senses: &[Vec<f32>], agent: usize);
    fn signal(&mut self, _kind: News, _action: u16) {}
    fn wants(&self, leaf: u16) -> bool;
    /// Returns the leaf's action for this tick.
    fn run(&mut self, leaf: u16) -> u16 {
        leaf
    }
}

struct Forest<B>(Vec<BT<Leaf, B>>);

impl<B: Blackboard> Decider for Forest<B> {
    fn decide(&mut self, input: &Input, decisions: &mut [u16]) {
        let event: Event = UpdateArgs { dt: 0.03 }.into();
        input.signals.iter().for_each(|(agent, kind)| self.0[*agent].blackboard_mut().signal(*kind, decisions[*agent]));
        for (agent, (tree, decision)) in self.0.iter_mut().zip(decisions).enumerate() {
            tree.blackboard_mut().sense(&input.senses, agent);
            let mut act = |args: ActionArgs<Event, Leaf>, blackboard: &mut B| match *args.action {
                Leaf::Try(action) | Leaf::TryFirst(action) | Leaf::Check(action) if !blackboard.wants(action) => {
                    (Status::Failure, args.dt)
                }
                Leaf::TryFirst(action) if (0..action).any(|earlier| blackboard.wants(earlier)) => {
                    (Status::Failure, args.dt)
                }
                Leaf::Check(_) => (Status::Success, args.dt),
                Leaf::Try(action) | Leaf::TryFirst(action) | Leaf::Run(action) => {
                    *decision = blackboard.run(action);
                    (Status::Running, 0.0)
                }
            };
            if let Some((Status::Failure, _)) = tree.tick(&event, &mut act) {
                tree.reset_bt();
                tree.tick(&event, &mut act);
            }
        }
    }

    fn actions(&self) -> Vec<&str> {
        B::actions()
    }
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// A reactive selector of leaves, each a condition and its action.
    Leaves,
    /// A selector that resumes at its running leaf, and is reset when that must give way.
    Resuming,
    /// A reactive selector of sequences, as trees are usually written.
    Sequences,
}

pub fn forest<B: Blackboard + 'static>(agents: usize, shape: Shape) -> Box<dyn Decider> {
    let branch = |action| match shape {
        Shape::Leaves => Action(Leaf::Try(action)),
        Shape::Resuming => Action(Leaf::TryFirst(action)),
        Shape::Sequences => Sequence(vec![Action(Leaf::Check(action)), Action(Leaf::Run(action))]).memory(false),
    };
    let tree = Select((0..B::LEAVES).map(branch).collect()).memory(matches!(shape, Shape::Resuming));
    Box::new(Forest((0..agents).map(|agent| BT::new(tree.clone(), B::new(agent))).collect()))
}

/// Whether each need is being seen to.
#[derive(Clone, Default)]
pub struct Needs([bool; 3]);

impl Blackboard for Needs {
    const LEAVES: u16 = 4;

    fn actions() -> Vec<&'static str> {
        vec!["drink", "eat", "groom", "explore"]
    }

    fn sense(&mut self, senses: &[Vec<f32>], agent: usize) {
        self.0
            .iter_mut()
            .zip(senses)
            .for_each(|(felt, levels)| *felt = (*felt | (levels[agent] < 200.0)) & (levels[agent] < 300.0));
    }

    fn wants(&self, action: u16) -> bool {
        self.0.get(usize::from(action)).is_none_or(|felt| *felt)
    }
}

#[derive(Clone, Default)]
pub struct Duties {
    sees_thief: bool,
    is_near: bool,
    has_club: bool,
    knows_of_fire: bool,
    has_feinted: bool,
    failures: u8,
}

impl Blackboard for Duties {
    const LEAVES: u16 = 6;

    fn actions() -> Vec<&'static str> {
        vec!["strike", "feint", "grab", "chase", "extinguish", "patrol"]
    }

    fn sense(&mut self, senses: &[Vec<f32>], agent: usize) {
        (self.sees_thief, self.is_near, self.has_club) =
            (senses[0][agent] != 0.0, senses[2][agent] < 2.0, senses[3][agent] != 0.0);
        self.knows_of_fire |= senses[1][agent] != 0.0;
        self.has_feinted &= self.sees_thief;
        self.failures *= u8::from(self.sees_thief);
    }

    fn signal(&mut self, kind: News, action: u16) {
        match kind {
            News::GoalReached => self.knows_of_fire = false,
            News::ActionDone if action == 1 => self.has_feinted = true,
            News::ActionDone => (self.has_feinted, self.failures) = (false, 0),
            _ => (self.has_feinted, self.failures) = (false, self.failures + 1),
        }
    }

    fn wants(&self, action: u16) -> bool {
        match action {
            0 => self.has_feinted,
            1 => self.sees_thief && self.is_near && self.has_club && self.failures < 2,
            2 => self.sees_thief && self.is_near,
            3 => self.sees_thief,
            4 => self.knows_of_fire,
            _ => true,
        }
    }
}
