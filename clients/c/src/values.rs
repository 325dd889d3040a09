//! Values with names: the arguments of actions and messages, and the fields of events.

use ergo_client::proto::{self, argument};
use ergo_client::{Argument, Value};

use crate::arena::{Arena, ErgoText};
use crate::error::{Failure, Outcome};
use crate::input::text;

#[repr(i32)]
pub enum ErgoValueKind {
    Number = 0,
    /// 0 is nobody.
    Id = 1,
    /// In an event, the name of one of the field's values.
    Text = 2,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoValue {
    pub name: ErgoText,
    /// An ErgoValueKind, which says which of the next three it is.
    pub kind: i32,
    pub number: f32,
    pub id: u64,
    pub text: ErgoText,
}

/// In the order of their names.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoValues {
    pub items: *const ErgoValue,
    pub count: usize,
}

// SAFETY: it is only ever read, and whoever owns its memory keeps that alive.
unsafe impl Send for ErgoValues {}

impl ErgoValues {
    pub(crate) const NONE: ErgoValues = ErgoValues { items: std::ptr::null(), count: 0 };

    pub(crate) fn kept_in(arena: &mut Arena, values: Vec<ErgoValue>) -> ErgoValues {
        ErgoValues { count: values.len(), items: arena.list(values) }
    }

    pub(crate) fn from_wire(arguments: &[proto::Argument], arena: &mut Arena) -> ErgoValues {
        let values = arguments.iter().filter_map(|it| {
            let value = match it.value.as_ref()? {
                argument::Value::Number(number) => Argument::Number(*number),
                argument::Value::Id(id) => Argument::Id(*id),
                argument::Value::Text(text) => Argument::Text(text.as_str().into()),
            };
            Some(ErgoValue::new(&it.name, &value, |text| arena.text(text)))
        });
        let values = values.collect();
        ErgoValues::kept_in(arena, values)
    }
}

impl ErgoValue {
    pub(crate) fn new(name: &str, value: &Argument, mut keep: impl FnMut(&str) -> ErgoText) -> ErgoValue {
        let zero = ErgoValue {
            name: keep(name),
            kind: ErgoValueKind::Number as i32,
            number: 0.0,
            id: 0,
            text: ErgoText::EMPTY,
        };
        match value {
            Argument::Number(number) => ErgoValue { number: *number, ..zero },
            Argument::Id(id) => ErgoValue { kind: ErgoValueKind::Id as i32, id: *id, ..zero },
            Argument::Text(text) => ErgoValue { kind: ErgoValueKind::Text as i32, text: keep(text), ..zero },
            _ => zero,
        }
    }

    pub(crate) fn read(&self) -> Outcome<(&str, Value<'_>)> {
        let value = match self.kind {
            kind if kind == ErgoValueKind::Number as i32 => Value::Number(self.number),
            kind if kind == ErgoValueKind::Id as i32 => Value::Id(self.id),
            kind if kind == ErgoValueKind::Text as i32 => Value::Name(text(&self.text, "a field's text")?),
            kind => return Err(Failure::Misuse(format!("{kind} is no ErgoValueKind"))),
        };
        Ok((text(&self.name, "a field's name")?, value))
    }
}
