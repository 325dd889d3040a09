//! The section of a checkpoint that holds answers which its game may not have had.

use super::bytes::{Reader, Writer};
use super::format::Format;
use crate::engine::api::LoadError;

const TAG: &str = "answers";

/// A tick, and an encoded reply that means nothing to the engine.
pub(crate) type KeptAnswer = (u64, Vec<u8>);

/// With none, there is no section.
pub fn write(answers: &[KeptAnswer], out: &mut Writer) {
    if !answers.is_empty() {
        Format::Two.write_section(TAG, out, |out| {
            out.list(answers, |out, (tick, reply)| {
                out.value(*tick);
                out.bytes(reply);
            });
        });
    }
}

pub fn read<'a>(format: Format, input: &mut Reader<'a>) -> Result<Vec<(u64, &'a [u8])>, LoadError> {
    format.read_optional_section(TAG, input, |input| input.list(|input| Ok((input.value()?, input.bytes()?))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_bytes_are_pinned() {
        let number = |value: u64| value.to_le_bytes();
        let stored = [&number(7)[..], b"answers", &number(26), &number(1), &number(9), &number(2), b"ab"].concat();
        let mut out = Writer(Vec::new());
        write(&[(9, b"ab".to_vec())], &mut out);
        assert_eq!(out.0, stored);
        assert_eq!(read(Format::Two, &mut Reader(&stored)).unwrap(), [(9, &b"ab"[..])]);
    }
}
