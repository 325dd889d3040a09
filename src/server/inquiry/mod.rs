//! Answers the inspector's questions about one world, on the replica that has it. Each answer is lines of JSON.
//!
//! Invariants:
//! - A question changes no world, and a world's task does no more for it than copy one agent.
//! - A plan's wording goes only to a token that may use that plan.

mod breakpoints;
mod listing;
mod question;
mod samples;
mod story;

pub(super) use question::Inquiry;
use question::{Lines, Question};

use crate::server::error::{Result, ServerError};

impl Inquiry {
    pub async fn answer(self, question: &str) -> Result<Lines> {
        let line = match serde_json::from_str(question).map_err(ServerError::UnreadableQuestion)? {
            Question::Watch { agent } => return self.watch(agent.0).await,
            Question::Track { agent, hold, edit } => return self.track(agent.0, hold, edit).await,
            Question::Break { breakpoints, hold, after } => return self.break_on(breakpoints, hold, after),
            Question::Hold { around } => self.hold(around).await?,
            Question::WhatIf { hold, edit } => self.what_if(hold, edit).await?,
            Question::Test { agent, plan, hold, ticks } => self.test(agent.0, &plan, hold, ticks).await?,
            Question::Find(filter) => self.find(&filter).await?,
            Question::Gone(filter) => self.gone(filter).await?,
        };
        Ok(Box::pin(tokio_stream::once(Ok(line.to_string()))))
    }
}
