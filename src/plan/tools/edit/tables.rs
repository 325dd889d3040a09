//! The keys of one drive, step or rule, as texts that a form can hold. One within a table is `with.speed`.

use toml_edit::{InlineTable, Item, TableLike, Value};

/// These take a name, even one that looks like a number.
const NAMING: [&str; 5] = ["name", "do", "emit", "layer", "slot"];

/// All but its steps.
pub fn keys(item: &Item) -> Vec<(String, String)> {
    if let Some(name) = item.as_str() {
        return vec![("do".to_owned(), name.to_owned())];
    }
    let mut keys = Vec::new();
    for (key, item) in item.as_table_like().into_iter().flat_map(TableLike::iter).filter(|(key, _)| *key != "steps") {
        match item.as_table_like() {
            Some(inner) => keys.extend(inner.iter().map(|(name, item)| (format!("{key}.{name}"), shown(item)))),
            None => keys.push((key.to_owned(), shown(item))),
        }
    }
    keys
}

fn shown(item: &Item) -> String {
    match item.as_value() {
        Some(Value::String(text)) => text.value().clone(),
        value => value.map(|value| value.clone().decorated("", "").to_string()).unwrap_or_default(),
    }
}

pub fn has(item: &Item, key: &str) -> bool {
    key.splitn(2, '.').try_fold(item, |item, name| item.get(name)).is_some()
}

/// No `text` takes the key away.
pub fn set(item: &mut Item, key: &str, text: Option<&str>) {
    let value = text.map(|text| match text.trim().parse() {
        Ok(value @ (Value::Integer(_) | Value::Float(_) | Value::Boolean(_))) if !NAMING.contains(&key) => value,
        _ => text.into(),
    });
    if let Item::Value(step @ Value::String(_)) = item {
        if key == "do" && value.is_some() {
            return value.into_iter().for_each(|value| replace(step, value));
        }
        replace(step, InlineTable::from_iter([("do", step.clone().decorated(" ", " "))]).into());
    }
    let Some((outer, inner)) = key.split_once('.') else { return put(item, key, value) };
    if item.get(outer).is_none_or(|it| !it.is_table_like()) {
        put(item, outer, Some(InlineTable::new().into()));
    }
    let Some(table) = item.get_mut(outer) else { return };
    put(table, inner, value);
    if table.as_table_like().is_some_and(TableLike::is_empty) {
        put(item, outer, None);
    }
}

pub fn put(item: &mut Item, key: &str, value: Option<Value>) {
    let Some(table) = item.as_table_like_mut() else { return };
    match (table.get_mut(key).and_then(Item::as_value_mut), value) {
        (Some(old), Some(value)) => return replace(old, value),
        (_, Some(value)) => _ = table.insert(key, value.into()),
        (_, None) => _ = table.remove(key),
    }
    // The space before the brace belongs to whichever value is last.
    if let Some(inline) = item.as_inline_table_mut().filter(|it| is_on_one_line(it)) {
        inline.fmt();
        inline.set_trailing("");
    }
}

fn is_on_one_line(table: &InlineTable) -> bool {
    !Value::from(table.clone()).decorated("", "").to_string().contains('\n')
}

/// The spaces and the comment around it stay.
fn replace(old: &mut Value, mut new: Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}
