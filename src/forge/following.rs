//! What happens on a pull request, and cogway's replies to it.

use anyhow::Result;

use super::backend::{Backend, Job, Sight, Thread};
use super::{Throttled, body};
use crate::api::text::inert;
use crate::lifecycle::{CiJob, CiState, Discussion, PullState, Remark};

const LOG_BYTES: usize = 16 << 10;

pub async fn observe(forge: &impl Backend, number: u64, known: Option<&PullState>) -> Result<PullState> {
    let Sight { standing, head, conflicts, jobs, threads } = forge.look(number, known).await?;
    let earlier = known.filter(|known| known.head == head).map_or(&[][..], |known| &known.ci);
    let mut ci = Vec::new();
    for job in jobs {
        ci.push(with_log(forge, job, earlier).await?);
    }
    // So that two looks at the same state are equal.
    ci.sort_by(|one, other| (&one.name, &one.url).cmp(&(&other.name, &other.url)));
    Ok(PullState { standing, head, conflicts, ci, discussions: discussions(threads) })
}

async fn with_log(forge: &impl Backend, job: Job, earlier: &[CiJob]) -> Result<CiJob> {
    let Job { shown, log_source } = job;
    // Each run of a job has an address of its own.
    let same_run = |old: &&CiJob| (&old.name, &old.url, old.state) == (&shown.name, &shown.url, shown.state);
    let log = match (shown.state, log_source, earlier.iter().find(same_run)) {
        (CiState::Passed | CiState::Pending, ..) => String::new(),
        (_, None, _) => end_of(&shown.log),
        (_, Some(_), Some(old)) => old.log.clone(),
        (_, Some(source), None) => match forge.log(&source).await {
            Ok(log) if log.trim().is_empty() => end_of(&shown.log),
            Ok(log) => end_of(&log),
            Err(error) if error.is::<Throttled>() => return Err(error),
            // Logs expire, and are kept on other hosts. The job has failed all the same.
            Err(error) => {
                tracing::warn!(job = shown.name, "cannot fetch a CI job's log: {error:#}");
                end_of(&shown.log)
            }
        },
    };
    Ok(CiJob { log, ..shown })
}

/// The last whole lines of `log` that fit, as plain text.
fn end_of(log: &str) -> String {
    let tail = |text: &str, bytes: usize| {
        let rest = &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..];
        let whole_lines = rest.split_once('\n').filter(|_| rest.len() < text.len());
        whole_lines.map_or(rest, |(_, lines)| lines).to_owned()
    };
    // A progress bar redraws its line, and only the last drawing counts.
    let raw = tail(log.trim_end(), 16 * LOG_BYTES);
    let lines = raw.lines().filter_map(|line| line.trim_end_matches('\r').rsplit('\r').next());
    tail(inert(&Vec::from_iter(lines).join("\n")).trim_end(), LOG_BYTES)
}

fn discussions(mut threads: Vec<Thread>) -> Vec<Discussion> {
    threads.sort_by_key(|thread| thread.begun);
    let is_reply = |remark: &Remark| body::is_reply(&remark.body);
    let shown = threads.iter().map(|Thread { discussion, resolvable, .. }| {
        let answered_apart = || {
            let mut openers = threads.iter().filter_map(|other| other.discussion.remarks.first());
            discussion.remarks.len() == 1
                && openers.any(|first| body::is_reply_to(&first.body, &discussion.id))
        };
        let settled = !resolvable && (discussion.remarks.last().is_some_and(is_reply) || answered_apart());
        let remarks =
            discussion.remarks.iter().filter(|remark| !is_reply(remark) && !remark.body.trim().is_empty());
        Discussion {
            resolved: discussion.resolved || settled,
            remarks: remarks.cloned().collect(),
            ..discussion.clone()
        }
    });
    shown.filter(|discussion| !discussion.remarks.is_empty()).collect()
}

pub async fn reply<B: Backend>(
    forge: &B,
    number: u64,
    discussion: &str,
    key: &str,
    text: &str,
) -> Result<()> {
    let threads = forge.threads(number).await?;
    let Some(thread) = threads.iter().find(|thread| thread.discussion.id == discussion) else {
        return Ok(());
    };
    let marker = body::reply_marker(discussion, key);
    let is_this = |remark: &Remark| remark.body.starts_with(&marker);
    if !threads.iter().flat_map(|thread| &thread.discussion.remarks).any(is_this) {
        forge.post(number, thread, &body::reply(&marker, text, B::MAX_TEXT)).await?;
    } else if !thread.discussion.remarks.last().is_some_and(is_this) {
        // Someone has spoken since, and is not to be shut off.
        return Ok(());
    }
    if thread.discussion.resolved { Ok(()) } else { forge.resolve(number, thread).await }
}
