//! State that most agents lack, or share.

use super::mask::{AgentMask, BLOCK};
use super::prefetch::prefetch;

/// An optional value for each agent of a block. It needs no array until its agents hold many different values, which
/// for most drives and most kinds of state is never.
#[derive(Clone, Debug, Default)]
pub struct Sparse<T> {
    present: AgentMask,
    values: Values<T>,
}

/// A block never goes back to an earlier form. Format 1 records whether it is still in the first.
#[derive(Clone, Debug)]
enum Values<T> {
    Same(T),
    Few(Palette<T>),
    /// None that is present is below `floor`.
    Many {
        lanes: Box<[T; BLOCK]>,
        floor: T,
    },
}

/// Up to four values. Each lane has two bits, which say which is its own.
#[derive(Clone, Debug)]
struct Palette<T> {
    values: [T; 4],
    bits: [AgentMask; 2],
}

impl<T: Default> Default for Values<T> {
    fn default() -> Self {
        Values::Same(T::default())
    }
}

impl<T: Copy + Ord> Palette<T> {
    #[inline(always)]
    fn number_of(&self, lane: usize) -> usize {
        usize::from(self.bits[0].has(lane)) | usize::from(self.bits[1].has(lane)) << 1
    }

    /// The lanes that have each value.
    #[inline(always)]
    fn groups(&self) -> [AgentMask; 4] {
        let [low, high] = self.bits;
        [!low & !high, low & !high, !low & high, low & high]
    }

    /// False if the `others` hold four other values.
    #[inline]
    fn set(&mut self, agents: AgentMask, value: T, others: AgentMask) -> bool {
        let unused = || self.groups().into_iter().position(|group| (group & others).is_empty());
        let Some(number) = self.values.iter().position(|it| *it == value).or_else(unused) else { return false };
        self.values[number] = value;
        for (bit, lanes) in self.bits.iter_mut().enumerate() {
            *lanes = if number >> bit & 1 == 1 { *lanes | agents } else { *lanes & !agents };
        }
        true
    }
}

