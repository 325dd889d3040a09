//! A plan's expressions: one list of tests, in which a shared part stands once, and the formulas that give numbers.

use foldhash::HashMap;

use super::words::{TextTable, hash};
use crate::plan::ids::{DoingId, SampleId};

/// The position of a test in the [`Program`]. Its top bit says that it is *lazy*.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Condition(u32);

const LAZY: u32 = 1 << 31;

impl Condition {
    pub const NEVER: Condition = Condition(0);
    pub const ALWAYS: Condition = Condition(1);

    pub fn constant(holds: bool) -> Condition {
        if holds { Condition::ALWAYS } else { Condition::NEVER }
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !LAZY) as usize
    }

    /// It reads memory, a sample or `random`, so it is worked out when it is wanted and not as the tick begins.
    #[inline(always)]
    pub fn is_lazy(self) -> bool {
        self.0 & LAZY != 0
    }
}

/// The position of an expression that gives a number, an id or a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Formula(u32);

/// Where in the plan a draw stands, as a hash. See "Draws" in docs/tick-rules.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site(pub u64);

impl Site {
    pub fn new(place_and_key: &str, number: usize) -> Site {
        Site(hash(&format!("{place_and_key}.{number}")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SampleKind {
    Since,
    Held,
}

/// A condition that is looked at once on each tick.
#[derive(Debug)]
pub(crate) struct Sample {
    pub kind: SampleKind,
    pub of: Condition,
    /// The call as it is written, which is how a new version knows it.
    pub text: String,
}

/// Refers only to tests that come before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Constant(bool),
    Not(Condition),
    And(Condition, Condition),
    Or(Condition, Condition),
    /// Each side is a formula in postfix order.
    Compare(Vec<Term>, Comparison, Vec<Term>),
    SameId(Vec<Term>, Vec<Term>),
    Doing(DoingId),
}

/// A sense, and how it is compared with which number.
pub(crate) type Threshold = (u16, Comparison, f32);

impl Test {
    pub fn threshold(&self) -> Option<Threshold> {
        let Test::Compare(left, comparison, right) = self else { return None };
        let ([Term::Sense(sense)], [Term::Number(bits)]) = (&left[..], &right[..]) else { return None };
        Some((*sense, *comparison, f32::from_bits(*bits)))
    }

    /// Those of both sides, if it is a comparison.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let (left, right): (&[Term], &[Term]) = match self {
            Test::Compare(left, _, right) | Test::SameId(left, right) => (left, right),
            _ => (&[], &[]),
        };
        left.iter().chain(right).copied()
    }

    /// The tests that it is made of.
    pub fn parts(&self) -> impl Iterator<Item = Condition> {
        let operands = match *self {
            Test::Not(inner) => [Some(inner), None],
            Test::And(left, right) | Test::Or(left, right) => [Some(left), Some(right)],
            Test::Constant(_) | Test::Compare(..) | Test::SameId(..) | Test::Doing(_) => [None, None],
        };
        operands.into_iter().flatten().chain(self.terms().filter_map(Term::condition))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    /// The bits of an `f32`.
    Number(u32),
    /// In a formula that gives a text, the name of its value.
    Sense(u16),
    /// Only in a formula that gives an id.
    Id(u16),
    /// Only in a formula that gives a text: its word.
    Text(u64),
    /// 1 where the condition holds, else 0.
    Truth(Condition),
    /// In seconds.
    Sample(SampleId),
    Random(Site),
    Negate,
    Abs,
    Apply(Operator),
    /// Of two values, the first where the condition holds.
    If(Condition),
}

impl Term {
    pub fn number(value: f32) -> Term {
        Term::Number(value.to_bits())
    }

    pub fn condition(self) -> Option<Condition> {
        if let Term::Truth(condition) | Term::If(condition) = self { Some(condition) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

impl Operator {
    #[inline(always)]
    pub fn apply(self, left: f32, right: f32) -> f32 {
        match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            // Of 0 and -0, `f32::min` may give either.
            Operator::Min if right < left || left.is_nan() => right,
            Operator::Max if right > left || left.is_nan() => right,
            Operator::Min | Operator::Max => left,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    pub fn holds(self, left: f32, right: f32) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Program {
    tests: Vec<Test>,
    /// Of the tests that are not lazy, those that compare a sense with a number, which most do.
    thresholds: Vec<(Condition, Threshold)>,
    /// The others that are not lazy, but for the two constants.
    eager: Vec<Condition>,
    /// By test.
    lazy_parts: Vec<Vec<Condition>>,
    draws: Vec<bool>,
    formulas: Vec<Vec<Term>>,
    samples: Vec<Sample>,
    /// The names that `doing` is asked about.
    doing: Vec<String>,
    pub texts: TextTable,
    /// The senses, and the ids, from these numbers on are memory.
    first_memory: usize,
    first_memory_id: usize,
    known: Known,
}

/// What only compiling needs.
#[derive(Debug, Default)]
struct Known {
    tests: HashMap<Test, Condition>,
    samples: HashMap<String, SampleId>,
    doing: HashMap<String, DoingId>,
}

impl Default for Program {
    fn default() -> Self {
        Program::new(usize::MAX, usize::MAX)
    }
}

impl Program {
    pub fn new(first_memory: usize, first_memory_id: usize) -> Program {
        Program {
            tests: vec![Test::Constant(false), Test::Constant(true)],
            thresholds: Vec::new(),
            eager: Vec::new(),
            lazy_parts: vec![Vec::new(); 2],
            draws: vec![false; 2],
            formulas: Vec::new(),
            samples: Vec::new(),
            doing: Vec::new(),
            texts: TextTable::default(),
            first_memory,
            first_memory_id,
            known: Known::default(),
        }
    }

    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub fn thresholds(&self) -> &[(Condition, Threshold)] {
        &self.thresholds
    }

    pub fn eager(&self) -> &[Condition] {
        &self.eager
    }

    /// The lazy ones among the tests that a condition is made of.
    pub fn lazy_parts(&self, condition: Condition) -> &[Condition] {
        &self.lazy_parts[condition.index()]
    }

    /// Whether it has a `random`, however deep.
    pub fn draws(&self, condition: Condition) -> bool {
        self.draws[condition.index()]
    }

    /// In postfix order.
    pub fn formula(&self, formula: Formula) -> &[Term] {
        &self.formulas[formula.0 as usize]
    }

    /// Its value, if that is always the same.
    pub fn constant(&self, formula: Formula) -> Option<f32> {
        if let [Term::Number(bits)] = self.formula(formula) { Some(f32::from_bits(*bits)) } else { None }
    }

    /// Whether it is just an id that only the game sets.
    pub fn is_sensed_id(&self, formula: Formula) -> bool {
        matches!(self.formula(formula), [Term::Id(id)] if usize::from(*id) < self.first_memory_id)
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    pub fn doing(&self) -> &[String] {
        &self.doing
    }

    pub fn doing_id(&self, name: &str) -> Option<DoingId> {
        self.known.doing.get(name).copied()
    }

    /// Those of every test and formula.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.tests.iter().flat_map(Test::terms).chain(self.formulas.iter().flatten().copied())
    }

    pub(in crate::plan) fn add_formula(&mut self, terms: Vec<Term>) -> Formula {
        self.formulas.push(terms);
        Formula(self.formulas.len() as u32 - 1)
    }

    pub(super) fn add_sample(&mut self, sample: Sample) -> SampleId {
        *self.known.samples.entry(sample.text.clone()).or_insert_with(|| {
            self.samples.push(sample);
            (self.samples.len() - 1).into()
        })
    }

    pub(super) fn add_doing(&mut self, name: &str) -> DoingId {
        *self.known.doing.entry(name.to_owned()).or_insert_with(|| {
            self.doing.push(name.to_owned());
            (self.doing.len() - 1).into()
        })
    }

    /// Adds a test, unless it is a constant in disguise or is there already.
    pub(in crate::plan) fn add(&mut self, test: Test) -> Condition {
        const NEVER: Condition = Condition::NEVER;
        const ALWAYS: Condition = Condition::ALWAYS;
        match test {
            Test::Not(ALWAYS) | Test::And(NEVER, _) | Test::And(_, NEVER) => return NEVER,
            Test::Not(NEVER) | Test::Or(ALWAYS, _) | Test::Or(_, ALWAYS) => return ALWAYS,
            Test::And(ALWAYS, other) | Test::And(other, ALWAYS) | Test::Or(NEVER, other) | Test::Or(other, NEVER) => {
                return other;
            }
            Test::Compare(ref left, comparison, ref right) => {
                if let ([Term::Number(left)], [Term::Number(right)]) = (&left[..], &right[..]) {
                    return Condition::constant(comparison.holds(f32::from_bits(*left), f32::from_bits(*right)));
                }
            }
            _ => {}
        }
        let is_lazy = |term| match term {
            Term::Sense(sense) => usize::from(sense) >= self.first_memory,
            Term::Id(id) => usize::from(id) >= self.first_memory_id,
            _ => matches!(term, Term::Sample(_) | Term::Random(_)),
        };
        let is_lazy = test.parts().any(Condition::is_lazy) || test.terms().any(is_lazy);
        *self.known.tests.entry(test).or_insert_with_key(|test| {
            let condition = Condition(self.tests.len() as u32 | if is_lazy { LAZY } else { 0 });
            self.tests.push(test.clone());
            self.lazy_parts.push(test.parts().filter(|part| part.is_lazy()).collect());
            let draws = test.terms().any(|term| matches!(term, Term::Random(_)));
            self.draws.push(draws || test.parts().any(|part| self.draws[part.index()]));
            match test.threshold() {
                _ if is_lazy => {}
                Some(threshold) => self.thresholds.push((condition, threshold)),
                None => self.eager.push(condition),
            }
            condition
        })
    }

    /// For one more expression, once it is finished. A sample that it has is shared, and each `doing` gets a new number.
    #[cfg(feature = "server")]
    pub(in crate::plan) fn reopen(&mut self) {
        self.known.samples = self.samples.iter().map(|it| it.text.clone()).zip((0..).map(SampleId)).collect();
        self.known.doing.clear();
    }

    /// Frees what only compiling needs.
    pub fn finish(&mut self) {
        (self.known.tests, self.known.samples) = Default::default();
    }
}
