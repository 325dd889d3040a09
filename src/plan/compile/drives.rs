//! Compiles drives with their ramps and slots, and ranks them by layer and priority.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use foldhash::HashMap;

use super::expressions::Expressions;
use crate::plan::diagnostic::Report;
use crate::plan::expr::{Condition, Done};
use crate::plan::ids::{DriveId, LayerId, SlotId, numbered};
use crate::plan::model::{Arbiter, Drive, Layer, Plan, Ramp, Slot, Span, Target};
use crate::plan::source::Text;
use crate::plan::syntax::draft::{Draft, DriveDraft, Increment, RampDraft, SlotDraft};
use crate::plan::{did_you_mean, quoted};

/// `goals` are by definition.
pub(super) fn compile<'a>(
    draft: &'a Draft,
    plan: &mut Plan,
    targets: &HashMap<&str, Target>,
    goals: &[Option<Condition>],
    expressions: &mut Expressions<'a>,
) {
    let plan_ramp = ramp(&draft.ramp, Ramp::default(), expressions);
    for SlotDraft { name, size, per } in &draft.slots {
        expressions.place = format!("slot.{}", name.value);
        plan.slots.push(Slot { name: name.value.clone(), size: *size, per: expressions.id("per", per.as_ref()) });
    }
    plan.layers.push(Layer::default());
    for written in &draft.drives {
        let name = &written.name;
        if plan.drive_ids.insert(name.value.clone(), plan.drives.len().into()).is_some() {
            expressions.report.error(name.at, format!("there is already a drive named {}", quoted(&name.value)));
        }
        check_arbiter_keys(written, expressions.report);
        expressions.place = format!("drive.{}", name.value);
        let target = targets[written.target().value.as_str()];
        let goal = plan.definition_number(target).and_then(|number| *goals.get(number)?);
        let mut drive = drive(written, target, goal, expressions);
        let own_ramp = written.ramp.as_ref().map(|ramp| &ramp.value);
        drive.ramp = own_ramp.map_or(plan_ramp, |own| ramp(own, plan_ramp, expressions));
        let gain = own_ramp.and_then(|own| own.gain.as_ref()).or(draft.ramp.gain.as_ref());
        drive.gain = expressions.formula("gain", gain.filter(|_| drive.arbiter == Arbiter::Ramp));
        drive.layer = written.layer.as_ref().map_or(LayerId::MAIN, |name| layer(&mut plan.layers, &name.value));
        drive.slot = written.slot.as_ref().and_then(|name| slot(&plan.slots, name, expressions.report));
        plan.drives.push(drive);
    }
    for layer in plan.layer_ids() {
        plan.layers[layer].ranks = ranks(draft, plan, layer, expressions.report);
    }
}

/// Naming a layer makes it.
fn layer(layers: &mut Vec<Layer>, name: &str) -> LayerId {
    let known = layers.iter().position(|layer| layer.name == name);
    LayerId::from(known.unwrap_or_else(|| {
        layers.push(Layer { name: name.to_owned(), ranks: Vec::new() });
        layers.len() - 1
    }))
}

fn slot(slots: &[Slot], name: &Text, report: &mut Report) -> Option<SlotId> {
    let number = slots.iter().position(|slot| slot.name == name.value);
    if number.is_none() {
        let hint = did_you_mean(&name.value, slots.iter().map(|slot| slot.name.as_str()));
        let hint = if hint.is_empty() { "; declare it as [slot.NAME], with a `size`" } else { &hint };
        report.error(name.at, format!("unknown slot {}{hint}", quoted(&name.value)));
    }
    number.map(SlotId::from)
}

fn check_arbiter_keys(draft: &DriveDraft, report: &mut Report) {
    for (key, at, needed) in [
        ("urgent", draft.urgent.as_ref().map(|it| it.at), Arbiter::Ramp),
        ("ramp", draft.ramp.as_ref().map(|it| it.at), Arbiter::Ramp),
        ("hold_if", draft.hold_if.as_ref().map(|it| it.at), Arbiter::FlexibleLatch),
    ] {
        if let Some(at) = at.filter(|_| draft.arbiter.is_some_and(|arbiter| arbiter != needed)) {
            report.error(at, format!("`{key}` is only for a drive with arbiter = \"{}\"", needed.name()));
        }
    }
}

