//! Looks through a change for weakened checks and for credentials.
//!
//! It compares the files themselves and never a patch, so that no attribute can hide one.

mod commands;
mod lines;
mod markers;
mod paths;
mod secrets;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use paths::Role;
use regex::bytes::{Regex, RegexBuilder};
use tokio::task::spawn_blocking;

use super::Repository;
use super::blobs::Blobs;
use super::changes::{FileChange, RAW, Version};
use crate::lifecycle::{Flag, Inspection, Oid, Secret, Suspicion};

const MAX_FLAGS: usize = 500;
const MAX_SECRETS: usize = 100;
const MAX_NEW_TESTS: usize = 500;
/// The most of one file that is held in memory. The search for secrets streams, and has no limit.
const MAX_FILE_BYTES: u64 = 4 << 20;
const FILES_AT_ONCE: usize = 2000;

impl Repository {
    /// Compiling its patterns is most of a small inspection, and can be done while git makes the commit.
    pub fn prepare_to_inspect(&self) {
        spawn_blocking(|| {
            secrets::compile_patterns();
            paths::compile_patterns();
        });
    }

    /// `commands` are the command lines of the checks and the set-up. With `history`, both ends have to be
    /// commits, and a secret counts even if a later commit took it out again.
    pub async fn inspect(
        &self,
        from: &Oid,
        to: &Oid,
        commands: &[String],
        history: bool,
    ) -> Result<Inspection> {
        let options = [&RAW[..], &["--find-renames"]].concat();
        let changes = self.git.compare(from, to, &options).changes().await?;
        let scripts = if changes.is_empty() { BTreeSet::new() } else { self.scripts(to, commands).await? };
        let mut inspection = self.look_through(&changes, Some(Arc::new(scripts))).await?;

        let about_checks = |flag: &Flag| flag.why == Suspicion::ChecksChanged;
        if inspection.flags.iter().any(about_checks)
            && !changes.iter().any(|change| change.old.exists())
            && self.git.call(["ls-tree", "--end-of-options", &from.0]).bytes().await?.is_empty()
        {
            inspection.flags.retain(|flag| !about_checks(flag));
        }
        if history {
            for secret in self.secrets_in_history(from, to).await? {
                if !inspection.secrets.iter().any(|known| known.fingerprint == secret.fingerprint) {
                    inspection.secrets.push(secret);
                }
            }
        }
        inspection.flags.sort();
        inspection.flags.dedup();
        inspection.flags.truncate(MAX_FLAGS);
        inspection.secrets.sort();
        inspection.secrets.truncate(MAX_SECRETS);
        inspection.new_tests = new_tests(&changes);
        inspection.only_tests = changes
            .iter()
            .all(|change| [&change.old, &change.new].iter().all(|side| Role::of(&side.path) != Role::Other));
        Ok(inspection)
    }

    async fn scripts(&self, at: &Oid, lines: &[String]) -> Result<BTreeSet<String>> {
        let named = commands::Named::by(lines);
        let name = |manifest: &str| format!("{at}:{manifest}");
        let manifests = named.manifests();
        let blobs =
            self.git.blobs(manifests.iter().map(|manifest| name(manifest)).collect::<Vec<_>>()).await?;
        named.scripts(|manifest| blobs.text(&name(manifest), MAX_FILE_BYTES))
    }

    /// Finds secrets, and also flags when it is told which scripts the checks run.
    async fn look_through(
        &self,
        changes: &[FileChange],
        scripts: Option<Arc<BTreeSet<String>>>,
    ) -> Result<Inspection> {
        let mut found = Inspection::default();
        for changes in changes.chunks(FILES_AT_ONCE) {
            let edited = changes.iter().filter(|change| change.old.object != change.new.object);
            let sides = edited.flat_map(|change| [&change.old, &change.new]);
            let names: Vec<_> =
                sides.filter(|side| is_readable(side)).map(|side| side.object.clone()).collect();
            let blobs = self.git.blobs(names).await?;
            let (changes, scripts) = (changes.to_vec(), scripts.clone());
            found = spawn_blocking(move || {
                for change in &changes {
                    if let Some(scripts) = &scripts {
                        found.flags.extend(flags(change, scripts, &blobs)?);
                    }
                    if found.secrets.len() < MAX_SECRETS {
                        found.secrets.extend(added_secrets(change, &blobs)?);
                    }
                }
                anyhow::Ok(found)
            })
            .await??;
        }
        Ok(found)
    }

