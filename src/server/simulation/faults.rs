//! All that a storm can do to a cluster and its games.

use ergo_proto::v1::OpenMode;

use super::game::Game;
use super::stage::{MAIN_PLAN, at_once, ms};
use super::storm::Storm;
use crate::server::host::{Call, CallId, Event, restore};
use crate::store::Origin;
use crate::store::simulated::MOST_LOST;

/// It returns `None` if there was nothing to do it to.
pub type Fault = (&'static str, fn(&mut Storm) -> Option<()>);

pub const FAULTS: [Fault; 15] = [
    ("fault: a crash", crash),
    ("fault: a stop", stop),
    ("fault: a freeze", freeze),
    ("fault: a cut from the database", cut_from_database),
    ("fault: a cut from everything", cut_from_everything),
    ("fault: a reset", reset),
    ("fault: delays", delay),
    ("fault: an outage of the database", take_database_down),
    ("fault: lost commits", lose_commits),
    ("fault: a takeover", take_over),
    ("fault: a world deleted", delete_world),
    ("fault: a reload", reload),
    ("fault: a plan deleted", delete_plan),
    ("rests", rest),
    ("saves asked for", save),
];

fn crash(storm: &mut Storm) -> Option<()> {
    storm.any_replica().map(|place| storm.end_replica(place))
}

fn stop(storm: &mut Storm) -> Option<()> {
    let (place, now) = (storm.any_replica()?, storm.stage.now);
    let replica = storm.replicas[place].as_mut().filter(|it| it.stopping_since.is_none() && it.frozen_until <= now)?;
    replica.stopping_since = Some(now);
    replica.tell_all(|| Event::Drain, &mut storm.stage);
    Some(())
}

fn freeze(storm: &mut Storm) -> Option<()> {
    let (place, until) = (storm.any_replica()?, storm.a_while_from_now());
    storm.replicas[place].as_mut().map(|replica| replica.frozen_until = until)
}

fn cut_from_database(storm: &mut Storm) -> Option<()> {
    let (place, until) = (storm.any_replica()?, storm.a_while_from_now());
    storm.replicas[place].as_mut().map(|replica| replica.no_database_until = until)
}

fn cut_from_everything(storm: &mut Storm) -> Option<()> {
    let (place, until) = (storm.any_replica()?, storm.a_while_from_now());
    storm.replicas[place].as_mut().map(|replica| replica.no_network_until = until)
}

fn reset(storm: &mut Storm) -> Option<()> {
    let (game, noticed_at) = (storm.any_game()?, storm.a_while_from_now());
    storm.stage.links.get_mut(&storm.games[game].link?).map(|link| link.reset(storm.stage.now, noticed_at))
}

fn delay(storm: &mut Storm) -> Option<()> {
    storm.stage.slow_until = storm.a_while_from_now();
    Some(())
}

fn take_database_down(storm: &mut Storm) -> Option<()> {
    (storm.stage.database_down_until, storm.stage.database_refuses) =
        (storm.a_while_from_now(), storm.stage.chance.bool());
    Some(())
}

fn lose_commits(Storm { stage, games, .. }: &mut Storm) -> Option<()> {
    let mut database = stage.database.lock();
    let had = database.fail_over(MOST_LOST.mul_f32(stage.chance.f32()).min(stage.now - Storm::START));
    stage.lost_versions.extend(had.plans.into_keys().filter(|key| !database.data.plans.contains_key(key)));
    for Game { open, excuses, .. } in games {
        let (before, now) = (had.worlds.get(&open.world), database.data.worlds.get(&open.world));
        excuses.has_seen_lost_commits = true;
        let own = before.filter(|before| before.lease == open.lease && Some(*before) != now).map(|before| before.tick);
        // A game that had been replaced or deleted was owed nothing more.
        let was_over = had.retired.contains_key(&(open.world.clone(), open.lease));
        excuses.lost_tick = excuses.lost_tick.max(own).max(was_over.then_some(u64::MAX));
    }
    Some(())
}

/// A released client cannot tell that the store has another's world in place of one that it lost.
fn contest(storm: &mut Storm) -> Option<String> {
    let game = storm.any_game().map(|game| &storm.games[game]).filter(|game| !game.is_old && !game.open.ephemeral)?;
    storm.stage.contested.insert(game.open.world.clone());
    Some(game.open.world.clone())
}

fn take_over(storm: &mut Storm) -> Option<()> {
    let world = (storm.games.len() < 6).then(|| contest(storm))??;
    let mode = if storm.stage.chance.bool() { OpenMode::Fresh } else { OpenMode::Unspecified };
    storm.games.push(Game::new(world, mode, &mut storm.stage));
    Some(())
}

fn delete_world(storm: &mut Storm) -> Option<()> {
    let (place, world) = (storm.answering_replica()?, contest(storm)?);
    let call = Event::Call(CallId(0), Call::Delete { lease: 0 });
    storm.replicas[place].as_mut().map(|replica| replica.tell(&world, Some(call), &mut storm.stage))
}

fn put(storm: &mut Storm, name: &str) -> Option<()> {
    let (place, plan) = (storm.answering_replica()?, storm.stage.new_text(name));
    at_once(storm.replicas[place].as_ref()?.plans.put(plan, Origin::Call)).ok().map(drop)
}

fn reload(storm: &mut Storm) -> Option<()> {
    put(storm, MAIN_PLAN)
}

/// Deletes the extra plan, just as games are taking it up, and offers another.
fn delete_plan(storm: &mut Storm) -> Option<()> {
    let (place, name) = (storm.answering_replica()?, format!("extra-{}", storm.stage.texts.len()));
    if let Some(old) = storm.stage.extra_plan.take()
        && at_once(storm.replicas[place].as_ref()?.plans.delete(&old)).is_ok()
    {
        storm.stage.deleted_plans.insert(old);
    }
    put(storm, &name)?;
    storm.stage.extra_plan = Some(name);
    Some(())
}

fn rest(storm: &mut Storm) -> Option<()> {
    let (game, until) = (storm.any_game()?, storm.a_while_from_now());
    storm.games[game].resting_until = until + ms(200);
    Some(())
}

/// A save may be answered from any copy of the world, so all are held against the game's.
fn save(storm: &mut Storm) -> Option<()> {
    let (game, place) = (storm.any_game()?, storm.answering_replica()?);
    let (Game { open, playing, .. }, asked) = (&storm.games[game], storm.replicas[place].as_ref()?);
    let stored = at_once(asked.store.peek(&open.world)).ok();
    let stored = stored.map(|(record, start)| restore(&asked.config, record, &start).unwrap());
    let in_memory = storm.replicas.iter().flatten().filter_map(|replica| replica.hosts.get(&open.world)?.hosted());
    let (_, witness) = playing.as_ref()?;
    for saved in in_memory.chain(&stored).filter_map(|copy| copy.export(open.lease).ok()) {
        if witness.check_save(saved) {
            storm.stage.tally.note("saves checked", storm.stage.now);
        }
    }
    Some(())
}
