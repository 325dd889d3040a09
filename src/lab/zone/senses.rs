//! What the characters perceive, and whom each has for its target.

use ergo_client::{Error, World};

use super::character::{Character, KINDS, Kind, Scene, id_of, position_of};
use super::land::{Point, distance};
use super::plans::plan_of;

/// How far each kind notices an enemy, in the order of [`Kind`].
const SIGHT: [f32; 5] = [8.0, 12.0, 12.0, 18.0, 20.0];

/// Tells a newly spawned character of its places.
pub fn introduce(scene: &Scene, id: u64, world: &mut World) -> Result<(), Error> {
    let it = &scene.characters[position_of(id)];
    let village = &scene.villages[it.village];
    let places: &[(&str, u64)] = match it.kind {
        Kind::Villager => &[("field", it.field), ("tavern", it.tavern_seat), ("well", village.well)],
        Kind::Guard | Kind::EliteGuard => &[("waypoint", village.waypoints[it.waypoint])],
        Kind::Wolf => &[("spot", it.spot)],
        Kind::Boss => &[],
    };
    for (sense, place) in places {
        world.set_id(id, sense, *place)?;
    }
    if scene.has_labels {
        world.set_label(id, &scene.label(position_of(id)))?;
    }
    world.set_id(id, "home", it.home)
}

pub fn sense(scene: &Scene, world: &mut World) -> Result<(), Error> {
    let targets = targets(scene);
    for kind in KINDS {
        let plan = plan_of(kind);
        let positions: Vec<usize> = world.agents(plan).iter().map(|id| position_of(*id)).collect();
        let each = |read: &dyn Fn(&Character) -> f32| -> Vec<f32> {
            positions.iter().map(|position| read(&scene.characters[*position])).collect()
        };
        let (ids, distances): (Vec<u64>, Vec<f32>) = positions.iter().map(|position| targets[*position]).unzip();
        world.set_floats(plan, "health", &each(&|it| it.health))?;
        match kind {
            Kind::Villager => {
                world.set_ids(plan, "threat", &ids)?;
                world.set_floats(plan, "thirst", &each(&|it| it.thirst))?;
                world.set_floats(plan, "hunger", &each(&|it| it.hunger))?;
                world.set_floats(
                    plan,
                    "well_distance",
                    &each(&|it| distance(it.at, scene.villages[it.village].centre)),
                )?;
            }
            Kind::Wolf => {
                world.set_ids(plan, "prey", &ids)?;
                world.set_floats(plan, "prey_distance", &distances)?;
            }
            Kind::Guard | Kind::EliteGuard | Kind::Boss => {
                world.set_ids(plan, "foe", &ids)?;
                world.set_floats(plan, "foe_distance", &distances)?;
            }
        }
    }
    Ok(())
}

/// By character: the id of the nearest enemy in sight, and its distance. A pack has the one that its leader sees.
fn targets(scene: &Scene) -> Vec<(u64, f32)> {
    let mut targets = Vec::with_capacity(scene.characters.len());
    for locals in &scene.locals {
        let living = locals.clone().filter(|position| scene.characters[*position].is_alive());
        let (beasts, people): (Vec<usize>, Vec<usize>) = living.partition(|it| scene.characters[*it].is_beast());
        for it in &scene.characters[locals.clone()] {
            let leader = scene.characters[it.group.clone()].iter().find(|other| other.is_alive());
            let looker = leader.filter(|_| it.kind == Kind::Wolf).unwrap_or(it);
            let seen =
                nearest(scene, looker.at, if it.is_beast() { &people } else { &beasts }, SIGHT[it.kind as usize]);
            let measured = seen.map(|enemy| (id_of(enemy), distance(it.at, scene.characters[enemy].at)));
            targets.push(measured.unwrap_or((0, f32::INFINITY)));
        }
    }
    targets
}

fn nearest(scene: &Scene, from: Point, among: &[usize], sight: f32) -> Option<usize> {
    let (mut found, mut least) = (None, sight);
    for &position in among {
        let metres = distance(from, scene.characters[position].at);
        if metres < least {
            (found, least) = (Some(position), metres);
        }
    }
    found
}
