//! The Rust client's end of the shared traces. See README.md.

mod bench;
mod words;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ergo_client::blocking::{Client, World};
use ergo_client::{ConnectOptions, Error, Notice, OpenOptions, SignalKind, Ticket, Value};
use words::{call, joined};

struct Runner {
    client: Client,
    world: Option<World>,
    name: String,
    saved: Vec<u8>,
    held: Option<Ticket>,
    exported: HashMap<u64, Vec<u8>>,
    notices: Arc<Mutex<Vec<String>>>,
}

fn connect() -> Result<Client, Box<dyn std::error::Error>> {
    let Ok(address) = std::env::var("ERGO_SERVER") else {
        let mut options = ergo::embedded::Options::new();
        if let Ok(agents) = std::env::var("ERGO_MAX_AGENTS") {
            options = options.max_agents(agents.parse()?);
        }
        return Ok(Client::embedded(options.start()?)?);
    };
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
    Ok(Client::connect_with(&address, options)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (name, saved, exported, notices) = Default::default();
    let mut runner = Runner { client: connect()?, world: None, name, saved, held: None, exported, notices };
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

impl Runner {
    fn obey(&mut self, words: &[&str]) -> Result<String, Error> {
        match words {
            ["open", name, options @ ..] => return self.open(name, options),
            ["close"] => self.world.take().expect("an open world").close()?,
            ["put", path] => return Ok(self.client.put_plan_file(path)?.plan.unwrap_or_default().version.to_string()),
            ["save"] => self.saved = self.client.save(&self.name)?,
            ["world-save"] => self.saved = self.world().save()?,
            ["checksum"] => {
                return Ok(self.saved[self.saved.len() - 4..].iter().map(|it| format!("{it:02x}")).collect());
            }
            ["hold", agent, layer @ ..] => {
                self.held = self.world().decision_in(&layer.concat(), parse(agent)).map(|it| it.ticket())
            }
            ["exported"] => {
                let exported = Vec::from_iter(self.world().exported().map(|(agent, bytes)| (agent, bytes.to_vec())));
                self.exported.extend(exported.clone());
                return Ok(joined(exported.iter().map(|(agent, _)| agent)));
            }
            ["import", agent, damage @ ..] => {
                let mut bytes = self.exported.get(&parse(agent)).cloned().unwrap_or_default();
                bytes.truncate(bytes.len() - damage.len());
                return Ok(self.world().import(&bytes)?.to_string());
            }
            ["explain-layers", agent] => return Ok(words::layers(&self.client.explain(&self.name, parse(agent))?)),
            ["answer", kind] => {
                let ticket = self.held.clone().expect("a decision that is held");
                self.world().signal_for(&ticket, signal(kind))?;
            }
            ["bench-engine", agents, ticks] => return Ok(bench::engine(parse(agents), parse(ticks))),
            ["load", name] => return Ok(self.client.load(name, self.saved.clone(), true)?.tick.to_string()),
            ["notices"] => return Ok(joined(self.notices.lock().unwrap().drain(..))),
            ["explain", agent] => {
                let said = self.client.explain(&self.name, parse(agent))?;
                let drives = said.drives.iter().map(|drive| {
                    // The other clients have verdicts of their own for these.
                    let verdict = if drive.behind_uninterruptible {
                        8
                    } else if drive.asks_for_ticket {
                        9
                    } else {
                        drive.verdict
                    };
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
            _ => return play(self.world(), words),
        }
        Ok(String::new())
    }

    fn world(&mut self) -> &mut World {
        self.world.as_mut().expect("an open world")
    }

    fn open(&mut self, name: &str, words: &[&str]) -> Result<String, Error> {
        let notices = self.notices.clone();
        let in_flight = std::env::var("ERGO_IN_FLIGHT").map_or(1, |frames| parse(&frames));
        let mut options = OpenOptions::new().max_in_flight(in_flight).on_notice(move |notice| {
            notices.lock().unwrap().extend(match notice {
                Notice::Problem(problem) => Some(format!("problem:{}:{}", problem.kind, problem.agent)),
                Notice::MoreProblems(count) => Some(format!("more-problems:{count}")),
                Notice::PlanChanged { plan, version } => Some(format!("plan:{plan}:{version}")),
                Notice::SenseRemoved { sense, .. } => Some(format!("sense-removed:{sense}")),
                Notice::ValueRemoved { sense, value, .. } => Some(format!("value-removed:{sense}:{value}")),
                Notice::DriveRemoved { drive, .. } => Some(format!("drive-removed:{drive}")),
                Notice::LogFull => Some("log-full".to_owned()),
                Notice::StepsLost { lost, steps } => Some(format!("steps-lost:{lost}:{steps}")),
                Notice::TickRateDiffers { tick_rate, asked } => Some(format!("tick-rate:{tick_rate}:{asked}")),
                _ => None,
            });
        });
        for word in words {
            options = match word.split_once('=').unwrap_or((word, "")) {
                ("fresh", _) => options.fresh(),
                ("existing", _) => options.existing(),
                ("ephemeral", _) => options.ephemeral(),
                ("stay", _) => options.follow_plans(false),
                ("restart", _) => options.keep_running(false),
                ("seed", seed) => options.seed(parse(seed)),
                ("rate", rate) => options.tick_rate(parse(rate)),
                ("flight", frames) => options.max_in_flight(parse(frames)),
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

fn signal(kind: &str) -> SignalKind {
    SignalKind::from_str_name(&format!("SIGNAL_KIND_{kind}")).expect("a signal's kind")
}

fn value(word: &str) -> Value<'_> {
    if let Some(id) = word.strip_prefix('#') {
        return Value::Id(parse(id));
    }
    word.parse::<bool>().map(Value::from).or(word.parse().map(Value::Number)).unwrap_or(Value::Name(word))
}

fn play(world: &mut World, words: &[&str]) -> Result<String, Error> {
    match words {
        ["spawn", plan, agents @ ..] => world.spawn(plan, agents.iter().map(|agent| parse(agent)))?,
        ["despawn", agent] => world.despawn(parse(agent))?,
        ["set", agent, sense, word] => world.set(parse(agent), sense, value(word))?,
        ["ids", plan, sense, ids @ ..] => {
            world.set_ids(plan, sense, &Vec::from_iter(ids.iter().map(|id| parse(id))))?
        }
        ["event", agent, event, fields @ ..] => {
            let fields = fields.iter().filter_map(|field| field.split_once('='));
            world.event(parse(agent), event, fields.map(|(name, word)| (name, value(word))))?
        }
        ["world", sense, word] => world.set_world(sense, value(word))?,
        ["label", text, agent] => world.set_label(parse(agent), text)?,
        ["pause", agents @ ..] => world.pause(agents.iter().map(|agent| parse(agent)))?,
        ["resume", agents @ ..] => world.resume(agents.iter().map(|agent| parse(agent)))?,
        ["export", agents @ ..] => world.export(agents.iter().map(|agent| parse(agent)))?,
        ["replan", plan, agents @ ..] => world.replan(plan, agents.iter().map(|agent| parse(agent)))?,
        ["unhandled", plan, handled @ ..] => return Ok(joined(world.unhandled(plan, handled)?)),
        ["emitted"] => {
            return Ok(joined(world.emitted().map(|it| format!("{}:{}", it.agent, call(it.name, it.arguments)))));
        }
        ["all", plan, sense, word] => world.set_all(plan, sense, value(word))?,
        ["names", plan, sense, names @ ..] => world.set_names(plan, sense, names)?,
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
            while !world.wait(Duration::from_secs(1))? {}
            return Ok(world.latest_tick().to_string());
        }
        ["decisions", layer @ ..] => {
            let mut all: Vec<_> = world.decisions_in(&layer.concat()).collect();
            all.sort_by_key(|decision| decision.agent);
            return Ok(joined(all.iter().map(|it| {
                format!(
                    "{}:{}:{}:{}:{}",
                    it.agent,
                    it.status as i32,
                    it.drive,
                    call(it.action, it.arguments),
                    u8::from(it.started)
                )
            })));
        }
        ["started", layer @ ..] => {
            return Ok(joined(
                world.started_in(&layer.concat()).map(|it| format!("{}:{}", it.agent, call(it.action, it.arguments))),
            ));
        }
        ["stopped", layer @ ..] => {
            let mut all: Vec<_> = world.stopped_in(&layer.concat()).map(|it| (it.agent, it.action)).collect();
            all.sort_unstable();
            return Ok(joined(all.iter().map(|(agent, action)| format!("{agent}:{action}"))));
        }
        ["flying"] => return Ok(world.in_flight().to_string()),
        ["bench", ticks] => return bench::client(world, parse(ticks)),
        ["pace", steps, burst] => return bench::pace(world, parse(steps), parse(burst)),
        _ => panic!("the trace has an unknown command: {words:?}"),
    }
    Ok(String::new())
}
