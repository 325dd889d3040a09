//! Both ends of `BatchDecisions.sparse`, and the search for what has changed in an array. Not a stable interface.

use prost::bytes::Bytes;

use crate::v1::{BatchDecisions, Decisions};

/// For a batch of fewer agents, finding the changes costs more than sending everything.
pub const FEWEST_AGENTS: usize = 256;

/// Values that are compared at once.
const STRIDE: usize = 64;
/// Values that are tried first, so that an array which changes throughout costs next to nothing.
const SAMPLES: usize = 64;

/// The positions, of those that both have, at which two arrays of `WIDTH`-byte values differ. `None` if there are, or
/// seem to be, more than `most`.
pub fn differing<const WIDTH: usize>(old: &[u8], new: &[u8], most: usize) -> Option<Vec<u32>> {
    let (olds, news) = (old.as_chunks::<WIDTH>().0, new.as_chunks::<WIDTH>().0);
    let count = olds.len().min(news.len());
    let differs = |position: &usize| olds[*position] != news[*position];
    // Odd, so that it does not fall in step with a pattern in the array.
    let step = (count / SAMPLES) | 1;
    if (0..count).step_by(step).filter(differs).count() * step > 2 * most + 8 * step {
        return None;
    }
    let mut positions = Vec::new();
    for (first, (old, new)) in
        (0..).step_by(STRIDE).zip(olds.as_chunks::<STRIDE>().0.iter().zip(news.as_chunks::<STRIDE>().0))
    {
        // A mask, since a branch for each value would be guessed wrong for each that differs.
        let answers: [u8; STRIDE] = std::array::from_fn(|lane| (old[lane] != new[lane]).into());
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut mask = answers.as_chunks().0.iter().rfold(0, |mask, eight| mask << 8 | gather(eight));
        while mask != 0 {
            positions.push(first + mask.trailing_zeros());
            mask &= mask - 1;
        }
        if positions.len() > most {
            return None;
        }
    }
    positions.extend((count / STRIDE * STRIDE..count).filter(differs).map(|it| it as u32));
    (positions.len() <= most).then_some(positions)
}

/// The positions of the bytes that are not 0. `None` as for `differing`.
fn raised(bytes: &[u8], most: usize) -> Option<Vec<u32>> {
    static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
    let mut positions = Vec::new();
    for (first, part) in (0..).step_by(ZEROS.len()).zip(bytes.chunks(ZEROS.len())) {
        let found = differing::<1>(&ZEROS, part, most - positions.len())?;
        positions.extend(found.into_iter().map(|position| first + position));
    }
    Some(positions)
}

/// The `WIDTH`-byte values at these positions.
pub fn pick<const WIDTH: usize>(values: &[u8], positions: &[u32]) -> Bytes {
    let picked = Vec::from_iter(positions.iter().map(|it| values.as_chunks::<WIDTH>().0[*it as usize]));
    picked.into_flattened().into()
}

/// Positions as the wire has them.
pub fn position_bytes(positions: &[u32]) -> Bytes {
    Vec::from_iter(positions.iter().map(|position| position.to_le_bytes())).into_flattened().into()
}

/// `Column.bits` as `Column.bools` has them, with those that are left over.
pub fn each_bit(bits: &[u8]) -> impl Iterator<Item = u8> {
    bits.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1))
}

/// The behaviours of the last reply, by batch and then by layer. Each end of a stream keeps its own.
#[derive(Default)]
pub struct LastReply {
    tick: u64,
    behaviours: Vec<Vec<Vec<u8>>>,
}

impl LastReply {
    /// For the server: makes each array sparse in which few have changed.
    pub fn narrow(&mut self, reply: &mut Decisions) {
        self.each_array(reply, |last, array| {
            let (agents, most) = (array.started.len(), array.started.len() / 16);
            let changed = (agents >= FEWEST_AGENTS && last.len() == array.behaviours.len()).then(|| {
                let mut changed = raised(&array.started, most)?;
                changed.extend(differing::<2>(last, &array.behaviours, most)?);
                changed.sort();
                changed.dedup();
                Some(changed)
            });
            let Some(Some(changed)) = changed else {
                last.clear();
                last.extend_from_slice(&array.behaviours);
                return Some(());
            };
            (array.behaviours, array.started) =
                (pick::<2>(&array.behaviours, &changed), pick::<1>(&array.started, &changed));
            for (position, behaviour) in changed.iter().zip(array.behaviours.as_chunks().0) {
                last.as_chunks_mut::<2>().0[*position as usize] = *behaviour;
            }
            (array.sparse, array.positions) = (true, position_bytes(&changed));
            Some(())
        });
    }

    /// For the client: makes each array whole. `None` if one does not fit the last reply.
    pub fn widen(&mut self, reply: &mut Decisions) -> Option<()> {
        self.each_array(reply, |last, array| {
            if !std::mem::take(&mut array.sparse) {
                last.clear();
                last.extend_from_slice(&array.behaviours);
                return Some(());
            }
            let (positions, mut started) = (std::mem::take(&mut array.positions), vec![0; last.len() / 2]);
            let listed = array.started.len();
            (!last.is_empty() && positions.len() == 4 * listed && array.behaviours.len() == 2 * listed).then_some(())?;
            let values = array.behaviours.as_chunks().0.iter().zip(&array.started);
            for (position, (behaviour, has_started)) in positions.as_chunks().0.iter().zip(values) {
                let position = u32::from_le_bytes(*position) as usize;
                *last.as_chunks_mut::<2>().0.get_mut(position)? = *behaviour;
                started[position] = *has_started;
            }
            (array.behaviours, array.started) = (last.clone().into(), started.into());
            Some(())
        })
    }

    /// `visit` is given an array's last behaviours, which are none unless they are of the tick before.
    fn each_array(
        &mut self,
        reply: &mut Decisions,
        mut visit: impl FnMut(&mut Vec<u8>, &mut BatchDecisions) -> Option<()>,
    ) -> Option<()> {
        if std::mem::replace(&mut self.tick, reply.tick).wrapping_add(1) != reply.tick {
            self.behaviours.clear();
        }
        self.behaviours.resize(reply.batches.len(), Vec::new());
        for (batch, lasts) in reply.batches.iter_mut().zip(&mut self.behaviours) {
            lasts.resize(1 + batch.layers.len(), Vec::new());
            visit(&mut lasts[0], batch)?;
            batch.layers.iter_mut().zip(&mut lasts[1..]).try_for_each(|(layer, last)| visit(last, layer))?;
        }
        Some(())
    }
}
