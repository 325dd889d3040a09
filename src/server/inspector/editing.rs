//! The editor's calls: open a plan, check and change it, and then apply it or save it.

use std::collections::BTreeMap;
use std::io;

use axum::Json;
use axum::extract::Query;
use ergo_proto::server::arbiter_service_server::ArbiterService;
use ergo_proto::v1 as proto;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_stream::StreamExt;
use tonic::Status;

use super::caller::{Answer, Caller};
use super::plan_folder::{PlanFolder, SaveError, plain};
use crate::hindsight::Outline;
use crate::plan::source::Source;
use crate::plan::tools::edit::{Change, Files};
use crate::plan::{Plan, PlanError, no_such_plan};
use crate::server::error::ServerError;
use crate::server::json;
use crate::server::runtime::run_long;

/// By path. The plan's own file has the path "".
type Texts = BTreeMap<String, String>;

const DIFF_PATIENCE: std::time::Duration = std::time::Duration::from_millis(500);

#[derive(Deserialize)]
pub struct Named {
    name: String,
}

#[derive(Deserialize)]
pub struct Draft {
    /// The plan and the version that the editor began with.
    name: String,
    version: u64,
    file_name: String,
    /// The texts as they were opened or last saved, and as they are now.
    base: Texts,
    texts: Texts,
    #[serde(default)]
    changes: Vec<Change>,
}

impl From<SaveError> for Status {
    fn from(error: SaveError) -> Status {
        Status::failed_precondition(error.to_string())
    }
}

fn texts_of(source: &Source) -> Texts {
    source
        .files
        .iter()
        .chain([(&String::new(), &source.text)])
        .map(|(path, text)| (path.clone(), plain(text)))
        .collect()
}

fn folder(caller: &Caller) -> Option<PlanFolder> {
    let settings = &caller.service.context.settings;
    PlanFolder::new(settings.plans.as_ref()?, settings.plan_limits())
}

impl Draft {
    /// A file that it has begun to `use` comes from the folder, for a caller that could write there.
    fn source(&self, caller: &Caller) -> Result<Source, PlanError> {
        let folder = folder(caller).filter(|_| caller.may_write_files().is_ok());
        let read = |path: &str| {
            let text = self.texts.get(path).cloned().or_else(|| folder.as_ref()?.read(path));
            text.map(String::into_bytes).ok_or_else(|| io::Error::other("the server has no such file"))
        };
        let own = self.texts.get("").map_or(&[][..], String::as_bytes);
        Source::gather(own, &self.file_name, read, &caller.service.context.settings.plan_limits())
    }

    fn name_of<'a>(&'a self, path: &'a str) -> &'a str {
        if path.is_empty() { &self.file_name } else { path }
    }
}

/// If the plan has a file in the watched folder, it is the file that is edited.
pub async fn open(caller: Caller, Query(Named { name }): Query<Named>) -> Answer {
    let found = caller.plan(&name, 0).await?.ok_or_else(|| Status::not_found(no_such_plan(&name, 0)))?;
    let file_name = found.plan.source.bare_file_name();
    let folder = run_long(|| folder(&caller));
    let on_disk = run_long(|| folder.as_ref()?.source_of(&name, file_name));
    let sharers = match folder.filter(|_| on_disk.is_some()) {
        Some(folder) => sharers(&caller, &folder, &name).await?,
        None => BTreeMap::new(),
    };
    Ok(Json(json!({
        "name": name,
        "sharers": sharers,
        "version": found.version,
        "file_name": file_name,
        "running": texts_of(&found.plan.source),
        "on_disk": on_disk.as_ref().map(texts_of),
    })))
}

/// By a file's path: the folder's other plans that saving it would change.
async fn sharers(caller: &Caller, folder: &PlanFolder, edited: &str) -> Result<BTreeMap<String, Vec<String>>, Status> {
    let plans = caller.service.list_plans(caller.request(proto::ListPlansRequest {})).await?.into_inner().plans;
    let mut sharers = BTreeMap::<_, Vec<_>>::new();
    for name in plans.into_iter().map(|it| it.name).filter(|name| name != edited) {
        // One that cannot be loaded must not keep this one from being edited.
        let Ok(Some(stored)) = caller.plan(&name, 0).await else { continue };
        let file_name = stored.plan.source.bare_file_name();
        let Some(source) = run_long(|| folder.source_of(&name, file_name)) else { continue };
        for path in source.files.into_keys().chain([file_name.to_owned()]) {
            sharers.entry(path).or_default().push(name.clone());
        }
    }
    Ok(sharers)
}

/// Makes the draft's changes, and says all about the result.
pub async fn check(caller: Caller, Json(mut draft): Json<Draft>) -> Answer {
    run_long(|| {
        if !draft.changes.is_empty() {
            let refuse = |error: &dyn std::error::Error| Status::invalid_argument(error.to_string());
            let source = draft.source(&caller).map_err(|error| refuse(&error))?;
            let mut files = Files::read(&source).map_err(|error| refuse(&error))?;
            let before = Vec::from_iter(files.texts().map(|(_, text)| text));
            draft.changes.iter().try_for_each(|change| files.apply(change)).map_err(|error| refuse(&error))?;
            let changed = files.texts().zip(before).filter(|((_, text), before)| text != before);
            draft.texts.extend(changed.map(|((path, text), _)| (path.to_owned(), text)));
        }
        let source = draft.source(&caller);
        for (path, text) in source.iter().flat_map(|source| &source.files) {
            draft
                .texts
                .entry(path.clone())
                .or_insert_with(|| draft.base.entry(path.clone()).or_insert(text.clone()).clone());
        }
        let plan = source.clone().and_then(|it| Plan::from_source(&it, &caller.service.context.settings.plan_limits()));
        let diagnostics = plan.as_ref().map_or_else(PlanError::diagnostics, Plan::warnings);
        Ok(Json(json!({
            "is_sound": plan.is_ok(),
            "diagnostics": diagnostics.iter().map(json::diagnostic).collect::<Value>(),
            "outline": source.ok().and_then(|source| Outline::for_editing(&source)),
            "difference": difference(&draft),
            "texts": draft.texts,
        })))
    })
}

