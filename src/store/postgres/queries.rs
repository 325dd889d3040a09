//! The tables, in SQL. Unsigned numbers are stored with the same bits as signed ones.

use std::time::Duration;

use foldhash::HashMap;

use super::transaction::{PLAN_LOCK, Parameters, Transaction, WORLD_LOCK};
use crate::store::tables::{Access, PlanHead, Tables, from_json, to_json};
use crate::store::{Result, StoredPlan, WorldRecord};

impl Transaction<'_> {
    /// Locks names rather than rows, since a row may not exist yet; and in one order, so that none can deadlock.
    fn lock(&mut self, kind: i32, names: &[&str]) -> Result<()> {
        if self.access == Access::Write {
            let sql = "SELECT pg_advisory_xact_lock($1, key) FROM (SELECT DISTINCT hashtext(unnest($2::text[])) AS key ORDER BY key) AS keys";
            self.query(sql, &[&kind, &names])?;
        }
        Ok(())
    }

    fn execute(&mut self, sql: &str, parameters: Parameters) -> Result<()> {
        self.query(sql, parameters).map(drop)
    }

    fn number(&mut self, sql: &str, parameters: Parameters) -> Result<u64> {
        Ok(self.column::<i64>(sql, parameters)?.pop().unwrap_or(0) as u64)
    }
}

impl Tables for Transaction<'_> {
    fn now(&mut self) -> Result<Duration> {
        self.number("SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint", &[]).map(Duration::from_micros)
    }

    fn incarnation(&mut self) -> Result<u64> {
        self.number("SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint", &[])
    }

    fn worlds(&mut self, names: &[&str]) -> Result<Vec<Option<String>>> {
        self.lock(WORLD_LOCK, names)?;
        let found: HashMap<String, String> =
            self.pairs("SELECT name, record FROM ergo_worlds WHERE name = ANY($1)", &[&names])?.into_iter().collect();
        Ok(names.iter().map(|name| found.get(*name).cloned()).collect())
    }

    fn worlds_after(&mut self, name: &str, limit: usize) -> Result<Vec<(String, String)>> {
        self.pairs(
            "SELECT name, record FROM ergo_worlds WHERE name > $1 ORDER BY name LIMIT $2",
            &[&name, &i64::try_from(limit).unwrap_or(i64::MAX)],
        )
    }

    fn world_count(&mut self) -> Result<usize> {
        Ok(self.number("SELECT count(*) FROM ergo_worlds", &[])? as usize)
    }

    fn put_worlds(&mut self, worlds: &[(&WorldRecord, Option<&[u8]>)]) -> Result<()> {
        let (names, checkpoints): (Vec<&str>, Vec<Option<&[u8]>>) =
            worlds.iter().map(|(record, bytes)| (record.name.as_str(), *bytes)).unzip();
        let records = worlds.iter().map(|(record, _)| to_json(record)).collect::<Result<Vec<_>>>()?;
        self.execute(
            "INSERT INTO ergo_worlds SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[]) ON CONFLICT (name) \
             DO UPDATE SET record = excluded.record, checkpoint = coalesce(excluded.checkpoint, ergo_worlds.checkpoint)",
            &[&names, &records, &checkpoints],
        )
    }

    fn remove_world(&mut self, name: &str) -> Result<()> {
        self.execute("DELETE FROM ergo_worlds WHERE name = $1", &[&name])
    }

    fn checkpoint(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.column("SELECT checkpoint FROM ergo_worlds WHERE name = $1", &[&name])?.pop().flatten())
    }

    /// A time, since the first release's sequence goes back with lost commits.
    fn next_epoch(&mut self) -> Result<u64> {
        Ok(self.now()?.as_micros() as u64)
    }

    fn retire_lease(&mut self, world: &str, lease: u64, at: u64) -> Result<()> {
        self.execute(
            "INSERT INTO ergo_retired_leases VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            &[&world, &(lease as i64), &(at as i64)],
        )
    }

    fn is_retired(&mut self, world: &str, lease: u64) -> Result<bool> {
        Ok(self.number(
            "SELECT count(*) FROM ergo_retired_leases WHERE world = $1 AND lease = $2",
            &[&world, &(lease as i64)],
        )? > 0)
    }

    fn forget_leases(&mut self, before: u64) -> Result<()> {
        self.execute("DELETE FROM ergo_retired_leases WHERE retired_at < $1", &[&(before as i64)])
    }

    fn note_server(&mut self, server: &str, is_running: bool) -> Result<()> {
        if is_running {
            self.execute(
                "INSERT INTO ergo_servers VALUES ($1, now()) ON CONFLICT (address) DO UPDATE SET seen_at = now()",
                &[&server],
            )
        } else {
            self.execute(
                "DELETE FROM ergo_servers WHERE address = $1 OR seen_at < now() - interval '1 day'",
                &[&server],
            )
        }
    }

    fn servers(&mut self, within: Duration) -> Result<Vec<String>> {
        self.column(
            "SELECT address FROM ergo_servers WHERE seen_at > now() - make_interval(secs => $1)",
            &[&within.as_secs_f64()],
        )
    }

    fn plan_head(&mut self, name: &str) -> Result<Option<PlanHead>> {
        self.lock(PLAN_LOCK, &[name])?;
        self.column::<String>("SELECT head FROM ergo_plan_heads WHERE name = $1", &[&name])?
            .pop()
            .map(|json| from_json(name, &json))
            .transpose()
    }

    fn plan_heads(&mut self) -> Result<Vec<(String, String)>> {
        self.pairs("SELECT name, head FROM ergo_plan_heads ORDER BY name", &[])
    }

    fn put_plan_head(&mut self, name: &str, head: &PlanHead) -> Result<()> {
        self.execute(
            "INSERT INTO ergo_plan_heads VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET head = excluded.head",
            &[&name, &to_json(head)?],
        )
    }

    fn plan(&mut self, name: &str, version: u64) -> Result<Option<StoredPlan>> {
        let json = self
            .column::<String>(
                "SELECT plan FROM ergo_plans WHERE name = $1 AND version = $2",
                &[&name, &(version as i64)],
            )?
            .pop();
        json.map(|json| from_json(name, &json)).transpose()
    }

    fn put_plan(&mut self, plan: &StoredPlan) -> Result<()> {
        self.execute(
            "INSERT INTO ergo_plans VALUES ($1, $2, $3)",
            &[&plan.name, &(plan.version as i64), &to_json(plan)?],
        )
    }

    fn remove_plan_versions(&mut self, name: &str, up_to: u64) -> Result<()> {
        self.execute("DELETE FROM ergo_plans WHERE name = $1 AND version <= $2", &[&name, &(up_to as i64)])
    }
}
