//! Where things are, in metres.

use fastrand::Rng;

pub type Point = [f32; 2];

/// Each village has a square of this width to itself.
pub const VILLAGE_WIDTH: f32 = 100.0;
/// Characters have the ids below this, and places the rest.
const FIRST_PLACE: u64 = 1 << 32;
/// From a village's centre, in the order of the patrol.
const WAYPOINTS: [Point; 6] = [[0.0, 28.0], [24.0, 14.0], [24.0, -14.0], [0.0, -28.0], [-24.0, -14.0], [-24.0, 14.0]];

pub fn distance(from: Point, to: Point) -> f32 {
    let (x, y) = (to[0] - from[0], to[1] - from[1]);
    (x * x + y * y).sqrt()
}

pub fn offset(from: Point, by: Point) -> Point {
    [from[0] + by[0], from[1] + by[1]]
}

/// Goes this far towards a point, and not beyond it.
pub fn towards(from: Point, to: Point, metres: f32) -> Point {
    let share = (metres / distance(from, to)).min(1.0);
    [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share]
}

/// A random point that is at most this far from a centre.
pub fn somewhere_near(centre: Point, radius: f32, rng: &mut Rng) -> Point {
    loop {
        let [x, y] = [rng.f32() * 2.0 - 1.0, rng.f32() * 2.0 - 1.0];
        if x * x + y * y <= 1.0 {
            return offset(centre, [x * radius, y * radius]);
        }
    }
}

/// The points that plans know by id.
#[derive(Default)]
pub struct Places(Vec<Point>);

impl Places {
    pub fn add(&mut self, at: Point) -> u64 {
        self.0.push(at);
        FIRST_PLACE + self.0.len() as u64 - 1
    }

    pub fn get(&self, id: u64) -> Option<Point> {
        self.0.get(usize::try_from(id.checked_sub(FIRST_PLACE)?).ok()?).copied()
    }

    /// For an id that `add` gave.
    pub fn move_to(&mut self, id: u64, at: Point) {
        self.0[(id - FIRST_PLACE) as usize] = at;
    }
}

pub struct Village {
    /// Its well stands here.
    pub centre: Point,
    pub well: u64,
    pub waypoints: [u64; WAYPOINTS.len()],
}

impl Village {
    /// They stand in a square grid with this many to a row.
    pub fn new(number: usize, row_length: usize, places: &mut Places) -> Village {
        let centre = [number % row_length, number / row_length].map(|cell| (cell as f32 + 0.5) * VILLAGE_WIDTH);
        Village { centre, well: places.add(centre), waypoints: WAYPOINTS.map(|by| places.add(offset(centre, by))) }
    }
}
