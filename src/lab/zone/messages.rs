//! Carries out what the characters send: noises, the next waypoint, and coming back to life.

use ergo_client::{Error, Value, World};

use super::character::{FULL_HEALTH, Scene, id_of, position_of};
use super::land::distance;
use super::plans::plan_of;
use super::senses::introduce;

pub fn deliver(scene: &mut Scene, world: &mut World) -> Result<(), Error> {
    let sent = world.emitted().map(|it| (it.agent, it.name.to_owned(), it.arguments.number("heard_within")));
    for (id, name, heard_within) in Vec::from_iter(sent) {
        if let Some(metres) = heard_within {
            make_noise(scene, id, metres, world)?;
        }
        match name.as_str() {
            "next_waypoint" => next_waypoint(scene, id, world)?,
            "respawn" => respawn(scene, id, world)?,
            _ => {}
        }
    }
    Ok(())
}

fn make_noise(scene: &mut Scene, id: u64, metres: f32, world: &mut World) -> Result<(), Error> {
    let source = &scene.characters[position_of(id)];
    scene.places.move_to(source.spot, source.at);
    for position in scene.locals[source.village].clone().filter(|position| id_of(*position) != id) {
        let hearer = &scene.characters[position];
        if hearer.is_guard() && distance(source.at, hearer.at) <= metres {
            world.event(id_of(position), "noise", [("at", Value::Id(source.spot))])?;
        }
    }
    Ok(())
}

fn next_waypoint(scene: &mut Scene, id: u64, world: &mut World) -> Result<(), Error> {
    let it = &mut scene.characters[position_of(id)];
    let waypoints = &scene.villages[it.village].waypoints;
    it.waypoint = (it.waypoint + 1) % waypoints.len();
    world.set_id(id, "waypoint", waypoints[it.waypoint])
}

/// As a new agent, so that a boss has its phases before it again.
fn respawn(scene: &mut Scene, id: u64, world: &mut World) -> Result<(), Error> {
    let it = &mut scene.characters[position_of(id)];
    (it.at, it.health) = (scene.places.get(it.home).unwrap_or(it.at), FULL_HEALTH);
    world.despawn(id)?;
    world.spawn(plan_of(it.kind), [id])?;
    introduce(scene, id, world)
}
