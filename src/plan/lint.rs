//! Warnings: what a plan may say, but its designer is unlikely to mean.

use foldhash::HashSet;

use super::compile::reach;
use super::diagnostic::Report;
use super::duration::Duration;
use super::expr::{Comparison, Condition, Term, Test};
use super::ids::numbered;
use super::model::{Arbiter, Choice, Drive, Plan, Step, Target};
use super::syntax::PLAN_KEYS;
use super::syntax::draft::{Draft, StepDraft, Text};
use super::wording::{did_you_mean, nearest, quoted};

/// Comparing every name with every other is quadratic, so only this many are compared.
const MOST_NAMES_COMPARED: usize = 256;

pub(super) fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    // A refused key or condition leaves holes that the other warnings would mistake for design.
    let is_whole = !report.has_errors();
    near_miss_actions(draft, plan, report);
    conditions_as_actions(draft, plan, report);
    if !is_whole {
        return;
    }
    unused_senses(draft, plan, report);
    finished_at_spawn(draft, plan, report);
    unused_definitions(draft, plan, report);
    numbers_that_name_no_value(draft, plan, report);
    unreachable_steps(draft, plan, report);
    let always_able = plan.drives.iter().filter(|drive| is_always_able(plan, drive)).max_by_key(|drive| drive.priority);
    for (drive, written) in plan.drives.iter().zip(&draft.drives) {
        let name = quoted(&drive.name);
        if let Some(why) = why_never_runs(plan, drive, always_able) {
            report.warning(written.name.at, format!("the drive {name} can never run: {why}"));
        } else if let Some(why) = why_never_ends(plan, drive, written.until.is_some()) {
            report
                .warning(written.name.at, format!("the drive {name} can never end unless the game signals it: {why}"));
        }
    }
}

fn near_miss_actions(draft: &Draft, plan: &Plan, report: &mut Report) {
    let competences = draft.competences.iter().map(|competence| competence.name.value.as_str());
    let definitions = competences.chain(draft.patterns.iter().map(|pattern| pattern.name.value.as_str()));
    let actions: HashSet<&str> = plan.actions.iter().map(|action| action.name.as_str()).collect();
    for name in draft.targets().filter(|name| actions.contains(name.value.as_str())).take(MOST_NAMES_COMPARED) {
        let most_edits = (name.value.len() / 4).min(2);
        if let Some(meant) = nearest(&name.value, definitions.clone(), most_edits) {
            let (name_shown, meant) = (quoted(&name.value), quoted(meant));
            report.warning(name.at, format!("{name_shown} is taken as an action, since no competence or pattern has that name; did you mean {meant}?"));
        }
    }
    for name in draft.instant.iter().filter(|name| !actions.contains(name.value.as_str())).take(MOST_NAMES_COMPARED) {
        let hint = did_you_mean(&name.value, plan.actions.iter().map(|action| action.name.as_str()));
        report.warning(
            name.at,
            format!("`instant` lists {}, which is not an action of this plan{hint}", quoted(&name.value)),
        );
    }
}

fn conditions_as_actions(draft: &Draft, plan: &Plan, report: &mut Report) {
    let reads_as_a_condition = |name: &&Text| {
        let mut words = name.value.split([' ', '(', ')', '!']).filter(|word| !word.is_empty());
        let is_logic = |word: &str| ["and", "or", "not", "&&", "||"].contains(&word);
        let has_logic = name.value.starts_with('!') || words.clone().any(is_logic);
        let has_a_sense =
            name.value.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| plan.sense_number(it).is_some());
        let is_comparison = name.value.contains(['<', '>', '=']);
        has_a_sense && (is_comparison || (has_logic && words.all(|it| is_logic(it) || plan.sense_number(it).is_some())))
    };
    let in_patterns = draft.patterns.iter().flat_map(|pattern| &pattern.steps);
    let in_patterns: HashSet<usize> =
        in_patterns.filter_map(|step| if let StepDraft::Do(name) = step { Some(name.at) } else { None }).collect();
    for name in draft.targets().filter(reads_as_a_condition) {
        let advice =
            if in_patterns.contains(&name.at) { "write it as { check = \"...\" }" } else { "put it in `when`" };
        let name_shown = quoted(&name.value);
        report.warning(
            name.at,
            format!("{name_shown} is taken as the name of an action; if it is a condition, {advice}"),
        );
    }
}

fn finished_at_spawn(draft: &Draft, plan: &Plan, report: &mut Report) {
    if let Some(goal) = &draft.goal
        && plan.program.holds_for(plan.goal, |sense| plan.senses[usize::from(sense)].start)
    {
        let message = "the plan's `goal` holds on the senses' starting values, so an agent finishes for good unless the \
                       frame that spawns it also sets them";
        report.warning(goal.at, message);
    }
}

fn unused_senses(draft: &Draft, plan: &Plan, report: &mut Report) {
    let mut is_used = vec![false; draft.senses.len()];
    for test in plan.program.tests() {
        let Test::Compare(left, _, right) = test else { continue };
        for term in left.iter().chain(right) {
            if let Term::Sense(sense) = term {
                is_used[usize::from(*sense)] = true;
            }
        }
    }
    for (sense, _) in draft.senses.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
        let (name, is_plans_key) = (quoted(&sense.name.value), PLAN_KEYS.contains(&sense.name.value.as_str()));
        let hint = if is_plans_key { "; if it is the plan's own key, move it above [senses]" } else { "" };
        report.warning(sense.name.at, format!("the sense {name} is unused: no condition reads it{hint}"));
    }
}

