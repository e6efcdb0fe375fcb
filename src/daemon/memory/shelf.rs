//! The folder of a repository's pages: the team's in the checkout if there is one, and else the home's.
//!
//! Beside the pages lies a record of them as they were learned, which is how a person's edits are known.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::overlay::overlay;
use crate::config::{Home, read_text};
use crate::lifecycle::commons::Commons;
use crate::lifecycle::payload::MAX_PAYLOAD_BYTES;
use crate::lifecycle::{Learning, Oid, Refusal, Repo};

const SHARED_FOLDER: &str = ".cogway/knowledge";
const RECORD: &str = ".learned.json";
/// Both leave room for a person to add to what a learner may write.
pub const MAX_FILE_BYTES: usize = 128 << 10;
const MAX_FILES: usize = 40;

pub struct Shelf {
    pub folder: PathBuf,
    pub shared: bool,
    /// With the latest edition taken in, even where the files have not been told.
    pub pages: BTreeMap<String, String>,
    pub record: Option<Record>,
    /// The files that cannot be used, by name. They are never written over.
    pub troubles: BTreeMap<String, String>,
    /// The pages as they are in the folder.
    filed: BTreeMap<String, String>,
    /// The folder lacks the latest edition.
    pub behind: bool,
}

/// A storage format, which teams commit.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub commit: Oid,
    pub learned_at: Timestamp,
    /// Line by line, so that a diff of it can be read.
    pages: BTreeMap<String, Vec<String>>,
}

impl Shelf {
    /// The home's folder is brought up to date on the way. The checkout is the user's, and is only read.
    pub fn open(home: &Home, repo: &Repo, commons: &Commons) -> Self {
        let teams = repo.checkout.join(SHARED_FOLDER);
        let shared = teams.join("index.md").is_file();
        let mut shelf = Self::read(if shared { teams } else { home.knowledge(&repo.git_dir) }, shared);
        if let Some(learning) = commons.learning.get(&repo.git_dir).filter(|_| !shelf.is_kept_by_hand()) {
            shelf.take_in(learning);
        }
        if shelf.behind
            && !shared
            && let Err(error) = shelf.save()
        {
            shelf.troubles.insert(String::new(), format!("{error:#}"));
        }
        shelf
    }

    /// Without a record that can be read, an index is all a person's, and no learner has a say.
    pub fn is_kept_by_hand(&self) -> bool {
        self.record.is_none() && (self.filed.contains_key("index") || !self.troubles.is_empty())
    }

    /// The page without a person's edits.
    pub fn as_learned(&self) -> impl Iterator<Item = (&String, String)> {
        self.record
            .iter()
            .flat_map(|record| &record.pages)
            .map(|(name, lines)| (name, lines.join("\n") + "\n"))
    }

    /// Tells of a person's lines in the home's folder that the team's, which is read in its place, lacks.
    pub fn shadowed_edits(&self, home: &Home, repo: &Repo) -> Option<String> {
        let own = self.shared.then(|| Self::read(home.knowledge(&repo.git_dir), false))?;
        let learned: Vec<_> = own.as_learned().map(|(_, text)| text).collect();
        let known: BTreeSet<_> =
            learned.iter().chain(self.pages.values()).flat_map(|text| text.lines()).collect();
        let edited = own.pages.iter().filter(|(_, text)| text.lines().any(|line| !known.contains(line)));
        let names: Vec<_> = edited.map(|(name, _)| name.as_str()).collect();
        (!names.is_empty()).then(|| {
            format!(
                "Your edits to {} in {} are not used, since the team's pages are. Copy them over, or delete that folder.",
                names.join(", "),
                own.folder.display()
            )
        })
    }

    pub fn write_page(&mut self, name: &str, text: String) -> Result<()> {
        if let Some(trouble) = self.troubles.get(name) {
            return Err(Refusal::new(trouble).hint("Mend or remove the file first.").into());
        }
        self.pages.insert(name.to_owned(), text);
        self.save()
    }

    pub fn share(&mut self, repo: &Repo) -> Result<()> {
        ensure!(
            self.pages.contains_key("index"),
            Refusal::new("This repository has no knowledge base yet.")
                .hint("The first feature with the profile `standard` or `deep` makes one.")
        );
        if !self.shared {
            let there = Self::read(repo.checkout.join(SHARED_FOLDER), true);
            let is_taken =
                |name: &&String| there.filed.contains_key(*name) || there.troubles.contains_key(*name);
            if let Some(name) = self.pages.keys().find(is_taken) {
                let message = format!("{} is in the way.", there.file(name).display());
                return Err(Refusal::new(message).hint("Move it, and try again.").into());
            }
            (self.folder, self.shared, self.behind) = (there.folder, true, true);
            self.filed.clear();
        }
        self.save()
    }

