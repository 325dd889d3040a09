//! Reads a `RunRequest` straight into a [`Frame`] that borrows from it.
//!
//! prost would allocate for every name and every row before any limit could be checked.

use ergo_proto::v1 as proto;
use prost::Message;

use super::errors::StreamError;
use crate::engine::{Batch, Frame, RejectReason, Rejected, Signal, SignalKind};
use crate::plan::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpenMode {
    ResumeOrCreate,
    Resume,
    Fresh,
}

pub(crate) fn open_mode(open: &proto::Open) -> Result<OpenMode, StreamError> {
    match proto::OpenMode::try_from(open.mode) {
        Ok(proto::OpenMode::Unspecified) => Ok(OpenMode::ResumeOrCreate),
        Ok(proto::OpenMode::Resume) => Ok(OpenMode::Resume),
        Ok(proto::OpenMode::Fresh) => Ok(OpenMode::Fresh),
        Err(_) => Err(StreamError::UnknownMode(open.mode)),
    }
}

/// A stream's first request.
pub(crate) fn read_open(bytes: &[u8]) -> Result<proto::Open, StreamError> {
    match decode(bytes, &[], 0) {
        Ok(Request::Open(open)) => Ok(open),
        _ => Err(StreamError::NotOpened),
    }
}

/// Any later request. The inner error is a reply, after which the stream goes on.
///
/// `lent` is as `ergo_proto::in_process::Run` has it.
pub(crate) fn read_frame<'a>(
    bytes: &'a [u8],
    lent: &[&'a [u8]],
    max_entries: usize,
) -> Result<Result<Frame<'a>, Rejected>, StreamError> {
    let malformed = |message: &str| Err(Rejected::new(RejectReason::Malformed, message.to_owned()));
    match decode(bytes, lent, max_entries) {
        Ok(Request::Frame(frame)) => Ok(Ok(frame)),
        Ok(Request::Open(_)) => Ok(malformed("this stream has opened its world already")),
        Ok(Request::Empty) => Ok(malformed("the request has neither an open nor a frame")),
        Err(Fault::Rejected(rejected)) => Ok(Err(rejected)),
        Err(Fault::NotProtobuf) => Err(StreamError::NotARequest),
    }
}

enum Request<'a> {
    Open(proto::Open),
    Frame(Frame<'a>),
    Empty,
}

#[derive(Debug)]
enum Fault {
    NotProtobuf,
    Rejected(Rejected),
}

type Read<T> = Result<T, Fault>;

