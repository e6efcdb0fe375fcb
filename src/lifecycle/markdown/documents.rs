//! A feature's documents, by name.

use super::*;
use crate::lifecycle::payload::Plan;

/// The names that [`Feature::document`] knows, in the order in which they come to exist.
pub const DOCUMENTS: &[&str] = &[
    "request",
    "answers",
    "brief",
    "research",
    "design",
    "plan",
    "progress",
    "decisions",
    "findings",
    "review",
    "description",
    "evidence",
    "comments",
];

impl Feature {
    pub fn document(&self, name: &str) -> Option<String> {
        let Documents { inquiry, research, design, description, .. } = &self.documents;
        let text = match name {
            "request" => self.origin.request.clone(),
            "answers" => answers(&self.interview),
            "brief" => {
                let inquiry = inquiry.as_ref()?;
                join([
                    inquiry.brief.clone(),
                    section("Research questions", numbered(&inquiry.research_questions)),
                ])
            }
            "research" => research.as_ref()?.document.clone(),
            "design" => {
                let design = design.as_ref()?;
                join([design.document.clone(), section("Acceptance criteria", numbered(&design.criteria))])
            }
            "plan" => plan_document(&self.plan_at_hand()?),
            "progress" => self.progress_log(),
            "decisions" => bullets(self.decisions.iter().map(|decision| {
                let rejected = decision.instead_of.as_ref().map(|other| format!(" (instead of: {other})"));
                format!("{}{} Why: {}", decision.what, rejected.unwrap_or_default(), decision.why)
            })),
            "findings" => ledger(self.findings.iter()),
            "review" => review_document(&self.evidence.reviews.back()?.review, &self.documents.criteria()),
            "description" => description.as_ref().map(|text| format!("# {}\n\n{}", text.title, text.body))?,
            "evidence" => join([self.public_evidence()?, self.screenshot_paths()]),
            "comments" => self.comments_document()?,
            _ => return None,
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// The documents that exist so far. Those that grow with the tasks are not written out to find that.
    pub fn document_names(&self) -> impl Iterator<Item = &'static str> {
        let Documents { plan, refactor, .. } = &self.documents;
        DOCUMENTS.iter().copied().filter(move |&name| match name {
            "plan" => refactor.as_ref().map_or(plan.is_some(), |refactor| refactor.plan.is_some()),
            "progress" => self.graph.total() > 0,
            "decisions" => !self.decisions.is_empty(),
            _ => self.document(name).is_some(),
        })
    }

    /// The document that the present phase delivers.
    pub fn phase_document(&self) -> Option<String> {
        self.document(self.phase.document_name()?)
    }

    /// What has been done, in order, and what is left.
    fn progress_log(&self) -> String {
        let done = self.landings.iter().filter_map(|landing| {
            let (task, commit) = (self.graph.get(&landing.task)?, &landing.proof.commit);
            let outcome =
                if commit.changed.is_empty() { "no change" } else { commit.revision.commit.short() };
            Some(format!(
                "{}: {} ({outcome})\n{}",
                landing.task,
                task.spec.title,
                task.summary.as_deref().unwrap_or_default()
            ))
        });
        let left = self
            .graph
            .iter()
            .map(|task| (task, self.graph.status(task)))
            .filter(|(_, status)| *status != TaskStatus::Done);
        let left = left.map(|(task, status)| format!("{}: {} ({status})", task.spec.id, task.spec.title));
        join([section("Done", bullets(done)), section("Not done", bullets(left))])
    }

    fn comments_document(&self) -> Option<String> {
        let discussions =
            self.following.state.as_ref()?.discussions.iter().enumerate().map(|(index, one)| {
                let task = one.remarks.last().and_then(|last| self.following.taken.get(&last.id));
                let state = [
                    task.map(|task| format!(", task {task}")),
                    one.resolved.then(|| ", resolved".to_owned()),
                ];
                section(
                    &format!("Comment {}{}", index + 1, state.into_iter().flatten().collect::<String>()),
                    discussion(one),
                )
            });
        Some(join(discussions))
    }
}

fn plan_document(plan: &Plan) -> String {
    let tasks = plan.tasks.iter().map(|task| {
        let ids: Vec<_> = task.after.iter().map(TaskId::to_string).collect();
        let facts = [
            task.parent.as_ref().map(|parent| format!("Part of {parent}")),
            (!ids.is_empty()).then(|| format!("After {}", ids.join(", "))),
            task.priority.map(|priority| format!("Priority {priority}")),
            task.check.as_ref().map(|check| format!("Check: {}", code(check))),
        ];
        join([
            format!("### {}: {}", task.id, task.title),
            task.body.clone(),
            bullets(facts.into_iter().flatten()),
        ])
    });
    join([
        plan.document.clone(),
        section("Acceptance criteria", numbered(&plan.criteria)),
        section("Tasks", join(tasks)),
    ])
}
