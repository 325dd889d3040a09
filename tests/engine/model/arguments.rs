//! Arguments, and the messages that carry them.

use std::collections::BTreeMap;

use super::happening::Happening;
use super::state::Scope;
use super::tick::Tick;
use super::values::Site;
use crate::random_plan::{Expr, Sort, Writes};

pub type Arguments = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub enum Value {
    Number(f32),
    Id(u64),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub name: String,
    pub arguments: Arguments,
}

/// The sign of a zero counts, and the bits of a NaN do not.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Number(a), Value::Number(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (Value::Id(a), Value::Id(b)) => a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            _ => false,
        }
    }
}

/// Those of all these scopes, the inner winning. A scope that is not entered has none.
pub fn arguments_of(scopes: &[Scope]) -> Arguments {
    let mut all = Arguments::new();
    scopes.iter().for_each(|scope| all.extend(scope.arguments.clone()));
    all
}

impl Tick<'_> {
    fn argument(&mut self, name: &str, expr: &Expr, site: Site) -> Value {
        let value = self.any_value(expr, site, &format!("with.{name}"));
        let is_unnamed = self.plan.sort(expr) == Sort::Text && matches!(value, Value::Number(_));
        self.tally.note_if(is_unnamed, Happening::NumberForName);
        value
    }

    pub fn emit(&mut self, name: &str, with: &Option<Writes>, site: Site, around: &[Scope]) {
        let mut arguments = arguments_of(around);
        self.tally.note_if(!arguments.is_empty(), Happening::MessageInherited);
        for (name, expr) in with.iter().flatten() {
            arguments.insert((*name).to_owned(), self.argument(name, expr, site));
        }
        self.messages.push(Message { name: name.to_owned(), arguments });
    }

    /// Works out the arguments that a running scope lacks, and follows its ids. Returns whether one changed.
    pub fn update_arguments(&mut self, scope: &mut Scope, is_protected: bool) -> bool {
        let mut has_changed = false;
        for (name, expr) in self.version.step(scope.step).with.iter().flatten() {
            let value = self.argument(name, expr, Site::Step(scope.step));
            let is_followed = self.named(scope.step).is_none() && matches!(value, Value::Id(_));
            match scope.arguments.get(*name) {
                None => self.tally.note_if(scope.entered.is_some(), Happening::ArgumentAdded),
                Some(old) if !is_followed || *old == value => continue,
                Some(_) if is_protected => {
                    self.tally.note(Happening::ProtectionKeptId);
                    continue;
                }
                Some(_) => has_changed = true,
            }
            scope.arguments.insert((*name).to_owned(), value);
        }
        has_changed
    }
}
