//! This client's end of the shared traces. See clients/conformance/README.md.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ergo_client::blocking::{Client, World};
use ergo_client::{ConnectOptions, Error, Notice, OpenOptions, SignalKind, Value};

struct Runner {
    client: Client,
    world: Option<World>,
    name: String,
    saved: Vec<u8>,
    notices: Arc<Mutex<Vec<String>>>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = |variable| std::env::var(variable).ok().map(std::fs::read).transpose();
    let mut options = ConnectOptions::new();
    if let Ok(token) = std::env::var("ERGO_TOKEN") {
        options = options.token(&token);
    }
    if let Some(ca) = file("ERGO_CA")? {
        options = options.ca_certificate(ca);
    }
    if let (Some(certificate), Some(key)) = (file("ERGO_CLIENT_CERT")?, file("ERGO_CLIENT_KEY")?) {
        options = options.identity(certificate, key);
    }
    let client = Client::connect_with(&std::env::var("ERGO_SERVER")?, options)?;
    let mut runner = Runner { client, world: None, name: String::new(), saved: Vec::new(), notices: Arc::default() };
    for line in std::io::stdin().lines() {
        match runner.obey(&line?.split(' ').collect::<Vec<_>>()) {
            Ok(words) => println!("{}", format!("ok {words}").trim_end()),
            Err(error) => println!("error {}", kind(&error)),
        }
    }
    Ok(())
}

fn kind(error: &Error) -> String {
    match error {
        Error::Mistake(_) => "mistake".to_owned(),
        Error::Refused { code, .. } => format!("refused {}", *code as i32),
        Error::Rejected { reason, .. } => format!("rejected {}", *reason as i32),
        Error::Timeout(_) => "timeout".to_owned(),
        Error::TakenOver(_) => "taken-over".to_owned(),
        Error::WentBack { tick, .. } => format!("went-back {tick}"),
        Error::Ended(_) => "ended".to_owned(),
        _ => "unreachable".to_owned(),
    }
}

