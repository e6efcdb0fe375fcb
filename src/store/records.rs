//! The small records that forecasts and `stats` read instead of logs. Each is JSON that the store does not
//! look into.

use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, Transaction};
use crate::lifecycle::FeatureId;

impl Store {
    /// A second connection, for long reads beside the deciding loop.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
        connection.map(Self).with_context(|| format!("Cannot read the database {}", path.display()))
    }

    /// Goes through every record, feature by feature, each in its own order.
    pub fn each_record<T: DeserializeOwned>(
        &self,
        mut visit: impl FnMut(FeatureId, Timestamp, T) -> Result<()>,
    ) -> Result<()> {
        let mut query = self.0.prepare("SELECT record, feature, at FROM records ORDER BY feature, number")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let feature = FeatureId(row.get(1)?);
            let record = parse(row).with_context(|| format!("A record of feature {feature} is damaged"))?;
            visit(feature, Timestamp::from_millisecond(row.get(2)?)?, record)?;
        }
        Ok(())
    }

    /// The newest first. `None` stands for any repository, or any agent.
    pub fn latest_stretches<T: DeserializeOwned>(
        &self,
        repository: Option<&Path>,
        agent: Option<&str>,
        most: u32,
    ) -> Result<Vec<T>> {
        // A statement for each case, so that each has its index.
        let condition = match (repository, agent) {
            (Some(_), Some(_)) => "repository = ?1 AND agent = ?2",
            (Some(_), None) => "repository = ?1",
            (None, Some(_)) => "agent = ?2",
            (None, None) => "true",
        };
        let mut query = self.0.prepare_cached(&format!(
            "SELECT stretch FROM stretches WHERE {condition} ORDER BY at DESC LIMIT ?3"
        ))?;
        query.query_and_then(params![repository.map(Path::to_string_lossy), agent, most], parse)?.collect()
    }

    pub fn forecast<T: DeserializeOwned>(&self, feature: FeatureId, plan: u32) -> Result<Option<T>> {
        let mut query =
            self.0.prepare_cached("SELECT forecast FROM forecasts WHERE feature = ? AND plan = ?")?;
        query.query_row([feature.0, plan], |row| Ok(parse(row))).optional()?.transpose()
    }

    /// The newest first.
    pub fn unrecorded(&self, most: u32) -> Result<Vec<FeatureId>> {
        let mut query =
            self.0.prepare_cached("SELECT feature FROM unrecorded ORDER BY feature DESC LIMIT ?")?;
        let features = query.query_map([most], |row| row.get(0).map(FeatureId))?;
        Ok(features.collect::<Result<_, _>>()?)
    }
}

impl Transaction<'_> {
    /// Does nothing if the feature has a record of that number.
    pub fn add_record(
        &self,
        feature: FeatureId,
        number: u32,
        at: Timestamp,
        record: &impl Serialize,
    ) -> Result<()> {
        let mut insert = self.0.prepare_cached("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)")?;
        insert.execute(params![feature.0, number, at.as_millisecond(), serde_json::to_string(record)?])?;
        Ok(())
    }

    /// Does nothing if the feature has one.
    pub fn add_stretch(
        &self,
        feature: FeatureId,
        at: Timestamp,
        repository: &Path,
        agent: &str,
        stretch: &impl Serialize,
    ) -> Result<()> {
        let mut insert = self.0.prepare_cached("INSERT OR IGNORE INTO stretches VALUES (?, ?, ?, ?, ?)")?;
        let (repository, stretch) = (repository.to_string_lossy(), serde_json::to_string(stretch)?);
        insert.execute(params![feature.0, at.as_millisecond(), repository, agent, stretch])?;
        Ok(())
    }

    pub fn save_forecast(&self, feature: FeatureId, plan: u32, forecast: &impl Serialize) -> Result<()> {
        let mut replace = self.0.prepare_cached("REPLACE INTO forecasts VALUES (?, ?, ?)")?;
        replace.execute(params![feature.0, plan, serde_json::to_string(forecast)?])?;
        Ok(())
    }

    pub fn mark_recorded(&self, feature: FeatureId) -> Result<()> {
        self.0.prepare_cached("DELETE FROM unrecorded WHERE feature = ?")?.execute([feature.0])?;
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(row: &Row) -> Result<T> {
    Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?)
}
