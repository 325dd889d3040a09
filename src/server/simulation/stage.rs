//! What every actor in a storm shares: the clock, chance, the network, the database, and what has been seen to happen.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::network::Link;
use super::storm::Tally;
use crate::plan::Plan;
use crate::store::simulated::Simulated;

pub const MAIN_PLAN: &str = "main";

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// The simulated database never keeps a call waiting.
pub fn at_once<T>(call: impl Future<Output = T>) -> T {
    match pin!(call).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("a call waited"),
    }
}

#[derive(Default)]
pub struct Stage {
    pub now: Duration,
    pub chance: fastrand::Rng,
    pub tally: Tally,
    pub is_traced: bool,
    pub links: BTreeMap<u64, Link>,
    /// Until then, messages and store calls take far longer.
    pub slow_until: Duration,
    pub database: Simulated,
    pub database_down_until: Duration,
    /// Whether a database that cannot be reached says so, or leaves its callers waiting.
    pub database_refuses: bool,
    /// Every text that was ever put, by its digest.
    pub texts: BTreeMap<u64, Arc<Plan>>,
    /// The plan that games are invited to take up, besides the main one.
    pub extra_plan: Option<String>,
    pub deleted_plans: BTreeSet<String>,
    pub lost_versions: BTreeSet<(String, u64)>,
    /// The worlds that have had a rival, or been deleted.
    pub contested: BTreeSet<String>,
}

impl Stage {
    /// When something that is sent now arrives.
    pub fn arrival(&mut self) -> Duration {
        self.now + ms(self.chance.u64(..if self.now < self.slow_until { 600 } else { 25 }))
    }

    pub fn note(&mut self, what: &'static str, details: impl std::fmt::Debug) {
        self.tally.note(what, self.now);
        self.trace(what, details);
    }

    pub fn trace(&self, what: &str, details: impl std::fmt::Debug) {
        if self.is_traced {
            println!("{:>8.2?} {what}: {details:?}", self.now);
        }
    }

    /// A text that no plan has had, and that decides differently from the others.
    pub fn new_text(&mut self, name: &str) -> Arc<Plan> {
        let (number, hungry) = (self.texts.len(), self.chance.u32(10..90));
        let text = format!(
            "name = '{name}' # {number}
            senses = {{ hunger = 0, fear = 0 }}
            pattern.meal.steps = ['fetch', 'chew']
            drive = [
                {{ name = 'eat', priority = 1, when = 'hunger > {hungry}', until = 'hunger < 10', do = 'meal' }},
                {{ name = 'hide', priority = 1, when = 'fear > 50', until = 'fear < 20', cooldown = '1s' }},
                {{ name = 'roam', arbiter = 'none' }},
            ]"
        );
        let plan = Arc::new(Plan::parse(&text, "").unwrap());
        self.texts.insert(plan.source.digest(), plan.clone());
        plan
    }
}