fn decode<'a>(bytes: &'a [u8], lent: &[&'a [u8]], max_entries: usize) -> Read<Request<'a>> {
    let lent = Vec::from(lent).into_iter();
    let mut decoder = Decoder { entries_left: max_entries, max_entries, senses: Vec::new(), lent, malformed: None };
    let mut request = Request::Empty;
    // As protobuf has it, the last kind wins, and repeats of one kind are merged.
    each_field(bytes, |tag, field| {
        match (tag, &mut request) {
            (1, Request::Open(open)) => open.merge(field.bytes()?).map_err(|_| Fault::NotProtobuf)?,
            (1, _) => request = Request::Open(proto::Open::decode(field.bytes()?).map_err(|_| Fault::NotProtobuf)?),
            (2, Request::Frame(frame)) => decoder.frame(field.bytes()?, frame)?,
            (2, _) => {
                let mut frame = Frame::new();
                decoder.frame(field.bytes()?, &mut frame)?;
                request = Request::Frame(frame);
            }
            _ => {}
        }
        Ok(())
    })?;
    decoder
        .malformed
        .map_or(Ok(request), |message| Err(Fault::Rejected(Rejected::new(RejectReason::Malformed, message))))
}

struct Decoder<'a> {
    entries_left: usize,
    max_entries: usize,
    senses: Vec<(&'a str, f32)>,
    lent: std::vec::IntoIter<&'a [u8]>,
    malformed: Option<String>,
}

impl<'a> Decoder<'a> {
    fn count(&mut self, entries: usize) -> Read<()> {
        self.entries_left = self.entries_left.checked_sub(entries).ok_or_else(|| {
            let message = format!(
                "the frame has more entries than the limit of {} (max_message_entries); batches count as few",
                self.max_entries
            );
            Fault::Rejected(Rejected::new(RejectReason::OverLimit, message))
        })?;
        Ok(())
    }

    fn frame(&mut self, bytes: &'a [u8], frame: &mut Frame<'a>) -> Read<()> {
        let mut despawn = Vec::new();
        each_field(bytes, |tag, field| {
            self.count(usize::from(matches!(tag, 2 | 4..=7)))?;
            match tag {
                1 => _ = frame.for_tick(field.number()?),
                2 => {
                    let [name, version] = last_fields(field.bytes()?)?;
                    frame.use_plan(name.text()?, version.number()?);
                }
                3 => self.ids(field, &mut despawn)?,
                4 => self.spawn(field.bytes()?, frame)?,
                5 => _ = frame.batch(self.batch(field.bytes()?)?),
                6 => self.row(field.bytes()?, frame)?,
                7 => {
                    let [agent, kind, drive, tick] = last_fields(field.bytes()?)?;
                    frame.signal(
                        Signal::of_any_kind(agent.number()?, signal_kind(kind.number()? as i32))
                            .drive(drive.text()?)
                            .answering(tick.number()?),
                    );
                }
                14 => frame.unanswered = field.number()? as u32,
                _ => {}
            }
            Ok(())
        })?;
        if !despawn.is_empty() {
            frame.despawn_owned(despawn);
        }
        Ok(())
    }

    fn ids(&mut self, field: Field, ids: &mut Vec<u64>) -> Read<()> {
        let Field::Bytes(mut packed) = field else {
            self.count(1)?;
            return field.number().map(|id| ids.push(id));
        };
        let count = packed.iter().filter(|byte| **byte < 0x80).count();
        self.count(count)?;
        ids.reserve(count);
        while !packed.is_empty() {
            ids.push(varint(&mut packed)?);
        }
        Ok(())
    }

    fn spawn(&mut self, bytes: &'a [u8], frame: &mut Frame<'a>) -> Read<()> {
        let [plan] = last_fields(bytes)?;
        let mut agents = Vec::new();
        each_field(bytes, |tag, field| if tag == 2 { self.ids(field, &mut agents) } else { Ok(()) })?;
        frame.spawn_owned(plan.text()?, agents);
        Ok(())
    }

    fn batch(&mut self, bytes: &'a [u8]) -> Read<Batch<'a>> {
        let [plan, agents, same_agents] = last_fields(bytes)?;
        let (plan, agents, same_agents) = (plan.text()?, agents.bytes()?, same_agents.number()? != 0);
        if same_agents && !agents.is_empty() {
            self.malformed
                .get_or_insert_with(|| format!("the batch for {} has both agents and same_agents", quoted(plan)));
        }
        let mut batch = Some(if same_agents { Batch::same_agents(plan) } else { Batch::from_id_bytes(plan, agents) });
        each_field(bytes, |tag, field| {
            if tag == 4 {
                self.count(1)?;
                let [sense, floats, bools] = last_fields(field.bytes()?)?;
                let (sense, floats, bools) = (sense.text()?, floats.bytes()?, bools.bytes()?);
                if !floats.is_empty() && !bools.is_empty() {
                    self.malformed.get_or_insert_with(|| {
                        format!("the batch for {} has both floats and bools for {}", quoted(plan), quoted(sense))
                    });
                }
                let is_lent = floats.is_empty() && bools.is_empty();
                let floats = if is_lent { self.lent.next().unwrap_or_default() } else { floats };
                batch = batch.take().map(|batch| {
                    if bools.is_empty() { batch.float_bytes(sense, floats) } else { batch.bool_bytes(sense, bools) }
                });
            }
            Ok(())
        })?;
        batch.ok_or(Fault::NotProtobuf)
    }

    fn row(&mut self, bytes: &'a [u8], frame: &mut Frame<'a>) -> Read<()> {
        let mut agent = 0;
        each_field(bytes, |tag, field| {
            match tag {
                1 => agent = field.number()?,
                2 => {
                    self.count(1)?;
                    let [sense, value] = last_fields(field.bytes()?)?;
                    self.senses.push((sense.text()?, value.float()?));
                }
                _ => {}
            }
            Ok(())
        })?;
        // A map has no order, so the order of its problems must not follow the sender's.
        self.senses.sort_by_key(|(sense, _)| *sense);
        frame.senses(agent, self.senses.drain(..));
        Ok(())
    }
}

fn signal_kind(number: i32) -> Result<SignalKind, i32> {
    Ok(match proto::SignalKind::try_from(number) {
        Ok(proto::SignalKind::Urgent) => SignalKind::Urgent,
        Ok(proto::SignalKind::Calm) => SignalKind::Calm,
        Ok(proto::SignalKind::GoalReached) => SignalKind::GoalReached,
        Ok(proto::SignalKind::Interrupted) => SignalKind::Interrupted,
        Ok(proto::SignalKind::Cancelled) => SignalKind::Cancelled,
        Ok(proto::SignalKind::ActionDone) => SignalKind::ActionDone,
        Ok(proto::SignalKind::ActionFailed) => SignalKind::ActionFailed,
        Ok(proto::SignalKind::Unspecified) | Err(_) => return Err(number),
    })
}

#[derive(Clone, Copy)]
enum Field<'a> {
    Absent,
    Number(u64),
    Bytes(&'a [u8]),
    Fixed32([u8; 4]),
    Fixed64,
}

impl<'a> Field<'a> {
    fn number(self) -> Read<u64> {
        match self {
            Field::Absent => Ok(0),
            Field::Number(number) => Ok(number),
            _ => Err(Fault::NotProtobuf),
        }
    }

    fn float(self) -> Read<f32> {
        match self {
            Field::Absent => Ok(0.0),
            Field::Fixed32(bytes) => Ok(f32::from_le_bytes(bytes)),
            _ => Err(Fault::NotProtobuf),
        }
    }

    fn bytes(self) -> Read<&'a [u8]> {
        match self {
            Field::Absent => Ok(&[]),
            Field::Bytes(bytes) => Ok(bytes),
            _ => Err(Fault::NotProtobuf),
        }
    }

    fn text(self) -> Read<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Fault::NotProtobuf)
    }
}

