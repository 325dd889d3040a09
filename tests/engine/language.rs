//! The smallest plans that show faults which the comparison with the model found.

use ergo::engine::{Catalog, Frame, World};
use ergo::plan::Plan;

#[test]
fn a_world_whose_plan_has_a_scope_but_no_pattern_can_be_loaded() {
    let text = r#"
        name = "idler"
        drive = [{ name = "idle" }]
        competence.idle.steps = [{ do = "stand", for = "1s" }]
    "#;
    let mut catalog = Catalog::new();
    catalog.add(Plan::parse(text, "idler.toml").unwrap());
    let mut world = World::new(1, 30);
    world.tick(Frame::new().spawn("idler", &[1]), &catalog).unwrap();
    let saved = world.save();
    assert_eq!(World::load(&saved).unwrap().save(), saved);
}