fn parse<T: std::str::FromStr>(word: &str) -> T {
    word.parse().unwrap_or_else(|_| panic!("the trace has a bad number: {word}"))
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

impl Runner {
    fn obey(&mut self, words: &[&str]) -> Result<String, Error> {
        match words {
            ["open", name, options @ ..] => return self.open(name, options),
            ["close"] => self.world.take().expect("an open world").close()?,
            ["put", path] => return Ok(self.client.put_plan_file(path)?.plan.unwrap_or_default().version.to_string()),
            ["save"] => self.saved = self.client.save(&self.name)?,
            ["load", name] => return Ok(self.client.load(name, self.saved.clone(), true)?.tick.to_string()),
            ["notices"] => return Ok(joined(self.notices.lock().unwrap().drain(..))),
            ["explain", agent] => {
                let said = self.client.explain(&self.name, parse(agent))?;
                let drives = said.drives.iter().map(|drive| {
                    // The other clients have a verdict of their own for this.
                    let verdict = if drive.behind_uninterruptible { 8 } else { drive.verdict };
                    format!("{}:{verdict}:{:.3}", drive.name, drive.activation)
                });
                let senses = said.senses.iter().map(|(name, value)| format!("{name}={value:.2}"));
                return Ok(format!(
                    "{} {} {} {}",
                    said.tick,
                    said.plan,
                    said.plan_version,
                    joined(drives.chain(senses))
                ));
            }
            _ => return play(self.world.as_mut().expect("an open world"), words),
        }
        Ok(String::new())
    }

    fn open(&mut self, name: &str, words: &[&str]) -> Result<String, Error> {
        let notices = self.notices.clone();
        let mut options = OpenOptions::new().on_notice(move |notice| {
            notices.lock().unwrap().extend(match notice {
                Notice::Problem(problem) => Some(format!("problem:{}:{}", problem.kind, problem.agent)),
                Notice::MoreProblems(count) => Some(format!("more-problems:{count}")),
                Notice::PlanChanged { plan, version } => Some(format!("plan:{plan}:{version}")),
                Notice::SenseRemoved { sense, .. } => Some(format!("sense-removed:{sense}")),
                Notice::ValueRemoved { sense, value, .. } => Some(format!("value-removed:{sense}:{value}")),
                Notice::DriveRemoved { drive, .. } => Some(format!("drive-removed:{drive}")),
                Notice::LogFull => Some("log-full".to_owned()),
                _ => None,
            });
        });
        for word in words {
            options = match word.split_once('=').unwrap_or((word, "")) {
                ("fresh", _) => options.fresh(),
                ("existing", _) => options.existing(),
                ("ephemeral", _) => options.ephemeral(),
                ("stay", _) => options.follow_plans(false),
                ("seed", seed) => options.seed(parse(seed)),
                ("rate", rate) => options.tick_rate(parse(rate)),
                ("deadline", millis) => options.deadline(Duration::from_millis(parse(millis))),
                ("log", bytes) => options.log_bytes(parse(bytes)),
                (_, plan) => options.plan(plan),
            };
        }
        self.name = name.to_owned();
        self.world = None;
        Ok(self.world.insert(self.client.open(name, options)?).latest_tick().to_string())
    }
}

fn play(world: &mut World, words: &[&str]) -> Result<String, Error> {
    let signal = |kind: &str| SignalKind::from_str_name(&format!("SIGNAL_KIND_{kind}")).expect("a signal's kind");
    match words {
        ["spawn", plan, agents @ ..] => world.spawn(plan, agents.iter().map(|agent| parse(agent)))?,
        ["despawn", agent] => world.despawn(parse(agent))?,
        ["set", agent, sense, truth @ ("true" | "false")] => world.set(parse(agent), sense, *truth == "true")?,
        ["set", agent, sense, value] => {
            world.set(parse(agent), sense, value.parse().map_or(Value::Name(value), Value::Number))?
        }
        ["floats", plan, sense, values @ ..] => {
            world.set_floats(plan, sense, &values.iter().map(|it| parse(it)).collect::<Vec<_>>())?
        }
        ["bools", plan, sense, values @ ..] => {
            world.set_bools(plan, sense, &values.iter().map(|it| *it == "1").collect::<Vec<_>>())?
        }
        ["signal", agent, kind] => world.signal(parse(agent), signal(kind))?,
        ["signal", agent, kind, drive] => world.signal_drive(parse(agent), drive, signal(kind))?,
        ["use", plan, version] => world.use_plan(plan, parse(version))?,
        ["agents", plan] => return Ok(joined(world.agents(plan))),
        ["tick"] => return world.tick().map(|()| world.latest_tick().to_string()),
        ["send"] => return Ok(world.send()?.to_string()),
        ["poll"] => return Ok(world.poll()?.to_string()),
        ["wait"] => {
            while !world.poll()? {
                std::thread::sleep(Duration::from_millis(1));
            }
            return Ok(world.latest_tick().to_string());
        }
        ["decisions"] => {
            let mut all: Vec<_> = world.decisions().collect();
            all.sort_by_key(|decision| decision.agent);
            return Ok(joined(all.iter().map(|it| {
                format!("{}:{}:{}:{}:{}", it.agent, it.status as i32, it.drive, it.action, u8::from(it.started))
            })));
        }
        ["started"] => return Ok(joined(world.started().map(|it| format!("{}:{}", it.agent, it.action)))),
        ["bench", ticks] => return bench(world, parse(ticks)),
        _ => panic!("the trace has an unknown command: {words:?}"),
    }
    Ok(String::new())
}

fn bench(world: &mut World, ticks: u32) -> Result<String, Error> {
    let agents = world.agents("survival").len();
    let mut levels: Vec<f32> = (0..agents).map(|index| 150.0 + (index % 200) as f32).collect();
    let (began, mut started) = (Instant::now(), 0);
    for tick in 0..ticks as usize {
        levels[tick % agents] = 500.0 - levels[tick % agents];
        ["water", "food", "social"].iter().try_for_each(|sense| world.set_floats("survival", sense, &levels))?;
        world.tick()?;
        started += world.started().count();
    }
    Ok(format!("{} {started}", (began.elapsed() / ticks).as_micros()))
}