fn varint(bytes: &mut &[u8]) -> Read<u64> {
    prost::encoding::decode_varint(bytes).map_err(|_| Fault::NotProtobuf)
}

fn each_field<'a>(mut bytes: &'a [u8], mut visit: impl FnMut(u64, Field<'a>) -> Read<()>) -> Read<()> {
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let field = match key & 7 {
            0 => Some(Field::Number(varint(&mut bytes)?)),
            1 => bytes.split_off(..8).map(|_| Field::Fixed64),
            2 => {
                usize::try_from(varint(&mut bytes)?).ok().and_then(|length| bytes.split_off(..length)).map(Field::Bytes)
            }
            5 => bytes.split_off(..4).and_then(|four| four.try_into().ok()).map(Field::Fixed32),
            _ => None,
        };
        visit(key >> 3, field.filter(|_| key >> 3 != 0).ok_or(Fault::NotProtobuf)?)?;
    }
    Ok(())
}

/// The last value of each of a message's first N fields.
fn last_fields<const N: usize>(bytes: &[u8]) -> Read<[Field<'_>; N]> {
    let mut fields = [Field::Absent; N];
    each_field(bytes, |tag, field| {
        if tag <= N as u64 {
            fields[tag as usize - 1] = field;
        }
        Ok(())
    })?;
    Ok(fields)
}
