//! The caller's arguments, checked as far as they can be.

use std::mem::MaybeUninit;

use crate::arena::ErgoText;
use crate::error::{Failure, Outcome};

fn misuse(name: &str, fault: &str) -> Failure {
    Failure::Misuse(format!("`{name}` {fault}"))
}

pub(crate) fn text<'a>(given: &'a ErgoText, name: &str) -> Outcome<&'a str> {
    given.as_c_str().ok_or_else(|| misuse(name, "is null"))?.to_str().map_err(|_| misuse(name, "is not UTF-8"))
}

/// Null and empty are both `None`.
pub(crate) fn optional_text<'a>(given: &'a ErgoText, name: &str) -> Outcome<Option<&'a str>> {
    given.as_c_str().filter(|text| !text.is_empty()).map(|_| text(given, name)).transpose()
}

/// Check each before doing anything, so that misuse changes nothing.
pub(crate) fn output<'a, T>(given: Option<&'a mut MaybeUninit<T>>, name: &str) -> Outcome<&'a mut MaybeUninit<T>> {
    given.ok_or_else(|| misuse(name, "is null"))
}

/// # Safety
/// Unless it is null, `first` points to `count` items that last for `'a`.
pub(crate) unsafe fn list<'a, T>(first: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(misuse(name, "is null")),
        _ if !first.is_aligned() => Err(misuse(name, "is not aligned")),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(misuse(name, "has an impossible count")),
        // SAFETY: the rest is the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// Options from a header that may have had fewer fields. Those that it lacks are 0, as all are for null.
///
/// # Safety
/// `T` begins with its size as a `usize`, and is valid when zeroed. Unless it is null, `given` points to that many bytes.
pub(crate) unsafe fn options<T>(given: *const T) -> Outcome<T> {
    let mut options = MaybeUninit::<T>::zeroed();
    if !given.is_null() {
        // SAFETY: it begins with its size.
        let size = unsafe { given.cast::<usize>().read_unaligned() };
        if !(size_of::<usize>()..=size_of::<T>()).contains(&size) {
            return Err(misuse(
                "options->size",
                "must be the size of the struct, from a header no newer than the library",
            ));
        }
        // SAFETY: both have `size` bytes.
        unsafe { given.cast::<u8>().copy_to_nonoverlapping(options.as_mut_ptr().cast(), size) };
    }
    // SAFETY: each field is the caller's or is zeroed.
    Ok(unsafe { options.assume_init() })
}
