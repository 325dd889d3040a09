//! Drives that do as the tick rules say, and so surprise their authors. docs/cookbook.md has a recipe for each.

use super::never::is_always_able;
use super::targets::{self, Trigger};
use crate::plan::diagnostic::Report;
use crate::plan::expr::{Condition, Term};
use crate::plan::ids::ActionId;
use crate::plan::model::{Arbiter, Drive, Span, Step, Target};
use crate::plan::syntax::draft::{Draft, DriveDraft};
use crate::plan::{Plan, SenseKind, quoted};

/// One drive, among those that it competes with.
struct Setting<'a> {
    plan: &'a Plan,
    draft: &'a Draft,
    drive: &'a Drive,
    written: &'a DriveDraft,
    /// Some of the others of its priority.
    rivals: Vec<&'a Drive>,
    is_above_another: bool,
    /// By test.
    has_random: &'a [bool],
}

/// Comparing every drive with every other is quadratic.
const MOST_RIVALS_COMPARED: usize = 32;

/// Where to point, and the end of a sentence about the drive.
type Finding = Option<(usize, String)>;

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    let has_random = &plan.program.tests_with(|term| matches!(term, Term::Random(_)));
    let ranks = plan.layers.iter().flat_map(|layer| layer.ranks.iter().zip((0..layer.ranks.len()).rev()));
    for (rank, ranks_below) in ranks {
        for &id in rank {
            let (drive, written) = (&plan.drives[id], &draft.drives[id]);
            let rivals =
                rank.iter().filter(|it| **it != id).take(MOST_RIVALS_COMPARED).map(|it| &plan.drives[*it]).collect();
            let setting =
                Setting { plan, draft, drive, written, rivals, is_above_another: ranks_below > 0, has_random };
            let checks = [
                stays_armed_for_ever,
                starves_a_rival,
                never_gives_way,
                retries_at_once,
                never_rests,
                puts_a_trigger_off,
                sets_out_for_no_one,
                keeps_in_step,
                follows_the_tick_rate,
                dithers_by_chance,
                lasts_only_for_an_event,
            ];
            for (at, message) in checks.into_iter().filter_map(|check| check(&setting)) {
                report.warning(at, format!("the drive {} {message}", quoted(&drive.name)));
            }
        }
    }
}

impl Setting<'_> {
    fn has_no_until(&self) -> bool {
        self.written.until.is_none() && !self.written.has_steps
    }

    fn ends_when_done(&self) -> bool {
        self.drive.until != self.drive.until_done
    }

    fn outclimbs(&self, rival: &Drive) -> bool {
        let ramp = self.drive.ramp;
        rival.urgent == Condition::NEVER
            && rival.gain.is_none()
            && rival.ramp.increment <= ramp.increment * ramp.multiplier.max(1.0)
            && rival.ramp.ceiling <= ramp.ceiling
    }

    /// An event without which `when` cannot hold.
    fn event_that_arms(&self) -> Option<u16> {
        let (program, when) = (&self.plan.program, self.drive.when);
        let is_event = |sense: u16| self.plan.senses()[usize::from(sense)].kind == SenseKind::Event;
        let senses = program
            .senses_read(when)
            .into_iter()
            .filter_map(|it| if let Term::Sense(sense) = it { Some(sense) } else { None });
        senses.filter(|&sense| is_event(sense) && program.needs(when, sense)).min()
    }

    /// What its `do` names, if that is an action, with arguments or without.
    fn only_action(&self) -> Option<ActionId> {
        let mut target = self.drive.target;
        if let Target::Competence(id) = target
            && self.draft.competences[id].of_drive.is_some()
        {
            target = self.plan.runs(target).next()?.1.target;
        }
        if let Target::Action(action) = target { Some(action) } else { None }
    }

    fn is_one_instant_action(&self) -> bool {
        self.only_action().is_some_and(|action| self.plan.actions[action].instant)
    }
}

