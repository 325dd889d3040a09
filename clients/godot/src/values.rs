//! Godot's values as senses, and a plan's arguments as Godot's values.

use ergo_client::blocking::World;
use ergo_client::{Argument, Arguments, Error, SignalKind, Value};
use godot::prelude::*;

/// A [`Value`] that owns its name.
enum Sensed {
    Plain(Value<'static>),
    Name(String),
}

impl Sensed {
    /// Godot has one type of integer, so the plan says whether it is an id.
    fn new(world: &World, plan: &str, sense: &str, value: &Variant) -> Result<Sensed, Error> {
        Ok(Sensed::Plain(match value.get_type() {
            VariantType::BOOL => value.to::<bool>().into(),
            VariantType::INT if world.holds_id(plan, sense) => Value::Id(value.to::<i64>().cast_unsigned()),
            VariantType::INT => Value::Number(value.to::<i64>() as f32),
            VariantType::FLOAT => Value::Number(value.to::<f64>() as f32),
            VariantType::NIL | VariantType::OBJECT => {
                Value::Id(value.try_to::<Gd<Object>>().map_or(0, |it| it.instance_id().to_i64().cast_unsigned()))
            }
            VariantType::STRING | VariantType::STRING_NAME => return Ok(Sensed::Name(value.to_string())),
            other => {
                let given = other.godot_type_name();
                let kinds = "a number, a boolean, a value's name, an object or null";
                return Err(Error::Mistake(format!("the sense {sense:?} takes {kinds}, and no {given}")));
            }
        }))
    }

    fn value(&self) -> Value<'_> {
        match self {
            Sensed::Plain(value) => *value,
            Sensed::Name(name) => Value::Name(name),
        }
    }
}

fn plan_of(world: &World, agent: u64) -> &str {
    world.position(agent).map_or("", |(plan, _)| plan)
}

pub fn set_sense(world: &mut World, agent: u64, sense: &str, value: &Variant) -> Result<(), Error> {
    let value = Sensed::new(world, plan_of(world, agent), sense, value)?;
    world.set(agent, sense, value.value())
}

pub fn set_world_sense(world: &mut World, sense: &str, value: &Variant) -> Result<(), Error> {
    let value = Sensed::new(world, "", sense, value)?;
    world.set_world(sense, value.value())
}

pub fn send_event(world: &mut World, agent: u64, event: &str, fields: &AnyDictionary) -> Result<(), Error> {
    let mut sensed = Vec::new();
    for (field, value) in fields.iter_shared() {
        sensed
            .push((field.to_string(), Sensed::new(world, plan_of(world, agent), &format!("{event}.{field}"), &value)?));
    }
    world.event(agent, event, sensed.iter().map(|(field, value)| (field.as_str(), value.value())))
}

pub fn set_senses(world: &mut World, plan: &str, sense: &str, values: &Variant) -> Result<(), Error> {
    match values.get_type() {
        VariantType::PACKED_FLOAT32_ARRAY => {
            world.set_floats(plan, sense, values.to::<PackedFloat32Array>().as_slice())
        }
        VariantType::PACKED_FLOAT64_ARRAY => {
            let numbers = Vec::from_iter(values.to::<PackedFloat64Array>().as_slice().iter().map(|it| *it as f32));
            world.set_floats(plan, sense, &numbers)
        }
        VariantType::PACKED_BYTE_ARRAY => set_integers(world, plan, sense, values.to::<PackedByteArray>().as_slice()),
        VariantType::PACKED_INT32_ARRAY => set_integers(world, plan, sense, values.to::<PackedInt32Array>().as_slice()),
        VariantType::PACKED_INT64_ARRAY => set_integers(world, plan, sense, values.to::<PackedInt64Array>().as_slice()),
        VariantType::PACKED_STRING_ARRAY => {
            let names = Vec::from_iter(values.to::<PackedStringArray>().as_slice().iter().map(GString::to_string));
            world.set_names(plan, sense, &names)
        }
        VariantType::ARRAY => Err(Error::Mistake(format!(
            "the values of {sense:?} must be in a packed array, such as PackedFloat32Array"
        ))),
        _ => {
            let value = Sensed::new(world, plan, sense, values)?;
            world.set_all(plan, sense, value.value())
        }
    }
}

fn set_integers(world: &mut World, plan: &str, sense: &str, values: &[impl Copy + Into<i64>]) -> Result<(), Error> {
    let integers = values.iter().map(|it| -> i64 { (*it).into() });
    if world.holds_id(plan, sense) {
        world.set_ids(plan, sense, &Vec::from_iter(integers.map(i64::cast_unsigned)))
    } else {
        world.set_floats(plan, sense, &Vec::from_iter(integers.map(|it| it as f32)))
    }
}

pub fn dictionary(arguments: Arguments) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (name, argument) in arguments.iter() {
        let value = match argument {
            Argument::Number(number) => number.to_variant(),
            Argument::Id(id) => id.cast_signed().to_variant(),
            Argument::Text(text) => text.as_ref().to_variant(),
            _ => Variant::nil(),
        };
        dictionary.set(name, &value);
    }
    dictionary
}

/// By the name that plans and scenario files use.
pub fn signal_kind(name: &str) -> Result<SignalKind, Error> {
    let kind = SignalKind::from_str_name(&format!("SIGNAL_KIND_{}", name.to_ascii_uppercase()));
    kind.filter(|kind| *kind != SignalKind::Unspecified).ok_or_else(|| {
        let kinds = "urgent, calm, goal_reached, interrupted, cancelled, action_done and action_failed";
        Error::Mistake(format!("there is no signal {name:?}; there are {kinds}"))
    })
}
