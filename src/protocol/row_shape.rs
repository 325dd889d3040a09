//! A short cut for a row that names the same senses as the one before it, which nearly all do.

use super::fields::varint;

const AGENT_KEY: u8 = 1 << 3;
const ENTRY_KEY: u8 = 2 << 3 | 2;
const NAME_KEY: u8 = 1 << 3 | 2;
const VALUE_KEY: u8 = 2 << 3 | 5;

#[derive(Default)]
pub struct RowShape<'a> {
    /// In the sender's order: each name, and its place once they are sorted.
    names: Vec<(&'a str, usize)>,
    /// Sorted by name.
    values: Vec<(&'a str, f32)>,
}

impl<'a> RowShape<'a> {
    pub fn learn(&mut self, senses: &[(&'a str, f32)]) {
        self.values.clear();
        self.values.extend(senses);
        self.values.sort_unstable_by_key(|(name, _)| *name);
        if self.values.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            self.values.clear();
        }
        let place_of = |name| self.values.binary_search_by_key(&name, |(name, _)| *name).ok();
        self.names.clear();
        self.names.extend(senses.iter().filter_map(|(name, _)| Some((*name, place_of(*name)?))));
    }

    /// The agent and its senses, sorted by name. `None` unless the row is of this shape, in its usual encoding.
    #[inline]
    pub fn read(&mut self, row: &[u8]) -> Option<(u64, &[(&'a str, f32)])> {
        let mut rest = row.strip_prefix(&[AGENT_KEY])?;
        let agent = varint(&mut rest).ok()?;
        for &(name, place) in &self.names {
            let [ENTRY_KEY, length @ ..0x80, after @ ..] = rest else { return None };
            let ([NAME_KEY, name_length @ ..0x80, entry @ ..], after) = after.split_at_checked((*length).into())?
            else {
                return None;
            };
            self.values[place].1 =
                match entry.strip_prefix(name.as_bytes()).filter(|_| usize::from(*name_length) == name.len())? {
                    [] => 0.0,
                    [VALUE_KEY, value @ ..] => f32::from_le_bytes(value.try_into().ok()?),
                    _ => return None,
                };
            rest = after;
        }
        rest.is_empty().then_some((agent, &self.values))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sorts_as_the_slow_way_does_and_leaves_a_repeated_name_to_that() {
        let entry =
            |name: u8, value: f32| [&[ENTRY_KEY, 8, NAME_KEY, 1, name, VALUE_KEY][..], &value.to_le_bytes()].concat();
        let row = |names: [u8; 2]| [vec![AGENT_KEY, 5], entry(names[0], 1.0), entry(names[1], 2.0)].concat();
        let mut shape = RowShape::default();
        shape.learn(&[("z", 9.0), ("a", 9.0)]);
        assert_eq!(shape.read(&row(*b"za")), Some((5, &[("a", 2.0), ("z", 1.0)][..])));
        assert_eq!(shape.read(&row(*b"az")), None);
        shape.learn(&[("z", 9.0), ("z", 9.0)]);
        assert_eq!(shape.read(&row(*b"zz")), None);
    }
}
