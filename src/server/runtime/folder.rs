//! Loads plans from a folder, and again whenever one changes, or a file that it uses.
//!
//! It polls, and compares contents. That works alike for editors that save by rename, for Kubernetes' swapped links, for
//! network and container mounts, and for build tools that fix a file's time, where change events and times do not.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::long_work::run_long;
use crate::plan::source::Source;
use crate::plan::tools::is_fragment;
use crate::plan::{Plan, PlanError, PlanLimits, quoted};
use crate::server::files::{FileError, read_source};
use crate::store::{Origin, StoreError};

/// A hash of a plan's texts, or of why they cannot be read.
type Stamp = u64;

#[derive(Debug, thiserror::Error)]
enum LoadFault {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Mistakes(#[from] PlanError),
    #[error("{} already has the plan {}", .0.display(), quoted(.1))]
    NameTaken(PathBuf, String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Folder {
    path: PathBuf,
    /// Each file as of the last poll, and as it was when last loaded.
    seen: BTreeMap<PathBuf, Stamp>,
    loaded: BTreeMap<PathBuf, Stamp>,
    /// The file that each plan comes from.
    owners: BTreeMap<String, PathBuf>,
    faulty: BTreeSet<PathBuf>,
    /// A file has taken another plan name since the last poll began.
    name_freed: bool,
}

impl Folder {
    /// Loads what is there. Of two files with one plan, that named after it wins, and else the one that it came from.
    pub async fn open(path: PathBuf, stored: &[(String, u64)], context: &Context) -> Folder {
        let mut folder = Folder {
            seen: stamps(&path, &context.settings.plan_limits()),
            path,
            loaded: BTreeMap::new(),
            owners: BTreeMap::new(),
            faulty: BTreeSet::new(),
            name_freed: false,
        };
        for (name, version) in stored {
            if let Ok(Some(stored)) = context.store.plan(name, *version).await {
                folder.owners.insert(name.clone(), folder.path.join(stored.file_name));
            }
        }
        folder.poll(context).await;
        if folder.name_freed {
            folder.poll(context).await;
        }
        folder
    }

    pub async fn watch(mut self, context: Arc<Context>) {
        loop {
            tokio::time::sleep(context.settings.plans_poll.0).await;
            self.poll(&context).await;
        }
    }

    async fn poll(&mut self, context: &Context) {
        let limits = context.settings.plan_limits();
        let stamps = run_long(|| stamps(&self.path, &limits));
        let owners_before = self.owners.len();
        self.owners.retain(|_, path| stamps.contains_key(path));
        self.faulty.retain(|path| stamps.contains_key(path));
        // A file that was refused for repeating a name may now be the only one with it.
        let name_freed = std::mem::take(&mut self.name_freed) || self.owners.len() < owners_before;
        self.loaded.retain(|path, _| stamps.contains_key(path) && !(name_freed && self.faulty.contains(path)));
        // Waiting for a second look at the same stamp keeps out a file that is half written.
        let changed =
            stamps.iter().filter(|(path, it)| self.seen.get(*path) == Some(it) && self.loaded.get(*path) != Some(it));
        let mut changed: Vec<_> =
            run_long(|| changed.map(|(path, stamp)| (path, *stamp, read_plan(path, &limits))).collect());
        tokio::task::yield_now().await;
        changed.sort_by_key(|(path, _, read)| !read.as_ref().is_ok_and(|plan| is_named_after(path, plan)));
        for (path, stamp, read) in changed {
            self.load(path, stamp, read, context).await;
        }
        self.seen = stamps;
        context.metrics.faulty_plan_files.set(self.faulty.len() as i64);
    }

    async fn load(&mut self, path: &Path, stamp: Stamp, read: Result<Plan, LoadFault>, context: &Context) {
        let outcome = match read.and_then(|plan| self.claim(plan, path)) {
            Err(fault) => Err(fault),
            Ok(plan) => {
                plan.warnings().iter().for_each(|warning| tracing::warn!("{}", warning.headline()));
                match context.plans.put(Arc::new(plan), Origin::Folder).await {
                    Err(StoreError::Down(_)) => return,
                    outcome => outcome.map_err(LoadFault::from),
                }
            }
        };
        self.loaded.insert(path.to_owned(), stamp);
        self.faulty.remove(path);
        if let Err(fault) = outcome {
            let faults = match fault {
                LoadFault::Mistakes(error) => error.diagnostics().iter().map(|it| it.headline()).collect(),
                other => vec![other.to_string()],
            };
            tracing::error!(file = ?path, ?faults, "cannot load a plan; its last good version stays");
            self.faulty.insert(path.to_owned());
        }
    }

    fn claim(&mut self, plan: Plan, path: &Path) -> Result<Plan, LoadFault> {
        let owners_before = self.owners.len();
        self.owners.retain(|name, owner| owner != path || name == plan.name());
        self.name_freed |= self.owners.len() < owners_before;
        let owner = self.owners.entry(plan.name().to_owned()).or_insert_with(|| path.to_owned());
        if is_named_after(path, &plan) && !is_named_after(owner, &plan) {
            // The other is read again, and so is reported as a second file with this plan.
            self.loaded.remove(&std::mem::replace(owner, path.to_owned()));
        }
        if owner == path { Ok(plan) } else { Err(LoadFault::NameTaken(owner.clone(), plan.name().to_owned())) }
    }
}

fn read_plan(path: &Path, limits: &PlanLimits) -> Result<Plan, LoadFault> {
    Ok(Plan::from_source(&read_texts(path, limits)?, limits)?)
}

fn read_texts(path: &Path, limits: &PlanLimits) -> Result<Source, LoadFault> {
    Ok(read_source(path, &path.file_name().unwrap_or_default().to_string_lossy(), limits)??)
}

fn is_named_after(path: &Path, plan: &Plan) -> bool {
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(plan.name()))
}

/// Leaves out the files that are only for plans to use.
fn stamps(folder: &Path, limits: &PlanLimits) -> BTreeMap<PathBuf, Stamp> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let read = |path: PathBuf| (read_texts(&path, limits).map_err(|fault| fault.to_string()), path);
    let files: Vec<_> = paths.filter(|path| is_plan(path) && path.is_file()).map(read).collect();
    let is_used = |name: &str| files.iter().flat_map(|(user, _)| user).any(|user| user.files.contains_key(name));
    let plans =
        files.iter().filter(|(texts, _)| !texts.as_ref().is_ok_and(|it| is_fragment(it, || is_used(&it.file_name))));
    plans.map(|(texts, path)| (path.clone(), foldhash::quality::FixedState::default().hash_one(texts))).collect()
}

/// Leaves out hidden files, where editors keep their drafts, and the tests that lie beside plans.
fn is_plan(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    !name.starts_with('.') && !name.ends_with(".test.toml") && (name.ends_with(".toml") || name.ends_with(".lap"))
}
