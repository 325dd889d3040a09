//! Makes drives of different layers write what the others read, so that the order between layers shows.

use super::author::{ACTIONS, Author};
use super::expr::{Duration, Expr, Sort};
use super::tree::{Act, Definition, Drive, Kind, Repeat, Step};

const COUNT: Expr = Expr::Sense("count");

impl Author<'_> {
    /// The plan must have the memory `count`.
    pub fn make_duet(&mut self) {
        let mut layers = [None, Some("voice"), Some("arms")];
        self.rng.shuffle(&mut layers);
        for (number, layer) in layers.into_iter().enumerate().take(self.plan.drives.len()) {
            let Drive { name, arbiter, slot, .. } = self.plan.drives[number];
            self.plan.definitions.retain(|it| it.name != name && it.short_of() != Some(name));
            let rounds = self.rng.usize(1..=3);
            let steps = (0..rounds).flat_map(|_| [self.counting_step(), self.listening_step()]).collect();
            let kind = Kind::Drive;
            self.plan.definitions.push(Definition { kind, name, goal: None, choose: None, no_repeat: None, steps });
            let every = self.maybe(50, |_| Duration::Seconds(Expr::binary(COUNT, "/", Expr::Number(40.0))));
            let drive = self.drive_to(name, name, -3, arbiter);
            self.plan.drives[number] = Drive { layer, slot, every, when: None, only_if: None, until: None, ..drive };
        }
    }

    fn listening_step(&mut self) -> Step {
        Step {
            until: self.maybe(70, |it| Expr::binary(COUNT, "==", Expr::Number(it.pick(&[0.0, 1.0, 2.0])))),
            length: self.maybe(60, Self::duration),
            repeat: self.maybe(40, |_| Repeat::Times(3)),
            with: self.maybe(70, |it| vec![("speed", COUNT), ("to", it.argument(Sort::Id))]),
            ..Step::new(Act::Do(self.pick(&ACTIONS)))
        }
    }

    fn counting_step(&mut self) -> Step {
        if self.chance(20) {
            return Step { with: Some(vec![("speed", COUNT)]), ..Step::new(Act::Emit(self.message())) };
        }
        Step::new(Act::Set(vec![("count", Expr::Number(self.pick(&[0.0, 1.0, 2.0])))]))
    }
}
