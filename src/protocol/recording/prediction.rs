//! Takes from a tick's arrays what the two ticks before it foretell, which leaves mostly zeros to compress.
//!
//! Floats are treated as integers. Their bits rise evenly while they do, and no rounding can come into it.

use foldhash::HashMap;

use super::arrays::Array;
use crate::engine::{LoadError, Reader, Writer};

#[derive(Clone, Copy)]
enum Guess {
    Zero,
    /// Each value is as on the last tick.
    Same,
    /// Each value has moved as far again as it did on the last tick.
    Moving,
}

const GUESSES: [Guess; 3] = [Guess::Zero, Guess::Same, Guess::Moving];
/// The writer tries each guess on one value in so many.
const SAMPLE_EVERY: usize = 7;

/// One array's values on the last tick, and on the one before. Those that it lacks count as 0.
#[derive(Default)]
struct Past([Vec<u8>; 2]);

/// The last tick's arrays, in their order.
#[derive(Default)]
pub(super) struct History {
    arrays: Vec<Past>,
    /// Only for writing: by key, the number of the array, from 1.
    numbers: HashMap<u64, usize>,
}

impl History {
    /// `arrays` are parts of `tick`, in order.
    pub fn write(&mut self, tick: &[u8], arrays: &[Array], out: &mut Writer) {
        let (mut old, mut written) = (std::mem::take(self), 0);
        out.count(arrays.len());
        for &Array { key, width, bytes } in arrays {
            let start = bytes.as_ptr().addr() - tick.as_ptr().addr();
            out.bytes(&tick[written..start]);
            written = start + bytes.len();
            let follows = old.numbers.get(&key).copied().unwrap_or(0);
            let past = old.take(follows);
            let (guess, errors) = match width {
                1 => past.errors::<1>(bytes),
                2 => past.errors::<2>(bytes),
                4 => past.errors::<4>(bytes),
                _ => past.errors::<8>(bytes),
            };
            out.count(follows);
            out.values(&[width, guess as u8]);
            out.bytes(&errors);
            self.arrays.push(past.followed_by(bytes.to_vec()));
            self.numbers.insert(key, self.arrays.len());
        }
        out.0.extend_from_slice(&tick[written..]);
    }

    pub fn read(&mut self, mut input: Reader) -> Result<Vec<u8>, LoadError> {
        let (mut old, mut tick) = (std::mem::take(self), Vec::new());
        for _ in 0..input.count()? {
            tick.extend_from_slice(input.bytes()?);
            let past = old.take(input.count()?);
            let (width, guess, errors) = (input.value::<u8>()?, input.one_of(&GUESSES)?, input.bytes()?);
            let values = match (width, errors.len().is_multiple_of(width.into())) {
                (1, true) => past.values::<1>(guess, errors),
                (2, true) => past.values::<2>(guess, errors),
                (4, true) => past.values::<4>(guess, errors),
                (8, true) => past.values::<8>(guess, errors),
                _ => return Err(LoadError::Damaged("an array in it has no known width".to_owned())),
            };
            tick.extend_from_slice(&values);
            self.arrays.push(past.followed_by(values));
        }
        tick.extend_from_slice(input.0);
        Ok(tick)
    }

    fn take(&mut self, number: usize) -> Past {
        self.arrays.get_mut(number.wrapping_sub(1)).map(std::mem::take).unwrap_or_default()
    }
}

impl Past {
    fn followed_by(self, values: Vec<u8>) -> Past {
        let Past([last, _]) = self;
        Past([values, last])
    }

    fn guess<const WIDTH: usize>(&self, guess: Guess, position: usize) -> u64 {
        let [last, before] = &self.0;
        match guess {
            Guess::Zero => 0,
            Guess::Same => value::<WIDTH>(last, position),
            Guess::Moving => (value::<WIDTH>(last, position) << 1).wrapping_sub(value::<WIDTH>(before, position)),
        }
    }

