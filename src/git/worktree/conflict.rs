//! A step that conflicts: capturing it, describing it, and judging its resolution.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::io::{BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::checkpoint::IndexEdits;
use super::plan::merged_by;
use super::{Opened, Worktree};
use crate::git::changes::{FileChange, RAW};
use crate::git::command::records;
use crate::git::history::Logged;
use crate::lifecycle::{Conflict, Oid, ReplayStep, Revision};

const MAX_PATHS: usize = 500;
const MAX_MARKER_BYTES: u64 = 200;

impl Worktree {
    /// The files that still have markers from applying `picked` to `onto`.
    pub async fn markers_left(
        &self,
        onto: &Revision,
        picked: &Oid,
        conflicted: &[String],
    ) -> Result<Vec<String>> {
        let opened = self.open()?;
        let now = opened.checkpoint().await?;
        opened.with_markers(&onto.tree, picked, &now.tree, conflicted).await
    }
}

impl Opened<'_> {
    /// The tree that a failed merge left, markers and all, and the paths that conflict, if any do.
    pub(super) async fn conflicted_tree(&self) -> Result<Option<(Oid, Vec<String>)>> {
        let listing = self.git.call(["ls-files", "-z", "--unmerged"]).bytes().await?;
        let mut unmerged = BTreeMap::new();
        for record in records(&listing) {
            let Some(tab) = record.iter().position(|&byte| byte == b'\t') else { continue };
            let details = String::from_utf8_lossy(&record[..tab]);
            let Some((entry, stage)) = details.rsplit_once(' ') else { continue };
            let path = Path::new(OsStr::from_bytes(&record[tab + 1..]));
            // Our side's, where there is one.
            if stage == "2" || !unmerged.contains_key(path) {
                unmerged.insert(path, entry.to_owned());
            }
        }
        if unmerged.is_empty() {
            return Ok(None);
        }
        let mut edits = IndexEdits::default();
        for (path, entry) in &unmerged {
            if self.place.path.join(path).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
                edits.read_from_disk(path);
            } else if entry.starts_with("160000 ") {
                edits.set(path, entry);
            } else {
                edits.set(path, &format!("0 {}", entry.split_once(' ').unwrap_or_default().1));
            }
        }
        let paths = unmerged.keys().take(MAX_PATHS).map(|path| path.to_string_lossy().into_owned()).collect();
        Ok(Some((self.write_tree(edits).await?, paths)))
    }

    pub(super) async fn describe(
        &self,
        head: &Oid,
        step: &ReplayStep,
        source: &Logged,
        paths: Vec<String>,
    ) -> Result<Conflict> {
        let present = self.messages_about(&paths, &source.id, head).await?;
        let incoming = match step {
            ReplayStep::Pick(_) => Vec::new(),
            // The tip of a branch seldom says why these files changed.
            ReplayStep::Merge(_) => self.messages_about(&paths, head, merged_by(source)).await?,
        };
        let incoming = if incoming.is_empty() { source.summary() } else { incoming.join("\n\n") };
        Ok(Conflict { paths, incoming, present })
    }

    async fn messages_about(&self, paths: &[String], since: &Oid, tip: &Oid) -> Result<Vec<String>> {
        let log = self.git.log().args(["--max-count=5", "--no-merges", &format!("{since}..{tip}")]);
        Ok(log.paths(paths).logged().await?.iter().map(Logged::summary).collect())
    }

    /// The files of `resolved` that have markers which neither side had.
    pub(super) async fn with_markers(
        &self,
        ours: &Oid,
        theirs: &Oid,
        resolved: &Oid,
        conflicted: &[String],
    ) -> Result<Vec<String>> {
        let options = [&RAW[..], &["--find-renames"]].concat();
        let mut changes = self.git.compare(ours, resolved, &options).changes().await?;
        changes.retain(|change| change.new.is_blob() && change.new.object != change.old.object);
        let versions = |FileChange { old, new }: &FileChange| {
            [new.object.clone(), old.object.clone(), format!("{theirs}:{}", new.path)]
        };
        let blobs = self.git.blobs(changes.iter().flat_map(versions).collect::<Vec<_>>()).await?;
        let mut marked = Vec::new();
        for change in &changes {
            let count = |name: &str| markers(blobs.reader(name)?, conflicted.contains(&change.new.path));
            let [now, ours, theirs] = versions(change);
            let now = count(&now)?;
            if now.is_empty() {
                continue;
            }
            let sides = [count(&ours)?, count(&theirs)?];
            if now.iter().any(|(line, &times)| times > sides.iter().filter_map(|side| side.get(line)).sum()) {
                marked.push(change.new.path.clone());
            }
        }
        marked.truncate(MAX_PATHS);
        Ok(marked)
    }

    /// The tree that was accepted for applying `step` to `head`.
    pub(super) async fn remembered_resolution(&self, head: &Oid, step: &Oid) -> Result<Option<Oid>> {
        let Some(note) = self.git.find(&self.resolution_ref()).await? else { return Ok(None) };
        let parents = self.git.call(["rev-parse", &format!("{}^@", note.commit)]).text().await?;
        Ok(parents.lines().eq([&head.0, &step.0]).then_some(note.tree))
    }

    pub(super) async fn remember_resolution(&self, head: &Oid, step: &Oid, tree: &Oid) -> Result<()> {
        let note = self.git.private_commit("Resolution", tree, &[head, step]).await?;
        self.set_own_ref(&self.resolution_ref(), &note).await
    }

    /// The ref is overwritten, since deleting one takes a lock on all of the user's.
    pub(super) async fn forget_resolution(&self, head: &Oid) -> Result<()> {
        match self.git.find(&self.resolution_ref()).await? {
            Some(_) => self.set_own_ref(&self.resolution_ref(), head).await,
            None => Ok(()),
        }
    }

    fn resolution_ref(&self) -> String {
        format!("{}-resolution", self.place.checkpoint_ref)
    }
}

/// How often each marker line occurs. A row of `=` may underline a heading, so it counts only `with_divider`.
fn markers(mut content: impl BufRead, with_divider: bool) -> Result<HashMap<Vec<u8>, usize>> {
    let mut found = HashMap::new();
    if content.fill_buf()?.contains(&0) {
        return Ok(found);
    }
    let mut line = Vec::new();
    while content.by_ref().take(MAX_MARKER_BYTES).read_until(b'\n', &mut line)? > 0 {
        let text = line.trim_ascii_end();
        let run = text.iter().take_while(|&&byte| byte == line[0]).count();
        let is_edge = b"<|>".contains(&line[0]) && run >= 7 && text.get(run).is_none_or(|&next| next == b' ');
        if is_edge || (with_divider && text == b"=======") {
            *found.entry(text.to_owned()).or_default() += 1;
        }
        if !line.ends_with(b"\n") {
            content.skip_until(b'\n')?;
        }
        line.clear();
    }
    Ok(found)
}
