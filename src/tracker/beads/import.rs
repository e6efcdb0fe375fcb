//! An epic of an export as a feature.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde_json::Value;

use super::{BLOCKS, Issue, PARENT, Row};
use crate::api::text;
use crate::lifecycle::markdown::{join, section};
use crate::lifecycle::payload::MAX_PAYLOAD_BYTES;
use crate::lifecycle::{BeadsEpic, Refusal, Tracked};
use crate::tracker::Brought;
use crate::tracker::outline::{Entry, Outline};

/// An export holds a whole project, of which the epic may be a small part.
pub const MAX_EXPORT_BYTES: usize = 64 << 20;
const EPICS_LISTED: usize = 10;

struct Export<'a> {
    name: &'a str,
    lines: Vec<Line<'a>>,
    by_id: BTreeMap<String, usize>,
    deleted: BTreeSet<String>,
}

struct Line<'a> {
    number: usize,
    text: &'a str,
    issue: Issue,
}

/// Whether `text` is meant as an export, even if a line is broken, and not as a plan of another format.
pub fn is_export(text: &str, name: &str) -> bool {
    let is_row = |text: &str| {
        serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text).is_ok_and(|keys| {
            let has = |names: &[&str]| names.iter().any(|name| keys.contains_key(*name));
            has(&["title", "_type"]) && !has(&["tasks", "features", "body"])
        })
    };
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => is_row(text),
        Err(_) => name.ends_with(".jsonl") || text.trim_start().lines().take(2).any(is_row),
    }
}

/// `chosen` is the epic's id, which may be left out if only one is open. `name` is for messages.
pub fn import(text: &str, name: &str, chosen: Option<&str>) -> Result<Brought, Refusal> {
    let export = Export::read(text, name)?;
    let root = export.choose(chosen)?;
    let (epic, below) = (&root.issue, export.below(root));
    let rows = export.rows([root].into_iter().chain(below.iter().map(|(line, _)| *line)))?;

    let mut warnings = Vec::new();
    if epic.is_epic() && below.is_empty() {
        warnings.push(format!(
            "No issue has a `{PARENT}` edge to {}, so none is imported and cogway makes its own plan.",
            epic.id
        ));
    }
    let outline = Outline {
        key: epic.id.clone(),
        criteria: criteria(epic.acceptance_criteria.as_deref().unwrap_or_default()),
        blockers: export.blockers(epic),
        entries: export.entries(&below, &mut warnings),
    };
    let plan = outline.into_plan(&mut warnings)?;
    if plan.is_none() && (!below.is_empty() || epic.is("closed")) {
        return Err(Refusal::new(format!(
            "Nothing is left to do in {}: it is all closed or deferred.",
            epic.id
        ))
        .hint("Reopen an issue and run `bd export` again, or choose another epic with --issue."));
    }
    Ok(Brought {
        title: epic.title.clone(),
        request: join([format!("# {}", epic.title), body(epic)]),
        plan,
        tracked: Tracked::Beads(BeadsEpic { id: epic.id.clone(), rows }),
        warnings,
    })
}

