//! The sections at the end of format 2: world senses, paused agents, what the latest tick sent, and labels.
//!
//! Each is left out when it would be empty, so a world that has none of them may still fit format 1.

use std::collections::BTreeMap;

use super::bytes::{Reader, Writer, damaged};
use super::format::Format;
use super::masks::require;
use crate::engine::api::{Argument, LoadError, Message, SignalKind, Value};
use crate::engine::state::{Pause, WorldState};

const WORLD_SENSES: &str = "world senses";
const PAUSED: &str = "paused";
const SENT: &str = "sent";
const LABELS: &str = "labels";

pub fn has_any(world: &WorldState) -> bool {
    !(world.senses.is_empty()
        && world.paused.is_empty()
        && world.emitted.is_empty()
        && world.exported.is_empty()
        && world.directory.labels().all().is_empty())
}

pub fn write(world: &WorldState, out: &mut Writer) {
    if !world.senses.is_empty() {
        Format::Two.write_section(WORLD_SENSES, out, |out| {
            out.list(&world.senses, |out, (name, value)| {
                out.text(name);
                out.value(*value);
            });
        });
    }
    if !world.paused.is_empty() {
        Format::Two.write_section(PAUSED, out, |out| {
            out.list(&world.paused, |out, (agent, pause)| {
                out.values(&[*agent, pause.since]);
                write_signals(pause, out);
            });
        });
    }
    if !(world.emitted.is_empty() && world.exported.is_empty()) {
        Format::Two.write_section(SENT, out, |out| {
            out.list(&world.emitted, write_message);
            out.list(&world.exported, |out, agent| out.bytes(agent));
        });
    }
    let labels = world.directory.labels();
    if !labels.all().is_empty() {
        Format::Two.write_section(LABELS, out, |out| {
            out.list(labels.all(), |out, (agent, text)| {
                out.value(*agent);
                out.text(text);
            });
        });
    }
}

/// The world's agents have been read.
pub fn read(world: &mut WorldState, format: Format, input: &mut Reader) -> Result<(), LoadError> {
    world.senses = format.read_optional_section(WORLD_SENSES, input, |input| {
        input.list(|input| Ok((input.text()?.to_owned(), input.value()?)))
    })?;
    require(!world.senses.values().any(|value| value.is_nan()))?;

    let paused: BTreeMap<u64, Pause> = format.read_optional_section(PAUSED, input, |input| {
        input.list(|input| Ok((input.value()?, Pause { since: input.value()?, ..read_signals(input)? })))
    })?;
    for (agent, pause) in &paused {
        require(pause.since <= world.tick)?;
        let (mut shard, seat) = world.open(*agent).ok_or_else(|| damaged("a paused agent in it does not exist"))?;
        shard.blocks[seat.block()].paused |= seat.mask();
    }
    world.paused = paused;

    (world.emitted, world.exported) = format.read_optional_section(SENT, input, |input| {
        Ok((input.list(read_message)?, input.list(|input| Ok(input.bytes()?.to_vec()))?))
    })?;

    let labels: Vec<(u64, &str)> =
        format.read_optional_section(LABELS, input, |input| input.list(|input| Ok((input.value()?, input.text()?))))?;
    for (agent, text) in labels {
        world.directory.index().get(agent).ok_or_else(|| damaged("an agent with a label in it does not exist"))?;
        world.directory.labels_mut().set(agent, text);
    }
    Ok(())
}

pub fn write_signals(pause: &Pause, out: &mut Writer) {
    out.list(&pause.signals, |out, ((kind, drive), answers)| {
        out.value(SignalKind::ALL.iter().take_while(|it| *it != kind).count() as u8);
        out.text(drive);
        out.value(*answers);
    });
}

pub fn read_signals(input: &mut Reader) -> Result<Pause, LoadError> {
    let signals =
        input.list(|input| Ok(((input.one_of(&SignalKind::ALL)?, input.text()?.to_owned()), input.value()?)))?;
    Ok(Pause { since: 0, signals })
}

fn write_message(out: &mut Writer, message: &Message) {
    out.value(message.agent);
    out.text(&message.name);
    out.list(&message.arguments, |out, Argument { name, value }| {
        out.text(name);
        match value {
            Value::Number(number) => {
                out.value(b'n');
                out.value(*number);
            }
            Value::Id(id) => {
                out.value(b'i');
                out.value(*id);
            }
            Value::Text(text) => {
                out.value(b't');
                out.text(text);
            }
        }
    });
}

fn read_message(input: &mut Reader) -> Result<Message, LoadError> {
    let (agent, name) = (input.value()?, input.text()?.into());
    let arguments = input.list(|input| {
        let name = input.text()?.into();
        let value = match input.value()? {
            b'n' => Value::Number(input.value()?),
            b'i' => Value::Id(input.value()?),
            b't' => Value::Text(input.text()?.into()),
            _ => return Err(damaged("a kind in it is not known")),
        };
        Ok(Argument { name, value })
    })?;
    Ok(Message { agent, name, arguments })
}
