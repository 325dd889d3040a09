//! The characters' bodies, and the land that they stand on.

use std::ops::Range;

use fastrand::Rng;

use super::land::{Places, Point, Village, offset, somewhere_near};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Villager,
    Guard,
    EliteGuard,
    Wolf,
    Boss,
}

pub const KINDS: [Kind; 5] = [Kind::Villager, Kind::Guard, Kind::EliteGuard, Kind::Wolf, Kind::Boss];
pub const FULL_HEALTH: f32 = 100.0;

/// Each village's groups: their kind, their number, and the middle and radius of their homes. Wolves are in two packs.
const GROUPS: [(Kind, usize, Point, f32); 6] = [
    (Kind::Villager, 90, [0.0, 0.0], 16.0),
    (Kind::Guard, 12, [-8.0, 6.0], 3.0),
    (Kind::EliteGuard, 3, [-8.0, 6.0], 3.0),
    (Kind::Wolf, 7, [-36.0, -36.0], 3.0),
    (Kind::Wolf, 7, [36.0, -36.0], 3.0),
    (Kind::Boss, 1, [0.0, 42.0], 0.0),
];
const TAVERN: Point = [10.0, -6.0];
const TAVERN_RADIUS: f32 = 4.0;
const FIELDS_RADIUS: f32 = 32.0;

pub struct Character {
    pub kind: Kind,
    pub village: usize,
    /// The positions of those in its group, such as its pack.
    pub group: Range<usize>,
    pub at: Point,
    pub health: f32,
    pub thirst: f32,
    pub hunger: f32,
    /// A position in its village's waypoints.
    pub waypoint: usize,
    /// Places of its own.
    pub home: u64,
    pub field: u64,
    pub tavern_seat: u64,
    /// The last point picked for it: where it wanders to, or where it made a noise.
    pub spot: u64,
}

impl Character {
    pub fn is_alive(&self) -> bool {
        self.health > 0.0
    }

    pub fn is_beast(&self) -> bool {
        matches!(self.kind, Kind::Wolf | Kind::Boss)
    }

    pub fn is_guard(&self) -> bool {
        matches!(self.kind, Kind::Guard | Kind::EliteGuard)
    }
}

/// Agents count from 1, since the id 0 is none.
pub fn id_of(position: usize) -> u64 {
    position as u64 + 1
}

pub fn position_of(id: u64) -> usize {
    id.wrapping_sub(1) as usize
}

/// All that is in the zone.
pub struct Scene {
    pub characters: Vec<Character>,
    pub villages: Vec<Village>,
    /// By village: the positions of its characters. They meet no others.
    pub locals: Vec<Range<usize>>,
    pub places: Places,
    pub rng: Rng,
    /// Whether the world is told what each character is called.
    pub has_labels: bool,
}

impl Scene {
    pub fn new(seed: u64, villages: usize, row_length: usize) -> Scene {
        let (places, rng) = (Places::default(), Rng::with_seed(seed));
        let mut scene =
            Scene { characters: Vec::new(), villages: Vec::new(), locals: Vec::new(), places, rng, has_labels: false };
        for number in 0..villages {
            let first = scene.characters.len();
            scene.villages.push(Village::new(number, row_length, &mut scene.places));
            for (kind, count, homes, radius) in GROUPS {
                let group = scene.characters.len()..scene.characters.len() + count;
                for _ in 0..count {
                    let home = somewhere_near(offset(scene.villages[number].centre, homes), radius, &mut scene.rng);
                    scene.add(kind, number, group.clone(), home);
                }
            }
            scene.locals.push(first..scene.characters.len());
        }
        scene
    }

    fn add(&mut self, kind: Kind, village: usize, group: Range<usize>, home: Point) {
        let (Village { centre, waypoints, .. }, places, rng) =
            (&self.villages[village], &mut self.places, &mut self.rng);
        self.characters.push(Character {
            kind,
            village,
            group,
            at: home,
            health: FULL_HEALTH,
            thirst: rng.f32() * 62.0,
            hunger: rng.f32() * 62.0,
            waypoint: rng.u32(..waypoints.len() as u32) as usize,
            home: places.add(home),
            field: places.add(somewhere_near(*centre, FIELDS_RADIUS, rng)),
            tavern_seat: places.add(somewhere_near(offset(*centre, TAVERN), TAVERN_RADIUS, rng)),
            spot: places.add(home),
        });
    }

    /// Such as "guard 3 of village 13".
    pub fn label(&self, position: usize) -> String {
        let it = &self.characters[position];
        let kind = ["villager", "guard", "captain", "wolf", "boss"][it.kind as usize];
        let number =
            (self.locals[it.village].start..=position).filter(|other| self.characters[*other].kind == it.kind).count();
        format!("{kind} {number} of village {}", it.village + 1)
    }

    /// Where a character or a place is. An edited plan may pass any id, so there may be none.
    pub fn locate(&self, id: u64) -> Option<Point> {
        self.places.get(id).or_else(|| Some(self.characters.get(position_of(id))?.at))
    }
}
