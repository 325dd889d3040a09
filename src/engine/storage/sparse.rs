//! State that most agents lack, or share.

use super::mask::{AgentMask, BLOCK};

/// An optional value for each agent of a block. It needs no array until two agents hold different values, which
/// for most drives and most kinds of state is never.
#[derive(Clone, Debug, Default)]
pub struct Sparse<T> {
    present: AgentMask,
    uniform: T,
    mixed: Option<Box<[T; BLOCK]>>,
}

impl<T: Copy + PartialEq> Sparse<T> {
    /// As `default`, for a constant.
    pub const fn empty(zero: T) -> Sparse<T> {
        Sparse { present: AgentMask::NONE, uniform: zero, mixed: None }
    }

    /// The agents that have a value.
    #[inline]
    pub fn present(&self) -> AgentMask {
        self.present
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Option<T> {
        self.present.has(lane).then(|| self.value(lane))
    }

    #[inline]
    fn value(&self, lane: usize) -> T {
        self.mixed.as_ref().map_or(self.uniform, |values| values[lane % BLOCK])
    }

    #[inline]
    pub fn clear(&mut self, agents: AgentMask) {
        self.present &= !agents;
    }

    #[inline]
    pub fn set(&mut self, agents: AgentMask, value: T) {
        if agents.is_empty() {
            return;
        }
        if self.mixed.is_none() && ((self.present & !agents).is_empty() || self.uniform == value) {
            self.uniform = value;
        } else {
            let values = self.mixed.get_or_insert_with(|| Box::new([self.uniform; BLOCK]));
            for lane in agents.lanes() {
                values[lane] = value;
            }
        }
        self.present |= agents;
    }

    /// Replaces each agent's value, or the lack of one.
    pub fn update(&mut self, agents: AgentMask, new_value: impl Fn(Option<T>) -> T) {
        for lane in agents.lanes() {
            self.set(AgentMask::only(lane), new_value(self.get(lane)));
        }
    }

    /// Those of `agents` that have a value which passes the test.
    #[inline]
    pub fn matching(&self, agents: AgentMask, test: impl Fn(T) -> bool) -> AgentMask {
        let agents = agents & self.present;
        match &self.mixed {
            // A value that no agent has may be an index into an empty table.
            None if agents.any() && test(self.uniform) => agents,
            None => AgentMask::NONE,
            // Testing every lane is quicker than picking many out, since the compiler vectorises it.
            Some(values) if agents.has_many() => {
                agents & AgentMask::from_bytes(std::array::from_fn(|lane| test(values[lane]).into()))
            }
            Some(values) => {
                AgentMask(agents.lanes().fold(0, |bits, lane| bits | u64::from(test(values[lane])) << lane))
            }
        }
    }

    /// The same agents, with other values. `None` if a value has no counterpart.
    pub fn try_map<U: Copy + Default>(&self, new_value: impl Fn(T) -> Option<U>) -> Option<Sparse<U>> {
        let mut mapped = Sparse { present: self.present, ..Sparse::default() };
        match &self.mixed {
            _ if self.present.is_empty() => {}
            None => mapped.uniform = new_value(self.uniform)?,
            Some(values) => {
                let mixed = mapped.mixed.insert(Box::new([U::default(); BLOCK]));
                for lane in self.present.lanes() {
                    mixed[lane] = new_value(values[lane])?;
                }
            }
        }
        Some(mapped)
    }

    /// Takes from `agents` a group that has one value in common. Those with no value are left.
    #[inline]
    pub fn take_group(&self, agents: &mut AgentMask) -> Option<(AgentMask, T)> {
        let value = self.value((*agents & self.present).lanes().next()?);
        let group = self.matching(*agents, |other| other == value);
        *agents &= !group;
        Some((group, value))
    }

    /// Every lane's value, present or not; or else the one value of them all.
    pub fn values(&self) -> Result<&[T; BLOCK], T> {
        self.mixed.as_deref().ok_or(self.uniform)
    }
}
