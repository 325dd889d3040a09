//! A database for the simulation: it answers at once, has the simulation's clock, and can lose its latest commits.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::tables::{Access, Database, PlanHead, Tables, Work, to_json};
use super::{Result, Store, StoreError, StoredPlan, WorldRecord};

/// No failover goes back further.
pub const MOST_LOST: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Simulated(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    pub now: Duration,
    /// For the call that is being made.
    pub is_unreachable: bool,
    pub incarnation: u64,
    pub data: Data,
    /// When each recent commit was made, and what was there before it.
    undo: VecDeque<(Duration, Data)>,
}

#[derive(Clone, Default)]
pub struct Data {
    pub worlds: BTreeMap<String, Arc<WorldRecord>>,
    checkpoints: BTreeMap<String, Arc<[u8]>>,
    pub retired: BTreeMap<(String, u64), u64>,
    pub servers: BTreeMap<String, Duration>,
    heads: BTreeMap<String, PlanHead>,
    pub plans: BTreeMap<(String, u64), Arc<StoredPlan>>,
}

impl Simulated {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// One server's way to it.
    pub fn store(&self) -> Store {
        Store::new(self.clone())
    }
}

impl State {
    /// Restarts without the commits of the last while. Returns what it had.
    pub fn fail_over(&mut self, lost: Duration) -> Data {
        let had = self.data.clone();
        while let Some((_, before)) = self.undo.pop_back().filter(|(at, _)| *at + lost > self.now) {
            self.data = before;
        }
        self.undo.clear();
        self.incarnation += 1;
        had
    }
}

impl Database for Simulated {
    fn transact(&self, access: Access, work: Work) -> Result<()> {
        let state = &mut *self.lock();
        if state.is_unreachable {
            return Err(StoreError::Down("no answer".to_owned()));
        }
        let Some(before) = (access == Access::Write).then(|| state.data.clone()) else { return work(state) };
        if let Err(error) = work(state) {
            state.data = before;
            return Err(error);
        }
        state.undo.retain(|(at, _)| *at + MOST_LOST > state.now);
        state.undo.push_back((state.now, before));
        Ok(())
    }

    fn blocks(&self) -> bool {
        false
    }
}

impl Tables for State {
    fn now(&mut self) -> Result<Duration> {
        Ok(self.now)
    }

    fn incarnation(&mut self) -> Result<u64> {
        Ok(self.incarnation)
    }

    fn worlds(&mut self, names: &[&str]) -> Result<Vec<Option<String>>> {
        names.iter().map(|name| self.data.worlds.get(*name).map(|record| to_json(&**record)).transpose()).collect()
    }

    fn worlds_after(&mut self, name: &str, limit: usize) -> Result<Vec<(String, String)>> {
        let later = self.data.worlds.iter().filter(|(other, _)| other.as_str() > name).take(limit);
        later.map(|(name, record)| Ok((name.clone(), to_json(&**record)?))).collect()
    }

    fn world_count(&mut self) -> Result<usize> {
        Ok(self.data.worlds.len())
    }

    fn put_worlds(&mut self, worlds: &[(&WorldRecord, Option<&[u8]>)]) -> Result<()> {
        for (record, bytes) in worlds {
            self.data.worlds.insert(record.name.clone(), Arc::new((*record).clone()));
            self.data.checkpoints.extend(bytes.map(|bytes| (record.name.clone(), bytes.into())));
        }
        Ok(())
    }

    fn remove_world(&mut self, name: &str) -> Result<()> {
        self.data.worlds.remove(name);
        Ok(_ = self.data.checkpoints.remove(name))
    }

    fn checkpoint(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.data.checkpoints.get(name).map(|bytes| bytes.to_vec()))
    }

    fn next_epoch(&mut self) -> Result<u64> {
        // No two calls come in the same microsecond.
        self.now += Duration::from_micros(1);
        Ok(self.now.as_micros() as u64)
    }

    fn retire_lease(&mut self, world: &str, lease: u64, at: u64) -> Result<()> {
        Ok(_ = self.data.retired.insert((world.to_owned(), lease), at))
    }

    fn is_retired(&mut self, world: &str, lease: u64) -> Result<bool> {
        Ok(self.data.retired.contains_key(&(world.to_owned(), lease)))
    }

    fn forget_leases(&mut self, before: u64) -> Result<()> {
        self.data.retired.retain(|_, at| *at >= before);
        Ok(())
    }

    fn note_server(&mut self, server: &str, is_running: bool) -> Result<()> {
        self.data.servers.remove(server);
        self.data.servers.extend(is_running.then(|| (server.to_owned(), self.now)));
        Ok(())
    }

    fn servers(&mut self, within: Duration) -> Result<Vec<String>> {
        Ok(self.data.servers.iter().filter(|(_, at)| **at + within > self.now).map(|(name, _)| name.clone()).collect())
    }

    fn plan_head(&mut self, name: &str) -> Result<Option<PlanHead>> {
        Ok(self.data.heads.get(name).cloned())
    }

    fn plan_heads(&mut self) -> Result<Vec<(String, String)>> {
        self.data.heads.iter().map(|(name, head)| Ok((name.clone(), to_json(head)?))).collect()
    }

    fn put_plan_head(&mut self, name: &str, head: &PlanHead) -> Result<()> {
        Ok(_ = self.data.heads.insert(name.to_owned(), head.clone()))
    }

    fn plan(&mut self, name: &str, version: u64) -> Result<Option<StoredPlan>> {
        Ok(self.data.plans.get(&(name.to_owned(), version)).map(|plan| (**plan).clone()))
    }

    fn put_plan(&mut self, plan: &StoredPlan) -> Result<()> {
        let replaced = self.data.plans.insert((plan.name.clone(), plan.version), Arc::new(plan.clone()));
        assert!(replaced.is_none(), "PostgreSQL would refuse a second row for {} {}", plan.name, plan.version);
        Ok(())
    }

    fn remove_plan_versions(&mut self, name: &str, up_to: u64) -> Result<()> {
        self.data.plans.retain(|(plan, version), _| plan != name || *version > up_to);
        Ok(())
    }
}
