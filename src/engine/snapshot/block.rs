//! One block of 64 agents in a saved world. Reading trusts nothing: a file can be forged, checksum and all.

use bytemuck::Pod;

use super::{LoadError, Reader, Writer, damaged};
use crate::engine::drive::{DriveLanes, Extras};
use crate::engine::lanes::{BLOCK, Lanes, Sparse, each, lane, lanes_where};
use crate::engine::shard::{Block, Shard};
use crate::engine::stamps::Stamps;
use crate::plan::Plan;
use crate::plan::model::{Drive, FINISHED, Step};

/// What follows from the rest is left out: the behaviours, and activations that must be at their base.
pub(super) fn write(shard: &Shard, number: usize, out: &mut Writer) {
    let Block { live, finished, idle, started, changed } = shard.blocks[number];
    out.value(live);
    write_masks([finished, idle, started, changed], out);
    write_column(&shard.ids[number], live, out);
    shard.senses.iter().for_each(|column| write_column(&column[number], live, out));
    for (state, activations) in shard.states(number).iter().zip(&shard.activations) {
        write_drive(state, out);
        if let Some(activations) = activations.get(number) {
            write_column(activations, state.armed | finished, out);
        }
    }
}

/// Adds a block to the shard. The caller has read `live`.
pub(super) fn read(shard: &mut Shard, live: Lanes, input: &mut Reader) -> Result<(), LoadError> {
    let plan = shard.plan.plan.clone();
    let number = shard.blocks.len();
    shard.grow(number + 1);
    let [finished, idle, started, changed] = read_masks(live, input)?;
    shard.blocks[number] = Block { live, finished, idle, started, changed };
    read_column(&mut shard.ids[number], live, input, |_| true)?;
    for column in &mut shard.senses {
        read_column(&mut column[number], live, input, |sense: f32| !sense.is_nan())?;
    }
    let states = shard.drives[number * plan.drives.len()..].iter_mut();
    let behaviours = &mut shard.behaviours[number];
    for ((state, activations), drive) in states.zip(&mut shard.activations).zip(&plan.drives) {
        *state = read_drive(&plan, drive, live, input)?;
        if let Some(activations) = activations.get_mut(number) {
            let is_in_range = |activation| (drive.ramp.base..=drive.ramp.ceiling).contains(&activation);
            read_column(activations, state.armed | finished, input, is_in_range)?;
        }
        require(state.active & finished == 0)?;
        for index in each(state.active) {
            behaviours[index] = state.action.get(index).ok_or_else(misfit)?;
        }
    }
    each(finished).for_each(|index| behaviours[index] = FINISHED);
    Ok(())
}

fn write_drive(state: &DriveLanes, out: &mut Writer) {
    let DriveLanes { armed, begun, active, instant, urgency_flag, urgent, verdict: [first, second, third], .. } =
        *state;
    let Extras { place, blame, stickiness_spent, ready_at, gave_up_at, failing, failures } = state.extras();
    let Stamps { low_bits, old } = &state.action_started;
    write_masks([armed, begun, active, instant, urgency_flag, urgent], out);
    write_masks([first, second, third, state.action.present(), old.as_ref().map_or(0, |old| old.present())], out);
    write_masks(
        [
            place.present(),
            blame.present(),
            stickiness_spent.present(),
            ready_at.present(),
            gave_up_at.present(),
            *failing,
        ],
        out,
    );
    write_sparse(&state.action, out);
    write_sparse(low_bits, out);
    old.iter().for_each(|old| write_sparse(old, out));
    write_sparse(place, out);
    write_sparse(blame, out);
    write_sparse(stickiness_spent, out);
    write_sparse(ready_at, out);
    write_sparse(gave_up_at, out);
    if *failing != 0 {
        out.value(failures.len() as u32);
        for counts in failures {
            write_masks([counts.present()], out);
            write_sparse(counts, out);
        }
    }
}

fn read_drive(plan: &Plan, drive: &Drive, live: Lanes, input: &mut Reader) -> Result<DriveLanes, LoadError> {
    let [armed, begun, active, instant, urgency_flag, urgent] = read_masks(live, input)?;
    let [first, second, third, acting, acting_for_long] = read_masks(live, input)?;
    let extras = read_masks(live, input)?;
    require((begun | active | acting) & !armed == 0 && acting_for_long & !acting == 0)?;
    Ok(DriveLanes {
        armed,
        begun,
        active,
        selected: active,
        instant,
        urgency_flag,
        urgent,
        verdict: [first, second, third],
        action: read_sparse(acting, input, |behaviour: u16| drive.behaviours().contains(&usize::from(behaviour)))?,
        action_started: Stamps {
            low_bits: read_sparse(acting, input, |_| true)?,
            old: (acting_for_long != 0)
                .then(|| read_sparse(acting_for_long, input, |_| true))
                .transpose()?
                .map(Box::new),
        },
        losing_since: Stamps::default(),
        extras: (extras != [0; 6]).then(|| read_extras(plan, drive, armed, extras, input)).transpose()?.map(Box::new),
    })
}

