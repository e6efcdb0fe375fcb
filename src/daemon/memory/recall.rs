//! What one job is given of the repository's memory.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::shelf::Shelf;
use crate::daemon::core::Core;
use crate::lifecycle::{Feature, Lesson, LessonKind, Phase, Role, Status, keywords};

const MOST_RECALLED: usize = 8;
const RECALLED_BYTES: usize = 2 << 10;
/// A search is made from this much of the start of each text that the job is about.
const SEARCHED_BYTES: usize = 2 << 10;

#[derive(Default)]
pub struct Memory {
    /// With a person's edits, except for a learner.
    pub pages: BTreeMap<String, String>,
    /// For a learner: what people have changed in the pages, as a diff.
    pub edits: String,
    /// The few that bear on the job. A learner gets all that it may condense.
    pub lessons: Vec<Lesson>,
}

impl Core {
    /// A job can do without, so an error here is only logged. `feature` is as the job's lane sees it.
    pub fn recall(&self, feature: &Feature, role: Option<Role>) -> Memory {
        let Some(role) = role.filter(|&role| feature.settings.learn && role != Role::Describe) else {
            return Memory::default();
        };
        let shelf = Shelf::open(&self.home, &feature.origin.repo, &self.ledger.commons);
        shelf.troubles.values().for_each(|trouble| tracing::warn!("{trouble}"));
        let lessons = self.lessons_for(feature, role);
        let lessons = lessons
            .inspect_err(|error| tracing::warn!("Cannot recall lessons: {error:#}"))
            .unwrap_or_default();
        if role == Role::Learn {
            let pages: BTreeMap<_, _> = shelf.as_learned().map(|(name, text)| (name.clone(), text)).collect();
            return Memory { edits: edits(&pages, &shelf.pages), pages, lessons };
        }
        Memory { pages: shelf.pages, edits: String::new(), lessons }
    }

    fn lessons_for(&self, feature: &Feature, role: Role) -> Result<Vec<Lesson>> {
        let table = self.ledger.store.lessons(&feature.origin.repo.git_dir);
        let mut all = table.all()?;
        if role == Role::Learn {
            all.retain(Lesson::is_an_agents);
            return Ok(all);
        }
        all.retain(Lesson::is_standing);
        all.sort_by_key(|lesson| std::cmp::Reverse((lesson.pinned, lesson.times, lesson.updated_at)));
        let matching = table.matching(&subject(feature, role))?;
        let ranked = matching.into_iter().chain(all).filter(|lesson| {
            may_hear(feature, role, lesson) && (!role.is_blind() || self.is_of_finished_work(lesson))
        });
        let (mut chosen, mut room) = (Vec::new(), RECALLED_BYTES);
        for lesson in ranked {
            let left = room.checked_sub(lesson.text.len() + lesson.source.len());
            if let Some(left) = left.filter(|_| chosen.len() < MOST_RECALLED && !chosen.contains(&lesson)) {
                room = left;
                chosen.push(lesson);
            }
        }
        Ok(chosen)
    }

    /// A feature that was given up or is under way may be another try at the very same request.
    fn is_of_finished_work(&self, lesson: &Lesson) -> bool {
        let teacher = lesson.feature.and_then(|id| self.ledger.summaries.get(&id));
        lesson.pinned
            || teacher.is_some_and(|it| {
                it.phase >= Phase::Published && it.status != Status::Cancelled && !it.was_closed()
            })
    }
}

/// The words to search by. Which lessons come up would give the request away, so a researcher's are
/// chosen by its questions alone.
fn subject(feature: &Feature, role: Role) -> BTreeSet<String> {
    let Feature { origin, documents, settings, .. } = feature;
    let mut texts: Vec<&str> = match feature.active_task() {
        _ if role.is_blind() => {
            documents.inquiry.iter().flat_map(|it| &it.research_questions).map(|it| &**it).collect()
        }
        Some(task) => vec![
            &task.spec.title,
            &task.spec.body,
            &origin.title,
            task.spec.check.as_deref().unwrap_or_default(),
        ],
        None => vec![&origin.title, &origin.request],
    };
    // Whatever its task, an implementer builds and tests.
    if role.writes() {
        texts.extend(settings.checks.iter().map(|check| &*check.run).chain(["build test"]));
    }
    texts.iter().flat_map(|text| keywords(&text[..text.floor_char_boundary(SEARCHED_BYTES)])).collect()
}

fn may_hear(feature: &Feature, role: Role, lesson: &Lesson) -> bool {
    // The feature's own would show its request to the researcher, or a discarded attempt to anyone.
    let is_own = lesson.feature == Some(feature.id()) && !lesson.pinned;
    if is_own && (!role.writes() || feature.before_rewind.is_some()) {
        return false;
    }
    match lesson.kind {
        // No implementer gets to tell a reviewer what to think.
        LessonKind::Fact => lesson.pinned || !role.judges(),
        LessonKind::Finding => lesson.is_standing() && !role.is_blind(),
        LessonKind::Answer => !is_own && !role.is_blind() && !role.judges(),
    }
}

fn edits(learned: &BTreeMap<String, String>, present: &BTreeMap<String, String>) -> String {
    let names: BTreeSet<_> = learned.keys().chain(present.keys()).collect();
    let diffs = names.into_iter().map(|name| {
        let [old, new] = [learned, present]
            .map(|pages| pages.get(name).map_or("", |text| text.trim_end()).to_owned() + "\n");
        similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .context_radius(1)
            .header(name, name)
            .to_string()
    });
    diffs.collect()
}
