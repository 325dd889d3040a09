//! What the inspector draws of a demo.

use ergo_client::World;
use serde::Serialize;

#[derive(Serialize)]
pub struct Map<'w> {
    world: &'w str,
    /// The land is a square of this width.
    size: f32,
    pub marks: Vec<Mark>,
    crowds: Vec<Crowd<'w>>,
}

/// A ring, and the words beside it.
#[derive(Serialize)]
pub struct Mark {
    pub at: [f32; 2],
    pub label: &'static str,
}

/// The agents of one plan.
#[derive(Serialize)]
struct Crowd<'w> {
    plan: &'w str,
    /// Each one's drive and action.
    behaviours: Vec<[&'w str; 2]>,
    /// Each one's id, x, y and behaviour.
    agents: Vec<(u64, i32, i32, u16)>,
}

impl<'w> Map<'w> {
    pub fn new(world: &'w str, size: f32) -> Map<'w> {
        Map { world, size, marks: Vec::new(), crowds: Vec::new() }
    }

    pub fn add_agents(&mut self, world: &'w World, plan: &'w str, locate: impl Fn(u64) -> Option<[f32; 2]>) {
        let behaviours = world.plan(plan).into_iter().flat_map(|plan| &plan.behaviours);
        let agents = world.agents(plan).iter().zip(world.behaviours(plan)).filter_map(|(id, behaviour)| {
            let [x, y] = locate(*id)?;
            Some((*id, x as i32, y as i32, *behaviour))
        });
        let behaviours = behaviours.map(|it| [it.drive.as_str(), &it.action]).collect();
        self.crowds.push(Crowd { plan, behaviours, agents: agents.collect() });
    }
}
