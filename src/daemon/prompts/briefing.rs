//! What each role is told, and so also what it is not.
//!
//! A template can show only what is put here. The researcher is never given the request, and no reviewer
//! is given an implementer's account of its work. Nothing grows with the number of tasks or attempts: what
//! is long goes to a file.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::Value;

use super::tagged;
use crate::config::Home;
use crate::job::Material;
use crate::lifecycle::markdown::{self, bullets, code, numbered};
use crate::lifecycle::*;

/// A document that the job is about stands in the prompt up to this size.
pub(super) const DOCUMENT_BYTES: usize = 32 << 10;
/// A list that grows as the feature does shows only this much of its end.
const LIST_BYTES: usize = 3 << 10;
/// Less, since nearly every task adds to these.
const DECISIONS_BYTES: usize = 2 << 10;
const RECENT_COMMITS: usize = 5;
/// How many tasks on either side of its own a job is told of.
const NEIGHBOURS: usize = 100;

pub struct Briefing<'a> {
    pub(super) feature: &'a Feature,
    home: &'a Home,
    folder: &'a Path,
    pub values: BTreeMap<&'static str, Value>,
    pub files: BTreeMap<String, Material>,
}

impl<'a> Briefing<'a> {
    pub fn new(
        feature: &'a Feature,
        role: Role,
        concern: Option<Concern>,
        agent: &Agent,
        home: &'a Home,
        folder: &'a Path,
    ) -> Self {
        let mut briefing = Self { feature, home, folder, values: BTreeMap::new(), files: BTreeMap::new() };
        briefing.set("role", role.to_string());
        briefing.set("tools", if agent.kind == AgentKind::Command { "shell" } else { "mcp" });
        briefing.set("done", feature.settings.done.clone().unwrap_or_default());
        briefing.set("concern", concern.map(|concern| concern.to_string()).unwrap_or_default());
        briefing.set("scaffolding", feature.is_scaffolding());
        briefing.situation(role, &feature.thread_of(concern));
        match role {
            Role::Learn => briefing.learning(),
            Role::Inquire => briefing.request(),
            Role::Research => briefing.research(),
            Role::Design | Role::Plan => briefing.planning(),
            Role::Critic => briefing.criticising(),
            Role::Qa => briefing.trial(),
            Role::Implement => briefing.implementing(),
            Role::ReviewTask => briefing.task_review(),
            Role::Review => briefing.final_review(),
            Role::Describe => briefing.describing(),
        }
        briefing
    }

    fn situation(&mut self, role: Role, thread: &Thread) {
        let Feature { interview, messages, documents, origin, settings, phase, .. } = self.feature;
        let blind = role.is_blind();
        let answers = interview.iter().filter_map(|answer| match answer.role {
            asker if blind && asker != role => None,
            // Only what a person decided binds a reviewer, and without the implementer's case for it.
            Role::Implement if role.judges() => {
                (!answer.assumed).then(|| Answer { context: None, ..answer.clone() })
            }
            _ => Some(answer.clone()),
        });
        self.document("answers", markdown::answers(&answers.collect::<Vec<_>>()));
        let said = messages
            .iter()
            .filter(|message| !blind || (role, message.phase) == (Role::Research, Phase::Researching));
        let said = said.map(|Message { text, task, .. }| match task {
            Some(task) => format!("(during task {task}) {text}"),
            None => text.clone(),
        });
        self.list("messages", bullets(said));
        let attached = origin.attachments.iter().filter(|_| !blind);
        self.set("attachments", bullets(attached.map(|path| code(&path.display().to_string()))));
        self.list("notes", bullets(thread.notes.iter().cloned()));
        let is_author = phase.authorship().is_some_and(|(author, _)| author == role);
        let in_parts = is_author && documents.awaits_part();
        self.document("replies", bullets(documents.replies.iter().filter(|_| is_author).cloned()));
        let critique = documents.critiques.last().filter(|_| is_author && !documents.critics_done);
        self.document("critique", critique.map(|it| markdown::objections(it, &[])).unwrap_or_default());
        let has_draft = is_author && (in_parts || critique.is_some() || !documents.replies.is_empty());
        let draft = has_draft.then(|| self.feature.editable(*phase)).flatten();
        self.document("draft", draft.map(|draft| draft.text).unwrap_or_default());
        self.set("in_parts", in_parts);
        self.set("auto", settings.auto);

        let (mut answers, mut replies) = (Vec::new(), Vec::new());
        for cue in &thread.cues {
            match cue {
                Cue::Answers { answers: new } => answers.extend(new),
                Cue::Reply { text } => replies.push(text.clone()),
                _ => {}
            }
        }
        self.document("new_answers", markdown::answers(answers));
        self.document("new_replies", markdown::join(replies));
        self.set("cues", Value::from(minijinja::value::Serde(&thread.cues)));
    }

