//! A feature's records as Markdown, the same for people, prompts and pull requests.

use super::payload::{Finding, Handoff, Plan, Review};
use super::*;

/// The names that [`Feature::document`] knows, in the order in which they come to exist.
pub const DOCUMENTS: &[&str] = &[
    "request",
    "answers",
    "brief",
    "research",
    "design",
    "plan",
    "decisions",
    "review",
    "description",
    "evidence",
];

impl Feature {
    pub fn document(&self, name: &str) -> Option<String> {
        let Documents { inquiry, research, design, plan, description, .. } = &self.documents;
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
            "plan" => plan_document(plan.as_ref()?),
            "decisions" => bullets(self.decisions.iter().map(|decision| {
                let rejected = decision.instead_of.as_ref().map(|other| format!(" (instead of: {other})"));
                format!("{}{} Why: {}", decision.what, rejected.unwrap_or_default(), decision.why)
            })),
            "review" => review_document(&self.evidence.reviews.back()?.review, self.documents.criteria()),
            "description" => description.as_ref().map(|text| format!("# {}\n\n{}", text.title, text.body))?,
            "evidence" => self.evidence_document()?,
            _ => return None,
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// The document that the present phase delivers.
    pub fn phase_document(&self) -> Option<String> {
        self.document(match self.phase {
            Phase::Inquiring => "brief",
            Phase::Researching => "research",
            Phase::Designing => "design",
            Phase::Planning => "plan",
            Phase::Publishing => "description",
            _ => return None,
        })
    }

    /// The required checks, each with how it stands on the latest commit.
    pub fn check_results(&self) -> String {
        let tree = &self.tip().tree;
        let lines = self.required_checks().into_iter().map(|command| {
            let run = self.evidence.runs.iter().rfind(|run| run.tree == *tree && run.command == command);
            let result = match run {
                Some(run) if run.flaky => "passed on its second run, so it may be flaky".to_owned(),
                Some(run) if run.result.exit.passed() => "passed".to_owned(),
                Some(run) => format!("failed ({})", run.result.exit),
                None => "not run yet".to_owned(),
            };
            format!("{}: {result}", code(&command))
        });
        match bullets(lines) {
            none if !none.is_empty() => none,
            _ if self.has_no_checks() => NO_CHECKS.to_owned(),
            _ => "No check applies to this commit.".to_owned(),
        }
    }

    /// What stands behind the work, written from the records and by no agent.
    fn evidence_document(&self) -> Option<String> {
        let approval = self.evidence.approval(&self.base, &self.head).filter(|_| self.effort.is_none())?;
        let verdict = if approval.overruled {
            "The reviewer asked for changes, and a person accepted the work as it is."
        } else {
            "Approved by an agent that had not seen the implementer's conversation."
        };
        let dropped = self.graph.iter().filter(|task| task.state == TaskState::Dropped);
        let assumed = self.interview.iter().filter(|answer| answer.assumed);
        Some(join([
            section(&format!("Checks run by cogway on {}", self.head.commit.short()), self.check_results()),
            section(
                "Review",
                join([verdict.to_owned(), review_document(&approval.review, self.documents.criteria())]),
            ),
            section("Tasks that were dropped", bullets(dropped.map(|task| task.spec.title.clone()))),
            section("Assumed without asking", answers(assumed)),
            format!("Cost: {}.", cost(self.jobs.spent(), self.jobs.cost_complete())),
        ]))
    }
}

pub const NO_CHECKS: &str = "This feature has no checks: cogway has run nothing to test it.";

/// A cost that is not known is never shown as nothing.
pub fn cost(known: Usd, complete: bool) -> String {
    match (complete, known) {
        (true, _) => known.to_string(),
        (false, Usd::ZERO) => "unknown".to_owned(),
        (false, _) => format!("at least {known}"),
    }
}

fn plan_document(plan: &Plan) -> String {
    let tasks = plan.tasks.iter().map(|task| {
        let ids: Vec<_> = task.after.iter().map(TaskId::to_string).collect();
        let facts = [
            task.parent.as_ref().map(|parent| format!("Part of {parent}")),
            (!ids.is_empty()).then(|| format!("After {}", ids.join(", "))),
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

pub fn review_document(review: &Review, criteria: &[String]) -> String {
    let results = review.criteria.iter().map(|result| {
        let verdict = if result.met { "Met" } else { "Not met" };
        format!("**{verdict}:** {}\n{}", criterion(criteria, result.number), result.evidence)
    });
    let tests = review.test_changes.iter().map(|change| {
        let verdict = if change.justified { "justified" } else { "not justified" };
        format!("Test change in {}, {verdict}: {}", code(&change.path), change.why)
    });
    join([review.summary.clone(), bullets(results), findings(&review.findings), bullets(tests)])
}

/// What a review wants changed.
pub fn objections(review: &Review, criteria: &[String]) -> String {
    let mut review = review.clone();
    review.criteria.retain(|result| !result.met);
    review.test_changes.retain(|change| !change.justified);
    review_document(&review, criteria)
}

fn criterion(criteria: &[String], number: usize) -> String {
    number
        .checked_sub(1)
        .and_then(|index| criteria.get(index))
        .cloned()
        .unwrap_or(format!("Criterion {number}"))
}

pub fn findings(findings: &[Finding]) -> String {
    bullets(findings.iter().map(|finding| {
        let place = match (&finding.path, finding.line) {
            (Some(path), Some(line)) => format!(" ({})", code(&format!("{path}:{line}"))),
            (Some(path), None) => format!(" ({})", code(path)),
            (None, _) => String::new(),
        };
        format!("**{}:** {}{place}\n{}", finding.severity, finding.title, finding.detail)
    }))
}

pub fn answers<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> String {
    bullets(answers.into_iter().map(|Answer { question, context, answer, assumed, .. }| {
        let context = context.as_ref().map(|context| format!(" ({context})")).unwrap_or_default();
        format!("{question}{context}\n**{}:** {answer}", if *assumed { "Assumed" } else { "Answer" })
    }))
}

pub fn handoff(handoff: &Handoff) -> String {
    let next = handoff.next.as_ref().map(|next| format!("Next: {next}"));
    join([handoff.summary.clone(), next.unwrap_or_default(), bullets(handoff.lessons.iter().cloned())])
}

/// Why the latest attempt failed, in full.
pub fn last_setback(effort: &Effort) -> Option<String> {
    let setback = effort.setbacks.back()?;
    Some(match setback {
        Setback::Undelivered | Setback::NoProgress | Setback::Blocked { .. } => setback.headline(),
        Setback::Hook { output } => join([setback.headline(), fenced(output)]),
        Setback::Check { command, result, .. } => failed_command(command, result),
        Setback::Review { .. } => join([
            "The reviewer asked for changes.".to_owned(),
            objections(&effort.rejections.back()?.review, &[]),
        ]),
        Setback::Person { text, findings: comments } => {
            join(["The person sent the work back.".to_owned(), text.clone(), findings(comments)])
        }
    })
}

pub fn failed_command(command: &str, result: &CommandResult) -> String {
    let output = if result.excerpt.trim().is_empty() {
        "It printed nothing.".to_owned()
    } else {
        fenced(&result.excerpt)
    };
    format!("{} failed ({}).\n\n{output}", code(command), result.exit)
}

/// A code block that `text` cannot break out of.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// A code span that `text` cannot break out of, or a block if it has several lines.
pub fn code(text: &str) -> String {
    if text.contains('\n') {
        return format!("\n{}\n", fenced(text));
    }
    match longest_backtick_run(text) {
        0 => format!("`{text}`"),
        run => format!("{0} {text} {0}", "`".repeat(run + 1)),
    }
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

pub fn numbered(items: &[String]) -> String {
    let lines = items
        .iter()
        .enumerate()
        .map(|(index, item)| format!("{}. {}", index + 1, item.replace('\n', "\n   ")));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let lines = items.into_iter().map(|item| format!("- {}", item.trim_end().replace('\n', "\n  ")));
    lines.collect::<Vec<_>>().join("\n")
}

/// A heading and its body, or nothing if the body is empty.
pub fn section(heading: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("## {heading}\n\n{body}") }
}

/// The parts that are not empty, as paragraphs.
pub fn join(parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().map(|part| part.trim_end().to_owned()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}