/// All but its ramp, its layer, its slot and what it can reach.
fn drive<'a>(
    draft: &'a DriveDraft,
    target: Target,
    goal: Option<Condition>,
    expressions: &mut Expressions<'a>,
) -> Drive {
    let when = expressions.condition("when", draft.when.as_ref(), Condition::ALWAYS);
    let only_if = expressions.condition("only_if", draft.only_if.as_ref(), Condition::ALWAYS);
    let [until, until_done] = [false, true].map(|is_done| {
        let default = if is_done { Some(Condition::ALWAYS) } else { goal };
        let own = expressions.condition_with("until", draft.until.as_ref(), Done::Is(is_done));
        own.or(default.filter(|_| draft.has_steps)).unwrap_or(Condition::NEVER)
    });
    expressions.report.needs_format_2 |= matches!(target, Target::Competence(_)) && expressions.notes.has_read_done;
    expressions.notes.has_read_done = false;
    let cooldown = expressions.span_or_ticks("cooldown", draft.cooldown.as_ref()).unwrap_or(Span::ticks(0));
    Drive {
        name: draft.name.value.clone(),
        priority: draft.priority,
        arbiter: draft.arbiter.unwrap_or(Arbiter::Ramp),
        when,
        only_if,
        until,
        until_done,
        urgent: expressions.condition("urgent", draft.urgent.as_ref(), Condition::NEVER),
        hold_if: expressions.condition("hold_if", draft.hold_if.as_ref(), Condition::NEVER),
        target,
        cooldown,
        retry_after: expressions.span("retry_after", draft.retry_after.as_ref()).unwrap_or(cooldown),
        every: expressions.span_or_ticks("every", draft.every.as_ref()).unwrap_or(Span::ticks(1)),
        delay: expressions.span("delay", draft.delay.as_ref()),
        forget_after: expressions.span("forget_after", draft.forget_after.as_ref()),
        forgets_on_fail: draft.forgets_on_fail,
        breaks_in: draft.breaks_in,
        resume: draft.resume.unwrap_or(true),
        ramp: Ramp::default(),
        gain: None,
        layer: LayerId::MAIN,
        slot: None,
        shape: 0,
        no_repeats: Vec::new(),
        watched: None,
        actions: Vec::new(),
        first_behaviour: 0,
        levels: Vec::new(),
    }
}

fn ramp<'a>(draft: &'a RampDraft, mut ramp: Ramp, expressions: &mut Expressions<'a>) -> Ramp {
    for (written, number) in
        [(&draft.base, &mut ramp.base), (&draft.multiplier, &mut ramp.multiplier), (&draft.ceiling, &mut ramp.ceiling)]
    {
        *number = written.as_ref().map_or(*number, |written| written.value);
    }
    ramp.stickiness = draft.stickiness.unwrap_or(ramp.stickiness);
    (ramp.increment, ramp.is_per_second) = match &draft.increment {
        Some(Increment::PerTick(increment)) => (*increment, false),
        Some(Increment::Written(text)) => increment(text, expressions),
        None => (ramp.increment, ramp.is_per_second),
    };
    let doubling = expressions.span("doubling", draft.doubling.as_ref());
    let report = &mut *expressions.report;
    match (doubling, &draft.doubling) {
        (Some(span @ Span::Fixed(time)), _) if !span.is_zero() => ramp.doubling = Some(time),
        (Some(_), Some(time)) => report.error(time.at(), "`doubling` must be a fixed time above 0, such as \"0.25s\""),
        _ => {}
    }
    if let Some(culprit) = draft.ceiling.as_ref().or(draft.base.as_ref())
        && ramp.ceiling <= ramp.base
    {
        report.error(culprit.at, format!("`ceiling` ({:?}) must be above `base` ({:?})", ramp.ceiling, ramp.base));
    }
    if let Some(at) = draft.doubling.as_ref().map(|it| it.at()).or(draft.multiplier.as_ref().map(|it| it.at))
        && ramp.doubling.is_some()
        && ramp.multiplier < 1.0
    {
        report.error(
            at,
            format!("`doubling` needs a `multiplier` of at least 1, and this ramp's is {:?}", ramp.multiplier),
        );
    }
    ramp
}

/// The number, and whether it is for each second.
fn increment<'a>(written: &'a Text, expressions: &mut Expressions<'a>) -> (f64, bool) {
    expressions.report.needs_format_2 = true;
    let text = expressions.resolved(written);
    let (number, unit) =
        text.value.split_once('/').map_or((&*text.value, None), |(number, unit)| (number, Some(unit.trim())));
    let is_known_form = unit.map_or(text.at != written.at, |unit| ["s", "sec", "second"].contains(&unit));
    let number = f64::from_str(number.trim()).ok().filter(|it| *it > 0.0 && it.is_finite() && is_known_form);
    if number.is_none() {
        let message =
            "`increment` must be a number above 0 for each tick, or text such as \"3/s\"; to vary it, use `gain`";
        expressions.report.error(written.at, message);
    }
    (number.unwrap_or(1.0), unit.is_some())
}

fn ranks(draft: &Draft, plan: &Plan, layer: LayerId, report: &mut Report) -> Vec<Vec<DriveId>> {
    let family = |arbiter| match arbiter {
        Arbiter::Ramp => "a ramp",
        Arbiter::StrictLatch | Arbiter::FlexibleLatch => "a latch",
        Arbiter::None => "\"none\"",
    };
    let mut ranks: BTreeMap<Reverse<i64>, Vec<DriveId>> = BTreeMap::new();
    for (number, drive) in numbered::<DriveId, _>(&draft.drives) {
        let Some(arbiter) = drive.arbiter.filter(|_| plan.drives[number].layer == layer) else { continue };
        let rank = ranks.entry(Reverse(drive.priority)).or_default();
        if let Some(first) = rank.first().map(|first| &plan.drives[*first])
            && family(first.arbiter) != family(arbiter)
        {
            let message = format!(
                "{} is {} but {}, also at priority {}, is {}; drives of one priority must be all ramps, all latches or all \"none\"",
                quoted(&drive.name.value),
                family(arbiter),
                quoted(&first.name),
                drive.priority,
                family(first.arbiter),
            );
            report.error(drive.name.at, message);
        }
        rank.push(number);
    }
    ranks.into_values().collect()
}
