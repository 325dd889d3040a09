//! Counts what came about, since agreement on a rule that never applied would show nothing.

macro_rules! happenings {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Happening { $($name),* }

        const ALL: &[Happening] = &[$(Happening::$name),*];
    };
}

happenings! {
    RuleFired RuleCooling NanNotWritten
    Delayed Forgot RetriedAfter ForgotOnFailure Doubled GainKeptUp OwnStepsGoal
    EndedByUntil EndedByGoal EndedByPatternGoal EndedByFor TimedOut StoppedByFailIf StoppedLeadingNowhere
    FailedLeadingNowhere ChoseAgainAfterStop DeepScopeEnded
    Repeated RanOutOfRepeats OptionalFailed CountedOwnFailure BlamedInScope GaveUpOverInnerCount
    WaitSkippedResult SetMovingOn PassedOverMovingOn OpenedMovingOn
    SetOnTheWay PassedOverCooling PassedOverOptional WentOnPastUntil KeptToChoice ChoseAgainAlways Drew NoRepeat
    RepeatedTheOnlyStep StartedByScopeAlone ResumedScope RanFourDeep RanEightDeep
    ProtectionWon ProtectedMovingOn ProtectionPutOffEnding ProtectionHidUntil ProtectionHidOnlyIf BrokeIn
    SampleKept RuleCooldownKept StepCooldownKept ForgettingRestarted
}

#[derive(Default)]
pub struct Tally(std::collections::BTreeMap<Happening, u64>);

impl Tally {
    pub(super) fn note(&mut self, happening: Happening) {
        *self.0.entry(happening).or_default() += 1;
    }

    pub(super) fn note_if(&mut self, is_so: bool, happening: Happening) {
        if is_so {
            self.note(happening);
        }
    }

    pub fn missing(&self) -> Vec<Happening> {
        ALL.iter().copied().filter(|happening| !self.0.contains_key(happening)).collect()
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:?}", self.0)
    }
}
