//! The event log in SQLite. Only the daemon opens it.

mod lessons;
mod records;
mod schema;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::lessons::Lessons;
use crate::lifecycle::{Event, FeatureId, ItemId, ItemNumber, JobId};

pub struct Store(Connection);

/// Writes that all happen, durably, or else not at all.
pub struct Transaction<'a>(rusqlite::Transaction<'a>);

/// Whose log an event is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Home,
    Feature(FeatureId),
}

pub struct FeatureRow {
    pub id: FeatureId,
    pub dormant: bool,
    /// JSON that the store does not look into.
    pub summary: String,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = schema::open(path, schema::MIGRATIONS);
        connection.map(Self).with_context(|| format!("Cannot open the database {}", path.display()))
    }

    pub fn begin(&mut self) -> Result<Transaction<'_>> {
        Ok(Transaction(self.0.transaction()?))
    }

    pub fn events<F: DeserializeOwned>(&self, scope: Scope) -> Result<Vec<Event<F>>> {
        let mut events = Vec::new();
        self.each_event(scope, |event| {
            events.push(event);
            Ok(())
        })?;
        Ok(events)
    }

    /// Goes through a whole log. One event that cannot be read fails it, since the rest would fold to a wrong
    /// state.
    pub fn each_event<F: DeserializeOwned>(
        &self,
        scope: Scope,
        mut visit: impl FnMut(Event<F>) -> Result<()>,
    ) -> Result<()> {
        let mut query =
            self.0.prepare_cached("SELECT at, fact FROM events WHERE scope = ? ORDER BY sequence")?;
        let (mut rows, mut number) = (query.query([scope.to_string()])?, 0_u64);
        while let Some(row) = rows.next()? {
            number += 1;
            let read = || {
                let (at, fact) = (row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str()?);
                anyhow::Ok(Event { at: at.parse()?, fact: serde_json::from_str(fact)? })
            };
            visit(read().with_context(|| format!("event {number} cannot be read"))?)?;
        }
        Ok(())
    }

    pub fn features(&self) -> Result<Vec<FeatureRow>> {
        let mut query =
            self.0.prepare("SELECT id, dormant, CAST(summary AS BLOB) FROM features ORDER BY id")?;
        let rows = query.query_map([], |row| {
            let summary = String::from_utf8_lossy(row.get_ref(2)?.as_blob()?).into_owned();
            Ok(FeatureRow { id: FeatureId(row.get(0)?), dormant: row.get(1)?, summary })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn next_feature_id(&self) -> Result<FeatureId> {
        Ok(FeatureId(
            self.0.query_row("SELECT coalesce(max(id), 0) + 1 FROM features", [], |row| row.get(0))?,
        ))
    }

    pub fn item_id(&self, scope: Scope, number: ItemNumber) -> Result<ItemId> {
        let mut query = self.0.prepare_cached("SELECT id FROM items WHERE scope = ? AND number = ?")?;
        Ok(ItemId(query.query_row(params![scope.to_string(), number.0], |row| row.get(0))?))
    }

    /// Whose item `id` is or was.
    pub fn item(&self, id: ItemId) -> Result<Option<(Scope, ItemNumber)>> {
        let mut query = self.0.prepare_cached("SELECT scope, number FROM items WHERE id = ?")?;
        let row = query.query_row([id.0], |row| Ok((row.get::<_, String>(0)?, row.get(1)?))).optional()?;
        row.map(|(scope, number)| Ok((scope.parse()?, ItemNumber(number)))).transpose()
    }

    pub fn cursor(&self, job: JobId) -> Result<u64> {
        let mut query = self.0.prepare_cached("SELECT position FROM cursors WHERE job = ?")?;
        let position: Option<i64> = query.query_row([job.to_string()], |row| row.get(0)).optional()?;
        Ok(position.unwrap_or(0).try_into()?)
    }

    pub fn mark<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let mut query = self.0.prepare_cached("SELECT value FROM marks WHERE name = ?")?;
        let value: Option<String> = query.query_row([name], |row| row.get(0)).optional()?;
        Ok(value.map(|value| serde_json::from_str(&value)).transpose()?)
    }

    pub fn set_mark(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.0.execute("REPLACE INTO marks VALUES (?, ?)", [name, &serde_json::to_string(value)?])?;
        Ok(())
    }
}

impl Transaction<'_> {
    pub fn append<F: Serialize>(&self, scope: Scope, events: &[Event<F>]) -> Result<()> {
        let mut insert = self.0.prepare_cached(
            "INSERT INTO events SELECT ?1, coalesce(max(sequence), 0) + 1, ?2, ?3 FROM events WHERE scope = ?1",
        )?;
        for Event { at, fact } in events {
            insert.execute([scope.to_string(), at.to_string(), serde_json::to_string(fact)?])?;
        }
        Ok(())
    }

    pub fn save_feature(&self, row: &FeatureRow) -> Result<()> {
        let mut replace = self.0.prepare_cached("REPLACE INTO features VALUES (?, ?, ?)")?;
        replace.execute(params![row.id.0, row.dormant, row.summary])?;
        Ok(())
    }

    /// Gives the item an id, unless it has one.
    pub fn name_item(&self, scope: Scope, number: ItemNumber) -> Result<()> {
        let mut insert =
            self.0.prepare_cached("INSERT OR IGNORE INTO items (scope, number) VALUES (?, ?)")?;
        insert.execute(params![scope.to_string(), number.0])?;
        Ok(())
    }

    /// `None` forgets the cursor of a job that has closed.
    pub fn set_cursor(&self, job: JobId, position: Option<u64>) -> Result<()> {
        let job = job.to_string();
        match position.map(i64::try_from).transpose()? {
            Some(at) => {
                self.0.prepare_cached("REPLACE INTO cursors VALUES (?, ?)")?.execute(params![job, at])?
            }
            None => self.0.prepare_cached("DELETE FROM cursors WHERE job = ?")?.execute([job])?,
        };
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        crate::process::crash_point("before commit");
        self.0.commit()?;
        crate::process::crash_point("after commit");
        Ok(())
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Home => formatter.write_str("home"),
            Self::Feature(id) => write!(formatter, "feature/{id}"),
        }
    }
}

impl std::str::FromStr for Scope {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.strip_prefix("feature/") {
            Some(id) => Ok(Self::Feature(FeatureId(id.parse()?))),
            None if text == "home" => Ok(Self::Home),
            None => anyhow::bail!("`{text}` is not a scope"),
        }
    }
}
