//! The command line. Not a library interface: only `main` calls it. Each command has a file.
//!
//! Invariants:
//! - Results go to standard output, and all else to standard error.
//! - The exit code is 0 for success, 1 if the input or the check failed, and 2 for wrong usage.

/// As `println!`, but a closed pipe ends the command quietly.
macro_rules! say {
    ($($text:tt)*) => { $crate::cli::output::line(format_args!($($text)*)) };
}

mod check;
mod convert;
mod experiment;
mod explain;
mod generate;
mod habitat;
mod health;
mod inputs;
mod load;
mod output;
mod own_server;
mod plans;
mod remote;
mod replay;
mod serve;
mod test;
mod tune;
mod worlds;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use output::Passed;

/// Behaviour selection for game agents.
#[derive(Parser)]
#[command(
    name = "ergo",
    version,
    after_help = "Exit codes: 0 success, 1 the input or the check failed, 2 wrong usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(serve::Arguments),
    /// Find the mistakes in plans and scenario files
    Check(check::Arguments),
    /// Run scenario files against their plans
    Test(test::Arguments),
    /// Print a POSH .lap file as a TOML plan
    Convert(convert::Arguments),
    /// Write plans' names as constants for a game's code
    Generate(generate::Arguments),
    /// Print the JSON Schema of plan files, for an editor
    Schema,
    /// List, show, add or delete a server's plans
    Plans(plans::Arguments),
    /// List, save, load or delete a server's worlds
    Worlds(worlds::Arguments),
    /// Say why an agent chose as it did
    Explain(explain::Arguments),
    /// Exit with 0 if a server is ready
    Health(health::Arguments),
    /// Run a recording again, with no server
    Replay(replay::Arguments),
    /// Measure a server under load
    Load(load::Arguments),
    /// Compare the arbiters in the papers' survival world
    Experiment(experiment::Arguments),
    /// Search for a plan's best ramp numbers and defines
    Tune(tune::Arguments),
    /// The bare server of `load --baseline`
    #[command(hide = true)]
    LoadBaseline,
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Serve(arguments) => block_on(serve::run(arguments)),
        Command::Check(arguments) => check::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Schema => {
            say!("{}", include_str!("../../schema/plan.schema.json").trim_end());
            Ok(true)
        }
        Command::Experiment(arguments) => block_on(experiment::run(arguments)),
        Command::Tune(arguments) => tune::run(&arguments),
        Command::Plans(arguments) => block_on(plans::run(arguments)),
        Command::Worlds(arguments) => block_on(worlds::run(arguments)),
        Command::Explain(arguments) => block_on(explain::run(arguments)),
        Command::Health(arguments) => block_on(health::run(arguments)),
        Command::Replay(arguments) => block_on(replay::run(arguments)),
        Command::Load(arguments) => block_on(load::run(arguments)),
        Command::LoadBaseline => block_on(own_server::run_bare()),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            output::complain(format_args!("ergo: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<Passed>>) -> anyhow::Result<Passed> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);
    // Long enough for the store to close its file, and no longer if the disk hangs.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}