    /// The best guess, and how far each value is from it: all their first bytes, then all their second, and so on.
    fn errors<const WIDTH: usize>(&self, values: &[u8]) -> (Guess, Vec<u8>) {
        let (count, spare_bits) = (values.len() / WIDTH, 64 - 8 * WIDTH);
        let error = |guess, position| {
            let difference = value::<WIDTH>(values, position).wrapping_sub(self.guess::<WIDTH>(guess, position));
            let signed = (difference << spare_bits).cast_signed() >> spare_bits;
            // The sign goes last, so that a small error of either sign has zeros above it.
            (signed << 1 ^ signed >> 63).cast_unsigned()
        };
        let cost = |guess: &Guess| -> u64 {
            (0..count).step_by(SAMPLE_EVERY).map(|it| u64::from(64 - error(*guess, it).leading_zeros())).sum()
        };
        let (guess, mut errors) = (GUESSES.into_iter().min_by_key(cost).unwrap_or(Guess::Zero), vec![0; values.len()]);
        for position in 0..count {
            let bytes = error(guess, position).to_le_bytes();
            (0..WIDTH).for_each(|byte| errors[byte * count + position] = bytes[byte]);
        }
        (guess, errors)
    }

    fn values<const WIDTH: usize>(&self, guess: Guess, errors: &[u8]) -> Vec<u8> {
        let (count, mut values) = (errors.len() / WIDTH, Vec::with_capacity(errors.len()));
        for position in 0..count {
            let error =
                (0..WIDTH).fold(0, |error, byte| error | u64::from(errors[byte * count + position]) << (8 * byte));
            let difference = error >> 1 ^ (error & 1).wrapping_neg();
            values.extend_from_slice(
                &self.guess::<WIDTH>(guess, position).wrapping_add(difference).to_le_bytes()[..WIDTH],
            );
        }
        values
    }
}

fn value<const WIDTH: usize>(values: &[u8], position: usize) -> u64 {
    let mut bytes = [0; 8];
    if let Some(value) = values.as_chunks::<WIDTH>().0.get(position) {
        bytes[..WIDTH].copy_from_slice(value);
    }
    u64::from_le_bytes(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(history: &mut History, tick: &[u8], arrays: &[Array]) -> Vec<u8> {
        let mut out = Writer::default();
        history.write(tick, arrays, &mut out);
        out.0
    }

    #[test]
    fn any_bytes_come_back_as_they_were_and_damaged_ones_cause_no_panic() {
        let (mut rng, mut writing, mut reading) = (fastrand::Rng::with_seed(1), History::default(), History::default());
        let mut tick = vec![0; 600];
        for _ in 0..400 {
            for _ in 0..rng.choice([0, 5, 600]).unwrap() {
                tick[rng.usize(..600)] = [0, 0x7f, 0x80, 0xff, rng.u8(..)][rng.usize(..5)];
            }
            let arrays = tick.chunks(150).skip(rng.usize(..2)).map(|part| {
                let width = rng.choice([1, 2, 4, 8]).unwrap();
                Array { key: rng.u64(..4), width, bytes: &part[3..][..8 * rng.usize(15..18)] }
            });
            let mut bytes = written(&mut writing, &tick, &arrays.collect::<Vec<_>>());
            assert_eq!(reading.read(Reader(&bytes)).unwrap(), tick);
            bytes[rng.usize(..40)] = rng.u8(..10);
            _ = History::default().read(Reader(&bytes));
        }
    }

    #[test]
    fn floats_that_rise_or_fall_evenly_leave_next_to_nothing() {
        let (mut history, mut values) =
            (History::default(), Vec::from_iter((0..1000).map(|it| 70.0 + it as f32 / 30.0)));
        let mut bytes = Vec::new();
        for _ in 0..3 {
            values.iter_mut().zip([0.013, -0.4].repeat(500)).for_each(|(value, step)| *value += step);
            let tick = crate::engine::little_endian(&values);
            bytes = written(&mut history, &tick, &[Array { key: 1, width: 4, bytes: &tick }]);
        }
        assert!(bytes.len() > 4000 && bytes.iter().filter(|byte| **byte != 0).count() < 10);
    }
}
