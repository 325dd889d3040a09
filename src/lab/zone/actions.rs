//! Carries actions out. Their arguments say what they do, so an action with none of these is only an animation.

use ergo_client::{Decision, Error, SignalKind, World};

use super::character::{FULL_HEALTH, Kind, Scene, position_of};
use super::land::{distance, offset, somewhere_near, towards};

/// A walk is done this near to its end.
const ARRIVED_WITHIN: f32 = 1.0;
/// A boss feels only this share of a blow.
const BOSS_ARMOUR: f32 = 0.2;

/// What the plans must hear of an action.
pub enum Consequence {
    Arrived(u64),
    Staggered(u64),
}

impl Consequence {
    pub fn report(self, world: &mut World) -> Result<(), Error> {
        match self {
            Consequence::Arrived(id) => world.signal(id, SignalKind::ActionDone),
            Consequence::Staggered(id) => world.event(id, "staggered", []),
        }
    }
}

/// Runs one character's action for so many seconds.
pub fn carry_out(scene: &mut Scene, decision: &Decision, seconds: f32) -> Option<Consequence> {
    let (arguments, position) = (decision.arguments, position_of(decision.agent));
    let this_tick = |rate: &str| arguments.number(rate).unwrap_or(0.0) * seconds;
    let [to, around] = ["to", "around"].map(|name| scene.locate(arguments.id(name)?));
    let it = &mut scene.characters[position];
    it.health = (it.health + this_tick("heals")).min(FULL_HEALTH);
    it.thirst = (it.thirst - this_tick("quenches")).max(0.0);
    it.hunger = (it.hunger - this_tick("feeds")).max(0.0);
    if let Some(radius) = arguments.number("within").filter(|_| decision.started) {
        let home = scene.places.get(it.home)?;
        scene.places.move_to(it.spot, somewhere_near(home, radius, &mut scene.rng));
    }
    if let Some((centre, radius)) = around.zip(arguments.number("radius")) {
        let ahead = offset(it.at, [centre[1] - it.at[1], it.at[0] - centre[0]]);
        it.at = towards(it.at, towards(centre, ahead, radius), this_tick("speed"));
    }
    if let Some(to) = to {
        it.at = towards(it.at, to, this_tick("speed"));
        return (distance(it.at, to) <= ARRIVED_WITHIN).then_some(Consequence::Arrived(decision.agent));
    }
    if decision.started { strike(scene, decision) } else { None }
}

/// A blow lands as its action begins.
fn strike(scene: &mut Scene, Decision { agent, arguments, .. }: &Decision) -> Option<Consequence> {
    let (target, damage, reach) = (arguments.id("target")?, arguments.number("damage")?, arguments.number("reach")?);
    let from = scene.locate(*agent)?;
    let victim = scene.characters.get_mut(position_of(target)).filter(|it| distance(from, it.at) <= reach)?;
    let is_boss = victim.kind == Kind::Boss;
    victim.health -= if is_boss { damage * BOSS_ARMOUR } else { damage };
    is_boss.then_some(Consequence::Staggered(target))
}
