//! One exported agent, as bytes. It names all that it refers to, so it needs no plan's text.

use super::bytes::{Reader, Writer, damaged};
use super::envelope::{seal, unseal};
use super::extras::{read_signals, write_signals};
use super::format::Format;
use super::v2::KINDS;
use crate::engine::api::LoadError;
use crate::engine::state::Pause;
use crate::engine::storage::{AgentRecord, DriveOutline, Held};

const MAGIC: &[u8; 8] = b"ERGOAGNT";

#[derive(Debug, thiserror::Error)]
pub enum AgentFault {
    #[error("is empty, as the export of an agent that did not exist is")]
    Empty,
    #[error("is not an exported agent")]
    NotAnAgent,
    #[error("was exported in format {0} by a later release")]
    NewerFormat(u32),
    #[error("cannot be read: {0}")]
    Unreadable(#[from] LoadError),
}

pub fn write_agent(record: &AgentRecord, pause: Option<&Pause>, label: &str) -> Vec<u8> {
    let mut out = Writer(MAGIC.to_vec());
    out.value(Format::Two as u32);
    out.value(record.agent);
    out.text(record.plan);
    out.value(record.tick_rate);
    out.values(&[record.is_finished, record.is_idle, pause.is_some()].map(u8::from));
    out.list(&record.doing, |out, name| out.text(name));
    out.list(&record.drives, |out, (DriveOutline { name, arbiter, layer, shape }, flags)| {
        [name, arbiter, layer].into_iter().for_each(|text| out.text(text));
        out.value(*shape);
        out.value(*flags);
    });
    out.list(&record.values, |out, held| {
        out.value(KINDS.iter().take_while(|kind| **kind != held.kind).count() as u8);
        out.text(held.register);
        out.value(held.bits);
        out.list(&*held.names, |out, name| out.text(name));
    });
    if let Some(pause) = pause {
        write_signals(pause, &mut out);
    }
    if !label.is_empty() {
        out.text(label);
    }
    seal(&mut out.0);
    out.0
}

/// The agent's id and its plan's name, with nothing checked.
pub fn agent_heading(bytes: &[u8]) -> Option<(u64, &str)> {
    let mut input = Reader(bytes.get(MAGIC.len() + size_of::<u32>()..)?);
    Some((input.value().ok()?, input.text().ok()?))
}

/// With its pause and its label. What it holds may fit no plan, which `AgentRecord::restore` copes with.
pub fn read_agent(bytes: &[u8]) -> Result<(AgentRecord<'_>, Option<Pause>, &str), AgentFault> {
    let not_one = if bytes.is_empty() { AgentFault::Empty } else { AgentFault::NotAnAgent };
    let mut input = Reader(bytes.strip_prefix(MAGIC).ok_or(not_one)?);
    match input.value()? {
        0 | 1 => return Err(AgentFault::NotAnAgent),
        2 => {}
        later => return Err(AgentFault::NewerFormat(later)),
    }
    let input = &mut unseal(bytes, input)?;
    let (agent, plan, tick_rate) = (input.value()?, input.text()?, input.value()?);
    if tick_rate == 0 {
        return Err(damaged("it has no tick rate").into());
    }
    let [is_finished, is_idle, is_paused] = [(); 3].map(|()| input.one_of(&[false, true]));
    let doing = input.list(Reader::text)?;
    let drives = input.list(|input| {
        let outline =
            DriveOutline { name: input.text()?, arbiter: input.text()?, layer: input.text()?, shape: input.value()? };
        Ok((outline, input.value()?))
    })?;
    let values = input.list(|input| {
        let (kind, register, bits) = (input.one_of(&KINDS)?, input.text()?, input.value()?);
        Ok(Held { kind, register, bits, names: input.list(|input| Ok(input.text()?.to_owned()))? })
    })?;
    let pause = is_paused?.then(|| read_signals(input)).transpose()?;
    let label = if input.0.is_empty() { "" } else { input.text()? };
    input.expect_end()?;
    let (is_finished, is_idle) = (is_finished?, is_idle?);
    Ok((AgentRecord { agent, plan, tick_rate, is_finished, is_idle, doing, drives, values }, pause, label))
}

/// The most that one of a plan's agents can take.
#[cfg(feature = "protocol")]
pub fn most_agent_bytes(plan: &crate::plan::Plan) -> usize {
    use crate::engine::storage::Labels;
    use crate::plan::model::Refers;

    const PER_ENTRY: usize = 32;
    let (names, entry) = (plan.state_names(), |name: &String| name.len() + PER_ENTRY);
    let longest_parts = Refers::ALL.map(|part| names.parts(part).names.iter().map(entry).max().unwrap_or(0));
    let registers = KINDS.iter().flat_map(|kind| plan.layout.of_kind(*kind).iter().zip(&names.registers(*kind).names));
    let values = registers.map(|(declared, name)| entry(name) + longest_parts[declared.refers as usize]);
    let choices = plan.senses().iter().flat_map(|sense| &sense.choices).map(entry);
    // A drive's outline, and a waiting signal of each kind.
    let drives = plan.drives.iter().map(|drive| 9 * entry(&drive.name) + entry(&plan.layers[drive.layer].name));
    let doing = plan.layers.len() * longest_parts[Refers::Behaviour as usize];
    values.chain(choices).chain(drives).sum::<usize>() + doing + plan.name().len() + Labels::LONGEST + 11 * PER_ENTRY
}
