//! An open world.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ergo_client::{Error, Notice, OpenOptions, SignalKind, Ticket, Value, blocking};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyString};

use crate::errors::{Id, OrRaise};
use crate::records;
use crate::waiting::wait_for;

type Objects<'py> = PyResult<Vec<Bound<'py, PyAny>>>;

#[pyclass(frozen)]
pub struct World {
    world: Mutex<ergo_client::World>,
    runtime: blocking::Client,
    inbox: Arc<Inbox>,
}

/// What the client's thread leaves for Python's.
#[derive(Default)]
struct Inbox {
    notices: Mutex<Vec<Notice>>,
    waker: Mutex<Option<Py<PyAny>>>,
}

fn briefly<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Inbox {
    /// It takes the GIL only if a coroutine is waiting.
    fn wake(&self) {
        let Some(waker) = briefly(&self.waker).take() else { return };
        // This fails only when the event loop has closed, and then nobody waits.
        Python::try_attach(|py| _ = waker.into_bound(py).call0());
    }
}

impl World {
    pub fn open(
        runtime: &blocking::Client,
        options: OpenOptions,
        open: impl FnOnce(OpenOptions) -> PyResult<ergo_client::World>,
    ) -> PyResult<World> {
        let inbox = Arc::<Inbox>::default();
        let (for_answers, for_notices) = (inbox.clone(), inbox.clone());
        let options = options.on_ready(move || for_answers.wake()).on_notice(move |notice| {
            briefly(&for_notices.notices).push(notice.clone());
            for_notices.wake();
        });
        Ok(World { world: Mutex::new(open(options)?), runtime: runtime.clone(), inbox })
    }

    fn lock(&self, py: Python) -> PyResult<MutexGuard<'_, ergo_client::World>> {
        self.world
            .lock_py_attached(py)
            .map_err(|_| Error::Ended("an earlier call met a fault in ERGO".to_owned()))
            .or_raise(py)
    }

    /// For a call about a plan, which the world must have fetched.
    fn lock_for(&self, py: Python, plan: &str) -> PyResult<MutexGuard<'_, ergo_client::World>> {
        let hint = "name it in `plans`, or call use_plan";
        let world = Some(self.lock(py)?).filter(|world| world.plan(plan).is_some());
        world
            .ok_or_else(|| Error::Mistake(format!("this world has not fetched the plan {plan:?}; {hint}")))
            .or_raise(py)
    }
}

/// An integer is an id where the sense holds one, and so is `None`.
fn value<'a>(given: &'a Bound<PyAny>, sense: &str, holds_id: impl FnOnce() -> bool) -> PyResult<Value<'a>> {
    if let Ok(name) = given.cast::<PyString>() {
        return Ok(Value::Name(name.to_str()?));
    }
    if !given.is_instance_of::<PyFloat>() && !given.is_instance_of::<PyBool>() && holds_id() {
        let id = given.extract::<Option<u64>>().map(|id| Value::Id(id.unwrap_or(0)));
        let mistake = |_| Error::Mistake(format!("{sense:?} holds an id, from 0 to 2**64 - 1, and not {given:?}"));
        return id.map_err(mistake).or_raise(given.py());
    }
    let number =
        given.extract().map_err(|_| Error::Mistake(format!("{given:?} is not a value for the sense {sense:?}")));
    number.map(Value::Number).or_raise(given.py())
}

fn holds_id(world: &ergo_client::World, agent: &Id, sense: &str) -> bool {
    world.position(agent.0).is_some_and(|(plan, _)| world.holds_id(plan, sense))
}

fn ids(agents: Vec<Id>) -> impl Iterator<Item = u64> {
    agents.into_iter().map(|id| id.0)
}

fn kind(given: &Bound<PyAny>) -> PyResult<SignalKind> {
    let kind = given.extract::<i32>().ok().and_then(|number| SignalKind::try_from(number).ok());
    let kind = kind.filter(|kind| *kind != SignalKind::Unspecified);
    kind.ok_or_else(|| Error::Mistake(format!("{given:?} is not a valid SignalKind"))).or_raise(given.py())
}

#[pymethods]
impl World {
    /// The latest tick, the durable tick and the frames in flight.
    fn progress(&self, py: Python) -> PyResult<(u64, u64, usize)> {
        self.lock(py).map(|world| (world.latest_tick(), world.durable_tick(), world.in_flight()))
    }

