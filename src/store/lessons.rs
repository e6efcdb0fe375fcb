//! The table of lessons, and its full-text index.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Params, Row, params};

use super::{Store, Transaction};
use crate::lifecycle::{FeatureId, Lesson, Teaching};

const COLUMNS: &str = "id, kind, lessons.text, source, feature, times, pinned, updated_at";

/// The lessons of one repository.
pub struct Lessons<'a> {
    connection: &'a Connection,
    repo: String,
}

impl Store {
    pub fn lessons(&self, git_dir: &Path) -> Lessons<'_> {
        Lessons { connection: &self.0, repo: git_dir.display().to_string() }
    }
}

impl Transaction<'_> {
    pub fn lessons(&self, git_dir: &Path) -> Lessons<'_> {
        Lessons { connection: &self.0, repo: git_dir.display().to_string() }
    }
}

impl Lessons<'_> {
    /// Oldest first.
    pub fn all(&self) -> Result<Vec<Lesson>> {
        self.select(&format!("SELECT {COLUMNS} FROM lessons WHERE repo = ? ORDER BY id"), [&self.repo])
    }

    /// Those that have any of the words, in any inflection, best first.
    pub fn matching(&self, words: &BTreeSet<String>) -> Result<Vec<Lesson>> {
        if words.is_empty() {
            return Ok(vec![]);
        }
        // In quotes, a word is never an operator.
        let quoted: Vec<_> = words.iter().map(|word| format!("\"{}\"", word.replace('"', "\"\""))).collect();
        let query = format!(
            "SELECT {COLUMNS} FROM lesson_words JOIN lessons ON id = lesson_words.rowid
             WHERE lesson_words MATCH ? AND repo = ? ORDER BY bm25(lesson_words, 2, 1), id DESC"
        );
        self.select(&query, params![quoted.join(" OR "), self.repo])
    }

    pub fn add(&self, teaching: &Teaching, feature: Option<FeatureId>, at: Timestamp) -> Result<Lesson> {
        let Teaching { kind, text, topic, source } = teaching.clone();
        let mut insert =
            self.connection.prepare_cached("INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?, 1, 0, ?)")?;
        let values =
            params![self.repo, kind.to_string(), text, topic, source, feature.map(|id| id.0), at.to_string()];
        let id = insert.insert(values)?.try_into()?;
        Ok(Lesson { id, kind, text, source, feature, times: 1, pinned: false, updated_at: at })
    }

    pub fn save(&self, lesson: &Lesson) -> Result<()> {
        let Lesson { id, text, source, feature, times, pinned, updated_at, .. } = lesson;
        let mut update = self.connection.prepare_cached(
            "UPDATE lessons SET text = ?, source = ?, feature = ?, times = ?, pinned = ?, updated_at = ?
             WHERE id = ? AND repo = ?",
        )?;
        let (feature, updated_at) = (feature.map(|id| id.0), updated_at.to_string());
        update.execute(params![text, source, feature, times, pinned, updated_at, id, self.repo])?;
        Ok(())
    }

    pub fn remove(&self, id: u32) -> Result<()> {
        let mut delete = self.connection.prepare_cached("DELETE FROM lessons WHERE id = ? AND repo = ?")?;
        delete.execute(params![id, self.repo])?;
        Ok(())
    }

    fn select(&self, query: &str, values: impl Params) -> Result<Vec<Lesson>> {
        self.connection.prepare_cached(query)?.query_and_then(values, lesson_in)?.collect()
    }
}

fn lesson_in(row: &Row) -> Result<Lesson> {
    Ok(Lesson {
        id: row.get(0)?,
        kind: row.get_ref(1)?.as_str()?.parse()?,
        text: row.get(2)?,
        source: row.get(3)?,
        feature: row.get::<_, Option<u32>>(4)?.map(FeatureId),
        times: row.get(5)?,
        pinned: row.get(6)?,
        updated_at: row.get_ref(7)?.as_str()?.parse()?,
    })
}
