//! Protobuf's fields, read in place.

use crate::engine::Rejected;

#[derive(Debug)]
pub enum Fault {
    NotProtobuf,
    Rejected(Rejected),
}

pub type Read<T> = Result<T, Fault>;

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Absent,
    Number(u64),
    Bytes(&'a [u8]),
    Fixed32([u8; 4]),
    Fixed64,
}

impl<'a> Field<'a> {
    pub fn number(self) -> Read<u64> {
        match self {
            Field::Absent => Ok(0),
            Field::Number(number) => Ok(number),
            _ => Err(Fault::NotProtobuf),
        }
    }

    pub fn float(self) -> Read<f32> {
        match self {
            Field::Absent => Ok(0.0),
            Field::Fixed32(bytes) => Ok(f32::from_le_bytes(bytes)),
            _ => Err(Fault::NotProtobuf),
        }
    }

    pub fn bytes(self) -> Read<&'a [u8]> {
        match self {
            Field::Absent => Ok(&[]),
            Field::Bytes(bytes) => Ok(bytes),
            _ => Err(Fault::NotProtobuf),
        }
    }

    pub fn text(self) -> Read<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Fault::NotProtobuf)
    }
}

#[inline]
pub fn varint(bytes: &mut &[u8]) -> Read<u64> {
    prost::encoding::decode_varint(bytes).map_err(|_| Fault::NotProtobuf)
}

#[inline]
pub fn each_field<'a>(mut bytes: &'a [u8], mut visit: impl FnMut(u64, Field<'a>) -> Read<()>) -> Read<()> {
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let field = match key & 7 {
            0 => Some(Field::Number(varint(&mut bytes)?)),
            1 => bytes.split_off(..8).map(|_| Field::Fixed64),
            2 => {
                usize::try_from(varint(&mut bytes)?).ok().and_then(|length| bytes.split_off(..length)).map(Field::Bytes)
            }
            5 => bytes.split_off(..4).and_then(|four| four.try_into().ok()).map(Field::Fixed32),
            _ => None,
        };
        visit(key >> 3, field.filter(|_| key >> 3 != 0).ok_or(Fault::NotProtobuf)?)?;
    }
    Ok(())
}

/// The last value of each of a message's first N fields.
#[inline]
pub fn last_fields<const N: usize>(bytes: &[u8]) -> Read<[Field<'_>; N]> {
    let mut fields = [Field::Absent; N];
    each_field(bytes, |tag, field| {
        if tag <= N as u64 {
            fields[tag as usize - 1] = field;
        }
        Ok(())
    })?;
    Ok(fields)
}
