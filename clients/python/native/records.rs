//! Plans, decisions and notices, as the classes in `_records.py`.

use ergo_client::proto::{self, ExplainResponse, PlanInfo, SenseInfo, argument};
use ergo_client::{Argument, Arguments, Decision, Notice};
use foldhash::HashMap;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};

type Object<'py> = Bound<'py, PyAny>;
type Fields<'a, T> = &'a [(&'static str, T)];

fn records(py: Python) -> PyResult<Bound<PyModule>> {
    py.import("ergo_client._records")
}

pub fn plan<'py>(py: Python<'py>, plan: &PlanInfo, warnings: &[String]) -> PyResult<Object<'py>> {
    let senses = |senses: &[SenseInfo]| {
        Vec::from_iter(senses.iter().map(|it| (it.name.clone(), it.start, it.choices.clone(), it.kind)))
    };
    let behaviours = Vec::from_iter(plan.behaviours.iter().map(|it| (it.status, &it.drive, &it.action, &it.layer)));
    let (senses, ids) = (senses(&plan.senses), senses(&plan.ids));
    let parts = (&plan.name, plan.version, senses, ids, behaviours, &plan.layers, &plan.messages, warnings);
    records(py)?.call_method1("plan_from", parts)
}

pub fn explanation(py: Python, said: ExplainResponse) -> PyResult<Object> {
    let decision = |it: proto::Decision| {
        let arguments = PyDict::new(py);
        for proto::Argument { name, value } in it.arguments {
            match value {
                Some(argument::Value::Number(number)) => arguments.set_item(name, number)?,
                Some(argument::Value::Id(id)) => arguments.set_item(name, id)?,
                Some(argument::Value::Text(text)) => arguments.set_item(name, text)?,
                None => {}
            }
        }
        Ok((it.agent, it.status, it.drive, it.action, it.started, it.layer, arguments))
    };
    let decisions = [said.decision.unwrap_or_default()].into_iter().chain(said.layers).map(decision);
    let drives = said.drives.into_iter().map(|it| {
        // The protocol keeps these apart from the verdict, for the sake of older clients.
        let verdict = [(it.behind_uninterruptible, 8), (it.asks_for_ticket, 9)].into_iter().find(|(holds, _)| *holds);
        let verdict = verdict.map_or(it.verdict, |(_, verdict)| verdict);
        (it.name, verdict, it.armed, it.urgent, it.activation, it.stickiness, it.has_ticket, it.layer)
    });
    let (decisions, drives) = (decisions.collect::<PyResult<Vec<_>>>()?, Vec::from_iter(drives));
    let parts =
        (said.tick, said.plan, said.plan_version, decisions, said.senses, said.ids, drives, said.paused, said.label);
    records(py)?.call_method1("explanation_from", parts)
}

pub fn arguments<'py>(py: Python<'py>, arguments: Arguments) -> PyResult<Object<'py>> {
    let made = PyDict::new(py);
    for (name, value) in arguments.iter() {
        match value {
            Argument::Number(number) => made.set_item(name, number)?,
            Argument::Id(id) => made.set_item(name, id)?,
            Argument::Text(text) => made.set_item(name, &**text)?,
            _ => {}
        }
    }
    Ok(made.into_any())
}

/// There may be many thousands on a tick. So each is filled in here, and those of one behaviour share its names.
pub fn decisions<'py, 'w>(
    py: Python<'py>,
    decisions: impl Iterator<Item = Decision<'w>>,
) -> PyResult<Vec<Object<'py>>> {
    static DECISION: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static STATUSES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let class = DECISION.import(py, "ergo_client._records", "Decision")?;
    let (new, statuses) =
        (class.getattr(intern!(py, "__new__"))?, STATUSES.import(py, "ergo_client._records", "STATUSES")?);
    let mut names = HashMap::default();
    let make = |Decision { agent, status, drive, action, started, tick, layer, arguments: passed, .. }: Decision<
        'w,
    >| {
        let [drive, action, layer] =
            names.entry((drive, action)).or_insert_with(|| [drive, action, layer].map(|name| PyString::new(py, name)));
        let made = new.call1((class,))?;
        made.setattr(intern!(py, "agent"), agent)?;
        made.setattr(intern!(py, "status"), statuses.get_item(status as i32)?)?;
        made.setattr(intern!(py, "drive"), &*drive)?;
        made.setattr(intern!(py, "action"), &*action)?;
        made.setattr(intern!(py, "started"), started)?;
        made.setattr(intern!(py, "tick"), tick)?;
        made.setattr(intern!(py, "layer"), &*layer)?;
        made.setattr(intern!(py, "arguments"), arguments(py, passed)?)?;
        Ok(made)
    };
    decisions.map(make).collect()
}

pub fn notice<'py>(py: Python<'py>, notice: &Notice) -> PyResult<Object<'py>> {
    let (kind, texts, numbers): (_, Fields<&str>, Fields<u64>) = match notice {
        Notice::Problem(it) => ("PROBLEM", &[], &[("problem", it.kind as u64), ("agent", it.agent)]),
        Notice::MoreProblems(count) => ("MORE_PROBLEMS", &[], &[("count", (*count).into())]),
        Notice::Disconnected(_) => ("DISCONNECTED", &[], &[]),
        Notice::Reconnected => ("RECONNECTED", &[], &[]),
        Notice::LogFull => ("LOG_FULL", &[], &[]),
        Notice::PlanChanged { plan, version } => ("PLAN_CHANGED", &[("plan", plan)], &[("version", *version)]),
        Notice::SenseRemoved { plan, sense } => ("SENSE_REMOVED", &[("plan", plan), ("sense", sense)], &[]),
        Notice::ValueRemoved { plan, sense, value } => {
            ("VALUE_REMOVED", &[("plan", plan), ("sense", sense), ("value", value)], &[])
        }
        Notice::DriveRemoved { plan, drive } => ("DRIVE_REMOVED", &[("plan", plan), ("drive", drive)], &[]),
        Notice::StepsLost { lost, steps } => {
            ("STEPS_LOST", &[], &[("count", (*lost).into()), ("steps", (*steps).into())])
        }
        Notice::TickRateDiffers { tick_rate, asked } => {
            ("TICK_RATE_DIFFERS", &[], &[("tick_rate", (*tick_rate).into()), ("asked_tick_rate", (*asked).into())])
        }
        Notice::OneFrameAtATime => ("ONE_FRAME_AT_A_TIME", &[], &[]),
        Notice::ReloadRestarts => ("RELOAD_RESTARTS", &[], &[]),
        _ => return Err(pyo3::exceptions::PyNotImplementedError::new_err(notice.to_string())),
    };
    let fields = PyDict::new(py);
    texts.iter().try_for_each(|(name, text)| fields.set_item(name, text))?;
    numbers.iter().try_for_each(|(name, number)| fields.set_item(name, number))?;
    records(py)?.call_method("notice_from", (kind, notice.to_string()), Some(&fields))
}
