//! What a client must know of the parts of the protocol that the first release lacks. Not a stable interface.

use crate::v1::Frame;

/// `Opened.revision`, as of this release.
pub const REVISION: u32 = 1;

/// The first thing in a frame that a server of revision 0 would ignore, in words. Ignoring `keep_running` does no harm.
pub fn newer_part(frame: &Frame) -> Option<&'static str> {
    let columns = || frame.batches.iter().flat_map(|batch| &batch.columns);
    let parts = [
        ("exporting and importing agents", !(frame.export_agents.is_empty() && frame.import_agents.is_empty())),
        ("changing an agent's plan", !frame.replan.is_empty()),
        ("pausing", !(frame.pause.is_empty() && frame.resume.is_empty())),
        ("world senses", !frame.world.is_empty()),
        ("ids", frame.agents.iter().any(|row| !row.ids.is_empty()) || columns().any(|it| !it.ids.is_empty())),
        ("columns with positions", columns().any(|column| !column.positions.is_empty())),
        ("columns of bits", columns().any(|column| !column.bits.is_empty())),
        ("batches of signals", !frame.signal_batches.is_empty()),
    ];
    parts.into_iter().find(|(_, is_used)| *is_used).map(|(words, _)| words)
}

/// An exported agent's id and the name of its plan, which every format has in the same place.
pub fn agent_heading(bytes: &[u8]) -> Option<(u64, &str)> {
    let (_format, rest) = bytes.strip_prefix(b"ERGOAGNT")?.split_first_chunk::<4>()?;
    let (agent, rest) = rest.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let plan = rest.get(..usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
    Some((u64::from_le_bytes(*agent), str::from_utf8(plan).ok()?))
}
