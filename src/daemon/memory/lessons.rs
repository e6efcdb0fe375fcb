//! Keeping lessons, in the transaction of the events that teach them, and keeping them few.

use anyhow::Result;
use jiff::Timestamp;

use crate::lifecycle::payload::Condensed;
use crate::lifecycle::{
    Event, Fact, Feature, FeatureId, Lesson, LessonKind, MAX_LESSON_BYTES, Teaching, abridged,
};
use crate::store::{Lessons, Transaction};

/// For each repository. A person's own are never removed to make room.
pub const MOST_LESSONS: usize = 500;

pub fn keep_lessons(transaction: &Transaction, feature: &Feature, events: &[Event]) -> Result<()> {
    let lessons = transaction.lessons(&feature.origin.repo.git_dir);
    for Event { at, fact } in events.iter().filter(|_| feature.settings.learn) {
        if let Fact::LessonsCondensed { condensed } = fact {
            condensed.iter().try_for_each(|group| condense(&lessons, group, feature.id(), *at))?;
        }
        for teaching in feature.teachings(fact) {
            take(&lessons, teaching, feature.id(), *at)?;
        }
    }
    Ok(())
}

/// A lesson that comes again is counted, and takes the newer text: a question may have got another answer.
fn take(lessons: &Lessons, teaching: Teaching, feature: FeatureId, at: Timestamp) -> Result<()> {
    let known = lessons.all()?;
    let Teaching { kind, text, source, .. } = teaching.clone();
    match known.iter().find(|lesson| lesson.kind == kind && lesson.is_repeated_by(&text)) {
        Some(same) if same.pinned => Ok(()),
        Some(same) => {
            // Implementers repeat what the one before them handed over, which confirms nothing.
            let is_echo =
                same.source == source || (kind == LessonKind::Fact && same.feature == Some(feature));
            let times = same.times + u32::from(!is_echo);
            lessons.save(&Lesson {
                text,
                source,
                feature: Some(feature),
                times,
                updated_at: at,
                ..same.clone()
            })
        }
        None => {
            let weakest = known.iter().filter(|it| !it.pinned).min_by_key(|it| (it.times > 1, it.updated_at));
            weakest.filter(|_| known.len() >= MOST_LESSONS).map(|it| lessons.remove(it.id)).transpose()?;
            lessons.add(&teaching, Some(feature), at).map(drop)
        }
    }
}

/// Numbers that are not of an agent's lesson in this repository are passed over.
fn condense(lessons: &Lessons, group: &Condensed, learner: FeatureId, at: Timestamp) -> Result<()> {
    let mut members = lessons.all()?;
    members.retain(|lesson| lesson.is_an_agents() && group.lessons.contains(&lesson.id));
    let text =
        group.text.as_deref().map(|text| abridged(&[text], MAX_LESSON_BYTES)).filter(|text| !text.is_empty());
    let (times, count) = (members.iter().map(|lesson| lesson.times).sum(), members.len());
    if let Some(text) = text
        && let Some(latest) = members.pop()
    {
        let origin = latest.source.split("; condensed").next().unwrap_or_default();
        let source = format!("{origin}; condensed from {count} by feature {learner}");
        lessons.save(&Lesson { text, source, times, updated_at: at, ..latest })?;
    }
    members.iter().try_for_each(|lesson| lessons.remove(lesson.id))
}
