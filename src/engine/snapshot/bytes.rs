//! Little-endian values in a row.

use bytemuck::Pod;

use crate::engine::api::{LoadError, little_endian};

pub fn damaged(what: &str) -> LoadError {
    LoadError::Damaged(what.to_owned())
}

#[derive(Debug, Default)]
pub(crate) struct Writer(pub Vec<u8>);

impl Writer {
    #[inline]
    pub fn value<T: Pod>(&mut self, value: T) {
        self.values(&[value]);
    }

    #[inline]
    pub fn values<T: Pod>(&mut self, values: &[T]) {
        self.0.extend_from_slice(&little_endian(values));
    }

    pub fn count(&mut self, count: usize) {
        self.value(count as u64);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Writer, T),
    ) {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| write(self, item));
    }
}

/// What is left to read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], LoadError> {
        self.0.split_off(..length).ok_or_else(|| damaged("it ends too soon"))
    }

    pub fn value<T: Pod>(&mut self) -> Result<T, LoadError> {
        let mut value = T::zeroed();
        let bytes = bytemuck::bytes_of_mut(&mut value);
        bytes.copy_from_slice(self.take(bytes.len())?);
        if cfg!(target_endian = "big") {
            bytes.reverse();
        }
        Ok(value)
    }

    pub fn count(&mut self) -> Result<usize, LoadError> {
        usize::try_from(self.value::<u64>()?).map_err(|_| damaged("a length in it is out of range"))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], LoadError> {
        let length = self.count()?;
        self.take(length)
    }

    /// Each item must take some bytes, so that a forged count cannot fill memory.
    pub fn list<T, C: FromIterator<T>>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, LoadError>,
    ) -> Result<C, LoadError> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    /// One of these, by its position in a byte.
    pub fn one_of<T: Copy>(&mut self, all: &[T]) -> Result<T, LoadError> {
        all.get(usize::from(self.value::<u8>()?)).copied().ok_or_else(|| damaged("a kind in it is not known"))
    }

    pub fn expect_end(&self) -> Result<(), LoadError> {
        if self.0.is_empty() { Ok(()) } else { Err(damaged("it goes on after its end")) }
    }

    pub fn text(&mut self) -> Result<&'a str, LoadError> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged("a text in it is not UTF-8"))
    }
}
