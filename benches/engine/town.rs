//! The town guard's job: a game for it, and the same character for bonsai-bt.

use fastrand::Rng;

use crate::games::{Game, Input, News};
use crate::trees::Blackboard;

pub const TOWN_GUARD: &str = include_str!("../../plans/characters/town_guard.toml");

const SEES_FOE: usize = 0;
const FOE_DISTANCE: usize = 1;
const HEALTH: usize = 2;
const NOISE: usize = 3;

/// Foes, noises and arrivals come at random, so that no two guards' timers keep in step.
pub struct Town(Input, Rng);

impl Game for Town {
    const WARM_UP_TICKS: usize = 600;

    fn new(agents: usize) -> Town {
        let senses = [0.0, 4.0, 100.0, 0.0].map(|start| vec![start; agents]).into();
        Town(Input { senses, signals: Vec::new() }, Rng::with_seed(1))
    }

    fn step(&mut self, decisions: &[u16], actions: &[&str]) {
        let Town(Input { senses, signals }, rng) = self;
        signals.clear();
        for (agent, decision) in decisions.iter().enumerate() {
            if rng.u32(..if senses[SEES_FOE][agent] == 0.0 { 1500 } else { 150 }) == 0 {
                senses[SEES_FOE][agent] = 1.0 - senses[SEES_FOE][agent];
            }
            senses[NOISE][agent] = f32::from(rng.u32(..600) == 0);
            match (actions[usize::from(*decision)], rng.u32(..900)) {
                ("chase", _) => senses[FOE_DISTANCE][agent] -= 0.1,
                ("strike", 0..10) => senses[FOE_DISTANCE][agent] = 4.0,
                ("strike", 10..60) => senses[HEALTH][agent] -= 10.0,
                ("retreat", _) => senses[HEALTH][agent] += 0.3,
                ("walk_to_waypoint" | "walk_to_noise", 0..10) => signals.push((agent, News::ActionDone)),
                ("walk_to_noise", 10) => signals.push((agent, News::ActionFailed)),
                _ => {}
            }
        }
    }

    fn input(&self) -> &Input {
        &self.0
    }
}

/// The tree has only a leaf for each drive, and plain code does the rest, which is the quickest that it can be.
/// Times are in ticks at 30 Hz.
#[derive(Clone, Default)]
pub struct Watch {
    luck: u32,
    is_retreating: bool,
    sees_foe: bool,
    is_near: bool,
    has_called: bool,
    search_left: u16,
    noise_left: u16,
    look_left: u16,
    stand_left: u16,
}

const RETREAT: u16 = 0;
const CALL_HELP: u16 = 1;
const SEARCH: u16 = 2;
const STRIKE: u16 = 3;
const CHASE: u16 = 4;
const WALK_TO_NOISE: u16 = 5;
const LOOK_AROUND: u16 = 6;
const WALK_TO_WAYPOINT: u16 = 7;
const STAND_WATCH: u16 = 8;

impl Watch {
    fn between(&mut self, low: u16, high: u16) -> u16 {
        self.luck = self.luck.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        low + (self.luck >> 16) as u16 % (high - low + 1)
    }

    fn forget_noise(&mut self) {
        (self.noise_left, self.look_left) = (0, 0);
    }

    fn investigate(&mut self) -> u16 {
        let action = if self.look_left > 0 { LOOK_AROUND } else { WALK_TO_NOISE };
        if self.look_left == 1 {
            self.forget_noise();
        }
        self.look_left = self.look_left.saturating_sub(1);
        action
    }
}

impl Blackboard for Watch {
    const LEAVES: u16 = 4;

    fn actions() -> Vec<&'static str> {
        vec![
            "retreat",
            "call_help",
            "search",
            "strike",
            "chase",
            "walk_to_noise",
            "look_around",
            "walk_to_waypoint",
            "stand_watch",
        ]
    }

    fn new(agent: usize) -> Watch {
        Watch { luck: agent as u32, ..Watch::default() }
    }

    fn sense(&mut self, senses: &[Vec<f32>], agent: usize) {
        (self.sees_foe, self.is_near) = (senses[SEES_FOE][agent] != 0.0, senses[FOE_DISTANCE][agent] < 2.0);
        self.is_retreating = (self.is_retreating | (senses[HEALTH][agent] < 25.0)) & (senses[HEALTH][agent] <= 60.0);
        self.search_left = if self.sees_foe { 241 } else { self.search_left.saturating_sub(1) };
        self.has_called &= self.search_left > 0;
        self.noise_left = self.noise_left.saturating_sub(1);
        let hears = senses[NOISE][agent] != 0.0;
        if self.noise_left == 0 || hears {
            self.forget_noise();
        }
        if hears {
            self.noise_left = 300;
        }
    }

    fn signal(&mut self, kind: News, action: u16) {
        match (kind, action) {
            (News::ActionDone, WALK_TO_NOISE) => self.look_left = self.between(60, 120),
            (News::ActionDone, _) => self.stand_left = self.between(60, 150),
            _ => self.forget_noise(),
        }
    }

    fn wants(&self, leaf: u16) -> bool {
        [self.is_retreating, self.search_left > 0, self.noise_left > 0, true][usize::from(leaf)]
    }

    fn run(&mut self, leaf: u16) -> u16 {
        let stand_left = std::mem::take(&mut self.stand_left);
        match leaf {
            0 => RETREAT,
            1 if !std::mem::replace(&mut self.has_called, true) => CALL_HELP,
            1 if !self.sees_foe => SEARCH,
            1 if self.is_near => STRIKE,
            1 => CHASE,
            2 => self.investigate(),
            _ if stand_left == 0 => WALK_TO_WAYPOINT,
            _ => {
                self.stand_left = stand_left - 1;
                STAND_WATCH
            }
        }
    }
}
