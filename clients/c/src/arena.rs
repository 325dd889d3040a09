//! Memory that the caller is given pointers into.

use std::any::Any;
use std::ffi::{CStr, c_char};

/// UTF-8, with a NUL at its end.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ErgoText(*const c_char);

// SAFETY: it is only ever read, and whoever owns its memory keeps that alive.
unsafe impl Send for ErgoText {}

impl ErgoText {
    pub(crate) const EMPTY: ErgoText = ErgoText(c"".as_ptr());

    /// `None` for a null pointer. Use it only during the call that it came with.
    pub(crate) fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: the header asks the caller for text that ends in a NUL, and for it to last through the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

/// All that it has handed out lasts as long as it does.
#[derive(Default)]
pub(crate) struct Arena(Vec<Box<dyn Any>>);

// SAFETY: it holds only vectors of plain data, whose pointers lead to its own vectors or to constants.
unsafe impl Send for Arena {}
// SAFETY: a shared reference can do nothing with it.
unsafe impl Sync for Arena {}

impl Arena {
    pub fn list<T: Copy + 'static>(&mut self, items: Vec<T>) -> *const T {
        let first = items.as_ptr();
        self.0.push(Box::new(items));
        first
    }

    pub fn text(&mut self, text: &str) -> ErgoText {
        let mut bytes = text.replace('\0', "\\0").into_bytes();
        bytes.push(0);
        ErgoText(self.list(bytes).cast())
    }

    pub fn texts(&mut self, texts: &[String]) -> *const ErgoText {
        let texts = texts.iter().map(|text| self.text(text)).collect();
        self.list(texts)
    }
}
