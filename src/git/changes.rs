//! Reads git's raw list of changed files.

use anyhow::{Context, Result};

use super::command::{Call, records};

/// The options that make `diff-tree` print what `Call::changes` reads.
pub const RAW: [&str; 3] = ["--raw", "-z", "--no-abbrev"];

/// One side of a change.
#[derive(Clone, Debug)]
pub struct Version {
    pub path: String,
    /// The path as git has it, which need not be UTF-8.
    pub raw_path: Vec<u8>,
    pub mode: String,
    pub object: String,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    pub old: Version,
    pub new: Version,
}

impl Version {
    pub fn exists(&self) -> bool {
        self.mode != "000000"
    }

    pub fn is_blob(&self) -> bool {
        self.exists() && self.mode != "160000"
    }
}

impl Call<'_> {
    pub async fn changes(self) -> Result<Vec<FileChange>> {
        let output = self.bytes().await?;
        let mut records = records(&output);
        let mut changes = Vec::new();
        while let Some(header) = records.next() {
            let header = String::from_utf8_lossy(header);
            let change = parse(&header, &mut records);
            changes.push(change.with_context(|| format!("Cannot read git's diff `{header}`"))?);
        }
        Ok(changes)
    }
}

fn parse<'a>(header: &str, paths: &mut impl Iterator<Item = &'a [u8]>) -> Option<FileChange> {
    let fields: Vec<_> = header.strip_prefix(':')?.split(' ').collect();
    let [old_mode, new_mode, old_object, new_object, status] = fields[..] else { return None };
    let old_path = paths.next()?;
    let new_path = if status.starts_with(['R', 'C']) { paths.next()? } else { old_path };
    let version = |path: &[u8], mode: &str, object: &str| Version {
        path: String::from_utf8_lossy(path).into_owned(),
        raw_path: path.to_owned(),
        mode: mode.to_owned(),
        object: object.to_owned(),
    };
    Some(FileChange {
        old: version(old_path, old_mode, old_object),
        new: version(new_path, new_mode, new_object),
    })
}
