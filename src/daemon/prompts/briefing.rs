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
use crate::lifecycle::payload::Review;
use crate::lifecycle::*;

/// A document that the job is about stands in the prompt up to this size.
const DOCUMENT_BYTES: usize = 32 << 10;
/// A list that grows as the feature does shows only this much of its end.
const LIST_BYTES: usize = 3 << 10;
const RECENT_COMMITS: usize = 5;

pub struct Briefing<'a> {
    feature: &'a Feature,
    home: &'a Home,
    folder: &'a Path,
    pub values: BTreeMap<&'static str, Value>,
    pub files: BTreeMap<String, Material>,
}

impl<'a> Briefing<'a> {
    pub fn new(feature: &'a Feature, role: Role, agent: &Agent, home: &'a Home, folder: &'a Path) -> Self {
        let mut briefing = Self { feature, home, folder, values: BTreeMap::new(), files: BTreeMap::new() };
        briefing.set("role", role.to_string());
        briefing.set("tools", if agent.kind == AgentKind::Command { "shell" } else { "mcp" });
        briefing.set("done", feature.settings.done.clone().unwrap_or_default());
        briefing.situation(role);
        match role {
            Role::Inquire => briefing.request(),
            Role::Research => briefing.research(),
            Role::Design | Role::Plan => briefing.planning(),
            Role::Implement => briefing.implementing(),
            Role::ReviewTask => briefing.task_review(),
            Role::Review => briefing.final_review(),
            Role::Describe => briefing.describing(),
        }
        briefing
    }

