//! What /metrics reports. No label names an agent or a world, so the series stay few.

use std::sync::atomic::AtomicU64;

use ergo_proto::v1::{self as proto, GetUsageResponse};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::server::json;

type Labelled = Family<[(&'static str, String); 1], Counter>;

pub struct Metrics {
    registry: Registry,
    pub tick_seconds: Histogram,
    pub agent_ticks: Counter,
    pub switches: Counter,
    pub agents: Gauge,
    pub worlds: Gauge,
    pub streams: Gauge,
    pub memory_reserved: Gauge,
    pub history_bytes: Gauge,
    pub checkpoints: Counter,
    pub checkpoint_bytes: Counter,
    pub checkpoint_seconds: Histogram,
    pub checkpoint_failures: Counter,
    pub checkpoints_refused: Counter,
    pub store_up: Gauge,
    pub oldest_unsaved_tick: Gauge<f64, AtomicU64>,
    pub cut_off: Gauge,
    pub replicas: Gauge,
    pub waits_for_room: Counter,
    pub connections: Gauge,
    pub connections_refused: Counter,
    pub refused_tokens: Counter,
    pub panics: Counter,
    pub faulty_plan_files: Gauge,
    pub faulty_credentials: Gauge,
    problems: Labelled,
    rejections: Labelled,
    cpu_seconds: Counter<f64, AtomicU64>,
    resident_bytes: Gauge,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn add_histogram(registry: &mut Registry, name: &str, help: &str, first_bucket: f64) -> Histogram {
    let histogram = Histogram::new(exponential_buckets(first_bucket, 2.0, 16));
    registry.register(name, help, histogram.clone());
    histogram
}

impl Metrics {
    pub fn new(memory_budget: usize) -> Metrics {
        let mut registry = Registry::default();
        let all = &mut registry;
        add::<Gauge>(all, "ergo_memory_budget_bytes", "The setting max_memory_bytes").set(memory_budget as i64);
        let metrics = Metrics {
            tick_seconds: add_histogram(
                all,
                "ergo_tick_seconds",
                "Time from a frame's arrival to its reply being queued",
                16e-6,
            ),
            agent_ticks: add(all, "ergo_agent_ticks", "Agents stepped"),
            switches: add(all, "ergo_switches", "Times that an agent took up another drive"),
            agents: add(all, "ergo_agents", "Agents in memory"),
            worlds: add(all, "ergo_worlds", "Worlds in memory"),
            streams: add(all, "ergo_streams", "Open streams"),
            history_bytes: add(all, "ergo_history_bytes", "What the worlds' histories take"),
            memory_reserved: add(all, "ergo_memory_reserved_bytes", "The part of the memory budget in use"),
            checkpoints: add(all, "ergo_checkpoints", "Checkpoints made durable"),
            checkpoint_bytes: add(all, "ergo_checkpoint_bytes", "Bytes of checkpoints committed"),
            checkpoint_seconds: add_histogram(
                all,
                "ergo_checkpoint_seconds",
                "Time for one commit of checkpoints",
                500e-6,
            ),
            checkpoint_failures: add(all, "ergo_checkpoint_failures", "Commits of checkpoints that the store failed"),
            checkpoints_refused: add(
                all,
                "ergo_checkpoints_refused",
                "Checkpoints refused because the world had been opened elsewhere",
            ),
            store_up: add(all, "ergo_store_up", "1 if the store answers, and no write has failed lately"),
            oldest_unsaved_tick: add(
                all,
                "ergo_oldest_unsaved_tick_seconds",
                "Age of the oldest tick that is not durable",
            ),
            cut_off: add(all, "ergo_cut_off", "1 while other replicas can reach the store and this one cannot"),
            replicas: add(all, "ergo_replicas", "Servers that share the database, as this one last saw it"),
            waits_for_room: add(
                all,
                "ergo_waits_for_room",
                "Streams ended because memory or a quota of agents was full",
            ),
            connections: add(all, "ergo_connections", "Connections to the gRPC port"),
            connections_refused: add(all, "ergo_connections_refused", "Connections closed because of max_connections"),
            refused_tokens: add(all, "ergo_refused_tokens", "Calls with a token that the server does not know"),
            panics: add(all, "ergo_world_panics", "Worlds dropped from memory by a fault in the server"),
            faulty_plan_files: add(all, "ergo_faulty_plan_files", "Files in the plans folder that could not be loaded"),
            faulty_credentials: add(
                all,
                "ergo_faulty_credentials",
                "1 while changed tokens or certificates cannot be used",
            ),
            problems: add(all, "ergo_problems", "Parts of frames that were skipped"),
            rejections: add(all, "ergo_rejections", "Frames that were rejected"),
            cpu_seconds: add(all, "process_cpu_seconds", "Processor time used"),
            resident_bytes: add(all, "process_resident_memory_bytes", "Resident memory"),
            registry,
        };
        // A series that first appears at 1 shows no increase.
        (1..)
            .map_while(|kind| proto::ProblemKind::try_from(kind).ok())
            .for_each(|kind| metrics.count_problems(kind, 0));
        (1..)
            .map_while(|reason| proto::RejectReason::try_from(reason).ok())
            .for_each(|reason| metrics.count_rejections(reason, 0));
        metrics
    }

    pub fn count_problems(&self, kind: proto::ProblemKind, count: u64) {
        let kind = json::word(kind.as_str_name());
        self.problems.get_or_create(&[("kind", kind)]).inc_by(count);
    }

    pub fn count_rejections(&self, reason: proto::RejectReason, count: u64) {
        let reason = json::word(reason.as_str_name());
        self.rejections.get_or_create(&[("reason", reason)]).inc_by(count);
    }

    pub fn render(&self) -> String {
        let usage = usage();
        self.cpu_seconds.inc_by((usage.cpu_seconds - self.cpu_seconds.get()).max(0.0));
        self.resident_bytes.set(usage.resident_bytes as i64);
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

/// What this process has used.
pub(crate) fn usage() -> GetUsageResponse {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let resident =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
    GetUsageResponse { cpu_seconds: cpu_seconds(), resident_bytes: resident.unwrap_or(0) * 1024 }
}

/// `/proc` has it only in hundredths of a second, which is too coarse for a short load test.
#[cfg(target_os = "linux")]
fn cpu_seconds() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

#[cfg(not(target_os = "linux"))]
fn cpu_seconds() -> f64 {
    0.0
}
