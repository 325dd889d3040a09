//! Agents are stepped in blocks of 64. A yes or no about a block is one word, with a bit per agent.

pub(super) const BLOCK: usize = 64;

/// A set of a block's agents.
pub(super) type Lanes = u64;

pub(super) fn lane(index: usize) -> Lanes {
    1 << (index % BLOCK)
}

pub(super) fn has(lanes: Lanes, index: usize) -> bool {
    lanes & lane(index) != 0
}

/// Into a lane that is clear.
#[inline]
pub(super) fn copy_flag(flags: &mut Lanes, index: usize, source: Lanes, source_index: usize) {
    *flags |= Lanes::from(has(source, source_index)) << index;
}

/// From up to 64 answers, the lowest lane's first.
#[inline]
pub(super) fn lanes_where(answers: impl DoubleEndedIterator<Item = bool>) -> Lanes {
    answers.rfold(0, |lanes, yes| lanes << 1 | Lanes::from(yes))
}

/// The indexes in a set, lowest first.
pub(super) fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (lanes != 0).then(|| lanes.trailing_zeros() as usize % BLOCK)?;
        lanes &= lanes - 1;
        Some(index)
    })
}

/// An optional value for each lane. It needs no array until two lanes hold different values, which
/// for most drives and most kinds of state is never.
#[derive(Clone, Debug, Default)]
pub(super) struct Sparse<T> {
    present: Lanes,
    uniform: T,
    mixed: Option<Box<[T; BLOCK]>>,
}

impl<T: Copy + PartialEq> Sparse<T> {
    /// As `default`, for a constant.
    pub const fn empty(zero: T) -> Sparse<T> {
        Sparse { present: 0, uniform: zero, mixed: None }
    }

    pub fn present(&self) -> Lanes {
        self.present
    }

    pub fn get(&self, index: usize) -> Option<T> {
        has(self.present, index).then(|| self.value(index))
    }

    fn value(&self, index: usize) -> T {
        self.mixed.as_ref().map_or(self.uniform, |values| values[index % BLOCK])
    }

    pub fn clear(&mut self, lanes: Lanes) {
        self.present &= !lanes;
    }

    #[inline]
    pub fn set(&mut self, lanes: Lanes, value: T) {
        if lanes == 0 {
            return;
        }
        if self.mixed.is_none() && (self.present & !lanes == 0 || self.uniform == value) {
            self.uniform = value;
        } else {
            let values = self.mixed.get_or_insert_with(|| Box::new([self.uniform; BLOCK]));
            each(lanes).for_each(|index| values[index] = value);
        }
        self.present |= lanes;
    }

    #[inline]
    pub fn assign(&mut self, lanes: Lanes, value: Option<T>) {
        match value {
            Some(value) => self.set(lanes, value),
            None => self.clear(lanes),
        }
    }

    #[inline]
    pub fn copy_lane(&mut self, index: usize, source: &Sparse<T>, source_index: usize) {
        self.assign(lane(index), source.get(source_index));
    }

    /// Replaces each lane's value, or the lack of one.
    pub fn update(&mut self, lanes: Lanes, new_value: impl Fn(Option<T>) -> T) {
        for index in each(lanes) {
            self.set(lane(index), new_value(self.get(index)));
        }
    }

    /// Those of `lanes` that have a value which passes the test.
    #[inline]
    pub fn matching(&self, lanes: Lanes, test: impl Fn(T) -> bool) -> Lanes {
        let lanes = lanes & self.present;
        match &self.mixed {
            None if test(self.uniform) => lanes,
            None => 0,
            Some(values) => each(lanes).fold(0, |found, index| found | Lanes::from(test(values[index])) << index),
        }
    }

    /// Takes from `lanes` a group that has one value in common.
    #[inline]
    pub fn take_group(&self, lanes: &mut Lanes) -> Option<(Lanes, T)> {
        let value = self.value(each(*lanes & self.present).next()?);
        let group = self.matching(*lanes, |other| other == value);
        *lanes &= !group;
        Some((group, value))
    }

    /// Every lane's value, present or not; or else the one value of them all.
    pub fn values(&self) -> Result<&[T; BLOCK], T> {
        self.mixed.as_deref().ok_or(self.uniform)
    }
}
