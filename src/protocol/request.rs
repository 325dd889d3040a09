//! Reads a `RunRequest` straight into a [`Frame`] that borrows from it.
//!
//! prost would allocate for every name and every row before any limit could be checked.

use std::borrow::Cow;

use ergo_proto::v1 as proto;
use prost::Message;

use super::errors::StreamError;
use super::fields::{Fault, Field, Read, each_field, last_fields, varint};
use super::row_shape::RowShape;
use crate::engine::{Batch, Column, Frame, RejectReason, Rejected, Signal, SignalKind, Values};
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

#[expect(clippy::large_enum_variant, reason = "nearly all are frames, so a box would only add an allocation")]
enum Request<'a> {
    Open(proto::Open),
    Frame(Frame<'a>),
    Empty,
}

fn decode<'a>(bytes: &'a [u8], lent: &[&'a [u8]], max_entries: usize) -> Read<Request<'a>> {
    let lent = Vec::from(lent).into_iter();
    let mut decoder = Decoder {
        entries_left: max_entries,
        max_entries,
        senses: Vec::new(),
        ids: Vec::new(),
        last_row: RowShape::default(),
        lent,
        malformed: None,
    };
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
    ids: Vec<(&'a str, u64)>,
    last_row: RowShape<'a>,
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
        let [mut export, mut despawn, mut pause, mut resume] = Default::default();
        let mut world = Vec::new();
        each_field(bytes, |tag, field| {
            self.count(usize::from(matches!(tag, 2 | 4..=7 | 9 | 10 | 13 | 16)))?;
            match tag {
                1 => _ = frame.for_tick(field.number()?),
                2 => {
                    let [name, version, keep_running, digest] = last_fields(field.bytes()?)?;
                    let (name, version, keep_running) = (name.text()?, version.number()?, keep_running.number()? != 0);
                    frame.digests.extend(Some(((name, version), digest.number()?)).filter(|(_, digest)| *digest != 0));
                    if keep_running {
                        frame.reload(name, version)
                    } else {
                        frame.use_plan(name, version)
                    };
                }
                3 => self.agents(field, &mut despawn)?,
                4 => frame.spawn.push(self.spawn(field.bytes()?)?),
                5 => self.batch(field.bytes()?, frame)?,
                6 => self.row(field.bytes()?, frame)?,
                7 => {
                    let [agent, kind, drive, tick] = last_fields(field.bytes()?)?;
                    frame.signal(signal([kind, drive, tick])?(agent.number()?));
                }
                8 => self.agents(field, &mut export)?,
                9 => _ = frame.import(field.bytes()?),
                10 => frame.replan.push(self.spawn(field.bytes()?)?),
                11 => self.agents(field, &mut pause)?,
                12 => self.agents(field, &mut resume)?,
                13 => {
                    let [sense, value] = last_fields(field.bytes()?)?;
                    world.push((sense.text()?, value.float()?));
                }
                14 => frame.unanswered = field.number()? as u32,
                15 => self.signals(field.bytes()?, frame)?,
                16 => {
                    let [agent, text] = last_fields(field.bytes()?)?;
                    frame.label(agent.number()?, text.text()?);
                }
                _ => {}
            }
            Ok(())
        })?;
        world.sort_by_key(|(sense, _)| *sense);
        for (sense, value) in world {
            frame.world(sense, value);
        }
        let lists = [&mut frame.export, &mut frame.despawn, &mut frame.pause, &mut frame.resume];
        for (list, agents) in lists.into_iter().zip([export, despawn, pause, resume]).filter(|(_, it)| !it.is_empty()) {
            list.push(agents.into());
        }
        Ok(())
    }

    fn agents(&mut self, field: Field, ids: &mut Vec<u64>) -> Read<()> {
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

    fn spawn(&mut self, bytes: &'a [u8]) -> Read<(&'a str, Cow<'a, [u64]>)> {
        let [plan] = last_fields(bytes)?;
        let mut agents = Vec::new();
        each_field(bytes, |tag, field| if tag == 2 { self.agents(field, &mut agents) } else { Ok(()) })?;
        Ok((plan.text()?, agents.into()))
    }

    fn signals(&mut self, bytes: &'a [u8], frame: &mut Frame<'a>) -> Read<()> {
        let [agents, kind, drive, tick] = last_fields(bytes)?;
        let ((agents, rest), signal_for) = (agents.bytes()?.as_chunks(), signal([kind, drive, tick])?);
        if !rest.is_empty() {
            self.malformed.get_or_insert_with(|| "the ids of a batch of signals are not 8 bytes each".to_owned());
        }
        self.count(agents.len().max(1))?;
        for agent in agents {
            frame.signal(signal_for(u64::from_le_bytes(*agent)));
        }
        Ok(())
    }

    fn batch(&mut self, bytes: &'a [u8], frame: &mut Frame<'a>) -> Read<()> {
        let [plan, agents, same_agents] = last_fields(bytes)?;
        let (plan, agents, same_agents) = (plan.text()?, agents.bytes()?, same_agents.number()? != 0);
        if same_agents && !agents.is_empty() {
            self.malformed
                .get_or_insert_with(|| format!("the batch for {} has both agents and same_agents", quoted(plan)));
        }
        let mut batch = Some(if same_agents { Batch::same_agents(plan) } else { Batch::from_id_bytes(plan, agents) });
        each_field(bytes, |tag, field| {
            if tag == 4 {
                let column = self.column(field.bytes()?, plan)?;
                batch = batch.take().map(|batch| batch.column(column));
            }
            Ok(())
        })?;
        frame.batch(batch.ok_or(Fault::NotProtobuf)?);
        Ok(())
    }

    fn column(&mut self, bytes: &'a [u8], plan: &str) -> Read<Column<'a>> {
        let [sense, floats, bools, ids, positions, bits] = last_fields(bytes)?;
        let (sense, positions) = (sense.text()?, positions.bytes()?);
        let (floats, bools, ids, bits) = (floats.bytes()?, bools.bytes()?, ids.bytes()?, bits.bytes()?);
        // Its positions do not count, or a client that chooses to send less could go over the limit by it.
        self.count(1)?;
        let forms = [("floats", floats), ("bools", bools), ("ids", ids), ("bits", bits)];
        let mut given = forms.into_iter().filter(|it| !it.1.is_empty());
        if let (Some((one, _)), Some((other, _))) = (given.next(), given.next()) {
            self.malformed.get_or_insert_with(|| {
                format!("the batch for {} has both {one} and {other} for {}", quoted(plan), quoted(sense))
            });
        }
        let values = match (floats, bools, ids, bits) {
            ([], [], [], []) => Values::Floats(self.lent.next().unwrap_or_default().into()),
            (_, [], [], []) => Values::Floats(floats.into()),
            (_, _, [], []) => Values::Bools(bools),
            (_, _, _, []) => Values::Ids(ids.into()),
            _ => Values::Bits(bits),
        };
        Ok(Column { sense, values, positions: Some(positions).filter(|it| !it.is_empty()) })
    }

    fn row(&mut self, bytes: &'a [u8], frame: &mut Frame<'a>) -> Read<()> {
        if let Some((agent, senses)) = self.last_row.read(bytes) {
            let entries = senses.len();
            frame.senses(agent, senses.iter().copied());
            return self.count(entries);
        }
        let mut agent = 0;
        each_field(bytes, |tag, field| {
            match tag {
                1 => agent = field.number()?,
                2 => {
                    self.count(1)?;
                    let [sense, value] = last_fields(field.bytes()?)?;
                    self.senses.push((sense.text()?, value.float()?));
                }
                3 => {
                    self.count(1)?;
                    let [sense, value] = last_fields(field.bytes()?)?;
                    self.ids.push((sense.text()?, value.number()?));
                }
                _ => {}
            }
            Ok(())
        })?;
        self.last_row.learn(&self.senses);
        // A map has no order, so the order of its problems must not follow the sender's.
        self.senses.sort_by_key(|(sense, _)| *sense);
        self.ids.sort_by_key(|(sense, _)| *sense);
        frame.row(agent, self.senses.drain(..), self.ids.drain(..));
        Ok(())
    }
}

/// From an agent to its signal.
fn signal<'a>([kind, drive, tick]: [Field<'a>; 3]) -> Read<impl Fn(u64) -> Signal<'a>> {
    let (kind, drive, tick) = (signal_kind(kind.number()? as i32), drive.text()?, tick.number()?);
    Ok(move |agent| Signal::of_any_kind(agent, kind).drive(drive).answering(tick))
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
