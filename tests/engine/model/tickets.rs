//! Slots: who asks for a ticket, who gets one, and who gives it up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::agent::Agent;
use super::arguments::Value;
use super::happening::{Happening, Tally};
use super::state::DriveState;
use super::tick::Tick;
use super::values::Site;

/// Where a drive stands with its slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct Claim {
    pub has_ticket: bool,
    /// The value of `per` that its last ticket was for, until a change has made it rewind.
    last: Option<u64>,
    /// The value of `per` at its agent's last selection.
    per: u64,
    /// On its agent's last tick, even if it then got a ticket.
    pub(super) has_asked: bool,
    /// For how many ticks it has asked without a break or a ticket.
    pub(super) asking: u64,
}

impl Claim {
    pub(super) fn judge(&mut self, is_eager: bool) {
        self.has_asked = is_eager && !self.has_ticket;
        self.asking = if self.has_asked { self.asking + 1 } else { 0 };
        self.has_ticket &= is_eager;
    }

    fn grant(&mut self) {
        (self.has_ticket, self.last, self.asking) = (true, Some(self.per), 0);
    }
}

impl Tick<'_> {
    /// As phase 6 begins.
    pub fn follow_per(&mut self, drive: usize, state: &mut DriveState) {
        let Some(slot) = self.plan.drives[drive].slot else { return };
        let per = self.plan.slot(slot).per.as_ref().map(|per| self.any_value(per, Site::Plan, "per"));
        let Value::Id(per) = per.unwrap_or(Value::Id(0)) else { unreachable!() };
        state.claim.per = per;
        if state.claim.last.is_none_or(|last| last == per) {
            return;
        }
        if self.version.protector(state).is_some() {
            return self.tally.note(Happening::ProtectionKeptTicket);
        }
        self.tally.note_if(state.claim.has_ticket, Happening::PerChanged);
        self.tally.note_if(!state.claim.has_ticket && state.action.is_some(), Happening::PerChangedAfterTicket);
        state.rewind(0);
        (state.claim.has_ticket, state.claim.last) = (false, None);
    }

    pub fn hand_over(&mut self, winner: usize, states: &mut [DriveState]) {
        let (drives, ticket) = (&self.plan.drives, states[winner].claim);
        if !ticket.has_ticket || self.version.protector(&states[winner]).is_some() {
            return;
        }
        let asks_for_it = |n: &usize| {
            drives[*n].slot == drives[winner].slot
                && states[*n].claim.has_asked
                && Some(states[*n].claim.per) == ticket.last
        };
        if let Some(heir) = self.version.drives_in(drives[winner].layer()).into_iter().find(asks_for_it) {
            self.tally.note(Happening::HandedOver);
            states[winner].claim.has_ticket = false;
            states[heir].claim.grant();
        }
    }
}

/// After every agent has ticked.
pub fn grant_tickets(agents: &mut BTreeMap<u64, Agent>, tally: &mut Tally) {
    let (mut taken, mut queue) = (BTreeMap::<(&str, u64), usize>::new(), Vec::new());
    for agent in agents.values() {
        let plan = &agent.version.plan;
        for (number, (drive, DriveState { claim, .. })) in plan.drives.iter().zip(&agent.drives).enumerate() {
            let Some(slot) = drive.slot else { continue };
            if claim.has_ticket {
                *taken.entry((slot, claim.last.unwrap())).or_default() += 1;
            } else if claim.has_asked && !agent.is_paused {
                queue.push((Reverse(claim.asking), agent.id, number, (slot, claim.per), plan.slot(slot).size));
            }
        }
    }
    queue.sort_unstable();
    for (Reverse(asking), agent, drive, ticket, size) in queue {
        let taken = taken.entry(ticket).or_default();
        tally.note(if *taken < size { Happening::Granted } else { Happening::Refused });
        if *taken < size {
            tally.note_if(asking > 2, Happening::GrantedToLongerAsker);
            *taken += 1;
            agents.get_mut(&agent).unwrap().drives[drive].claim.grant();
        }
    }
}
