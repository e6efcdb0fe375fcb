//! A feature's records as Markdown, the same for people, prompts and pull requests.

mod documents;
mod evidence;
mod syntax;

pub use self::documents::DOCUMENTS;
pub use self::syntax::*;
use super::payload::{Finding, Handoff, Review};
use super::*;

pub const NO_CHECKS: &str = "This feature has no checks: cogway has run nothing to test it.";

/// A cost that is not known is never shown as nothing.
pub fn cost(known: Usd, complete: bool) -> String {
    match (complete, known) {
        (true, _) => known.to_string(),
        (false, Usd::ZERO) => "unknown".to_owned(),
        (false, _) => format!("at least {known}"),
    }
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
    bullets(findings.iter().map(finding))
}

/// Findings with the numbers by which a reviewer repeats them, and a person overrules them.
pub fn ledger<'a>(entries: impl IntoIterator<Item = &'a Raised>) -> String {
    bullets(
        entries
            .into_iter()
            .map(|entry| format!("Finding {}, {}. {}", entry.number, entry.state, finding(&entry.finding))),
    )
}

fn finding(finding: &Finding) -> String {
    let place = finding.path.as_ref().map(|path| format!(" ({})", place(path, finding.line)));
    format!("**{}:** {}{}\n{}", finding.severity, finding.title, place.unwrap_or_default(), finding.detail)
}

fn place(path: &str, line: Option<u32>) -> String {
    line.map_or_else(|| code(path), |line| code(&format!("{path}:{line}")))
}

pub fn flags<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> String {
    bullets(flags.into_iter().map(|flag| format!("{}: {}", code(&flag.path), flag.why)))
}

pub fn secrets(secrets: &[Secret]) -> String {
    bullets(
        secrets
            .iter()
            .map(|it| format!("{} has what looks like {}.", place(&it.path, Some(it.line)), it.kind)),
    )
}

pub fn ci_failures<'a>(jobs: impl IntoIterator<Item = &'a CiJob>) -> String {
    join(jobs.into_iter().map(|job| format!("{} failed.\n\n{}", code(&job.name), fenced(&job.log))))
}

pub fn discussion(discussion: &Discussion) -> String {
    let place = discussion.path.as_ref().map(|path| format!("On {}:", place(path, discussion.line)));
    let remarks =
        discussion.remarks.iter().map(|it| format!("{} wrote:\n\n{}", code(&it.author), fenced(&it.body)));
    join(place.into_iter().chain(remarks))
}

pub fn conflict(conflict: &Conflict) -> String {
    join([
        format!("These files conflict:\n\n{}", bullets(conflict.paths.iter().map(|path| code(path)))),
        format!("The commit that is being applied says:\n\n{}", fenced(&conflict.incoming)),
        "The commits on the other side say:".to_owned(),
        join(conflict.present.iter().map(|message| fenced(message))),
    ])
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
        Setback::Secret { secrets: found } => join([
            secrets(found),
            "Take it out of the change. If it is no real secret, make that plain from its value, or leave it for the person to judge.".to_owned(),
        ]),
        Setback::IdleTests { paths } => join([
            "cogway put these new tests on the code as it was before the task, and no check failed because of them:".to_owned(),
            bullets(paths.iter().map(|path| code(path))),
            "Either they do not test the change, or no check runs them. Mend that. If they are meant to pass there, leave them, and say why in `decisions`.".to_owned(),
        ]),
        Setback::Conflict { commit, conflict: found } => join([
            conflict(found),
            format!(
                "A file that is binary, or that one side deleted, has no markers and holds only one side's work. \
                 `git show {}:PATH` gives this task's version, and `git show HEAD:PATH` the other.",
                commit.short()
            ),
        ]),
        Setback::Markers { paths } => join([setback.headline(), bullets(paths.iter().map(|path| code(path)))]),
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
