//! The formats, and the sections into which format 2 is cut.

use super::bytes::{Reader, Writer, damaged};
use crate::engine::api::LoadError;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    One = 1,
    Two = 2,
}

impl Format {
    /// The lowest that can hold these plans and their agents.
    pub fn fitting<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Format {
        if plans.into_iter().any(|plan| plan.needs_format_2) { Format::Two } else { Format::One }
    }

    pub fn from_number(number: u32) -> Option<Format> {
        [Format::One, Format::Two].into_iter().find(|format| *format as u32 == number)
    }

    /// Format 1 has the same parts in the same order, with no tag or length.
    pub(super) fn write_section(self, tag: &str, out: &mut Writer, body: impl FnOnce(&mut Writer)) {
        if self == Format::One {
            return body(out);
        }
        out.text(tag);
        out.count(0);
        let start = out.0.len();
        body(out);
        let length = (out.0.len() - start) as u64;
        out.0[start - size_of::<u64>()..start].copy_from_slice(&length.to_le_bytes());
    }

    /// As `read_section`, for one that is left out when it would be empty.
    pub(super) fn read_optional_section<'a, T: Default>(
        self,
        tag: &str,
        input: &mut Reader<'a>,
        body: impl FnOnce(&mut Reader<'a>) -> Result<T, LoadError>,
    ) -> Result<T, LoadError> {
        let is_there = self != Format::One && Reader(input.0).text().is_ok_and(|found| found == tag);
        if is_there { self.read_section(tag, input, body) } else { Ok(T::default()) }
    }

    pub(super) fn read_section<'a, T>(
        self,
        tag: &str,
        input: &mut Reader<'a>,
        body: impl FnOnce(&mut Reader<'a>) -> Result<T, LoadError>,
    ) -> Result<T, LoadError> {
        if self == Format::One {
            return body(input);
        }
        let (found, mut section) = (input.text()?, Reader(input.bytes()?));
        if found != tag {
            return Err(damaged("its sections are out of order"));
        }
        let value = body(&mut section)?;
        section.expect_end().map(|()| value)
    }
}
