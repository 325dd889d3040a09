//! One drive's state in one block, but for its activations: three groups of masks, and then the values.

use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::snapshot::masks::{misfit, read_masks, read_sparse, require, write_masks, write_sparse};
use crate::engine::storage::{AgentMask, DriveFlags, DriveState, DriveStateMut, Stamps};
use crate::plan::Plan;
use crate::plan::ids::ChoiceId;
use crate::plan::model::{Drive, Step};

pub fn write(state: DriveState, drive: &Drive, out: &mut Writer) {
    // Between two ticks, those that were selected are those that are active.
    let DriveFlags {
        armed,
        begun,
        active,
        selected: _,
        instant,
        urgency_flag,
        urgent,
        failing,
        verdict,
        steady: _,
        counters_in_use,
    } = *state.flags;
    // Only a plan that needs format 2 has a verdict with the fourth bit.
    let [low, middle, high, _] = verdict;
    let (declared, level) = (state.declared, &state.declared.levels[0]);
    let (action, Stamps { low_bits, old }) = (state.get(declared.action), state.get(declared.action_started));
    let (place, spent) = (state.get(level.place), state.get(declared.stickiness_spent));
    let counter_of = |choice| Some(drive.levels[0].counters.binary_search(&ChoiceId(choice)).ok()? as u16);
    let blame = &state.get(level.blame).try_map(counter_of).unwrap_or_default();
    let (ready_at, gave_up_at) = (state.get(declared.ready_at), state.get(declared.gave_up_at));

    write_masks([armed, begun, active, instant, urgency_flag, urgent], out);
    write_masks([low, middle, high, action.present(), old.as_ref().map_or(AgentMask::NONE, |old| old.present())], out);
    write_masks(
        [place.present(), blame.present(), spent.present(), ready_at.present(), gave_up_at.present(), failing],
        out,
    );
    write_sparse(action, out);
    write_sparse(low_bits, out);
    if let Some(old) = old {
        write_sparse(old, out);
    }
    write_sparse(place, out);
    write_sparse(blame, out);
    write_sparse(spent, out);
    write_sparse(ready_at, out);
    write_sparse(gave_up_at, out);
    if failing.any() {
        out.value(u32::from(counters_in_use));
        for counts in &level.failures[..usize::from(counters_in_use)] {
            write_masks([state.get(*counts).present()], out);
            write_sparse(state.get(*counts), out);
        }
    }
}

/// Into a block that is new.
pub fn read(
    state: &mut DriveStateMut,
    plan: &Plan,
    drive: &Drive,
    live: AgentMask,
    input: &mut Reader,
) -> Result<(), LoadError> {
    let [armed, begun, active, instant, urgency_flag, urgent] = read_masks(live, input)?;
    let [low, middle, high, acting, acting_for_long] = read_masks(live, input)?;
    let [placed, blamed, spending, waiting, gave_up, failing] = read_masks(live, input)?;
    require(((begun | active | acting | placed | failing) & !armed).is_empty())?;
    require((acting_for_long & !acting).is_empty())?;

    let (declared, level) = (state.declared, &state.declared.levels[0]);
    let is_own_behaviour = |behaviour| drive.behaviours().contains(&usize::from(behaviour));
    state.put(declared.action, read_sparse(acting, input, is_own_behaviour)?);
    let low_bits = read_sparse(acting, input, |_| true)?;
    let old = read_sparse(acting_for_long, input, |_| true)?;
    state.put(declared.action_started, Stamps { low_bits, old: acting_for_long.any().then(|| Box::new(old)) });
    let is_a_place = |step| matches!(plan.steps.get(step as usize), Some(Step::Run(_)));
    state.put(level.place, read_sparse(placed, input, is_a_place)?);
    let choice_of = |counter: u16| Some(drive.levels[0].counters.get(usize::from(counter))?.0);
    state.put(level.blame, read_sparse(blamed, input, |_| true)?.try_map(choice_of).ok_or_else(misfit)?);
    state.put(declared.stickiness_spent, read_sparse(spending, input, |spent| spent <= drive.ramp.stickiness)?);
    state.put(declared.ready_at, read_sparse(waiting, input, |_| true)?);
    state.put(declared.gave_up_at, read_sparse(gave_up, input, |_| true)?);

    let counters = if failing.any() { input.value::<u32>()? as usize } else { 0 };
    require(counters <= level.failures.len())?;
    for counts in &level.failures[..counters] {
        let [counted] = read_masks(failing, input)?;
        state.put(*counts, read_sparse(counted, input, |count| count > 0)?);
    }
    let (verdict, counters_in_use) = ([low, middle, high, AgentMask::NONE], counters as u16);
    *state.flags = DriveFlags {
        armed,
        begun,
        active,
        selected: active,
        instant,
        urgency_flag,
        urgent,
        failing,
        verdict,
        steady: AgentMask::NONE,
        counters_in_use,
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::plan::model::Kind;
    use crate::plan::{EXAMPLE_PLANS, Plan};

    #[test]
    fn every_register_is_saved_or_is_only_for_people_to_see() {
        let saved = "value activation action action_started place blame stickiness_spent ready_at gave_up_at failures"
            .split(' ');
        let mut declared = BTreeSet::new();
        for (file, text) in EXAMPLE_PLANS {
            let plan = Plan::parse(text, file).unwrap();
            declared.extend(Kind::ALL.iter().flat_map(|kind| plan.layout.of_kind(*kind)).map(|it| it.field));
        }
        assert_eq!(declared, saved.chain(["entered_by", "losing_since"]).collect());
    }
}
