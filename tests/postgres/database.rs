//! One database, seen through `psql` and `pg_dump`.

use std::process::Command;

use super::{printed, program};

pub struct Database {
    pub url: String,
    /// For one that goes with this value: where to drop it from, and its name.
    temporary: Option<(String, String)>,
}

impl Database {
    pub fn at(url: String) -> Self {
        Self { url, temporary: None }
    }

    /// An empty one on the server of `url`, whose role owns it.
    pub fn beside(url: &str) -> Self {
        let name = format!("cluster_{:016x}", fastrand::u64(..));
        printed(&mut psql(url, &format!("CREATE DATABASE {name}")));
        let (server, _) = url.rsplit_once('/').expect("the URL ends in a database's name");
        Self { url: format!("{server}/{name}"), temporary: Some((url.to_owned(), name)) }
    }

    /// A row to a line, with `|` between columns.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> String {
        printed(&mut psql(&self.url, statement))
    }

    #[track_caller]
    pub fn number(&self, query: &str) -> u64 {
        let answer = self.sql(query);
        answer.parse().unwrap_or_else(|_| panic!("{query} gave {answer:?}"))
    }

    /// Every row of every table.
    pub fn dump(&self) -> String {
        printed(program("pg_dump").args(["--data-only", &self.url]))
    }

    /// In every schema but PostgreSQL's own, with partitions.
    pub fn tables(&self) -> u64 {
        self.number("SELECT count(*) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')")
    }

    /// Of the tables, with their indexes.
    pub fn bytes(&self) -> u64 {
        self.number("SELECT coalesce(sum(pg_total_relation_size(relid)), 0) FROM pg_stat_user_tables")
    }

    /// Besides the one that asks.
    pub fn connections(&self) -> u64 {
        self.number(
            "SELECT count(*) FROM pg_stat_activity
             WHERE datname = current_database() AND usename = current_user AND application_name <> 'psql'
             AND backend_type = 'client backend'",
        )
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some((url, name)) = &self.temporary {
            let _ = psql(url, &format!("DROP DATABASE {name} WITH (FORCE)")).output();
        }
    }
}

fn psql(url: &str, statement: &str) -> Command {
    let mut command = program("psql");
    command.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", statement, url]);
    command
}
