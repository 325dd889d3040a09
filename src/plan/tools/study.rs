//! A plan with its wording beside it, so that an agent's state can be told in the designer's own words.

use std::ops::Range;

use super::written::read_again;
use crate::plan::compile::compile;
use crate::plan::expr::{self, Condition, Done, Notes, Piece, Pieces, Usage, Vocabulary};
use crate::plan::source::{At, Source, Text};
use crate::plan::syntax::draft::Draft;
use crate::plan::{Plan, PlanError, PlanLimits, did_you_mean, quoted};

/// Its plan lays an agent's state out as any other from the same source does, and can also work out each piece.
pub(crate) struct Study {
    pub plan: Plan,
    pub draft: Draft,
    pieces: Pieces,
}

impl Study {
    pub fn of(source: &Source) -> Result<Study, PlanError> {
        let ((draft, mut report), mut pieces) = (read_again(source, false)?, Some(Pieces::default()));
        match compile(&draft, &PlanLimits::HIGHEST, &mut pieces, &mut report).zip(pieces) {
            Some((plan, pieces)) if !report.has_errors() => Ok(Study { plan, draft, pieces }),
            _ => Err(report.into_error()),
        }
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces.all
    }

    /// The positions of an expression's pieces. A constant has none. Only a drive's `until` has others if it `is_done`.
    pub fn pieces_of(&self, text: &Text, is_done: bool) -> Range<usize> {
        self.pieces.expressions.get(&(text.at, text.value.clone(), is_done)).cloned().unwrap_or_default()
    }
}

/// A condition that someone asks of a plan's agents. Its plan can work that out, and must never tick.
#[derive(Debug)]
pub(crate) struct Question {
    pub plan: Plan,
    pub condition: Condition,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct BadQuestion {
    message: String,
    /// How much of its text made sense.
    understood: usize,
}

impl BadQuestion {
    /// Of several plans' answers to one text, the highest is likeliest to be from the plan that was meant.
    pub fn closeness(&self) -> (usize, bool) {
        (self.understood, self.message.contains("did you mean"))
    }
}

impl Question {
    pub fn new(source: &Source, text: &str) -> Result<Question, BadQuestion> {
        let bad = |message: String, understood: usize| BadQuestion { message, understood };
        let Study { mut plan, draft, .. } = Study::of(source).map_err(|error| bad(error.to_string(), 0))?;
        let vocabulary = Vocabulary {
            senses: &plan.senses,
            sense_numbers: &plan.sense_numbers,
            ids: &plan.ids,
            id_numbers: &plan.id_numbers,
            defines: draft.defines.iter().map(|(name, text)| (name.value.as_str(), text)).collect(),
            limits: &PlanLimits::default(),
        };
        let usage = Usage { site: "question", done: Done::Forbidden, target: None, is_argument: false };
        let (text, mut notes) = (At { value: text.to_owned(), at: 0 }, Notes::default());
        plan.program.reopen();
        let condition = expr::condition(&text, usage, &vocabulary, &mut plan.program, &mut notes);
        let condition = condition.ok_or_else(|| bad(notes.errors[0].message.clone(), notes.errors[0].at))?;

        if let Some(sample) = plan.program.samples().get(plan.layout.samples.len()) {
            let timer = quoted(&sample.text);
            return Err(bad(format!("the plan has no {timer}, so nothing has kept that time"), text.value.len()));
        }
        let known =
            || plan.behaviours.iter().flat_map(|it| [it.drive.as_str(), &it.action]).filter(|it| !it.is_empty());
        if let Some(name) = asked_names(&plan).iter().find(|name| known().all(|known| known != *name)) {
            let hint = did_you_mean(name, known());
            return Err(bad(format!("the plan has no drive or action {}{hint}", quoted(name)), text.value.len()));
        }
        Ok(Question { plan, condition })
    }

    /// Those that it asks `doing` about. No register holds them.
    pub fn doing(&self) -> &[String] {
        asked_names(&self.plan)
    }
}

fn asked_names(plan: &Plan) -> &[String] {
    &plan.program.doing()[plan.layout.doing.len()..]
}
