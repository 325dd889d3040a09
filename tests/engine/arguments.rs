//! What a designer is told about ids, arguments, messages and slots.

use crate::diagnostics::{messages, says};

#[test]
fn each_misuse_is_an_error_that_names_its_cause() {
    let mut missed = Vec::new();
    for (keys, words) in [
        ("when = 'foe > 3'", "ids have no order"),
        ("when = 'foe == 3'", "must be an id"),
        ("when = 'foe + 1'", "id"),
        ("with = { to = 'fo' }", "did you mean `foe`"),
        ("with = { line = 'halt' }", "halt"),
        ("with = { line = 'Get him, lads!' }", "put all of it in inner quotes"),
        ("when = 'foe != none'", "nobody is 0"),
        ("when = 'world.dark'\n[world]\ndark = 0", "did you mean `dark`"),
        ("when = 'hit.attacker'\n[events]\nhit.by = 'id'", "that event has `hit.by`"),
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

#[test]
fn two_letters_swapped_in_a_layer_or_an_argument_are_a_warning() {
    let drive = |layer: &str, argument: &str| {
        format!("[[drive]]\nname = '{layer}'\narbiter = 'none'\nlayer = '{layer}'\nwith = {{ {argument} = 1 }}\n")
    };
    let slips = format!("name = 'p'\n{}{}", drive("voice", "target"), drive("vioce", "traget"));
    says(&slips, &["`vioce` is another layer than `voice`", "`traget` is another argument than `target`"]);
    says(&format!("name = 'p'\n{}{}", drive("arm_l", "pos_x"), drive("arm_r", "pos_y")), &[]);
}