    fn read(folder: PathBuf, shared: bool) -> Self {
        let (pages, troubles, filed) = Default::default();
        let mut shelf = Self { folder, shared, pages, record: None, troubles, filed, behind: false };
        let names = page_names(&shelf.folder).unwrap_or_else(|error| {
            shelf.troubles.insert(String::new(), format!("Cannot read {}: {error}.", shelf.folder.display()));
            vec![]
        });
        for name in names {
            let path = shelf.file(&name);
            let room = shelf.filed.len() < MAX_FILES;
            let crowded = || {
                Err(Refusal::new(format!("{} is past the limit of {MAX_FILES} pages.", path.display()))
                    .into())
            };
            match if room { read_file(&path, MAX_FILE_BYTES) } else { crowded() } {
                Ok(text) => shelf.filed.insert(name, text),
                Err(error) => shelf.troubles.insert(name, format!("{error:#}")),
            };
        }
        shelf.pages = shelf.filed.clone();
        match read_record(&shelf.folder.join(RECORD)) {
            Ok(record) => shelf.record = record,
            Err(error) => drop(shelf.troubles.insert(RECORD.to_owned(), format!("{error:#}"))),
        }
        shelf
    }

    fn take_in(&mut self, learning: &Learning) {
        let known_at = self.record.as_ref().map(|record| record.learned_at);
        let Some((commit, learned_at)) = learning.learned.clone().filter(|(_, at)| Some(*at) > known_at)
        else {
            return;
        };
        let mut learned = self.record.take().map(|record| record.pages).unwrap_or_default();
        for (name, (new, at)) in &learning.pages {
            if Some(*at) <= known_at || self.troubles.contains_key(name) {
                continue;
            }
            let old = learned.remove(name).unwrap_or_default().join("\n");
            let edited = self.pages.remove(name);
            let next = overlay(&old, edited.as_deref().unwrap_or_default(), new);
            // A page that a person has deleted stays deleted.
            if !next.page.trim().is_empty() && (edited.is_some() || old.is_empty()) {
                self.pages.insert(name.clone(), next.page);
            }
            if !next.learned.trim().is_empty() {
                learned.insert(name.clone(), next.learned.trim_end().lines().map(str::to_owned).collect());
            }
        }
        (self.record, self.behind) = (Some(Record { commit, learned_at, pages: learned }), true);
    }

    /// The record goes after the pages that it vouches for, unless it is the first: without one they would be
    /// taken for a person's.
    fn save(&mut self) -> Result<()> {
        fs::create_dir_all(&self.folder).with_context(|| format!("Cannot make {}", self.folder.display()))?;
        let is_first = !self.folder.join(RECORD).exists();
        if let Some(Record { commit, .. }) = self.record.as_ref().filter(|_| is_first) {
            self.write_record(&Record {
                commit: commit.clone(),
                learned_at: Timestamp::UNIX_EPOCH,
                pages: BTreeMap::new(),
            })?;
        }
        for (name, text) in self.pages.iter().filter(|(name, text)| self.filed.get(*name) != Some(text)) {
            replace_file(&self.file(name), text)?;
        }
        for gone in
            self.filed.keys().filter(|name| !self.pages.contains_key(*name)).map(|name| self.file(name))
        {
            fs::remove_file(&gone).with_context(|| format!("Cannot remove {}", gone.display()))?;
        }
        self.record.iter().filter(|_| self.behind).try_for_each(|record| self.write_record(record))?;
        (self.filed, self.behind) = (self.pages.clone(), false);
        Ok(())
    }

    fn write_record(&self, record: &Record) -> Result<()> {
        replace_file(&self.folder.join(RECORD), &(serde_json::to_string_pretty(record)? + "\n"))
    }

    fn file(&self, page: &str) -> PathBuf {
        self.folder.join(format!("{page}.md"))
    }
}

/// The index comes first, so that no limit leaves it out.
fn page_names(folder: &Path) -> std::io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(vec![]);
        }
        entries => entries?.collect::<Result<Vec<_>, _>>()?,
    };
    let files = entries.iter().filter(|entry| entry.path().is_file());
    let names = files.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".md")?.to_owned()));
    // Editors and macOS leave hidden files beside the real ones.
    let mut names: Vec<_> = names.filter(|name| !name.is_empty() && !name.starts_with('.')).collect();
    names.sort_by_key(|name| (name != "index", name.clone()));
    Ok(names)
}

fn read_record(path: &Path) -> Result<Option<Record>> {
    if !path.exists() {
        return Ok(None);
    }
    let unusable = || format!("{} cannot be used, so the pages are not refreshed", path.display());
    let record: Record = serde_json::from_str(&read_file(path, MAX_PAYLOAD_BYTES)?).with_context(unusable)?;
    // It is given to git.
    ensure!(
        record.commit.0.bytes().all(|digit| digit.is_ascii_hexdigit()),
        "{}: `commit` is not a commit's id",
        unusable()
    );
    Ok(Some(record))
}

fn read_file(path: &Path, max_bytes: usize) -> Result<String> {
    let name = path.display().to_string();
    read_text(File::open(path).with_context(|| format!("Cannot read {name}"))?, &name, max_bytes)
}

/// Whole or not at all, since the page may hold the only copy of a person's edits.
fn replace_file(path: &Path, text: &str) -> Result<()> {
    let replace = || {
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.permissions(Permissions::from_mode(0o666)).tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(path).map(drop)?)
    };
    replace().with_context(|| format!("Cannot write {}", path.display()))
}
