//! `cogway task export`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use jiff::Timestamp;
use serde_json::json;

use super::Tasks;
use crate::api::TaskView;
use crate::cli::Output;
use crate::config::Listed;
use crate::lifecycle::payload::TaskSpec;
use crate::lifecycle::{Phase, Status, TaskStatus, Tracked};
use crate::tracker::beads;

impl Tasks<'_> {
    pub async fn export(&self, dir: Option<&Path>) -> Result<()> {
        let feature = self.context.client.show(self.feature).await?;
        let list = feature_list(&feature.tasks);
        let Some(dir) = dir else { return Output { json: true }.show(&list, |_| String::new()) };
        let progress = match feature.tasks.is_empty() {
            true => String::new(),
            false => self.context.client.document(self.feature, "progress".to_owned()).await?,
        };
        let (list_path, progress_path) = (dir.join("feature_list.json"), dir.join("progress.md"));
        let texts =
            [serde_json::to_string_pretty(&list)?, format!("# {}\n\n{progress}", feature.summary.title)];
        for (path, text) in [&list_path, &progress_path].into_iter().zip(texts) {
            let written = fs::create_dir_all(dir).and_then(|()| fs::write(path, text + "\n"));
            written.with_context(|| format!("Cannot write {}", path.display()))?;
        }
        let paths = json!({ "feature_list": list_path, "progress": progress_path });
        self.context
            .output
            .show(&paths, |_| format!("Wrote {} and {}.", list_path.display(), progress_path.display()))
    }

    pub async fn export_to_beads(&self, dir: Option<&Path>, prefix: Option<String>) -> Result<()> {
        let (client, output) = (&self.context.client, self.context.output);
        let (feature, tracked) = (client.show(self.feature).await?, client.tracked(self.feature).await?);
        let (summary, request) =
            (&feature.summary, client.document(self.feature, "request".to_owned()).await?);
        let imported = if let Some(Tracked::Beads(epic)) = &tracked { Some(epic) } else { None };
        let prefix = prefix
            .or_else(|| Some(imported?.id.rsplit_once('-')?.0.to_owned()))
            .or_else(|| parse_prefix(summary.repo.file_name()?.to_str()?).ok());
        let progress = beads::Progress {
            title: &summary.title,
            request: &request,
            created_at: summary.created_at,
            status: match summary.phase {
                _ if summary.status == Status::Cancelled || summary.was_closed() => TaskStatus::Waiting,
                Phase::Published | Phase::Done => TaskStatus::Done,
                _ => TaskStatus::Active,
            },
            tasks: &feature.tasks,
            imported,
            prefix: prefix.as_deref().unwrap_or("cogway"),
        };
        let rows = beads::export(&progress, Timestamp::now());
        let Some(dir) = dir else {
            return if output.json {
                output.show(&rows, |_| String::new())
            } else {
                output.raw(&beads::to_lines(&rows)?)
            };
        };
        let (path, lines) = (dir.join("beads.jsonl"), beads::to_lines(&rows)?);
        let written = fs::create_dir_all(dir).and_then(|()| fs::write(&path, lines));
        written.with_context(|| format!("Cannot write {}", path.display()))?;
        output.show(&json!({ "beads": path }), |_| format!("Wrote {}, for `bd import`.", path.display()))
    }
}

/// A list has no groups, so each member waits for what its groups wait for, and a group stands for its members.
fn feature_list(tasks: &[TaskView]) -> Vec<Listed> {
    let by_id: BTreeMap<_, _> = tasks.iter().map(|task| (&task.id, task)).collect();
    let groups: BTreeSet<_> = tasks.iter().filter_map(|task| task.parent.as_ref()).collect();
    let lineage = |task| {
        std::iter::successors(Some(task), |task: &&TaskView| by_id.get(task.parent.as_ref()?).copied())
    };
    let listed: Vec<_> = tasks
        .iter()
        .filter(|task| task.status != TaskStatus::Dropped && !groups.contains(&task.id))
        .collect();
    let mut members: BTreeMap<_, Vec<_>> = Default::default();
    for &task in &listed {
        lineage(task).for_each(|around| members.entry(&around.id).or_default().push(task.id.clone()));
    }
    let entry = |&task: &&TaskView| {
        let after = lineage(by_id[&task.id])
            .flat_map(|around| &around.after)
            .filter_map(|id| members.get(id))
            .flatten();
        Listed::of(TaskSpec { after: after.cloned().collect(), ..task.spec() }, task.passes)
    };
    listed.iter().map(entry).collect()
}

pub fn parse_prefix(text: &str) -> Result<String, &'static str> {
    let prefix = text.trim_end_matches('-');
    let is_plain = prefix.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_plain && !prefix.is_empty() { Ok(prefix.to_owned()) } else { Err("use letters, digits, - and _") }
}