    fn take_notices<'py>(&self, py: Python<'py>) -> Objects<'py> {
        let notices = std::mem::take(&mut *briefly(&self.inbox.notices));
        notices.iter().map(|notice| records::notice(py, notice)).collect()
    }

    /// Has this called once, on any thread, when there is next an answer or a notice.
    fn wake_once(&self, waker: Py<PyAny>) {
        let _dropped_unlocked = briefly(&self.inbox.waker).replace(waker);
    }

    fn use_plan(&self, py: Python, name: &str, version: u64) -> PyResult<()> {
        wait_for(py, &self.runtime, self.lock(py)?.use_plan(name, version))
    }

    fn spawn(&self, py: Python, plan: &str, agents: Vec<Id>) -> PyResult<()> {
        self.lock(py)?.spawn(plan, ids(agents)).or_raise(py)
    }

    fn despawn(&self, py: Python, agent: Id) -> PyResult<()> {
        self.lock(py)?.despawn(agent.0).or_raise(py)
    }

    fn replan(&self, py: Python, plan: &str, agents: Vec<Id>) -> PyResult<()> {
        self.lock(py)?.replan(plan, ids(agents)).or_raise(py)
    }

    fn set_label(&self, py: Python, agent: Id, label: &str) -> PyResult<()> {
        self.lock(py)?.set_label(agent.0, label).or_raise(py)
    }

    fn pause(&self, py: Python, agents: Vec<Id>) -> PyResult<()> {
        self.lock(py)?.pause(ids(agents)).or_raise(py)
    }

    fn resume(&self, py: Python, agents: Vec<Id>) -> PyResult<()> {
        self.lock(py)?.resume(ids(agents)).or_raise(py)
    }

    fn export(&self, py: Python, agents: Vec<Id>) -> PyResult<()> {
        self.lock(py)?.export(ids(agents)).or_raise(py)
    }

    fn exported<'py>(&self, py: Python<'py>) -> PyResult<Vec<(u64, Bound<'py, PyBytes>)>> {
        Ok(self.lock(py)?.exported().map(|(agent, bytes)| (agent, PyBytes::new(py, bytes))).collect())
    }

    fn import_agent(&self, py: Python, agent: &[u8]) -> PyResult<u64> {
        self.lock(py)?.import(agent).or_raise(py)
    }

    fn set(&self, py: Python, agent: Id, sense: &str, given: &Bound<PyAny>) -> PyResult<()> {
        let value = value(given, sense, || self.lock(py).is_ok_and(|world| holds_id(&world, &agent, sense)))?;
        self.lock(py)?.set(agent.0, sense, value).or_raise(py)
    }

    fn event(&self, py: Python, agent: Id, event: &str, fields: Vec<(String, Bound<PyAny>)>) -> PyResult<()> {
        let fields = fields.iter().map(|(field, given)| {
            let sense = format!("{event}.{field}");
            let value = value(given, &sense, || self.lock(py).is_ok_and(|world| holds_id(&world, &agent, &sense)));
            value.map(|value| (field.as_str(), value))
        });
        let fields = fields.collect::<PyResult<Vec<_>>>()?;
        self.lock(py)?.event(agent.0, event, fields).or_raise(py)
    }

    fn set_world(&self, py: Python, sense: &str, given: &Bound<PyAny>) -> PyResult<()> {
        let value = value(given, sense, || false)?;
        self.lock(py)?.set_world(sense, value).or_raise(py)
    }

    fn holds_id(&self, py: Python, plan: &str, sense: &str) -> PyResult<bool> {
        Ok(self.lock(py)?.holds_id(plan, sense))
    }

    fn set_all(&self, py: Python, plan: &str, sense: &str, given: &Bound<PyAny>) -> PyResult<()> {
        let value = value(given, sense, || self.holds_id(py, plan, sense).unwrap_or(false))?;
        self.lock(py)?.set_all(plan, sense, value).or_raise(py)
    }

    fn set_ids(&self, py: Python, plan: &str, sense: &str, ids: PyReadonlyArray1<u64>) -> PyResult<()> {
        self.lock(py)?.set_ids(plan, sense, ids.as_slice()?).or_raise(py)
    }

    fn set_floats(&self, py: Python, plan: &str, sense: &str, values: PyReadonlyArray1<f32>) -> PyResult<()> {
        self.lock(py)?.set_floats(plan, sense, values.as_slice()?).or_raise(py)
    }

    fn set_bytes(&self, py: Python, plan: &str, sense: &str, values: PyReadonlyArray1<u8>) -> PyResult<()> {
        self.lock(py)?.set_bytes(plan, sense, values.as_slice()?).or_raise(py)
    }

    fn set_names(&self, py: Python, plan: &str, sense: &str, names: Vec<PyBackedStr>) -> PyResult<()> {
        self.lock(py)?.set_names(plan, sense, &names).or_raise(py)
    }

    fn signal(&self, py: Python, agent: Id, number: &Bound<PyAny>, drive: Option<&str>) -> PyResult<()> {
        let (kind, mut world) = (kind(number)?, self.lock(py)?);
        match drive {
            Some(drive) => world.signal_drive(agent.0, drive, kind),
            None => world.signal(agent.0, kind),
        }
        .or_raise(py)
    }

    fn signal_for(&self, py: Python, agent: Id, drive: String, tick: u64, number: &Bound<PyAny>) -> PyResult<()> {
        self.lock(py)?.signal_for(&Ticket { agent: agent.0, drive, tick }, kind(number)?).or_raise(py)
    }

    /// In-process, this is the tick.
    fn send(&self, py: Python) -> PyResult<bool> {
        let world = &mut *self.lock(py)?;
        py.detach(|| world.send()).or_raise(py)
    }

    fn poll(&self, py: Python) -> PyResult<bool> {
        self.lock(py)?.poll().or_raise(py)
    }

    fn wait(&self, py: Python, longest: Duration) -> PyResult<bool> {
        wait_for(py, &self.runtime, self.lock(py)?.wait(longest))
    }

    fn decision<'py>(&self, py: Python<'py>, agent: &Bound<PyAny>, layer: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Ok(agent) = agent.extract() else { return Ok(None) };
        Ok(records::decisions(py, self.lock(py)?.decision_in(layer, agent).into_iter())?.pop())
    }

    fn decisions<'py>(&self, py: Python<'py>, layer: &str) -> Objects<'py> {
        records::decisions(py, self.lock(py)?.decisions_in(layer))
    }

    fn started<'py>(&self, py: Python<'py>, layer: &str) -> Objects<'py> {
        records::decisions(py, self.lock(py)?.started_in(layer))
    }

    fn stopped<'py>(&self, py: Python<'py>, layer: &str) -> Objects<'py> {
        records::decisions(py, self.lock(py)?.stopped_in(layer))
    }

    fn emitted<'py>(&self, py: Python<'py>) -> PyResult<Vec<(u64, String, Bound<'py, PyAny>)>> {
        let world = self.lock(py)?;
        world.emitted().map(|it| Ok((it.agent, it.name.to_owned(), records::arguments(py, it.arguments)?))).collect()
    }

    fn unhandled(&self, py: Python, plan: &str, handled: Vec<PyBackedStr>) -> PyResult<Vec<String>> {
        Ok(self.lock(py)?.unhandled(plan, &handled).or_raise(py)?.into_iter().map(str::to_owned).collect())
    }

    fn agents<'py>(&self, py: Python<'py>, plan: &str) -> PyResult<Bound<'py, PyArray1<u64>>> {
        Ok(PyArray1::from_slice(py, self.lock_for(py, plan)?.agents(plan)))
    }

    fn behaviours<'py>(&self, py: Python<'py>, plan: &str) -> PyResult<Bound<'py, PyArray1<u16>>> {
        Ok(PyArray1::from_slice(py, self.lock_for(py, plan)?.behaviours(plan)))
    }

    /// `None` if its version is the one that Python has.
    fn plan<'py>(&self, py: Python<'py>, name: &str, known_version: u64) -> PyResult<Option<Bound<'py, PyAny>>> {
        let world = self.lock_for(py, name)?;
        world
            .plan(name)
            .filter(|plan| plan.version != known_version)
            .map(|plan| records::plan(py, plan, &[]))
            .transpose()
    }

    fn save(&self, py: Python) -> PyResult<Vec<u8>> {
        wait_for(py, &self.runtime, self.lock(py)?.save())
    }

    fn finish(&self, py: Python) -> PyResult<()> {
        wait_for(py, &self.runtime, self.lock(py)?.finish())
    }

    fn abandon(&self, py: Python) -> PyResult<()> {
        self.lock(py).map(|mut world| world.abandon())
    }
}