impl<T: Copy + Ord> Sparse<T> {
    /// As `default`, for a constant.
    pub const fn empty(zero: T) -> Sparse<T> {
        Sparse { present: AgentMask::NONE, values: Values::Same(zero) }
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

    #[inline(always)]
    fn value(&self, lane: usize) -> T {
        match &self.values {
            Values::Same(value) => *value,
            Values::Few(palette) => palette.values[palette.number_of(lane)],
            Values::Many { lanes, .. } => lanes[lane % BLOCK],
        }
    }

    #[inline]
    pub fn clear(&mut self, agents: AgentMask) {
        self.present &= !agents;
    }

    #[inline]
    pub fn set(&mut self, agents: AgentMask, value: T) {
        let others = self.present & !agents;
        match &mut self.values {
            _ if agents.is_empty() => {}
            Values::Same(same) if others.is_empty() || *same == value => *same = value,
            Values::Same(same) => {
                let (values, bits) = ([*same, value, value, value], [agents, AgentMask::NONE]);
                self.values = Values::Few(Palette { values, bits });
            }
            Values::Few(palette) => {
                if !palette.set(agents, value, others) {
                    self.spread_out(agents, value);
                }
            }
            Values::Many { lanes, floor } => {
                *floor = value.min(*floor);
                for lane in agents.lanes() {
                    lanes[lane] = value;
                }
            }
        }
        self.present |= agents;
    }

    #[cold]
    fn spread_out(&mut self, agents: AgentMask, value: T) {
        let lanes = Box::new(std::array::from_fn(|lane| if agents.has(lane) { value } else { self.value(lane) }));
        self.values = Values::Many { floor: lanes.iter().copied().fold(value, T::min), lanes };
    }

    /// Replaces each agent's value, or the lack of one.
    pub fn update(&mut self, agents: AgentMask, new_value: impl Fn(Option<T>) -> T) {
        for lane in agents.lanes() {
            self.set(AgentMask::only(lane), new_value(self.get(lane)));
        }
    }

    /// Those of `agents` that have a value which passes the test. It may also be tried on values that no one has.
    #[inline(always)]
    pub fn matching(&self, agents: AgentMask, test: impl Fn(T) -> bool) -> AgentMask {
        let (agents, all_or_none) = (agents & self.present, |value| AgentMask::all_if(test(value)));
        match &self.values {
            Values::Same(value) => agents & all_or_none(*value),
            Values::Few(palette) => {
                let groups = palette.groups().into_iter().zip(palette.values);
                agents & groups.fold(AgentMask::NONE, |all, (group, value)| all | (group & all_or_none(value)))
            }
            Values::Many { lanes, .. } => matching_lanes(lanes, agents, test),
        }
    }

    /// For deadlines: those of `agents` whose value is at most `now`. On most ticks there are none, and the array is
    /// not read.
    #[inline(always)]
    pub fn due(&self, agents: AgentMask, now: T) -> AgentMask {
        match self.values {
            Values::Many { floor, .. } if floor > now => AgentMask::NONE,
            _ => self.matching(agents, |value| value <= now),
        }
    }

    /// As `due`, and takes their values away.
    #[inline]
    pub fn take_due(&mut self, agents: AgentMask, now: T) -> AgentMask {
        let due = match &mut self.values {
            Values::Many { floor, .. } if *floor > now || (agents & self.present).is_empty() => AgentMask::NONE,
            Values::Many { lanes, floor } => {
                let (mut due, mut earliest) = (AgentMask::NONE, None);
                for lane in self.present.lanes() {
                    if lanes[lane] <= now && agents.has(lane) {
                        due |= AgentMask::only(lane);
                    } else {
                        earliest = Some(earliest.map_or(lanes[lane], |earliest| lanes[lane].min(earliest)));
                    }
                }
                *floor = earliest.unwrap_or(now);
                due
            }
            _ => self.matching(agents, |value| value <= now),
        };
        self.clear(due);
        due
    }

    /// Has the processor begin to fetch the array, if `take_due` may need it.
    #[inline]
    pub fn prefetch_if_due(&self, now: T) {
        if let Values::Many { lanes, floor } = &self.values
            && *floor <= now
            && self.present.any()
        {
            prefetch(&**lanes);
        }
    }

    /// The same agents, with other values. `None` if a value has no counterpart.
    pub fn try_map<U: Copy + Ord + Default>(&self, new_value: impl Fn(T) -> Option<U>) -> Option<Sparse<U>> {
        let (mut mapped, mut left) = (Sparse::default(), self.present);
        if self.shared().is_none() {
            mapped.values = Values::Few(Palette { values: [U::default(); 4], bits: [AgentMask::NONE; 2] });
        }
        while let Some((group, value)) = self.take_group(&mut left) {
            mapped.set(group, new_value(value)?);
        }
        Some(mapped)
    }

    /// Takes from `agents` a group that has one value in common. Those with no value are left.
    #[inline(always)]
    pub fn take_group(&self, agents: &mut AgentMask) -> Option<(AgentMask, T)> {
        let value = self.value((*agents & self.present).lanes().next()?);
        let group = self.matching(*agents, |other| other == value);
        *agents &= !group;
        Some((group, value))
    }

    /// The value of them all, if no two have ever differed.
    pub fn shared(&self) -> Option<T> {
        if let Values::Same(value) = self.values { Some(value) } else { None }
    }

    /// Every lane's value, present or not.
    pub fn to_array(&self) -> [T; BLOCK] {
        match &self.values {
            Values::Many { lanes, .. } => **lanes,
            _ => std::array::from_fn(|lane| self.value(lane)),
        }
    }
}

fn matching_lanes<T: Copy>(lanes: &[T; BLOCK], agents: AgentMask, test: impl Fn(T) -> bool) -> AgentMask {
    // Testing every lane is quicker than picking many out, where the compiler can vectorise it.
    if size_of::<T>() < 8 && agents.has_many() {
        return agents & AgentMask::from_bytes(std::array::from_fn(|lane| test(lanes[lane]).into()));
    }
    AgentMask(agents.lanes().fold(0, |bits, lane| bits | u64::from(test(lanes[lane])) << lane))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_an_array_in_each_of_its_forms() {
        let mut rng = fastrand::Rng::with_seed(1);
        for distinct in [1, 2, 4, 5, 40].repeat(20) {
            let (mut sparse, mut array) = (Sparse::<u64>::default(), [None; BLOCK]);
            for _ in 0..200 {
                let (agents, value) = (AgentMask(rng.u64(..) & rng.u64(..)), rng.u64(..distinct));
                let at_most = AgentMask::from_answers(array.iter().map(|it| it.is_some_and(|it| it <= value))) & agents;
                assert_eq!(sparse.matching(agents, |it| it <= value), at_most);
                assert_eq!(sparse.due(agents, value), at_most);
                if rng.u8(..4) == 0 {
                    assert_eq!(sparse.take_due(agents, value), at_most);
                    at_most.lanes().for_each(|lane| array[lane] = None);
                } else {
                    sparse.set(agents, value);
                    agents.lanes().for_each(|lane| array[lane] = Some(value));
                }
                let doubled = sparse.try_map(|it| Some(it * 2)).unwrap();
                assert_eq!(std::array::from_fn(|lane| doubled.get(lane).map(|it| it / 2)), array);
            }
            assert_eq!(matches!(sparse.values, Values::Many { .. }), distinct > 4);
        }
    }
}