fn read_extras(
    plan: &Plan,
    drive: &Drive,
    armed: Lanes,
    [placed, blamed, spending, waiting, gave_up, failing]: [Lanes; 6],
    input: &mut Reader,
) -> Result<Extras, LoadError> {
    require((placed | failing) & !armed == 0)?;
    let mut extras = Extras {
        place: read_sparse(placed, input, |place: u32| matches!(plan.steps.get(place as usize), Some(Step::Do(_))))?,
        blame: read_sparse(blamed, input, |counter: u16| usize::from(counter) < drive.counters.len())?,
        stickiness_spent: read_sparse(spending, input, |spent| spent <= drive.ramp.stickiness)?,
        ready_at: read_sparse(waiting, input, |_| true)?,
        gave_up_at: read_sparse(gave_up, input, |_| true)?,
        failing,
        failures: Vec::new(),
    };
    let counters = if failing == 0 { 0 } else { input.value::<u32>()? as usize };
    require(counters <= drive.counters.len())?;
    for _ in 0..counters {
        let [counted] = read_masks(failing, input)?;
        extras.failures.push(read_sparse(counted, input, |count| count > 0)?);
    }
    Ok(extras)
}

fn misfit() -> LoadError {
    damaged("an agent's state does not fit its plan")
}

fn require(valid: bool) -> Result<(), LoadError> {
    if valid { Ok(()) } else { Err(misfit()) }
}

/// Up to eight: a byte that says which are not empty, and then those.
#[inline]
fn write_masks<const N: usize>(masks: [Lanes; N], out: &mut Writer) {
    out.value(lanes_where(masks.iter().map(|mask| *mask != 0)) as u8);
    masks.into_iter().filter(|mask| *mask != 0).for_each(|mask| out.value(mask));
}

fn read_masks<const N: usize>(within: Lanes, input: &mut Reader) -> Result<[Lanes; N], LoadError> {
    let mut masks = [0; N];
    for number in each(input.value::<u8>()?.into()) {
        *masks.get_mut(number).ok_or_else(misfit)? = input.value()?;
    }
    require(masks.iter().all(|lanes| lanes & !within == 0))?;
    Ok(masks)
}

#[inline]
fn write_column<T: Pod>(values: &[T; BLOCK], lanes: Lanes, out: &mut Writer) {
    if lanes == Lanes::MAX {
        return out.values(values);
    }
    let mut packed = [T::zeroed(); BLOCK];
    packed.iter_mut().zip(each(lanes)).for_each(|(packed, index)| *packed = values[index]);
    out.values(&packed[..lanes.count_ones() as usize]);
}

fn read_column<T: Pod>(
    values: &mut [T; BLOCK],
    lanes: Lanes,
    input: &mut Reader,
    valid: impl Fn(T) -> bool,
) -> Result<(), LoadError> {
    each(lanes).try_for_each(|index| {
        values[index] = input.value()?;
        require(valid(values[index]))
    })
}

/// Without the mask of the lanes present.
#[inline]
fn write_sparse<T: Pod + PartialEq>(sparse: &Sparse<T>, out: &mut Writer) {
    if sparse.present() != 0 {
        out.value(u8::from(sparse.values().is_err()));
        match sparse.values() {
            Ok(values) => write_column(values, sparse.present(), out),
            Err(uniform) => out.value(uniform),
        }
    }
}

fn read_sparse<T: Pod + PartialEq + Default>(
    present: Lanes,
    input: &mut Reader,
    valid: impl Fn(T) -> bool,
) -> Result<Sparse<T>, LoadError> {
    let mut sparse = Sparse::default();
    let uniform = present != 0 && input.value::<u8>()? != 0;
    let mut read_for = |lanes| {
        let value = input.value()?;
        sparse.set(lanes, value);
        require(valid(value))
    };
    if uniform {
        read_for(present)?
    } else {
        each(present).try_for_each(|index| read_for(lane(index)))?
    }
    Ok(sparse)
}
