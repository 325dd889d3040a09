//! What can be asked, and what all answers begin with.

use std::pin::Pin;
use std::sync::Arc;

use serde::Deserialize;
use tokio_stream::Stream;

use crate::engine::{Breakpoint, Filter};
use crate::hindsight::{IsWanted, Stretch};
use crate::plan::Plan;
use crate::plan::source::{Source, UsedFiles};
use crate::protocol::recording::{Override, Substitute};
use crate::server::allowance::Allowance;
use crate::server::error::{Result, ServerError};
use crate::server::runtime::{Context, past, run_long};

pub type Lines = Pin<Box<dyn Stream<Item = Result<String>> + Send>>;

/// A `hold` is the number of a held stretch. Without one, a question is about the history as it is now.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// An agent, from now on.
    Watch {
        agent: Id,
    },
    /// An agent, on each tick of a stretch.
    Track {
        agent: Id,
        hold: Option<u32>,
        edit: Option<Edit>,
    },
    /// Keeps the history as it is now. Of a recording, it keeps the minute around a tick.
    Hold {
        around: Option<u64>,
    },
    /// The first hit after a tick, or after now. Each breakpoint is for one agent or any.
    Break {
        breakpoints: Vec<(Breakpoint, Option<Id>)>,
        hold: Option<u32>,
        after: Option<u64>,
    },
    WhatIf {
        hold: Option<u32>,
        edit: Edit,
    },
    /// A scenario for the latest version of the plan.
    Test {
        agent: Id,
        plan: String,
        hold: Option<u32>,
        ticks: [u64; 2],
    },
    Find(Filter),
    /// The agents that have left the world.
    Gone(Filter),
}

/// As text, since JavaScript would round it.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(pub u64);

impl TryFrom<String> for Id {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> std::result::Result<Id, Self::Error> {
        text.trim().trim_start_matches('#').parse().map(Id)
    }
}

/// A plan that has not been applied, and perhaps a sense with the value that it is to have.
#[derive(Deserialize)]
pub struct Edit {
    file_name: String,
    source: String,
    files: UsedFiles,
    sense: Option<(String, String)>,
    /// Whose sense that is. `None` for all of the plan's agents.
    agent: Option<Id>,
}

#[derive(Clone)]
pub struct Inquiry {
    pub context: Arc<Context>,
    pub world: String,
    pub allowance: Allowance,
}

impl Inquiry {
    pub(super) async fn stretch(&self, hold: Option<u32>) -> Result<Stretch> {
        match hold {
            Some(number) => self.context.holds.get(&self.world, number),
            None => past::stretch(&self.context, &self.world, None).await,
        }
    }

    /// Has the back room do a job on a stretch, once there is room for its worlds.
    pub(super) async fn work_out<T: Send + 'static>(
        &self,
        (hold, substitute): (Option<u32>, Option<&Substitute>),
        job: impl FnOnce(&Stretch, IsWanted) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (stretch, _slot) = (self.stretch(hold).await?, self.context.stream_slot()?);
        let room = past::reserve(&self.context, &stretch, substitute.map(|it| &*it.plan))?;
        self.context.back_room.run(move |is_wanted| job(&stretch, is_wanted).inspect(|_| drop(room))).await
    }

    pub(super) fn substitute(&self, Edit { file_name, source, files, sense, agent }: Edit) -> Result<Substitute> {
        let (source, limits) = (Source { file_name, text: source, files }, self.context.settings.plan_limits());
        let plan = run_long(|| Plan::from_source(&source, &limits))?;
        self.allowance.check_plan(plan.name())?;
        let sense = sense.map(|(name, value)| {
            let read =
                read_override(&plan, &name, value.trim()).ok_or_else(|| ServerError::BadOverride(name.clone(), value));
            read.map(|(number, id)| Override { name, number, id, agent: agent.map(|agent| agent.0) })
        });
        Ok(Substitute { sense: sense.transpose()?, plan: Arc::new(plan), keeps_running: true })
    }
}

/// As a number, and as an id.
fn read_override(plan: &Plan, name: &str, value: &str) -> Option<(f32, u64)> {
    if plan.id_number(name).is_some() {
        return if value == "nobody" {
            Some((0.0, 0))
        } else {
            Id::try_from(value.to_owned()).ok().map(|id| (0.0, id.0))
        };
    }
    let choices = &plan.senses()[usize::from(plan.sense_number(name)?)].choices;
    let named = choices.iter().position(|it| it == value.trim_matches(['\'', '"'])).map(|position| position as f32);
    let number = named.or(value.parse::<bool>().ok().map(f32::from)).or(value.parse().ok());
    number.filter(|number| !number.is_nan()).map(|number| (number, 0))
}
