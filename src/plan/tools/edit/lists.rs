//! Adds, removes and swaps the items of a list, whether it is written in brackets or as `[[tables]]`.

use toml_edit::{Array, InlineTable, Item, RawString, Table, Value};

pub fn length(list: &Item) -> usize {
    list.as_array().map(Array::len).or(list.as_array_of_tables().map(|tables| tables.len())).unwrap_or(0)
}

/// `step` is a name or an inline table. `position` is at most the list's length.
pub fn insert(list: &mut Item, position: usize, step: Value) {
    match list {
        Item::ArrayOfTables(tables) => {
            let inline = step.as_inline_table().cloned().unwrap_or_else(|| InlineTable::from_iter([("do", step)]));
            let mut table = inline.into_table();
            table.set_position(tables.get(position).and_then(Table::position));
            tables.insert(position, table);
        }
        Item::Value(Value::Array(array)) => Layout::rearrange(array, |layout| layout.insert(position, step)),
        _ => {}
    }
}

pub fn remove(list: &mut Item, position: usize) {
    match list {
        Item::ArrayOfTables(tables) => _ = tables.remove(position),
        Item::Value(Value::Array(array)) => Layout::rearrange(array, |layout| layout.remove(position)),
        _ => {}
    }
}

pub fn swap(list: &mut Item, one: usize, other: usize) {
    match list {
        Item::ArrayOfTables(tables) => {
            let mut all = Vec::from_iter(tables.iter().cloned());
            let positions = [all[one].position(), all[other].position()];
            all.swap(one, other);
            move_to(&mut all[one], positions[0]);
            move_to(&mut all[other], positions[1]);
            *tables = all.into_iter().collect();
        }
        Item::Value(Value::Array(array)) => Layout::rearrange(array, |layout| layout.swap(one, other)),
        _ => {}
    }
}

/// Tables are written in the order of their positions, so those within one must follow it.
fn move_to(table: &mut Table, position: Option<isize>) {
    table.set_position(position);
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(inner) => move_to(inner, position),
            Item::ArrayOfTables(inner) => inner.iter_mut().for_each(|inner| move_to(inner, position)),
            _ => {}
        }
    }
}

/// A list in brackets. toml_edit gives the comment at the end of an item's line to the next item, and this gives it back.
struct Layout {
    /// What follows the opening bracket on its line, and what comes before the closing one.
    opening: String,
    closing: String,
    entries: Vec<Entry>,
}

struct Entry {
    lead: String,
    value: Value,
    /// The rest of its line, after the comma.
    tail: String,
}

/// What stands between two items: the rest of one's line, and what leads up to the next.
fn split(gap: &str) -> (String, String) {
    let (tail, lead) = gap.split_at(gap.find('\n').unwrap_or(0));
    (tail.to_owned(), lead.to_owned())
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

impl Layout {
    fn rearrange(array: &mut Array, change: impl FnOnce(&mut Layout)) {
        let mut layout = Layout::of(array);
        change(&mut layout);
        let mut tail = layout.opening;
        array.clear();
        for mut entry in layout.entries {
            entry.value.decor_mut().set_prefix(tail + &entry.lead);
            array.push_formatted(entry.value);
            tail = entry.tail;
        }
        array.set_trailing(tail + &layout.closing);
    }

    fn of(array: &Array) -> Layout {
        let mut values = Vec::from_iter(array.iter().cloned());
        let mut last_gap = text(Some(array.trailing())).to_owned();
        if let Some(last) = values.last_mut().filter(|_| !array.trailing_comma()) {
            last_gap.insert_str(0, text(last.decor().suffix()));
            last.decor_mut().set_suffix("");
        }
        let gaps = values.iter().map(|value| text(value.decor().prefix())).chain([&*last_gap]);
        let (mut tails, mut leads): (Vec<_>, Vec<_>) = gaps.map(split).unzip();
        let (opening, closing) = (tails.remove(0), leads.pop().unwrap_or_default());
        let entries = leads.into_iter().zip(values).zip(tails).map(|((lead, value), tail)| Entry { lead, value, tail });
        Layout { opening, closing, entries: entries.collect() }
    }

    /// Only then is it clear which item a comment is about.
    fn has_a_line_for_each(&self) -> bool {
        self.closing.contains('\n') && self.entries.iter().all(|entry| entry.lead.contains('\n'))
    }

    fn insert(&mut self, position: usize, value: Value) {
        let neighbour = self.entries.get(position).or(self.entries.last());
        let indent = neighbour.and_then(|entry| entry.lead.rfind('\n').map(|at| entry.lead[at..].to_owned()));
        // A comment that ends the line before must not swallow it.
        let follows_comment = self.entries[..position].last().map_or(&self.opening, |it| &it.tail).contains('#');
        let lead = indent.unwrap_or_else(|| if follows_comment { "\n  " } else { " " }.to_owned());
        self.entries.insert(position, Entry { lead, value: value.decorated("", ""), tail: String::new() });
        if let [first, second, ..] = &mut self.entries[..]
            && position == 0
            && !second.lead.contains('\n')
        {
            std::mem::swap(&mut first.lead, &mut second.lead);
        }
    }

    fn remove(&mut self, position: usize) {
        let (takes_its_line, gone) = (self.has_a_line_for_each(), self.entries.remove(position));
        if !takes_its_line && (position == 0 || gone.lead.contains('\n')) {
            *self.entries.get_mut(position).map_or(&mut self.closing, |next| &mut next.lead) = gone.lead;
        }
    }

    fn swap(&mut self, one: usize, other: usize) {
        if self.has_a_line_for_each() {
            self.entries.swap(one, other);
        } else if let Ok([one, other]) = self.entries.get_disjoint_mut([one, other]) {
            std::mem::swap(&mut one.value, &mut other.value);
        }
    }
}