fn unused_definitions(draft: &Draft, plan: &Plan, report: &mut Report) {
    let reach = reach(plan, plan.drives.iter().map(|drive| drive.target));
    let competences =
        numbered(&draft.competences).map(|(number, it)| ("competence", &it.name, Target::Competence(number)));
    let patterns = numbered(&draft.patterns).map(|(number, it)| ("pattern", &it.name, Target::Pattern(number)));
    for (kind, name, _) in competences.chain(patterns).filter(|(.., target)| !reach.targets.contains(target)) {
        report.warning(name.at, format!("the {kind} {} is unused: no drive leads to it", quoted(&name.value)));
    }
}

fn numbers_that_name_no_value(draft: &Draft, plan: &Plan, report: &mut Report) {
    for test in plan.program.tests() {
        let Test::Compare(left, Comparison::Equal | Comparison::NotEqual, right) = test else { continue };
        let (([Term::Sense(sense)], [Term::Number(bits)]) | ([Term::Number(bits)], [Term::Sense(sense)])) =
            (&left[..], &right[..])
        else {
            continue;
        };
        let (sense, number) = (&draft.senses[usize::from(*sense)], f32::from_bits(*bits));
        let names_one = number.fract() == 0.0 && (0.0..sense.choices.len() as f32).contains(&number);
        if !sense.choices.is_empty() && !names_one {
            let name = quoted(&sense.name.value);
            report
                .warning(sense.name.at, format!("{name} is compared with {number}, which is none of its named values"));
        }
    }
}

fn unreachable_steps(draft: &Draft, plan: &Plan, report: &mut Report) {
    for (competence, written) in plan.competences.iter().zip(&draft.competences) {
        let mut choices = competence.choice_ids().map(|choice| &plan.choices[choice]);
        if let Some(last) = choices.position(always_acts)
            && let Some(next) = written.steps.get(last + 1)
        {
            let before = quoted(&written.steps[last].target.value);
            report.warning(
                next.target.at,
                format!("this step is never reached: {before} before it has no `when` or `tries`"),
            );
        }
    }
}

fn always_acts(choice: &Choice) -> bool {
    choice.when == Condition::ALWAYS && choice.tries.is_none() && matches!(choice.target, Target::Action(_))
}

fn never(plan: &Plan, condition: Condition) -> bool {
    plan.program.is_impossible(&[(condition, true)])
}

fn always(plan: &Plan, condition: Condition) -> bool {
    plan.program.is_impossible(&[(condition, false)])
}

fn is_always_able(plan: &Plan, drive: &Drive) -> bool {
    let has_action = match drive.target {
        Target::Action(_) => true,
        Target::Pattern(pattern) => {
            matches!(plan.pattern_steps(pattern).next(), Some(Step::Do(Target::Action(_))))
        }
        Target::Competence(competence) => {
            let competence = &plan.competences[competence];
            let mut choices = competence.choice_ids().map(|choice| &plan.choices[choice]);
            competence.goal == Condition::NEVER && choices.any(always_acts)
        }
    };
    has_action
        && drive.cooldown == Duration::Ticks(0)
        && matches!(drive.every, Duration::Ticks(0 | 1))
        && always(plan, drive.when)
        && always(plan, drive.only_if)
        && never(plan, drive.until)
}

fn why_never_runs(plan: &Plan, drive: &Drive, always_able: Option<&Drive>) -> Option<String> {
    let cannot_arm_by = |condition| plan.program.is_impossible(&[(condition, true), (drive.until, false)]);
    let unless_signalled = if drive.arbiter == Arbiter::Ramp { ", so only an URGENT signal would arm it" } else { "" };
    if let Some(above) = always_able.filter(|above| above.priority > drive.priority) {
        Some(format!("{} has a higher priority and can always run", quoted(&above.name)))
    } else if drive.actions.is_empty() {
        Some("its `do` leads to no action".to_owned())
    } else if never(plan, drive.only_if) {
        Some("its `only_if` never holds".to_owned())
    } else if always(plan, drive.until) {
        Some("its `until` always holds".to_owned())
    } else if drive.arbiter == Arbiter::None && plan.program.is_impossible(&[(drive.when, true), (drive.only_if, true)])
    {
        Some("its `when` and `only_if` never hold together".to_owned())
    } else if !(cannot_arm_by(drive.when) && cannot_arm_by(drive.urgent)) {
        None
    } else if never(plan, drive.when) {
        Some(format!("its `when` never holds{unless_signalled}"))
    } else {
        Some(format!("its `until` holds whenever its `when` does{unless_signalled}"))
    }
}

fn why_never_ends(plan: &Plan, drive: &Drive, has_until: bool) -> Option<&'static str> {
    if !has_until {
        let is_latch = matches!(drive.arbiter, Arbiter::StrictLatch | Arbiter::FlexibleLatch);
        return is_latch.then_some("it is a latch with no `until`");
    }
    if !never(plan, drive.until) {
        None
    } else if never(plan, drive.until_done) {
        Some("its `until` never holds")
    } else {
        loops_for_ever(plan, drive.target).then_some("its `until` needs `done`, but its pattern loops")
    }
}

fn loops_for_ever(plan: &Plan, mut target: Target) -> bool {
    let mut seen = HashSet::default();
    while let Target::Pattern(pattern) = target {
        if !seen.insert(pattern) {
            return true;
        }
        let Some(last) = plan.pattern_targets(pattern).last() else { break };
        target = last;
    }
    false
}
