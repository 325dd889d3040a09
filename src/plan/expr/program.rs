//! A plan's conditions as one list of tests, in which a shared part stands once.

use foldhash::HashMap;

/// The position of a test in the [`Program`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Condition(u32);

impl Condition {
    pub const NEVER: Condition = Condition(0);
    pub const ALWAYS: Condition = Condition(1);

    pub fn constant(holds: bool) -> Condition {
        if holds { Condition::ALWAYS } else { Condition::NEVER }
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    /// The bits of an `f32`.
    Number(u32),
    Sense(u16),
    /// 1 where the condition holds, else 0.
    Truth(Condition),
    Negate,
    Apply(Operator),
}

impl Term {
    pub fn number(value: f32) -> Term {
        Term::Number(value.to_bits())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    #[inline(always)]
    pub fn apply(self, left: f32, right: f32) -> f32 {
        match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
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
    known: HashMap<Test, Condition>,
}

impl Default for Program {
    fn default() -> Self {
        Program { tests: vec![Test::Constant(false), Test::Constant(true)], known: HashMap::default() }
    }
}

impl Program {
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// Adds a test, unless it is a constant in disguise or is there already.
    pub(super) fn add(&mut self, test: Test) -> Condition {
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
        *self.known.entry(test).or_insert_with_key(|test| {
            self.tests.push(test.clone());
            Condition(self.tests.len() as u32 - 1)
        })
    }

    /// Whether a condition holds for one agent with these senses. The engine has its own way, for 64 at a time.
    pub fn holds_for(&self, condition: Condition, sense: impl Fn(u16) -> f32) -> bool {
        let mut outcomes: Vec<bool> = Vec::new();
        for test in &self.tests[..=condition.index()] {
            let value = |terms: &[Term]| {
                let mut stack: Vec<f32> = Vec::new();
                for term in terms {
                    let value = match *term {
                        Term::Number(bits) => f32::from_bits(bits),
                        Term::Sense(number) => sense(number),
                        Term::Truth(inner) => outcomes[inner.index()].into(),
                        Term::Negate => -stack.pop().unwrap_or_default(),
                        Term::Apply(operator) => {
                            let right = stack.pop().unwrap_or_default();
                            operator.apply(stack.pop().unwrap_or_default(), right)
                        }
                    };
                    stack.push(value);
                }
                stack.pop().unwrap_or_default()
            };
            outcomes.push(match test {
                Test::Constant(holds) => *holds,
                Test::Not(inner) => !outcomes[inner.index()],
                Test::And(left, right) => outcomes[left.index()] && outcomes[right.index()],
                Test::Or(left, right) => outcomes[left.index()] || outcomes[right.index()],
                Test::Compare(left, comparison, right) => comparison.holds(value(left), value(right)),
            });
        }
        outcomes[condition.index()]
    }

    /// Frees what only compiling needs.
    pub fn finish(&mut self) {
        self.known = HashMap::default();
    }
}
