//! The search for the most agents that a world can have.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Try {
    Short,
    /// A short try can miss the checkpoints and slow spells that a game would meet.
    Confirming,
}

pub(crate) enum Outcome<T> {
    Held(T),
    /// Why, for a person.
    Missed(String),
}

/// Doubles until a try fails, halves the gap until that is under 5%, and then goes down by tenths until a long one holds.
///
/// Returns that one's figures, if any held, and why the last that failed did so.
pub(crate) async fn find_capacity<T>(
    mut agents: usize,
    mut attempt: impl AsyncFnMut(usize, Try) -> anyhow::Result<Outcome<T>>,
) -> anyhow::Result<(Option<T>, String)> {
    let (mut held, mut too_many, mut limit) = (0, None, String::new());
    loop {
        match attempt(agents, Try::Short).await? {
            Outcome::Held(_) => held = agents,
            Outcome::Missed(why) => (too_many, limit) = (Some(agents), why),
        }
        agents = match too_many {
            None => agents * 2,
            Some(too_many) if too_many - held > (too_many / 20).max(1) => held.midpoint(too_many),
            Some(_) => break,
        };
    }
    while held > 0 {
        match attempt(held, Try::Confirming).await? {
            Outcome::Held(figures) => return Ok((Some(figures), limit)),
            Outcome::Missed(why) => (held, limit) = (held - held.div_ceil(10), why),
        }
    }
    Ok((None, limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn search(briefly: usize, for_long: usize) -> (Option<usize>, String) {
        let attempt = async |agents, kind| {
            let most = if kind == Try::Short { briefly } else { for_long };
            Ok(if agents <= most { Outcome::Held(agents) } else { Outcome::Missed(format!("{kind:?} {agents}")) })
        };
        find_capacity(250, attempt).await.unwrap()
    }

    #[tokio::test]
    async fn the_answer_is_one_that_held_for_long() {
        assert_eq!(search(1000, 1000).await, (Some(1000), "Short 1031".to_owned()));
        assert_eq!(search(1000, 750).await, (Some(729), "Confirming 810".to_owned()));
        assert_eq!(search(1000, 0).await, (None, "Confirming 1".to_owned()));
        assert_eq!(search(0, 0).await, (None, "Short 1".to_owned()));
    }
}
