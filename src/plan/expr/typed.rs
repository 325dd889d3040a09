//! Ids and texts, which an expression can choose and pass on, but not compute with.

use super::parser::{Parser, Spot, Value};
use super::program::{Comparison, Condition, Term, Test};
use super::words::ValueKind;

const NO_ID: Term = Term::Number(0);

impl<'a> Parser<'_, 'a> {
    /// For a value that must be an id, which the constant 0 is too.
    pub fn id(&mut self, value: Value<'a>, at: Spot<'a>) -> Vec<Term> {
        match value {
            Value::Id(terms, _) => return terms,
            Value::Formula(terms) if terms.iter().all(|term| matches!(*term, NO_ID | Term::If(_))) => return terms,
            Value::Faulty => {}
            _ => {
                _ = self
                    .note(at, |_| "this must be an id, or 0 for none; an id is declared as `foe = \"id\"`".to_owned())
            }
        }
        vec![NO_ID]
    }

    /// A number or an id holds unless it is 0.
    pub fn truth(&mut self, value: Value<'a>) -> Condition {
        let test = match value {
            Value::Truth(condition) => return condition,
            Value::Id(terms, _) => Test::Not(self.program.add(Test::SameId(terms, vec![NO_ID]))),
            number => Test::Compare(self.formula(number), Comparison::NotEqual, vec![Term::number(0.0)]),
        };
        self.program.add(test)
    }

    pub fn compare_ids(&mut self, sides: [(Value<'a>, Spot<'a>); 2], comparison: Comparison) -> Value<'a> {
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return self.note(sides[0].1, |_| "ids have no order, so compare them with `==` or `!=`".to_owned());
        }
        let [left, right] = sides.map(|(value, at)| self.id(value, at));
        let same = self.program.add(Test::SameId(left, right));
        Value::Truth(if comparison == Comparison::Equal { same } else { self.program.add(Test::Not(same)) })
    }

    /// An `if`, of whichever kind its two values are.
    pub fn choose(&mut self, condition: Value<'a>, values: [Value<'a>; 2], at: Spot<'a>) -> Value<'a> {
        let has_id = values.iter().any(|value| matches!(value, Value::Id(..)));
        let may_be_text = self.usage.is_argument && !self.is_in_sample;
        let has_text = may_be_text && values.iter().any(|value| matches!(value, Value::Named(..) | Value::Text(..)));
        let [first, second] = values.map(|value| match (has_id, has_text) {
            (true, _) => self.id(value, at),
            (_, true) => self.text(value, at),
            _ => self.result(value),
        });
        let terms = [first, second, vec![Term::If(self.truth(condition))]].concat();
        match (has_id, has_text) {
            (true, _) => Value::Id(terms, at),
            (_, true) => Value::Text(terms, at),
            _ => Value::Formula(terms),
        }
    }

    /// The whole value of an argument.
    pub fn argument(&mut self, value: Value<'a>, at: Spot<'a>) -> (ValueKind, Vec<Term>) {
        match value {
            Value::Id(terms, _) => (ValueKind::Id, terms),
            Value::Named(..) | Value::Text(..) => (ValueKind::Text, self.text(value, at)),
            Value::Formula(ref terms) if self.has_only_named_values(terms) => (ValueKind::Text, self.text(value, at)),
            _ => (ValueKind::Number, self.formula(value)),
        }
    }

    fn has_only_named_values(&self, terms: &[Term]) -> bool {
        terms.iter().all(|term| match term {
            Term::Sense(sense) => !self.vocabulary.senses[usize::from(*sense)].choices.is_empty(),
            _ => matches!(term, Term::If(_)),
        })
    }

    fn text(&mut self, value: Value<'a>, at: Spot<'a>) -> Vec<Term> {
        let terms = match value {
            Value::Text(terms, _) => Some(terms),
            Value::Named(text, _) => self.program.texts.add(text).map(|word| vec![Term::Text(word)]),
            Value::Formula(terms) if self.has_only_named_values(&terms) => {
                let mut senses =
                    terms.iter().filter_map(|term| if let Term::Sense(it) = term { Some(*it) } else { None });
                let (texts, declared) = (&mut self.program.texts, self.vocabulary.senses);
                senses
                    .try_for_each(|sense| texts.add_values(sense, &declared[usize::from(sense)].choices))
                    .map(|()| terms)
            }
            Value::Faulty => Some(Vec::new()),
            _ => {
                self.note(at, |_| "`if` cannot choose between a text and a number".to_owned());
                Some(Vec::new())
            }
        };
        terms.unwrap_or_else(|| {
            self.note(at, |_| "this text has the same hash as another of the plan; change either".to_owned());
            Vec::new()
        })
    }
}
