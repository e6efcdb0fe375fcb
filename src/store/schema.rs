//! Opening the database, and bringing an older one up to date.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, OpenFlags};

use crate::lifecycle::Refusal;

/// The format's version is the number of these that have run. A release that adds a kind of fact adds
/// one too, even an empty one, so that older releases refuse a log that they could not fold.
pub const MIGRATIONS: &[&str] =
    &[include_str!("migrations/1-log.sql"), include_str!("migrations/2-memory-and-stats.sql")];

pub fn open(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let found = version_of(path)?;
    if found > migrations.len() {
        let message = format!(
            "{} was written by a newer cogway: its format is {found}, and this one knows up to {}.",
            path.display(),
            migrations.len()
        );
        bail!(Refusal::new(message).hint("Upgrade cogway. The database has not been touched."));
    }
    let mut connection = Connection::open(path)?;
    // SQLite gives its side files the same mode.
    make_private(path)?;
    // Without `fullfsync`, macOS reports a write as synced while it is still in the drive's cache.
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    if found < migrations.len() {
        if found > 0 {
            back_up(&connection, &backup_path(path, found))?;
        }
        let transaction = connection.transaction()?;
        migrations[found..].iter().try_for_each(|migration| transaction.execute_batch(migration))?;
        transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
        transaction.commit()?;
    }
    Ok(connection)
}

/// Looks without the right to write, since even closing a database can change its file.
fn version_of(path: &Path) -> Result<usize> {
    if !path.exists() {
        return Ok(0);
    }
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
}

fn make_private(path: &Path) -> Result<()> {
    Ok(fs::set_permissions(path, Permissions::from_mode(0o600))?)
}

fn backup_path(path: &Path, version: usize) -> PathBuf {
    path.with_extension(format!("v{version}.backup.db"))
}

fn back_up(connection: &Connection, to: &Path) -> Result<()> {
    let partial = to.with_extension("partial");
    let copy = || {
        connection.backup(rusqlite::MAIN_DB, &partial, None::<fn(_)>)?;
        make_private(&partial)?;
        anyhow::Ok(fs::rename(&partial, to)?)
    };
    copy().with_context(|| format!("Cannot back the database up to {} before upgrading it", to.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE things (name TEXT); INSERT INTO things VALUES ('kept');";
    const SECOND: &str = "ALTER TABLE things RENAME TO stuff;";

    fn name_in(connection: &Connection, table: &str) -> String {
        connection.query_row(&format!("SELECT name FROM {table}"), [], |row| row.get(0)).unwrap()
    }

    fn database_at_first_version() -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cogway.db");
        open(&path, &[FIRST]).unwrap();
        (folder, path)
    }

    #[test]
    fn an_older_database_is_backed_up_and_then_migrated() {
        let (_folder, path) = database_at_first_version();
        assert_eq!(name_in(&open(&path, &[FIRST, SECOND]).unwrap(), "stuff"), "kept");
        assert_eq!(name_in(&open(&backup_path(&path, 1), &[FIRST]).unwrap(), "things"), "kept");
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let (_folder, path) = database_at_first_version();
        assert!(open(&path, &[FIRST, SECOND, "NOT SQL"]).is_err());
        assert_eq!(name_in(&open(&path, &[FIRST]).unwrap(), "things"), "kept");
    }

    #[test]
    fn a_newer_database_is_refused_untouched() {
        let (_folder, path) = database_at_first_version();
        let before = fs::read(&path).unwrap();
        assert!(open(&path, &[]).unwrap_err().to_string().contains("newer cogway"));
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}
