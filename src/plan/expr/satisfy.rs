//! Proves that conditions cannot hold together, for the warnings of `ergo check`.
//!
//! A sense that is only compared with numbers needs trying only at and beside those numbers. Any
//! other comparison is tried both ways, so a proof is never wrong, though some are missed.

use std::collections::{BTreeMap, BTreeSet};

use super::program::{Comparison, Condition, Program, Term, Test};

/// These bound the work for one question, so that no plan is slow to check.
const MOST_TESTS: usize = 48;
const MOST_CASES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unknown {
    Sense(u16),
    Outcome(Condition),
}

impl Program {
    /// True if no senses make each condition come out as paired.
    pub fn is_impossible(&self, wanted: &[(Condition, bool)]) -> bool {
        let Some(involved) = self.involved(wanted) else { return false };
        let mut trials: BTreeMap<Unknown, Vec<f32>> = BTreeMap::new();
        for &condition in &involved {
            if let Test::Compare(left, comparison, right) = &self.tests()[condition.index()] {
                match threshold(left, *comparison, right) {
                    Some((sense, _, at)) => {
                        trials.entry(Unknown::Sense(sense)).or_default().extend([at.next_down(), at, at.next_up()])
                    }
                    None => trials.entry(Unknown::Outcome(condition)).or_default().extend([0.0, 1.0]),
                }
            }
        }
        let cases = trials.values().try_fold(1usize, |cases, values| cases.checked_mul(values.len()));
        let Some(cases) = cases.filter(|cases| *cases <= MOST_CASES) else { return false };
        (0..cases).all(|mut case| {
            let pick = |(unknown, values): (&Unknown, &Vec<f32>)| {
                let value = values[case % values.len()];
                case /= values.len();
                (*unknown, value)
            };
            let outcomes = self.outcomes(&involved, &trials.iter().map(pick).collect());
            wanted.iter().any(|(condition, holds)| outcomes[condition] != *holds)
        })
    }

    fn involved(&self, wanted: &[(Condition, bool)]) -> Option<BTreeSet<Condition>> {
        let mut involved = BTreeSet::new();
        let mut pending: Vec<Condition> = wanted.iter().map(|(condition, _)| *condition).collect();
        while let Some(condition) = pending.pop() {
            if !involved.insert(condition) {
                continue;
            }
            if involved.len() > MOST_TESTS {
                return None;
            }
            match self.tests()[condition.index()] {
                Test::Not(inner) => pending.push(inner),
                Test::And(left, right) | Test::Or(left, right) => pending.extend([left, right]),
                Test::Constant(_) | Test::Compare(..) => {}
            }
        }
        Some(involved)
    }

    fn outcomes(&self, involved: &BTreeSet<Condition>, values: &BTreeMap<Unknown, f32>) -> BTreeMap<Condition, bool> {
        let mut outcomes: BTreeMap<Condition, bool> = BTreeMap::new();
        for &condition in involved {
            let holds = match &self.tests()[condition.index()] {
                Test::Constant(holds) => *holds,
                Test::Not(inner) => !outcomes[inner],
                Test::And(left, right) => outcomes[left] && outcomes[right],
                Test::Or(left, right) => outcomes[left] || outcomes[right],
                Test::Compare(left, comparison, right) => match threshold(left, *comparison, right) {
                    Some((sense, comparison, at)) => comparison.holds(values[&Unknown::Sense(sense)], at),
                    None => values[&Unknown::Outcome(condition)] != 0.0,
                },
            };
            outcomes.insert(condition, holds);
        }
        outcomes
    }
}

fn threshold(left: &[Term], comparison: Comparison, right: &[Term]) -> Option<(u16, Comparison, f32)> {
    match (left, right) {
        ([Term::Sense(sense)], [Term::Number(bits)]) => Some((*sense, comparison, f32::from_bits(*bits))),
        _ => None,
    }
}
