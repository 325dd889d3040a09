//! Names that are taken as actions, layers or arguments, but look like something else.

use foldhash::{HashMap, HashSet};

use crate::plan::Plan;
use crate::plan::diagnostic::Report;
use crate::plan::duration::Duration;
use crate::plan::source::Text;
use crate::plan::syntax::draft::{Draft, StepDraft};
use crate::plan::wording::{did_you_mean, nearest, quoted};

/// Comparing every name with every other is quadratic, so only this many are compared.
const MOST_NAMES_COMPARED: usize = 256;

pub fn lint(draft: &Draft, plan: &Plan, report: &mut Report) {
    near_miss_actions(draft, plan, report);
    conditions_as_actions(draft, plan, report);
    code_as_actions(draft, plan, report);
    swapped_letters("layer", draft.drives.iter().filter_map(|drive| drive.layer.as_ref()), report);
    swapped_letters("argument", draft.runs().flat_map(|run| &run.with).map(|(name, _)| name), report);
}

/// Nothing declares these, so a slip makes a new one. Names such as `arm_l` and `arm_r` are one edit apart on purpose.
fn swapped_letters<'a>(kind: &str, names: impl Iterator<Item = &'a Text>, report: &mut Report) {
    let mut by_letters: HashMap<Vec<char>, &str> = HashMap::default();
    for name in names.take(MOST_NAMES_COMPARED) {
        let mut letters = Vec::from_iter(name.value.to_lowercase().chars());
        letters.sort_unstable();
        let first = *by_letters.entry(letters).or_insert(&name.value);
        if first != name.value && first.len() > 3 && nearest(&name.value, [first], 1).is_some() {
            let (name_shown, first) = (quoted(&name.value), quoted(first));
            report.warning(name.at, format!("{name_shown} is another {kind} than {first}; is one misspelt?"));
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
        // A used file's action is gone once a later file has replaced the routine that ran it.
        if hint.is_empty() && !report.is_own(name.at) {
            continue;
        }
        report.warning(
            name.at,
            format!("`instant` lists {}, which is not an action of this plan{hint}", quoted(&name.value)),
        );
    }
}

fn code_as_actions(draft: &Draft, plan: &Plan, report: &mut Report) {
    let actions: HashSet<&str> = plan.actions.iter().map(|action| action.name.as_str()).collect();
    for name in draft.targets().filter(|name| actions.contains(name.value.as_str())) {
        let advice = match name.value.as_str() {
            text if text.ends_with("()") => "write it without the brackets",
            text if text.contains(", ") && !text.contains('(') => "list a sequence as `steps = [\"a\", \"b\"]`",
            text if text.strip_prefix("wait ").is_some_and(|rest| Duration::parse(rest).is_ok()) => {
                "a pause is a step such as { wait = \"2s\" }"
            }
            _ => continue,
        };
        report.warning(name.at, format!("{} is taken as the name of one action; {advice}", quoted(&name.value)));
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
    let in_patterns: HashSet<usize> = in_patterns.filter_map(StepDraft::as_run).map(|run| run.target.at).collect();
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