/// A ramp among rivals is more likely to be one that the game signals.
fn stays_armed_for_ever(it: &Setting) -> Finding {
    let when = it.written.when.as_ref()?;
    (it.drive.arbiter == Arbiter::Ramp && it.has_no_until() && it.rivals.is_empty() && it.is_above_another).then(|| {
        let message = "goes on after its `when` stops holding, until the game signals its goal; give it an `until` \
                       or arbiter = \"none\", or write `until = false` if the game does signal";
        (when.at, message.to_owned())
    })
}

fn starves_a_rival(it: &Setting) -> Finding {
    let until = it.written.until.as_ref()?;
    let can_stick = it.drive.arbiter == Arbiter::Ramp
        && it.drive.when == Condition::ALWAYS
        && it.drive.until != Condition::NEVER
        && !it.ends_when_done()
        && matches!(it.drive.target, Target::Action(_));
    let rival = it.rivals.iter().find(|rival| it.outclimbs(rival)).filter(|_| can_stick)?;
    let message = format!(
        "outclimbs {} for as long as its `until` fails to come true; limit its time, as in \
         `steps = [{{ do = \"{}\", timeout = \"30s\" }}]`",
        quoted(&rival.name),
        it.plan.target_name(it.drive.target),
    );
    Some((until.at, message))
}

/// Those who know behaviour trees expect the file's order to rank the drives.
fn never_gives_way(it: &Setting) -> Finding {
    if !(it.has_no_until() && is_always_able(it.plan, it.drive)) {
        return None;
    }
    let rival = it.rivals.iter().find(|rival| match it.drive.arbiter {
        Arbiter::Ramp => rival.when != Condition::ALWAYS && rival.until_done != Condition::NEVER && it.outclimbs(rival),
        _ => rival.when != Condition::ALWAYS,
    })?;
    let message = format!(
        "has no end, so once it runs, {} cannot take over, whatever their order in the file; give it `priority = {}`, \
         or write `until = false` if the game signals its goal",
        quoted(&rival.name),
        it.drive.priority.saturating_sub(1),
    );
    Some((it.written.name.at, message))
}

fn retries_at_once(it: &Setting) -> Finding {
    let (plan, written) = (it.plan, it.written);
    let can_give_up = match it.drive.target {
        Target::Action(_) => false,
        Target::Competence(id) => plan.competences[id].choice_ids().all(|choice| plan.choices[choice].tries.is_some()),
        Target::Pattern(id) => {
            (plan.pattern_steps(id).skip_while(|step| !matches!(step, Step::Run(_)))).any(|step| match step {
                Step::Check { .. } => true,
                Step::Run(run) => {
                    run.scope.is_some_and(|id| plan.scopes[id].timeout.is_some() && !plan.scopes[id].optional)
                }
                _ => false,
            })
        }
    };
    // Forgetting is no help while `when` goes on holding.
    let can_forget =
        it.event_that_arms().is_some() || it.has_random[it.drive.when.index()] || it.drive.when == Condition::NEVER;
    let has_chosen =
        written.retry_after.is_some() || written.cooldown.is_some() || (can_forget && it.drive.forgets_on_fail);
    (can_give_up && !has_chosen && it.is_above_another && it.rivals.is_empty()).then(|| {
        let message = format!(
            "begins again on the tick that it gives up, so no lower drive gets a turn; add `retry_after = \"5s\"`{}",
            if can_forget { ", or `on_fail = \"forget\"`" } else { "" }
        );
        (written.target().at, message)
    })
}

fn never_rests(it: &Setting) -> Finding {
    let cooldown = it.written.cooldown.as_ref().filter(|_| !it.drive.cooldown.is_zero())?;
    (it.has_no_until() && it.only_action().is_some()).then(|| {
        let message = "has no `until`, so its `cooldown` begins only if the game signals its goal or a failure; \
                       add `until = \"done\"`";
        (cooldown.at(), message.to_owned())
    })
}

fn puts_a_trigger_off(it: &Setting) -> Finding {
    let (written, cooldown) = (it.written, it.written.cooldown.as_ref().filter(|_| !it.drive.cooldown.is_zero())?);
    let has_chosen = written.forget_after.is_some() || written.only_if.is_some() || it.drive.arbiter == Arbiter::None;
    // A drive that passes the id on has a warning of its own, which a `when` on the step silences.
    let has_chosen = has_chosen || targets::trigger(it.plan, it.drive) != Trigger::NotPassedOn;
    (written.when.is_some() && it.drive.until == Condition::NEVER && it.ends_when_done() && !has_chosen).then(|| {
        let message = "is armed by any `when` during its `cooldown`, and runs afterwards even if that is long past; \
                       add `forget_after = \"0s\"`";
        (cooldown.at(), message.to_owned())
    })
}

