//! Whether this server can reach the store, and if not, whether the trouble is its own.
//!
//! It counts rounds and not time, so a process that has been frozen or starved does not blame the store.

use std::time::Duration;

/// A store that has not answered for this many rounds is silent. It is probed every other round.
const SILENT: u32 = 6;
/// After this many the other replicas are asked. If the store has gone for all, they have found it silent by then.
const SUSPECT: u32 = 12;

pub struct Contact {
    /// How many rounds without a silence make this server one that others can leave their games to. After an outage, that
    /// gives each of them time to give up its hanging calls and try again.
    rounds_to_steady: u32,
    answers: u64,
    silent_rounds: u32,
    steady_rounds: u32,
    incarnation: Option<u64>,
    is_cut_off: bool,
}

impl Contact {
    pub const ROUND: Duration = Duration::from_millis(100);

    /// For a server that has just reached the store, whose calls give up after `timeout`.
    pub fn new(timeout: Duration) -> Contact {
        let rounds_to_steady = (timeout.div_duration_f32(Contact::ROUND) as u32).saturating_add(2 * SUSPECT);
        Contact {
            rounds_to_steady,
            answers: 0,
            silent_rounds: 0,
            steady_rounds: rounds_to_steady,
            incarnation: None,
            is_cut_off: false,
        }
    }

    /// Once a round, with how many calls the store has answered so far.
    pub fn note_round(&mut self, answers: u64) {
        if std::mem::replace(&mut self.answers, answers) == answers {
            self.silent_rounds = self.silent_rounds.saturating_add(1);
        } else {
            (self.silent_rounds, self.is_cut_off) = (0, false);
        }
        self.steady_rounds = if self.is_silent() { 0 } else { self.steady_rounds.saturating_add(1) };
    }

    /// Returns whether the database has restarted or been replaced, and so may have lost commits.
    pub fn note_incarnation(&mut self, incarnation: u64) -> bool {
        let is_new = self.incarnation.replace(incarnation).is_some_and(|before| before != incarnation);
        self.steady_rounds = if is_new { 0 } else { self.steady_rounds };
        is_new
    }

    pub fn should_ask_others(&self) -> bool {
        self.silent_rounds >= SUSPECT
    }

    /// With whether any other replica is steady. Returns whether this one has just found itself cut off.
    pub fn note_others(&mut self, any_is_steady: bool) -> bool {
        let is_cut_off = any_is_steady && self.should_ask_others();
        !std::mem::replace(&mut self.is_cut_off, is_cut_off) && is_cut_off
    }

    pub fn is_silent(&self) -> bool {
        self.silent_rounds >= SILENT
    }

    pub fn is_steady(&self) -> bool {
        self.steady_rounds >= self.rounds_to_steady
    }

    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounds(contact: &mut Contact, count: u32, is_answered: bool) {
        (0..count).for_each(|_| contact.note_round(contact.answers + u64::from(is_answered)));
    }

    #[test]
    fn a_replica_is_cut_off_only_while_another_is_steady() {
        let mut contact = Contact::new(Duration::from_secs(5));
        rounds(&mut contact, SUSPECT - 1, false);
        assert!(!contact.note_others(true) && !contact.is_steady());
        rounds(&mut contact, 1, false);
        assert_eq!([false, true, true].map(|steady| contact.note_others(steady)), [false, true, false]);
        contact.note_others(false);
        assert!(!contact.is_cut_off());
    }

    #[test]
    fn after_an_outage_or_a_restart_a_replica_is_not_steady_until_the_others_calls_have_timed_out() {
        for is_restart in [false, true] {
            let mut contact = Contact::new(Duration::from_secs(5));
            contact.note_incarnation(1);
            rounds(&mut contact, if is_restart { 0 } else { SILENT }, false);
            assert_eq!(contact.note_incarnation(1 + u64::from(is_restart)), is_restart);
            rounds(&mut contact, 60, true);
            assert!(!contact.is_steady());
            rounds(&mut contact, 20, true);
            assert!(contact.is_steady());
        }
    }
}
