//! The latest tick's problems, which a retry repeats.

use super::bytes::{Reader, Writer, damaged};
use crate::engine::api::{LoadError, Problem, ProblemKind, Problems};

/// A kind is stored as its position here.
const KINDS: [ProblemKind; 6] = {
    use ProblemKind::*;
    [NoSuchAgent, AgentExists, NoSuchSense, NotANumber, BadSignal, StaleSignal]
};
const _: () = assert!(KINDS.len() == ProblemKind::ALL.len(), "no format has a place for a new kind of problem");
const MOST_LISTED: usize = 100;

pub fn write(problems: &Problems, out: &mut Writer) {
    out.values(&KINDS.map(|kind| problems.counts[kind as usize]));
    let listed = &problems.first[..problems.first.len().min(MOST_LISTED)];
    out.count(listed.len());
    for problem in listed {
        out.value(KINDS.iter().take_while(|kind| **kind != problem.kind).count() as u8);
        out.value(problem.agent);
        out.text(&problem.message);
    }
}

pub fn read(input: &mut Reader) -> Result<Problems, LoadError> {
    let mut problems = Problems::default();
    for kind in KINDS {
        problems.counts[kind as usize] = input.value()?;
    }
    for _ in 0..input.count()? {
        let kind = KINDS.get(usize::from(input.value::<u8>()?)).filter(|_| problems.first.len() < MOST_LISTED);
        let kind = *kind.ok_or_else(|| damaged("its last problems are not valid"))?;
        problems.first.push(Problem { kind, agent: input.value()?, message: input.text()?.to_owned() });
    }
    Ok(problems)
}
