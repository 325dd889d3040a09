//! Expressions that are well formed, but do not say what they seem to.

use crate::plan::diagnostic::Report;
use crate::plan::expr::{Comparison, SampleKind, Term, Test};
use crate::plan::syntax::draft::Draft;
use crate::plan::{Plan, SenseKind, quoted};

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    numbers_that_name_no_value(draft, plan, report);
    values_of_different_lists(draft, plan, report);
    misread_functions(draft, plan, report);
}

fn numbers_that_name_no_value(draft: &Draft, plan: &Plan, report: &mut Report) {
    let compared = plan.program.tests().iter().filter_map(|test| {
        let Test::Compare(left, Comparison::Equal | Comparison::NotEqual, right) = test else { return None };
        let (([Term::Sense(sense)], [Term::Number(bits)]) | ([Term::Number(bits)], [Term::Sense(sense)])) =
            (&left[..], &right[..])
        else {
            return None;
        };
        Some((*sense, "compared with", f32::from_bits(*bits)))
    });
    let writes = plan.writes.iter().flat_map(|writes| &writes.numbers);
    let set = writes.filter_map(|(memory, formula)| Some((*memory, "set to", plan.program.constant(*formula)?)));
    for (sense, verb, number) in compared.chain(set) {
        let sense = &draft.senses[usize::from(sense)];
        let names_one = number.fract() == 0.0 && (0.0..sense.choices.len() as f32).contains(&number);
        if !sense.choices.is_empty() && !names_one {
            let name = quoted(&sense.name.value);
            report.warning(sense.name.at, format!("{name} is {verb} {number}, which is none of its named values"));
        }
    }
}

fn values_of_different_lists(draft: &Draft, plan: &Plan, report: &mut Report) {
    for test in plan.program.tests() {
        if let Test::Compare(left, _, right) = test
            && let ([Term::Sense(left)], [Term::Sense(right)]) = (&left[..], &right[..])
            && let [left, right] = [left, right].map(|sense| usize::from(*sense))
            && plan.senses[left].choices.iter().zip(&plan.senses[right].choices).any(|(left, right)| left != right)
        {
            let [one, other] = [left, right].map(|sense| quoted(&plan.senses[sense].name));
            let message =
                format!("{one} and {other} list different values, and are compared by place in the list, not by name");
            report.warning(draft.senses[left].name.at, message);
        }
    }
}

fn misread_functions(draft: &Draft, plan: &Plan, report: &mut Report) {
    let mut by_test: Vec<Option<&str>> = Vec::new();
    for test in plan.program.tests() {
        by_test.push(misreading(plan, test).or_else(|| test.parts().find_map(|part| by_test[part.index()])));
    }
    let of_drives = plan.drives.iter().zip(&draft.drives).flat_map(|(it, written)| {
        [
            (it.when, &written.when),
            (it.until, &written.until),
            (it.only_if, &written.only_if),
            (it.urgent, &written.urgent),
        ]
    });
    let of_steps = super::steps::runs(draft, plan).flat_map(|(run, written)| {
        let scope = run.scope.map(|id| &plan.scopes[id]).into_iter();
        let endings = scope.flat_map(|it| [(it.until, &written.until), (it.fail_if, &written.fail_if)]);
        endings.chain([(run.when, &written.when)])
    });
    let of_rules = plan.rules.iter().zip(&draft.rules).map(|(it, written)| (it.when, &written.when));
    for (condition, written) in of_drives.chain(of_steps).chain(of_rules) {
        if let Some((message, written)) = by_test[condition.index()].zip(written.as_ref()) {
            report.warning(written.at, message);
        }
    }
}

fn misreading(plan: &Plan, test: &Test) -> Option<&'static str> {
    let Test::Compare(left, comparison, right) = test else { return None };
    let ([function], [Term::Number(bits)]) = (&left[..], &right[..]) else { return None };
    let number = f32::from_bits(*bits);
    let sample = match *function {
        Term::Random(_) if number > 1.0 => return Some("`random` is below 1, so a chance of 30% is `random < 0.3`"),
        Term::Sample(id) => &plan.program.samples()[id],
        _ => return None,
    };
    let is_of_an_event = (plan.program.tests()[sample.of.index()].threshold()).is_some_and(|(sense, how, _)| {
        how == Comparison::NotEqual && plan.senses[usize::from(sense)].kind == SenseKind::Event
    });
    match sample.kind {
        SampleKind::Since if *comparison == Comparison::NotEqual && number == 0.0 => {
            Some("`since` is a time, and alone it means `not`; compare it, as in `since(sees_foe) < 5s`")
        }
        SampleKind::Held if is_of_an_event && number > 0.0 => {
            Some("an event lasts one tick, so `held` of it stays near 0; the time after it is `since`")
        }
        _ => None,
    }
}