fn sets_out_for_no_one(it: &Setting) -> Finding {
    let (drive, written) = (it.drive, it.written);
    let rests = [(&written.cooldown, drive.cooldown), (&written.retry_after, drive.retry_after)];
    let rests = rests.into_iter().chain(drive.delay.map(|delay| (&written.delay, delay)));
    let rest = rests.filter(|(_, span)| !span.is_zero()).find_map(|(time, _)| time.as_ref())?;
    let Trigger::Untested(id) = targets::trigger(it.plan, drive) else { return None };
    let is_tested = [drive.only_if, drive.until].into_iter().any(|test| targets::reads(it.plan, test, id));
    (drive.arbiter != Arbiter::None && written.forget_after.is_none() && !is_tested).then(|| {
        let id = &it.plan.ids()[usize::from(id)].name;
        let message = format!(
            "stays armed while it waits, and then sets out even if {} has gone back to 0; add \
             `forget_after = \"0s\"`, or put `when = \"{}\"` on the step that passes it",
            quoted(id),
            id.escape_debug(),
        );
        (rest.at(), message)
    })
}

fn keeps_in_step(it: &Setting) -> Finding {
    let cooldown = it.written.cooldown.as_ref().filter(|_| !it.drive.cooldown.is_zero())?;
    let is_like_clockwork = matches!(it.drive.cooldown, Span::Fixed(_))
        && (it.drive.when, it.drive.only_if) == (Condition::ALWAYS, Condition::ALWAYS)
        && it.ends_when_done()
        && it.is_one_instant_action();
    (is_like_clockwork && it.drive.delay.is_none()).then(|| {
        let message = "runs on the same ticks for all agents that were spawned together; spread them out with a \
                       range, such as `delay = \"0s..5s\"`";
        (cooldown.at(), message.to_owned())
    })
}

fn follows_the_tick_rate(it: &Setting) -> Finding {
    let urgent = it.written.urgent.as_ref().filter(|_| it.drive.ramp.doubling.is_none() && !it.rivals.is_empty())?;
    let never_drops = |rival: &&Drive| rival.when == Condition::ALWAYS && rival.until_done == Condition::NEVER;
    (it.drive.ramp.is_per_second || (!it.has_no_until() && it.rivals.iter().any(never_drops))).then(|| {
        let message = "soars by the tick, so how soon it overtakes its rivals depends on the tick rate; under [ramp], \
                       give times such as `increment = \"3/s\"` and `doubling = \"0.15s\"`";
        (urgent.at, message.to_owned())
    })
}

fn dithers_by_chance(it: &Setting) -> Finding {
    let when = it.written.when.as_ref().filter(|_| it.drive.arbiter == Arbiter::None).zip(Some(it.drive.when));
    let only_if = it.written.only_if.as_ref().zip(Some(it.drive.only_if));
    let (text, _) = when.into_iter().chain(only_if).find(|(_, condition)| it.has_random[condition.index()])?;
    (!it.is_one_instant_action()).then(|| {
        let message = "would start and stop at random, since `random` is new on each tick; draw it into a memory with \
                       `set`, or use it in the `when` of a latch or a ramp";
        (text.at, message.to_owned())
    })
}

fn lasts_only_for_an_event(it: &Setting) -> Finding {
    let (plan, when) = (it.plan, it.written.when.as_ref().filter(|_| it.drive.arbiter == Arbiter::None)?);
    let event = it.event_that_arms()?;
    let can_outlast_it = it.is_one_instant_action() || it.drive.levels.iter().any(|level| level.has_uninterruptible);
    (!can_outlast_it).then(|| {
        let event = quoted(&plan.senses()[usize::from(event)].name);
        (when.at, format!("runs for one tick, since {event} holds no longer; make it a latch with `until = \"done\"`"))
    })
}
