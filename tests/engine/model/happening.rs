//! Counts what came about, since agreement on a rule that never applied would show nothing.

use crate::random_plan::Language;

macro_rules! happenings {
    (solo: $($solo:ident)*; full: $($full:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Happening { $($solo,)* $($full),* }

        const SOLO: &[Happening] = &[$(Happening::$solo),*];
        const FULL: &[Happening] = &[$(Happening::$full),*];
    };
}

happenings! {
    solo:
    RuleFired RuleCooling NanNotWritten
    Delayed Forgot RetriedAfter ForgotOnFailure Doubled GainKeptUp OwnStepsGoal
    EndedByUntil EndedByGoal EndedByPatternGoal EndedByFor TimedOut StoppedByFailIf StoppedLeadingNowhere
    FailedLeadingNowhere ChoseAgainAfterStop DeepScopeEnded
    Repeated RanOutOfRepeats OptionalFailed CountedOwnFailure BlamedInScope GaveUpOverInnerCount
    WaitSkippedResult SetMovingOn PassedOverMovingOn OpenedMovingOn
    SetOnTheWay PassedOverCooling PassedOverOptional WentOnPastUntil KeptToChoice ChoseAgainAlways Drew NoRepeat
    RepeatedTheOnlyStep StartedByScopeAlone ResumedScope RanFourDeep RanEightDeep
    ProtectionWon ProtectedMovingOn ProtectionPutOffEnding ProtectionHidUntil ProtectionHidOnlyIf BrokeIn
    SampleKept RuleCooldownKept StepCooldownKept ForgettingRestarted;
    full:
    IdWritten InnerArgumentWon NumberForName StartedByNewId NewIdAsItStarted ProtectionKeptId
    RuleEmitted EmittedMovingOn EmittedOnTheWay MessageInherited
    RanInTwoLayers EndedInTwoLayers EndedAnEarlierDrive FinishedOtherLayers
    Granted Refused GrantedToLongerAsker HandedOver PerChanged PerChangedAfterTicket ProtectionKeptTicket
    RanWithoutTicket ClaimOutrankedActive LostControlForTicket WaitedForTicketToFinish
    SpawnedPaused PausedWithTicket PauseTookTicket AskedAcrossPause SignalWaited EventWaited IdledWhilePaused
    ActionKept ScopeKept LimitDropped CountKept CountDropped ArgumentDropped TextDropped ArgumentAdded
    NoRepeatKept TicketKept SpentStickinessKept LayerChanged
    Replanned ImportedRunning ImportedPaused ImportedAsking TimeScaled StaleSignalLeftBehind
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

    /// Of those that this language adds.
    pub fn missing(&self, language: Language) -> Vec<Happening> {
        let all = if language == Language::Full { FULL } else { SOLO };
        all.iter().copied().filter(|happening| !self.0.contains_key(happening)).collect()
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:?}", self.0)
    }
}