impl<'a> Export<'a> {
    fn read(text: &'a str, name: &'a str) -> Result<Self, Refusal> {
        let mut export = Self { name, lines: vec![], by_id: BTreeMap::new(), deleted: BTreeSet::new() };
        for (text, number) in text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            let row = Value::Object(export.parse(text, number)?);
            if row.get("_type").is_some_and(|kind| kind != "issue") {
                continue;
            }
            if row["status"] == "tombstone" {
                export.deleted.extend(row["id"].as_str().map(str::to_owned));
                continue;
            }
            let issue: Issue = serde_path_to_error::deserialize(row)
                .map_err(|error| export.broken(number, &error.to_string()))?;
            if let Some(earlier) = export.by_id.insert(issue.id.clone(), export.lines.len()) {
                let earlier = export.lines[earlier].number;
                return Err(export.broken(number, &format!("{} is on line {earlier} already", issue.id)));
            }
            export.lines.push(Line { number, text, issue });
        }
        Ok(export)
    }

    fn parse(&self, text: &str, number: usize) -> Result<Row, Refusal> {
        serde_json::from_str(text).map_err(|error| {
            self.broken(number, &format!("it is not a whole JSON object (column {})", error.column().max(1)))
        })
    }

    fn broken(&self, number: usize, why: &str) -> Refusal {
        Refusal::new(format!("{}, line {number}: {why}.", self.name))
            .hint("A beads export has one issue a line. Make a fresh one with `bd export -o FILE`.")
    }

    fn get(&self, id: &str) -> Option<&Line<'a>> {
        self.lines.get(*self.by_id.get(id)?)
    }

    fn choose(&self, chosen: Option<&str>) -> Result<&Line<'a>, Refusal> {
        let is_open_epic = |line: &&Line| line.issue.is_epic() && !line.issue.is("closed");
        let is_nested =
            |line: &Line| line.issue.edges(PARENT).any(|id| self.get(id).filter(is_open_epic).is_some());
        let epics: Vec<_> = self.lines.iter().filter(is_open_epic).filter(|line| !is_nested(line)).collect();
        let trouble = match (chosen, &epics[..]) {
            (Some(id), _) => match self.get(id.trim()) {
                Some(line) => return Ok(line),
                None => format!("has no issue `{id}`"),
            },
            (None, [only]) => return Ok(only),
            (None, []) => "has no open epic".to_owned(),
            (None, several) => format!("has {} open epics", several.len()),
        };
        let listed = epics
            .iter()
            .take(EPICS_LISTED)
            .map(|Line { issue, .. }| format!("{} ({})", issue.id, text::line(&issue.title, 40)));
        let hint = match listed.collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => "Name any issue of it with --issue.".to_owned(),
            some => format!("Choose one with --issue: {some}."),
        };
        Err(Refusal::new(format!("{} {trouble}.", self.name)).hint(hint))
    }

    /// Each issue under `root` with its parent's id, depth first. `a.2` comes before `a.10`.
    fn below<'s>(&'s self, root: &'s Line<'a>) -> Vec<(&'s Line<'a>, &'s str)> {
        let mut children: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for line in &self.lines {
            line.issue
                .edges(PARENT)
                .for_each(|parent| children.entry(parent).or_default().push((line, parent)));
        }
        let (mut below, mut seen, mut to_visit) = (Vec::new(), BTreeSet::new(), vec![(root, "")]);
        while let Some((line, parent)) = to_visit.pop() {
            if seen.insert(&line.issue.id) {
                below.push((line, parent));
                let mut members = children.remove(line.issue.id.as_str()).unwrap_or_default();
                members.sort_by_key(|(member, _)| {
                    let number = member.issue.id.rsplit_once('.').and_then(|(_, number)| number.parse().ok());
                    number.unwrap_or(u32::MAX)
                });
                to_visit.extend(members.into_iter().rev());
            }
        }
        below.split_off(1)
    }

    fn entries(&self, below: &[(&Line, &str)], warnings: &mut Vec<String>) -> Vec<Entry> {
        let mut deferred = BTreeSet::new();
        for (Line { issue, .. }, parent) in below {
            if issue.is("deferred") {
                warnings.push(format!("{} is deferred, and is left out.", issue.id));
            }
            if issue.is("deferred") || deferred.contains(parent) {
                deferred.insert(issue.id.as_str());
            }
        }
        // An epic is no more than its members, so it is done when none of them is left.
        let groups: BTreeSet<_> = below.iter().map(|(_, parent)| *parent).collect();
        let (mut with_work, mut entries) = (BTreeSet::new(), Vec::new());
        for (Line { issue, .. }, parent) in below.iter().rev() {
            let id = issue.id.as_str();
            if deferred.contains(id) {
                continue;
            }
            let is_spent = issue.is_epic() && groups.contains(id) && !with_work.contains(id);
            let is_done = issue.is("closed") || is_spent;
            if !is_done || with_work.contains(id) {
                with_work.insert(*parent);
            }
            entries.push(Entry {
                key: issue.id.clone(),
                parent: (*parent).to_owned(),
                title: issue.title.clone(),
                body: body(issue),
                // An export leaves out the highest priority, which is 0.
                priority: Some(issue.priority.unwrap_or(0)),
                is_done,
                blockers: self.blockers(issue),
            });
        }
        entries.reverse();
        entries
    }

    fn blockers(&self, issue: &Issue) -> Vec<String> {
        let is_closed =
            |id: &str| self.deleted.contains(id) || self.get(id).is_some_and(|it| it.issue.is("closed"));
        issue.edges(BLOCKS).filter(|id| !is_closed(id)).map(str::to_owned).collect()
    }

    fn rows<'s>(&'s self, lines: impl Iterator<Item = &'s Line<'a>> + Clone) -> Result<Vec<Row>, Refusal> {
        if lines.clone().map(|line| line.text.len()).sum::<usize>() > MAX_PAYLOAD_BYTES {
            let limit = humansize::format_size(MAX_PAYLOAD_BYTES, humansize::BINARY);
            return Err(Refusal::new(format!("The epic's issues are larger than the limit of {limit}."))
                .hint("Choose one of the epics within it with --issue."));
        }
        lines.map(|line| self.parse(line.text, line.number)).collect()
    }
}

fn body(issue: &Issue) -> String {
    let text = |field: &Option<String>| field.as_deref().unwrap_or_default().trim().to_owned();
    join([
        text(&issue.description),
        section("Design", text(&issue.design)),
        section("Acceptance criteria", text(&issue.acceptance_criteria)),
        section("Notes", text(&issue.notes)),
    ])
}

/// Each item of a list is a criterion. With no list, each line is.
fn criteria(text: &str) -> Vec<String> {
    fn item(line: &str) -> Option<&str> {
        let (marker, rest) = line.split_once(' ')?;
        let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        let unticked = ["[ ] ", "[x] "].iter().find_map(|tick| rest.strip_prefix(tick));
        (is_number || ["-", "*", "+"].contains(&marker)).then(|| unticked.unwrap_or(rest).trim())
    }
    let mut criteria: Vec<String> = Vec::new();
    let mut in_list = false;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match (item(line), criteria.last_mut()) {
            (None, Some(last)) if in_list => *last = format!("{last} {line}"),
            (found, _) => {
                in_list = found.is_some();
                criteria.push(found.unwrap_or(line).to_owned());
            }
        }
    }
    criteria
}
