//! What can be known of conditions without running a plan, for the warnings of `ergo check`.
//!
//! To prove that they cannot hold together, a sense that is only compared with numbers needs trying only at and beside
//! those numbers. Any other comparison is tried both ways, so a proof is never wrong, though some are missed.

use std::collections::{BTreeMap, BTreeSet};

use super::program::{Condition, Program, SampleKind, Term, Test};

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
        self.is_impossible_without(None, wanted)
    }

    /// True if a condition cannot hold while this sense is 0.
    pub fn needs(&self, condition: Condition, sense: u16) -> bool {
        self.is_impossible_without(Some(sense), &[(condition, true)])
    }

    fn is_impossible_without(&self, zero_sense: Option<u16>, wanted: &[(Condition, bool)]) -> bool {
        let Some(involved) = self.involved(wanted) else { return false };
        let mut trials: BTreeMap<Unknown, Vec<f32>> = BTreeMap::new();
        for &condition in &involved {
            if let test @ (Test::Compare(..) | Test::SameId(..) | Test::Doing(_)) = &self.tests()[condition.index()] {
                match test.threshold() {
                    Some((sense, _, at)) => {
                        trials.entry(Unknown::Sense(sense)).or_default().extend([at.next_down(), at, at.next_up()])
                    }
                    None => trials.entry(Unknown::Outcome(condition)).or_default().extend([0.0, 1.0]),
                }
            }
        }
        trials.extend(zero_sense.map(|sense| (Unknown::Sense(sense), vec![0.0])));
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

    /// Whether a condition holds on the first tick of an agent with these senses, and with middling luck.
    pub fn holds_at_spawn(&self, condition: Condition, sense: impl Fn(u16) -> f32) -> bool {
        let mut outcomes: Vec<bool> = Vec::new();
        for test in &self.tests()[..=condition.index()] {
            let value = |terms: &[Term]| self.value_at_spawn(terms, &sense, &outcomes);
            outcomes.push(match test {
                Test::Constant(holds) => *holds,
                Test::Not(inner) => !outcomes[inner.index()],
                Test::And(left, right) => outcomes[left.index()] && outcomes[right.index()],
                Test::Or(left, right) => outcomes[left.index()] || outcomes[right.index()],
                Test::Compare(left, comparison, right) => comparison.holds(value(left), value(right)),
                Test::SameId(..) => true,
                Test::Doing(_) => false,
            });
        }
        outcomes[condition.index()]
    }

    fn value_at_spawn(&self, terms: &[Term], sense: impl Fn(u16) -> f32, outcomes: &[bool]) -> f32 {
        let mut stack: Vec<f32> = Vec::new();
        for term in terms {
            let mut pop = || stack.pop().unwrap_or_default();
            let value = match *term {
                Term::Number(bits) => f32::from_bits(bits),
                Term::Sense(number) => sense(number),
                Term::Truth(inner) => outcomes[inner.index()].into(),
                Term::Sample(id) => {
                    let sample = &self.samples()[id];
                    if sample.kind == SampleKind::Since && !outcomes[sample.of.index()] { f32::INFINITY } else { 0.0 }
                }
                Term::Random(_) => 0.5,
                Term::Id(_) | Term::Text(_) => 0.0,
                Term::Negate => -pop(),
                Term::Abs => pop().abs(),
                Term::Apply(operator) => {
                    let right = pop();
                    operator.apply(pop(), right)
                }
                Term::If(condition) => [pop(), pop()][usize::from(outcomes[condition.index()])],
            };
            stack.push(value);
        }
        stack.pop().unwrap_or_default()
    }

    /// By test: whether it has such a term, however deep. What a sample looks at does not count.
    pub fn tests_with(&self, is_wanted: impl Fn(Term) -> bool) -> Vec<bool> {
        let mut has: Vec<bool> = Vec::new();
        for test in self.tests() {
            has.push(test.terms().any(&is_wanted) || test.parts().any(|part| has[part.index()]));
        }
        has
    }

    /// The senses and ids that a condition reads at once, as far as a short look finds them.
    pub fn senses_read(&self, condition: Condition) -> Vec<Term> {
        let (mut senses, mut pending) = (Vec::new(), vec![condition]);
        for _ in 0..MOST_TESTS {
            let Some(test) = pending.pop().map(|next| &self.tests()[next.index()]) else { break };
            senses.extend(test.terms().take(MOST_TESTS).filter(|term| matches!(term, Term::Sense(_) | Term::Id(_))));
            pending.extend(test.parts().take(MOST_TESTS));
        }
        senses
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
                Test::Constant(_) | Test::Compare(..) | Test::SameId(..) | Test::Doing(_) => {}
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
                test @ (Test::Compare(..) | Test::SameId(..) | Test::Doing(_)) => match test.threshold() {
                    Some((sense, comparison, at)) => comparison.holds(values[&Unknown::Sense(sense)], at),
                    None => values[&Unknown::Outcome(condition)] != 0.0,
                },
            };
            outcomes.insert(condition, holds);
        }
        outcomes
    }
}