    pub(super) fn request(&mut self) {
        self.set("request", tagged("request", &self.feature.origin.request));
    }

    fn research(&mut self) {
        let inquiry = self.feature.documents.inquiry.as_ref();
        let questions = inquiry.map(|inquiry| numbered(&inquiry.research_questions));
        self.set("research_questions", tagged("questions", &questions.unwrap_or_default()));
    }

    pub(super) fn planning(&mut self) {
        let feature = self.feature;
        self.request();
        self.document(
            "brief",
            feature.documents.inquiry.as_ref().map(|it| it.brief.clone()).unwrap_or_default(),
        );
        self.document("research", feature.document("research").unwrap_or_default());
        self.document("design", feature.document("design").unwrap_or_default());
        self.set("parallel_tasks", feature.settings.parallel_tasks);
        self.repository_checks();
        let refactor = feature.documents.refactor.as_ref();
        self.document("refactoring", refactor.map(|refactor| refactor.request.clone()).unwrap_or_default());
        self.set("base", feature.base.commit.short());
        let own = feature
            .graph
            .iter()
            .filter(|task| task.source.is_a_persons() && task.state == TaskState::Pending);
        self.list("persons_tasks", bullets(own.map(|task| format!("{}: {}", task.spec.id, task.spec.title))));
    }

    pub(super) fn repository_checks(&mut self) {
        self.set("repository_checks", bullets(self.feature.settings.checks.iter().map(describe_check)));
    }

    fn implementing(&mut self) {
        let feature = self.feature;
        let (Some(effort), Some(task)) = (&feature.effort, feature.active_task()) else { return };
        self.task(task);
        self.background();
        self.commits();
        self.document("criteria", numbered(&feature.documents.criteria()));
        self.set("parent", feature.head.commit.short());

        let last = feature.faces_final_checks() || feature.graph.total() == 1;
        let due = feature.settings.checks.iter().filter(|check| last || check.stage == CheckStage::Task);
        let due = due.filter(|check| !feature.evidence.is_waived(&check.run));
        let own = feature.graph.finished_with(task).into_iter().filter_map(|task| task.spec.check.as_deref());
        let earlier = feature
            .checks_of_done_tasks()
            .next()
            .filter(|_| last)
            .map(|_| "the checks of the tasks that are done".to_owned());
        self.set("checks", bullets(own.map(code).chain(due.map(describe_check)).chain(earlier)));

        let resolving = task.source == TaskSource::Conflict;
        let started = effort.handoff.is_some() || !(resolving || feature.workspace.is_at(&feature.head));
        self.set("reopened", task.reopened);
        let beside = feature.efforts().filter(|other| other.task != effort.task && feature.lane.is_some());
        let beside = beside.filter_map(|other| feature.graph.get(&other.task));
        self.list("beside", bullets(beside.map(|other| other.spec.title.clone())));
        self.set("conflicted", matches!(effort.setbacks.back(), Some(Setback::Conflict { .. })));
        self.set("started", started);
        let handoff = if started { &effort.handoff } else { &feature.last_handoff };
        self.document("handoff", handoff.as_deref().map(markdown::handoff).unwrap_or_default());
        self.setback(effort);
    }

    fn setback(&mut self, effort: &Effort) {
        let last = effort.setbacks.back();
        self.set("attempt", effort.attempts + 1);
        self.document("setback", markdown::last_setback(effort).unwrap_or_default());
        let output = match last {
            Some(Setback::Check { job, .. }) => {
                self.file("output.txt", Material::Output { folder: self.home.job(*job) })
            }
            _ => String::new(),
        };
        self.set("full_output", output);
        let open = self.feature.findings.with(FindingState::Open);
        let open = open.filter(|entry| entry.task.as_ref() == Some(&effort.task) && entry.finding.blocks());
        let is_news = !matches!(last, Some(Setback::Review { .. } | Setback::Person { .. }));
        self.document("open_findings", markdown::ledger(open.filter(|_| is_news)));
    }

    fn describing(&mut self) {
        self.request();
        self.change(&self.feature.base);
        self.commits();
        self.decisions();
        self.document("evidence", self.feature.public_evidence().unwrap_or_default());
        self.document("template", self.feature.origin.pull_template.clone().unwrap_or_default());
    }

    pub(super) fn task(&mut self, task: &Task) {
        let spec = &task.spec;
        self.set("task_id", spec.id.to_string());
        self.set("task_source", Value::from(minijinja::value::Serde(task.source)));
        let text = match task.source {
            TaskSource::Request => spec.body.clone(),
            _ => format!("{}\n\n{}", spec.title, spec.body),
        };
        let groups = self.feature.graph.lineage(task).skip(1).map(|group| {
            format!(
                "It is one part of this, and other tasks do the rest: {}\n\n{}",
                group.spec.title, group.spec.body
            )
        });
        let text = groups.fold(text, |text, group| format!("{text}\n\n{group}"));
        self.set("task", tagged("task", &text));
    }

