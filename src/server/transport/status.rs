//! The gRPC status for each of the server's errors. Clients go by the code to tell whether to try again.

use tonic::{Code, Status};

use crate::engine::LoadError;
use crate::hindsight::HindsightError;
use crate::plan::PlanError;
use crate::server::error::ServerError;
use crate::store::StoreError;

impl From<ServerError> for Status {
    fn from(error: ServerError) -> Status {
        use ServerError::*;

        let code = match error {
            Store(error) => return error.into(),
            Transport(error) => return Status::from_error(error),
            BadPlan(error) => return plan_refusal(&error),
            Protocol(_) | BadName(_) | UnusableSave(_) | SaveHasTooManyPlans(_) | SaveHasTooManyAgents(_) => {
                Code::InvalidArgument
            }
            Hindsight(HindsightError::NoAgent(..) | HindsightError::NoSuchLabel(..)) => Code::NotFound,
            Hindsight(HindsightError::BadBreakpoint(_) | HindsightError::SharedLabel(..)) => Code::InvalidArgument,
            UnreadableQuestion(_) | BadCondition(_) | BadOverride(..) => Code::InvalidArgument,
            Hindsight(_) | HistoryIsOff | NoHistoryYet | HistoryDoesNotFit | NoLongerHeld | RecordingGone(_) => {
                Code::FailedPrecondition
            }
            ShuttingDown | CutOff | Reopened | TaskEnded | NotRunning => Code::Unavailable,
            ClientGone => Code::Cancelled,
            Panicked => Code::Internal,
            OpenTimeout(_) | ReplyTimeout(_) | ChunkTimeout(_) => Code::DeadlineExceeded,
            OutOfMemory(_) | TooManyStreams(_) | TooManyWatchers(_) | TooManyAgents(_) => Code::ResourceExhausted,
            NoAgent { .. } | NoPlan { .. } => Code::NotFound,
            UnusableCheckpoint { error: LoadError::NewerFormat(_), .. } => Code::FailedPrecondition,
            UnusableCheckpoint { .. } => Code::DataLoss,
            SaveBringsPlan(_) | NotAllowed(..) => Code::PermissionDenied,
        };
        Status::new(code, error.to_string())
    }
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Status {
        let code = match error {
            StoreError::Down(_) | StoreError::Elsewhere(_) => Code::Unavailable,
            StoreError::Damaged(_) => Code::DataLoss,
            StoreError::NotFound(_) => Code::NotFound,
            StoreError::Exists(_) => Code::AlreadyExists,
            StoreError::InUse(_) => Code::FailedPrecondition,
            StoreError::Full(_) => Code::ResourceExhausted,
            StoreError::Superseded(_) => Code::Aborted,
        };
        Status::new(code, error.to_string())
    }
}

/// For an error in reading a request, which the call then ends with.
pub fn from_transport(status: Status) -> ServerError {
    ServerError::Transport(Box::new(status))
}

/// A plan's mistakes, as many as fit in a header: most gRPC clients drop a call whose headers pass 8 KiB.
fn plan_refusal(error: &PlanError) -> Status {
    const HEADER_BYTES: usize = 7000;
    // tonic writes spaces and most punctuation as three bytes each.
    let encoded_length =
        |text: &str| text.bytes().map(|byte| if byte.is_ascii_alphanumeric() { 1 } else { 3 }).sum::<usize>();
    let mut diagnostics: Vec<_> = error.diagnostics().iter().collect();
    let whole = error.to_string();
    if encoded_length(&whole) <= HEADER_BYTES {
        return Status::invalid_argument(whole);
    }
    diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error);
    let (mut text, mut shown) = (String::new(), 0);
    for headline in diagnostics.iter().map(|diagnostic| diagnostic.headline()) {
        if encoded_length(&text) + encoded_length(&headline) > HEADER_BYTES {
            text += &format!("and {} more, which `ergo check` lists", diagnostics.len() - shown);
            break;
        }
        (text, shown) = (text + &headline + "\n", shown + 1);
    }
    Status::invalid_argument(text)
}
