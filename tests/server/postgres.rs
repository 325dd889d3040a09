//! The servers that `.ci/postgres.sh` starts.

use crate::harness::Server;
use crate::proxy::Proxy;

pub fn variable(name: &str) -> String {
    std::env::var(format!("TEST_{name}")).unwrap_or_else(|_| panic!("TEST_{name} is set by .ci/postgres.sh"))
}

/// A schema of the test's own.
pub struct Schema {
    pub name: String,
    pub client: tokio_postgres::Client,
}

impl Schema {
    pub async fn new() -> Schema {
        let (client, connection) =
            tokio_postgres::connect(&variable("DATABASE_URL"), tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        let name = format!("test_{}", fastrand::u64(..));
        client.batch_execute(&format!("CREATE SCHEMA {name}; SET search_path = {name}")).await.unwrap();
        Schema { name, client }
    }

    pub fn address() -> String {
        variable("DATABASE_URL").split(['@', '/']).nth(3).unwrap().to_owned()
    }

    pub fn setting(&self) -> String {
        self.setting_at(&Schema::address())
    }

    pub fn setting_at(&self, hosts: &str) -> String {
        format!("database_url=postgres://ergo@{hosts}/postgres?options=-csearch_path%3D{}", self.name)
    }

    pub fn replica(&self, settings: &[&str]) -> Server {
        Server::start(&[&[self.setting().as_str()], settings].concat())
    }

    /// The test needs threads of its own, since starting a server blocks one.
    pub fn replica_behind(&self, proxy: &Proxy, settings: &[&str]) -> Server {
        Server::start(&[&[self.setting_at(&proxy.address).as_str()], settings].concat())
    }

    pub async fn number(&self, sql: &str) -> i64 {
        self.client.query_one(sql, &[]).await.unwrap().get(0)
    }
}