    async fn secrets_in_history(&self, from: &Oid, to: &Oid) -> Result<Vec<Secret>> {
        let range = format!("{from}..{to}");
        let commits = self.git.call(["rev-list", "--first-parent", "--parents", &range, "--"]).text().await?;
        let with_first_parent = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ") + "\n";
        let input: String = commits.lines().map(with_first_parent).collect();
        let each =
            self.git.call(["diff-tree", "--stdin", "-r", "--root", "--no-commit-id", "--find-renames"]);
        let changes = each.args(RAW).input(input).changes().await?;
        let found = self.look_through(&changes, None).await?.secrets;

        // A merge of the base seems to add all that the base has gained.
        let in_base = |secret: &Secret| format!("{from}:{}", secret.path);
        let blobs = self.git.blobs(found.iter().map(in_base).collect::<Vec<_>>()).await?;
        let mut secrets = Vec::new();
        for secret in found {
            let mut is_old = false;
            secrets::scan(&secret.path, blobs.reader(&in_base(&secret))?, |old| {
                is_old |= old.fingerprint == secret.fingerprint;
            })?;
            secrets.extend((!is_old).then_some(secret));
        }
        Ok(secrets)
    }
}

fn is_readable(version: &Version) -> bool {
    version.is_blob() && !paths::is_binary(&version.path)
}

fn flags(change: &FileChange, scripts: &BTreeSet<String>, blobs: &Blobs) -> Result<Vec<Flag>> {
    let FileChange { old, new } = change;
    let flag = |version: &Version, why| Flag { path: version.path.clone(), why };
    let texts =
        || anyhow::Ok([blobs.text(&old.object, MAX_FILE_BYTES)?, blobs.text(&new.object, MAX_FILE_BYTES)?]);
    let is_edited = old.object != new.object;
    let is_cut = [old, new].iter().any(|side| blobs.size(&side.object) > MAX_FILE_BYTES);
    let was_test = old.exists() && Role::of(&old.path).is_for_tests();
    let is_test = Role::of(&new.path).is_for_tests();
    let mut flags = Vec::new();

    if was_test && (!new.exists() || paths::stops_running(&old.path, &new.path)) {
        flags.push(flag(old, Suspicion::TestDeleted));
    } else if is_edited && (is_test || lines::may_hold_tests(&old.path)) {
        let [before, after] = texts()?;
        let lines = if was_test {
            // What cannot be compared may have lost anything.
            lines::lost(&before, &after).max(u32::from(is_cut || !is_readable(old)))
        } else {
            lines::lost(&lines::inline_tests(&old.path, &before), &lines::inline_tests(&new.path, &after))
        };
        flags.extend((lines > 0).then(|| flag(new, Suspicion::LinesLost { lines })));
        let mut markers = markers::added(&new.path, &before, &after);
        if is_test && paths::is_code(&new.path) && markers.is_empty() {
            markers.extend(markers::added_early_exit(&before, &after));
        }
        flags.extend(markers.into_iter().map(|marker| flag(new, Suspicion::Skip { marker })));
    }

    for side in [old, new].into_iter().filter(|side| side.exists()) {
        let is_new_test = is_test && !old.exists();
        let has_a_say = paths::steers_checks(&side.path)
            || (scripts.contains(&side.path) && !is_new_test)
            || match settings::Manifest::at(&side.path) {
                Some(_) if old.path != new.path || is_cut => true,
                Some(manifest) => texts().map(|[before, after]| manifest.checks_differ(&before, &after))?,
                None => false,
            };
        flags.extend(has_a_say.then(|| flag(side, Suspicion::ChecksChanged)));
    }
    Ok(flags)
}

fn added_secrets(FileChange { old, new }: &FileChange, blobs: &Blobs) -> Result<Vec<Secret>> {
    let mut found = Vec::new();
    if old.object == new.object {
        return Ok(found);
    }
    let mut known = BTreeSet::new();
    secrets::scan(&new.path, blobs.reader(&old.object)?, |secret| {
        known.insert(secret.fingerprint);
    })?;
    secrets::scan(&new.path, blobs.reader(&new.object)?, |secret| {
        if found.len() < MAX_SECRETS && known.insert(secret.fingerprint.clone()) {
            found.push(secret);
        }
    })?;
    Ok(found)
}

/// The new tests with their new data and helpers, or nothing if none of it would run by itself.
fn new_tests(changes: &[FileChange]) -> Vec<String> {
    let added = changes.iter().filter(|change| !change.old.exists()).map(|change| &change.new.path);
    let (mut tests, mut rest): (Vec<_>, Vec<_>) = added
        .filter(|path| Role::of(path).is_for_tests())
        .cloned()
        .partition(|path| paths::runs_by_itself(path));
    if !tests.is_empty() {
        tests.append(&mut rest);
    }
    tests.truncate(MAX_NEW_TESTS);
    tests.sort();
    tests
}

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is a constant")
}