    fn situation(&mut self, role: Role) {
        let Feature { interview, messages, thread, documents, origin, settings, .. } = self.feature;
        let blind = role == Role::Research;
        let reviews = matches!(role, Role::ReviewTask | Role::Review);
        let answers = interview.iter().filter_map(|answer| match answer.role {
            asker if blind && asker != role => None,
            // Only what a person decided binds a reviewer, and without the implementer's case for it.
            Role::Implement if reviews => {
                (!answer.assumed).then(|| Answer { context: None, ..answer.clone() })
            }
            _ => Some(answer.clone()),
        });
        self.document("answers", markdown::answers(&answers.collect::<Vec<_>>()));
        let said = messages.iter().filter(|message| !blind || message.phase == Phase::Researching);
        let said = said.map(|Message { text, task, .. }| match task {
            Some(task) => format!("(during task {task}) {text}"),
            None => text.clone(),
        });
        self.list("messages", bullets(said));
        let attached = origin.attachments.iter().filter(|_| !blind);
        self.set("attachments", bullets(attached.map(|path| code(&path.display().to_string()))));
        self.list("notes", bullets(thread.notes.iter().cloned()));
        self.document("replies", bullets(documents.replies.iter().cloned()));
        let draft = self.feature.editable().filter(|_| !documents.replies.is_empty());
        self.document("draft", draft.map(|draft| draft.text).unwrap_or_default());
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

    fn request(&mut self) {
        self.set("request", tagged("request", &self.feature.origin.request));
    }

    fn research(&mut self) {
        let inquiry = self.feature.documents.inquiry.as_ref();
        let questions = inquiry.map(|inquiry| numbered(&inquiry.research_questions));
        self.set("research_questions", tagged("questions", &questions.unwrap_or_default()));
    }

    fn planning(&mut self) {
        let feature = self.feature;
        self.request();
        self.document(
            "brief",
            feature.documents.inquiry.as_ref().map(|it| it.brief.clone()).unwrap_or_default(),
        );
        self.document("research", feature.document("research").unwrap_or_default());
        self.document("design", feature.document("design").unwrap_or_default());
        self.set("repository_checks", bullets(feature.settings.checks.iter().map(describe_check)));
    }

    fn implementing(&mut self) {
        let feature = self.feature;
        let (Some(effort), Some(task)) = (&feature.effort, feature.active_task()) else { return };
        self.task(task);
        self.background();
        self.commits();
        self.document("criteria", numbered(feature.documents.criteria()));
        self.set("parent", feature.head.commit.short());

        let last = matches!(task.source, TaskSource::Fix | TaskSource::Hand) || feature.graph.total() == 1;
        let due = feature.settings.checks.iter().filter(|check| last || check.stage == CheckStage::Task);
        let own = feature.graph.finished_with(task).into_iter().filter_map(|task| task.spec.check.as_deref());
        let earlier = feature
            .checks_of_done_tasks()
            .next()
            .filter(|_| last)
            .map(|_| "the checks of the tasks that are done".to_owned());
        self.set("checks", bullets(own.map(code).chain(due.map(describe_check)).chain(earlier)));

        let started = effort.handoff.is_some() || !feature.workspace.is_at(&feature.head);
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
        let open = effort.rejections.back().filter(|_| !matches!(last, Some(Setback::Review { .. })));
        self.document(
            "open_findings",
            open.map(|round| markdown::objections(&round.review, &[])).unwrap_or_default(),
        );
    }

    fn task_review(&mut self) {
        let feature = self.feature;
        let (Some(effort), Some(task)) = (&feature.effort, feature.active_task()) else { return };
        self.task(task);
        self.background();
        self.change(&feature.head);
        let rounds: Vec<_> =
            effort.rejections.iter().map(|round| (&*round.review, &round.commit.revision)).collect();
        self.earlier_rounds(&rounds);
        let unchanged =
            rounds.last().map_or(&feature.head, |(_, revision)| revision).tree == feature.tip().tree;
        self.claim(unchanged || feature.head.tree == feature.tip().tree);
    }

    fn final_review(&mut self) {
        let feature = self.feature;
        self.request();
        self.background();
        self.change(&feature.base);
        self.document("criteria", numbered(feature.documents.criteria()));
        let dropped = feature.graph.iter().filter(|task| task.state == TaskState::Dropped);
        self.list("dropped", bullets(dropped.map(|task| task.spec.title.clone())));
        let on_this_base = feature.evidence.rejections().filter(|round| round.base == feature.base.commit);
        let rounds: Vec<_> = on_this_base.map(|round| (&*round.review, &round.head)).collect();
        self.earlier_rounds(&rounds);
        self.claim(rounds.last().map_or(&feature.base, |(_, revision)| revision).tree == feature.head.tree);
    }

    fn describing(&mut self) {
        self.request();
        self.change(&self.feature.base);
        self.commits();
        self.decisions();
        self.document("evidence", self.feature.document("evidence").unwrap_or_default());
    }

    fn task(&mut self, task: &Task) {
        let spec = &task.spec;
        self.set("task_id", spec.id.to_string());
        let text = match task.source {
            TaskSource::Request => spec.body.clone(),
            _ => format!("{}\n\n{}", spec.title, spec.body),
        };
        self.set("task", tagged("task", &text));
    }

    /// The feature's documents, as files to read when they are needed.
    fn background(&mut self) {
        let Feature { documents, origin, graph, .. } = self.feature;
        // The final reviewer is the only one to read some tasks, and the only job to need them all.
        let in_full = self.feature.effort.is_none();
        let tasks = graph.iter().map(|task| {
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
                "all of the feature's tasks",
                (graph.total() > 1 || (in_full && !is_only_the_request)).then(|| bullets(tasks)),
            ),
        ];
        let present = files.into_iter().filter_map(|(name, what, text)| Some((name, what, text?)));
        let lines: Vec<_> = present
            .map(|(name, what, text)| format!("{}: {what}", self.file(name, Material::Text(text))))
            .collect();
        self.set("background", bullets(lines));
        self.decisions();
    }

    fn decisions(&mut self) {
        self.list("decisions", self.feature.document("decisions").unwrap_or_default());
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
    fn change(&mut self, parent: &Revision) {
        let tip = &self.feature.tip().commit;
        let diff = self.file("change.diff", Material::Diff { from: parent.commit.clone(), to: tip.clone() });
        self.set("diff", diff);
        self.set("parent", parent.commit.short());
        self.set("commit", tip.short());
        self.document("check_results", self.feature.check_results());
    }

    fn earlier_rounds(&mut self, rounds: &[(&Review, &Revision)]) {
        let criteria = self.feature.documents.criteria();
        let objections = rounds.iter().map(|(review, _)| markdown::objections(review, criteria));
        self.bounded("earlier_findings", markdown::join(objections), DOCUMENT_BYTES / 2);
        let since = rounds.last().map(|(_, reviewed)| {
            let (from, to) = (reviewed.commit.clone(), self.feature.tip().commit.clone());
            self.file("since-last-review.diff", Material::Diff { from, to })
        });
        self.set("changes_since", since.unwrap_or_default());
    }

    /// With no diff to read, the claim that none was needed is what there is to review.
    fn claim(&mut self, unchanged: bool) {
        let handoff = self.feature.last_handoff.as_ref().filter(|_| unchanged);
        self.document("claim", handoff.map(|handoff| handoff.summary.clone()).unwrap_or_default());
    }

    fn document(&mut self, name: &'static str, text: String) {
        self.bounded(name, text, DOCUMENT_BYTES);
    }

    fn list(&mut self, name: &'static str, text: String) {
        self.bounded(name, text, LIST_BYTES);
    }

    fn bounded(&mut self, name: &'static str, text: String, most_bytes: usize) {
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
    fn file(&mut self, name: &str, material: Material) -> String {
        self.files.insert(name.to_owned(), material);
        code(&self.folder.join(name).display().to_string())
    }

    fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        self.values.insert(name, value.into());
    }
}

fn describe_check(check: &Check) -> String {
    let paths = (!check.paths.is_empty()).then(|| format!(", if {} changed", check.paths.join(" or ")));
    let stage = if check.stage == CheckStage::Final { ", before the final review" } else { "" };
    format!("{}{}{stage}", code(&check.run), paths.unwrap_or_default())
}
