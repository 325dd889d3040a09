//! The thread that waits, so that no frame does: it connects, opens the world, and compiles or uploads plans.

use std::sync::mpsc::{Receiver, Sender, channel};

use ergo_client::blocking::{Client, World};
use ergo_client::proto::PlanInfo;
use ergo_client::{ConnectOptions, Error, Notice, OpenOptions};

use crate::plan_files::PlanText;

pub struct Opening {
    /// Empty for in-process.
    pub address: String,
    pub connection: ConnectOptions,
    pub inspector: String,
    pub name: String,
    pub options: OpenOptions,
    pub saved: Vec<u8>,
    pub plan_names: Vec<String>,
    pub plans: Vec<PlanText>,
}

pub enum News {
    Opened(Box<World>, Vec<PlanInfo>),
    NotOpened(Error),
    Plan(PlanInfo),
    Mistake(String),
    Warning(String),
    Remark(String),
}

/// The thread ends once this is dropped, and nothing waits for it.
pub struct Worker {
    pub changed_plans: Sender<PlanText>,
    pub news: Receiver<News>,
}

impl Worker {
    pub fn start(opening: Opening) -> Worker {
        let ((changed_plans, plans), (tell, news)) = (channel(), channel());
        let work = move || match open(opening, &tell) {
            Ok(client) => {
                for plan in plans.iter().filter_map(|plan| put(&client, plan, &tell)) {
                    _ = tell.send(News::Plan(plan));
                }
            }
            Err(error) => _ = tell.send(News::NotOpened(error)),
        };
        crate::sigpipe::shielded(|| std::thread::spawn(work));
        Worker { changed_plans, news }
    }
}

fn open(opening: Opening, tell: &Sender<News>) -> Result<Client, Error> {
    let Opening { address, connection, inspector, name, mut options, saved, plan_names, plans } = opening;
    let client = if address.is_empty() { embed(&inspector, tell) } else { Client::connect_with(&address, connection) }?;
    // Loaded first, so that the files' versions are newer than the save's.
    if !saved.is_empty() {
        client.load(&name, saved, true)?;
        options = options.existing();
    }
    let mut known = Vec::from_iter(plans.into_iter().filter_map(|plan| put(&client, plan, tell)));
    for plan in &plan_names {
        known.extend(client.call(|client| client.get_plan(plan, 0))?.plan);
    }
    let notices = tell.clone();
    let options = known.iter().fold(options, |options, plan| options.plan(&plan.name)).on_notice(move |notice| {
        _ = notices.send(match notice {
            Notice::Reconnected | Notice::PlanChanged { .. } => News::Remark(notice.to_string()),
            Notice::StepsLost { lost, steps } => News::Warning(format!(
                "the server is slow or away, so {lost} of the last {steps} ticks were skipped, and durations stretch"
            )),
            _ => News::Warning(notice.to_string()),
        });
    });
    _ = tell.send(News::Opened(Box::new(client.open(&name, options)?), known));
    Ok(client)
}

fn embed(inspector: &str, tell: &Sender<News>) -> Result<Client, Error> {
    let options = ergo::embedded::Options::new();
    if !inspector.is_empty() {
        match options.clone().inspector(inspector).start() {
            Ok(service) => {
                _ = tell.send(News::Remark(format!("the inspector is at {}", service.inspector_url().unwrap_or(""))));
                return Client::embedded(service);
            }
            // A second copy of the game finds the port taken, and can do without.
            Err(error) => _ = tell.send(News::Mistake(error.to_string())),
        }
    }
    Client::embedded(options.start().map_err(|error| Error::Ended(error.to_string()))?)
}

fn put(client: &Client, PlanText { path, source, files }: PlanText, tell: &Sender<News>) -> Option<PlanInfo> {
    let outcome = client.put_plan_with(&source, &path, files);
    let answer = outcome.map_err(|error| _ = tell.send(News::Mistake(format!("cannot load {path}: {error}")))).ok()?;
    for warning in answer.warnings {
        _ = tell.send(News::Warning(warning));
    }
    answer.plan
}
