//! What people call a world's agents.

use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct Labels {
    by_agent: BTreeMap<u64, Box<str>>,
    bytes: usize,
}

impl Labels {
    pub const LONGEST: usize = 128;
    /// About what an entry takes besides its text.
    const OVERHEAD: usize = 64;

    pub fn all(&self) -> &BTreeMap<u64, Box<str>> {
        &self.by_agent
    }

    /// Empty if it has none.
    pub fn of(&self, agent: u64) -> &str {
        self.by_agent.get(&agent).map_or("", |text| text)
    }

    /// An empty text takes the label away.
    pub fn set(&mut self, agent: u64, text: &str) {
        let end = (0..=text.len().min(Labels::LONGEST)).rfind(|end| text.is_char_boundary(*end)).unwrap_or(0);
        let old = if end == 0 { self.by_agent.remove(&agent) } else { self.by_agent.insert(agent, text[..end].into()) };
        self.bytes = self.bytes + Labels::bytes_for(&text[..end]) - Labels::bytes_for(&old.unwrap_or_default());
    }

    /// The memory that they all take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn bytes_for(text: &str) -> usize {
        if text.is_empty() { 0 } else { text.len().min(Labels::LONGEST) + Labels::OVERHEAD }
    }
}
