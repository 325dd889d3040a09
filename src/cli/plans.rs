//! `ergo plans`

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ergo_client::Client;
use serde_json::json;

use super::inputs::Fragments;
use super::output::{self, Passed};
use super::remote::Remote;
use crate::lab::put_source;
use crate::plan::{EXAMPLE_PLANS, PlanLimits, quoted};
use crate::server::files::read_source;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the list as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
enum Command {
    /// The latest version of each plan (the default)
    List,
    /// Print a plan's text
    Show {
        name: String,
        /// 0 means the latest
        #[arg(long, default_value_t = 0)]
        version: u64,
        /// Print this file that it uses instead
        #[arg(long, value_name = "PATH")]
        file: Option<String>,
    },
    /// Add plans, or new versions of them, with the files that they use
    Put {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Remove a plan that no world uses
    Delete { name: String },
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let client = arguments.remote.connect().await?;
    let mut passed = true;
    match arguments.command.unwrap_or(Command::List) {
        Command::List if arguments.json => {
            output::json(
                &client
                    .plans()
                    .await?
                    .iter()
                    .map(|plan| json!({ "name": plan.name, "version": plan.version }))
                    .collect::<Vec<_>>(),
            )?;
        }
        Command::List => output::table(
            &["PLAN", "VERSION"],
            client.plans().await?.into_iter().map(|plan| vec![plan.name, plan.version.to_string()]),
        ),
        Command::Show { name, version, file } => {
            let plan = client.get_plan(&name, version).await?;
            let used = plan.files.keys().map(|path| quoted(path)).reduce(|all, path| all + ", " + &path);
            let missing = || {
                format!("the plan uses {}", used.as_deref().map_or("no file".to_owned(), |used| format!("only {used}")))
            };
            let source = file.map_or(Ok(&plan.source), |file| plan.files.get(&file).with_context(missing))?;
            say!("{}", source.strip_suffix('\n').unwrap_or(source));
        }
        Command::Put { files } => {
            let fragments = Fragments::among(files.iter().map(PathBuf::as_path));
            let plans: Vec<&PathBuf> = files.iter().filter(|path| !fragments.has(path)).collect();
            ensure!(
                !plans.is_empty(),
                "a file with no `name` is only for plans to `use`; put those plans, and it goes with them"
            );
            for path in plans {
                passed &= put(&client, path).await.map_err(|error| output::complain(format_args!("{error:#}"))).is_ok();
            }
        }
        Command::Delete { name } => {
            client.delete_plan(&name).await?;
            say!("deleted the plan {name}");
            if EXAMPLE_PLANS.iter().any(|(file, _)| file.strip_suffix(".toml") == Some(&name)) {
                say!("a server adds its built-in plans again when it starts, unless builtin_plans is false");
            }
        }
    }
    Ok(passed)
}

async fn put(client: &Client, path: &Path) -> anyhow::Result<()> {
    let put = put_source(client, &read_source(path, &path.to_string_lossy(), &PlanLimits::HIGHEST)??).await?;
    put.warnings.iter().for_each(|warning| output::complain(format_args!("{warning}")));
    let plan = put.plan.unwrap_or_default();
    say!("{} is at version {}", plan.name, plan.version);
    Ok(())
}
