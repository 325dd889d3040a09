//! What every format has around it: a mark, the format's number and a checksum.

use super::answers::KeptAnswer;
use super::bytes::{Reader, Writer, damaged};
use super::extras;
use super::format::Format;
use super::world::{self, SavedWorld};
use crate::engine::api::LoadError;
use crate::engine::state::WorldState;

const MAGIC: &[u8; 8] = b"ERGOWRLD";

fn lowest_format(world: &WorldState) -> Format {
    if extras::has_any(world) { Format::Two } else { Format::fitting(world.populations.iter().map(|it| it.plan())) }
}

/// All but the checksum. It reuses `buffer`.
pub fn save_unsealed(world: &WorldState, answers: &[KeptAnswer], mut buffer: Vec<u8>) -> Vec<u8> {
    // Room to spare is never touched, whereas each smaller buffer on the way would stay with the allocator.
    let most = world.most_bytes();
    buffer.clear();
    buffer.shrink_to(most);
    buffer.reserve(most / 4);
    let mut out = Writer(buffer);
    out.0.extend(MAGIC);
    let format = if answers.is_empty() { lowest_format(world) } else { Format::Two };
    out.value(format as u32);
    world::write(world, answers, format, &mut out);
    out.0
}

/// Adds the checksum, which needs no access to the world and so need not hold up its next tick.
pub fn seal(bytes: &mut Vec<u8>) {
    let checksum = crc32fast::hash(bytes);
    bytes.extend(checksum.to_le_bytes());
}

/// Refuses bytes that are not a world, are damaged or are in a later format. Of any others, reads as far as the plans.
pub fn read(bytes: &[u8]) -> Result<SavedWorld<'_>, LoadError> {
    let mut input = Reader(bytes.strip_prefix(MAGIC).ok_or(LoadError::NotAWorld)?);
    let format = match input.value()? {
        0 => return Err(damaged("it has no format")),
        number => Format::from_number(number).ok_or(LoadError::NewerFormat(number))?,
    };
    SavedWorld::read(format, unseal(bytes, input)?)
}

/// Checks all of `bytes`, and takes the checksum off `rest`, which is their end.
pub fn unseal<'a>(bytes: &[u8], rest: Reader<'a>) -> Result<Reader<'a>, LoadError> {
    let (body, checksum) = rest.0.split_last_chunk::<4>().ok_or_else(|| damaged("it ends too soon"))?;
    if crc32fast::hash(&bytes[..bytes.len() - 4]) != u32::from_le_bytes(*checksum) {
        return Err(damaged("its checksum does not match"));
    }
    Ok(Reader(body))
}