    /// The feature's documents, as files to read when they are needed.
    pub(super) fn background(&mut self) {
        let Feature { documents, origin, graph, .. } = self.feature;
        // The final reviewer is the only one to read some tasks, and the only job to need them all.
        let in_full = self.feature.effort.is_none();
        let reach = if in_full { usize::MAX } else { NEIGHBOURS };
        let at_work = self.feature.effort.iter().map(|effort| &effort.task);
        let tasks = graph.around(at_work, reach).map(|task| {
            let body = if in_full { task.spec.body.as_str() } else { "" };
            format!("{} ({}): {}\n{body}", task.spec.id, graph.status(task), task.spec.title)
        });
        let is_only_the_request = graph.total() == 1 && documents.plan.is_none();
        let request = Some(origin.request.clone())
            .filter(|_| !is_only_the_request && !self.values.contains_key("request"));
        let files = [
            ("request.md", "what the person asked for", request),
            (
                "brief.md",
                "what they meant by it",
                documents.inquiry.as_ref().map(|inquiry| inquiry.brief.clone()),
            ),
            ("research.md", "how the code worked before this feature", self.feature.document("research")),
            ("design.md", "the approved design", self.feature.document("design")),
            ("plan.md", "the approach", documents.plan.as_ref().map(|plan| plan.document.clone())),
            (
                "tasks.md",
                if graph.total() > reach {
                    "the tasks before and after this one"
                } else {
                    "all of the feature's tasks"
                },
                (graph.total() > 1 || (in_full && !is_only_the_request)).then(|| bullets(tasks)),
            ),
        ];
        let present = files.into_iter().filter_map(|(name, what, text)| {
            Some((name, what, text.filter(|text| !text.trim().is_empty())?))
        });
        let lines: Vec<_> = present
            .map(|(name, what, text)| format!("{}: {what}", self.file(name, Material::Text(text))))
            .collect();
        self.set("background", bullets(lines));
        self.decisions();
    }

    fn decisions(&mut self) {
        self.bounded("decisions", self.feature.document("decisions").unwrap_or_default(), DECISIONS_BYTES);
    }

    fn commits(&mut self) {
        let made = self.feature.graph.iter().rev().filter_map(|task| match &task.state {
            TaskState::Done { parent, commit } if parent != commit => {
                Some(format!("{} {}", commit.short(), task.spec.title))
            }
            _ => None,
        });
        self.document("commits", bullets(made.take(RECENT_COMMITS)));
    }

    /// The change from `parent` to the latest commit, and how the checks stand on it.
    pub(super) fn change(&mut self, parent: &Revision) {
        let tip = &self.feature.tip().commit;
        let diff = self.file("change.diff", Material::Diff { from: parent.commit.clone(), to: tip.clone() });
        self.set("diff", diff);
        self.set("parent", parent.commit.short());
        self.set("commit", tip.short());
        self.document("check_results", self.feature.check_results());
    }

    pub(super) fn document(&mut self, name: &'static str, text: String) {
        self.bounded(name, text, DOCUMENT_BYTES);
    }

    pub(super) fn list(&mut self, name: &'static str, text: String) {
        self.bounded(name, text, LIST_BYTES);
    }

    pub(super) fn bounded(&mut self, name: &'static str, text: String, most_bytes: usize) {
        let shown = match text.len() {
            0 => text,
            length if length <= most_bytes => tagged(name, &text),
            length => {
                let end = &text[text.ceil_char_boundary(length - most_bytes)..];
                let end = tagged(name, end.find("\n- ").map_or(end, |item| &end[item + 1..]));
                format!(
                    "Only the end is shown here. Read the rest in {}.\n\n{end}",
                    self.file(&format!("{name}-whole.md"), Material::Text(text))
                )
            }
        };
        self.set(name, shown);
    }

    /// Adds a file to the job's material, and gives its path for the prompt.
    pub(super) fn file(&mut self, name: &str, material: Material) -> String {
        self.files.insert(name.to_owned(), material);
        code(&self.folder.join(name).display().to_string())
    }

    pub(super) fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        self.values.insert(name, value.into());
    }
}

fn describe_check(check: &Check) -> String {
    let paths = (!check.paths.is_empty()).then(|| format!(", if {} changed", check.paths.join(" or ")));
    let stage = if check.stage == CheckStage::Final { ", before the final review" } else { "" };
    format!("{}{}{stage}", code(&check.run), paths.unwrap_or_default())
}