/// For each file that has changed: its name, and its changes as lines of a unified diff.
fn difference(draft: &Draft) -> Value {
    let changed = draft
        .texts
        .iter()
        .filter_map(|(path, text)| Some((path, draft.base.get(path).filter(|it| *it != text)?, text)));
    let files = changed.map(|(path, base, text)| {
        let diff = similar::TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(base, text);
        json!([draft.name_of(path), diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string()])
    });
    files.collect()
}

pub async fn apply(caller: Caller, Json(draft): Json<Draft>) -> Answer {
    let latest = caller.plan(&draft.name, 0).await?.map_or(draft.version, |latest| latest.version);
    if latest != draft.version {
        let message = format!(
            "version {latest} has appeared since this page was opened; copy your text, and load the page again"
        );
        return Err(Status::aborted(message).into());
    }
    let Source { file_name, text, files } = run_long(|| draft.source(&caller)).map_err(bad_plan)?;
    let put = caller.service.put_plan(caller.request(proto::PutPlanRequest { source: text, file_name, files })).await?;
    let plan = put.into_inner().plan.unwrap_or_default();
    Ok(Json(json!({ "name": plan.name, "version": plan.version })))
}

fn bad_plan(error: PlanError) -> Status {
    ServerError::BadPlan(error).into()
}

/// The watcher then loads the files, as it would after any editor.
pub async fn save(caller: Caller, Json(draft): Json<Draft>) -> Answer {
    caller.may_write_files()?;
    let stored = caller.plan(&draft.name, 0).await?.ok_or_else(|| Status::not_found(no_such_plan(&draft.name, 0)))?;
    let saved = run_long(|| {
        let (file_name, outside) =
            (stored.plan.source.bare_file_name(), || SaveError::Outside(draft.file_name.clone()));
        let folder = folder(&caller).filter(|_| file_name == draft.file_name).ok_or_else(outside)?;
        let on_disk = folder.source_of(&draft.name, file_name).ok_or_else(outside)?;
        let source = draft.source(&caller).map_err(bad_plan)?;
        Plan::from_source(&source, &caller.service.context.settings.plan_limits()).map_err(bad_plan)?;
        // The watcher would read any file that a saved text uses, and serve it as a part of the plan.
        for path in source.files.keys().filter(|path| !on_disk.files.contains_key(*path)) {
            folder.inside(path)?;
        }
        let used = draft.texts.iter().filter(|(path, _)| path.is_empty() || source.files.contains_key(*path));
        let rewrites =
            used.map(|(path, text)| (draft.name_of(path), draft.base.get(path).map_or("", String::as_str), &**text));
        let rewrites = Vec::from_iter(rewrites.filter(|(_, base, text)| base != text));
        folder.rewrite(&rewrites)?;
        Ok::<_, Status>(Vec::from_iter(rewrites.iter().map(|(path, ..)| (*path).to_owned())))
    })?;
    Ok(Json(json!({ "saved": saved })))
}

#[derive(Deserialize)]
pub struct TestOrder {
    world: String,
    agent: String,
    plan: String,
    hold: Option<u32>,
    ticks: [u64; 2],
}

/// It is saved beside the plan, if the plan's file has the text that the test is of. Otherwise the page downloads it.
pub async fn make_test(caller: Caller, Json(TestOrder { world, agent, plan, hold, ticks }): Json<TestOrder>) -> Answer {
    let question = json!({ "test": { "agent": agent, "plan": plan, "hold": hold, "ticks": ticks } });
    let line = caller.ask(world, question.to_string()).await?.try_next().await?.unwrap_or_default();
    let mut test: Value = serde_json::from_str(&line.answer).map_err(|error| Status::internal(error.to_string()))?;
    let plain_name = plan.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).take(100);
    let stem =
        format!("{}-{}-{}", String::from_iter(plain_name), agent.trim().trim_start_matches('#'), test["ticks"][0]);
    test["file_name"] = format!("{stem}.test.toml").into();
    let tested = caller.plan(&plan, test["version"].as_u64().unwrap_or(0)).await?;
    if let Some((folder, tested)) = folder(&caller).zip(tested).filter(|_| caller.may_write_files().is_ok()) {
        let source = &tested.plan.source;
        let saved = run_long(|| {
            folder.source_of(&plan, source.bare_file_name()).filter(|it| texts_of(it) == texts_of(source))?;
            Some(folder.add_test(&stem, test["text"].as_str().unwrap_or_default()))
        });
        // A folder that cannot be written to leaves the download.
        test["saved_as"] = saved.and_then(Result::ok).map(|path| path.to_string_lossy().into_owned()).into();
    }
    Ok(Json(test))
}
