//! What a designer is told about ids, arguments, messages and slots.

use crate::diagnostics::messages;

#[test]
fn each_misuse_is_an_error_that_names_its_cause() {
    let mut missed = Vec::new();
    for (keys, words) in [
        ("when = 'foe > 3'", "ids have no order"),
        ("when = 'foe == 3'", "must be an id"),
        ("when = 'foe + 1'", "id"),
        ("with = { to = 'fo' }", "did you mean `foe`"),
        ("with = { line = 'halt' }", "halt"),
        ("with = 'foe'", "with"),
        ("with = { to = 'foe' }\nsteps = ['a']", "with"),
        ("slot = 'atack'\n[slot.attack]\nsize = 1", "did you mean `attack`"),
        ("slot = 's'\n[slot.s]\nper = 'foe'", "size"),
        ("slot = 's'\n[slot.s]\nsize = 1\nper = 'health'", "must be an id"),
        ("steps = [{ set = { seen = 'health' } }, 'a']", "must be an id"),
        ("steps = [{ emit = 'say', do = 'a' }]", "emit"),
        ("[world]\nking = 'id'", "world"),
        ("[[rule]]\nwhen = 'foe'", "emit"),
    ] {
        let heading = "name = 'p'\nsenses = { foe = 'id', health = 1 }\nmemory.seen = 'id'\n[[drive]]\nname = 'd'";
        let said = messages(&format!("{heading}\n{keys}"));
        if !said.iter().any(|it| it.split_once(": error").is_some_and(|(_, cause)| cause.contains(words))) {
            missed.push((keys, said));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
