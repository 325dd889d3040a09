//! Why a step was passed over, or ended, in words.

use std::fmt;

use super::outline::Node;
use crate::engine::Fate;
use crate::plan::expr::Piece;
use crate::plan::quoted;

/// More values than this make a sentence hard to read. The inspector shows them all beside it.
const MOST_CAUSES: usize = 4;

/// A piece's value as people read it.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub(crate) enum Shown {
    Truth(bool),
    /// A number, an id or a value's name, and whether it holds as a condition.
    Other(String, bool),
}

impl Shown {
    fn holds(&self) -> bool {
        let (Shown::Truth(holds) | Shown::Other(_, holds)) = self;
        *holds
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shown::Truth(holds) => holds.fmt(f),
            Shown::Other(text, _) => text.fmt(f),
        }
    }
}

/// One step on one tick.
pub struct Evidence<'a> {
    pub node: &'a Node,
    /// All of the plan's, and their values.
    pub pieces: &'a [Piece],
    pub values: &'a [Shown],
    /// What is left of its cooldown.
    pub cooling_seconds: f64,
}

impl Evidence<'_> {
    /// `None` for a step that was taken, or ran.
    pub fn sentence(&self, fate: Fate) -> Option<String> {
        let target = quoted(&self.node.title);
        Some(match fate {
            Fate::Taken | Fate::Ran | Fate::Done => return None,
            Fate::WhenFails => self.condition("when", "does not hold"),
            Fate::CheckFails => self.condition("check", "fails, which ends the pattern"),
            Fate::FailIfHolds => self.condition("fail if", "holds"),
            Fate::GoalHolds => self.condition("goal", "holds already"),
            Fate::NoWeight => self.condition("weight", "is not above 0"),
            Fate::UntilHolds if self.holds("until") => self.condition("until", "holds already"),
            Fate::UntilHolds => format!("the goal of {target} holds already"),
            Fate::Cooling => format!("it is cooling down for another {:.2} s", self.cooling_seconds),
            Fate::NoTriesLeft => "it has failed as often as its `tries` allow".to_owned(),
            Fate::WouldRepeat => "it ran last, and the competence has `no_repeat`".to_owned(),
            Fate::NotDrawn => "the draw fell on another step".to_owned(),
            Fate::LeadsNowhere => format!("{target} has no step that can run"),
            Fate::Circles => format!("the search had been in {target} already"),
            Fate::EndedByUntil if self.holds("until") => {
                format!("it is done, since {}", self.condition("until", "holds"))
            }
            Fate::EndedByUntil => format!("it is done, since the goal of {target} holds"),
            Fate::Lasted => "it is done, since its time is up".to_owned(),
            Fate::TimedOut => "it has failed, since its `timeout` is up".to_owned(),
            Fate::EndedByFailIf => format!("it was stopped, since {}", self.condition("fail if", "holds")),
            Fate::Stuck => format!("it was stopped, since {target} has no step that can run"),
        })
    }

    fn holds(&self, key: &str) -> bool {
        let mut clauses = self.node.clauses.iter().filter(|clause| clause.key == key);
        clauses.any(|it| if it.pieces.is_empty() { it.value != "false" } else { self.values[it.pieces.start].holds() })
    }

    /// Such as "`when hp < low` does not hold: `hp` is 50 and `low` is 20".
    fn condition(&self, key: &str, verdict: &str) -> String {
        let Some(clause) = self.node.clauses.iter().find(|clause| clause.key == key) else {
            return format!("its `{key}` {verdict}");
        };
        let mut causes = Vec::new();
        if !clause.pieces.is_empty() {
            self.gather_causes(clause.pieces.start, &mut causes);
        }
        let written = Vec::from_iter(clause.value.split_whitespace()).join(" ");
        let lead = format!("`{} {written}` {verdict}", key.replace(' ', "_"));
        match causes.split_last() {
            None => lead,
            Some((last, [])) => format!("{lead}: {last}"),
            Some((last, others)) => format!("{lead}: {} and {last}", others.join(", ")),
        }
    }

    /// The innermost pieces that settle a piece's value.
    fn gather_causes(&self, position: usize, causes: &mut Vec<String>) {
        let (piece, value) = (&self.pieces[position], &self.values[position]);
        let within = (position + 1..self.pieces.len()).take_while(|it| self.pieces[*it].depth > piece.depth);
        let parts = within.filter(|it| self.pieces[*it].depth == piece.depth + 1);
        let parts = Vec::from_iter(parts.filter(|it| !piece.is_logic || self.values[*it].holds() == value.holds()));
        if parts.is_empty() || matches!(value, Shown::Other(..)) {
            let cause = format!("{} is {value}", quoted(&piece.text));
            if causes.len() < MOST_CAUSES && !causes.contains(&cause) {
                causes.push(cause);
            }
            return;
        }
        for part in parts {
            self.gather_causes(part, causes);
        }
    }
}
