//! The open world, which its node, its agents and their actions share.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::rc::Rc;

use ergo_client::Error;
use ergo_client::blocking::World;
use ergo_client::proto::PlanInfo;
use godot::prelude::*;

#[derive(Clone, Default)]
pub struct Handle {
    world: Rc<RefCell<Option<World>>>,
    plans: Rc<RefCell<BTreeSet<String>>>,
}

impl Handle {
    pub fn replace(&self, world: Option<World>) {
        self.world.replace(world);
        self.plans.take();
    }

    /// `None` unless the world is open.
    pub fn with<T>(&self, call: impl FnOnce(&mut World) -> T) -> Option<T> {
        self.world.borrow_mut().as_mut().map(call)
    }

    /// The world follows by itself the later versions of a plan that it has.
    pub fn learn(&self, plan: PlanInfo) {
        self.plans.borrow_mut().insert(plan.name.clone());
        self.with(|world| world.plan(&plan.name).is_none().then(|| world.adopt(plan)));
    }

    pub fn plans(&self) -> BTreeSet<String> {
        self.plans.borrow().clone()
    }

    /// The client's own message would speak of calls that Godot does not have.
    pub fn check_plan(&self, plan: &str) -> Result<(), Error> {
        let plans = self.plans.borrow();
        if plans.contains(plan) {
            return Ok(());
        }
        let hint = "a plan goes by its `name`, and its file or folder must be in the ErgoWorld's `plans`";
        Err(Error::Mistake(format!("the world has no plan {plan:?}, only {:?}; {hint}", Vec::from_iter(&*plans))))
    }

    /// As [`Handle::call`], for one that names a plan.
    pub fn call_for<T>(&self, plan: &str, call: impl FnOnce(&mut World) -> Result<T, Error>) -> Option<T> {
        self.call(|world| self.check_plan(plan).and_then(|()| call(world)))
    }

    /// For a script's call. A mistake goes to Godot's output, and the script goes on.
    pub fn call<T>(&self, call: impl FnOnce(&mut World) -> Result<T, Error>) -> Option<T> {
        let closed = || Err(Error::Mistake("the world is not open; wait for its `opened` signal".to_owned()));
        self.with(call).unwrap_or_else(closed).map_err(report).ok()
    }
}

pub fn report(mistake: impl Display) {
    godot::global::push_error(&[format!("ERGO: {mistake}").to_variant()]);
}

pub fn warn(notice: impl Display) {
    godot::global::push_warning(&[format!("ERGO: {notice}").to_variant()]);
}
