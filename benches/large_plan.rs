//! A large plan, made up by rule: 12 numbers, 20 booleans, and drives in fives, each with a competence and a pattern.

pub const NUMBERS: usize = 12;
pub const BOOLEANS: usize = 20;
pub const DRIVES: usize = 20;

/// The number that a drive looks at, this far on from its own.
pub fn number(drive: usize, offset: usize) -> usize {
    (drive + offset) % NUMBERS
}

pub fn boolean(drive: usize, offset: usize) -> usize {
    (drive + offset) % BOOLEANS
}

/// A drive is wanted while its own number is below this. The higher priorities are wanted less often.
pub fn wanted_below(drive: usize) -> f32 {
    40.0 - 5.0 * (drive / 5 % 4) as f32
}

/// The drives are dealt out over the layers in turn.
pub fn text(drives: usize, layers: usize) -> String {
    let mut text = "name = 'large'\n[senses]\n".to_owned();
    text.extend((0..NUMBERS).map(|number| format!("n{number} = 50\n")));
    text.extend((0..BOOLEANS).map(|boolean| format!("b{boolean} = false\n")));
    text.extend((0..drives).map(|number| drive(number, number % layers)));
    text + "[[drive]]\nname = 'idle'\narbiter = 'none'\n"
}

fn drive(drive: usize, layer: usize) -> String {
    let [own, checked, first, second, third] = [0, 1, 3, 5, 8].map(|offset| number(drive, offset));
    let [cue, veto, leave] = [0, 7, 11].map(|offset| boolean(drive, offset));
    let (priority, low) = (1 + drive / 5, wanted_below(drive));
    let layer = if layer == 0 { String::new() } else { format!("layer = 'layer{layer}'") };
    format!(
        "[[drive]]
        name = 'drive{drive}'
        priority = {priority}
        when = 'n{own} < {low} and b{cue}'
        until = 'n{own} > 60'
        urgent = 'n{own} < 10'
        cooldown = '2s'
        do = 'choose{drive}'
        {layer}
        [competence.choose{drive}]
        steps = [
          {{ when = 'n{first} > 55 and not b{veto}', do = 'combo{drive}', tries = 3 }},
          {{ when = 'n{second} < 35 and b{leave}', do = 'dodge{drive}' }},
          {{ when = 'n{third} > 50', do = 'press{drive}' }},
          {{ do = 'wait{drive}' }},
        ]
        [pattern.combo{drive}]
        steps = ['open{drive}', {{ check = 'n{checked} > 25' }}, 'follow{drive}', 'finish{drive}']
        "
    )
}
