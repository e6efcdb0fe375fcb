//! The repository's memory in a prompt: the index and a few lessons. The other pages are files.

use super::briefing::Briefing;
use super::tagged;
use crate::daemon::memory::Memory;
use crate::job::Material;
use crate::lifecycle::markdown::bullets;
use crate::lifecycle::payload::MAX_INDEX_BYTES;
use crate::lifecycle::{Lesson, LessonKind, Role};

impl Briefing<'_> {
    pub(super) fn remember(&mut self, role: Role, Memory { pages, edits, lessons }: &Memory) {
        let index = pages.get("index").map_or("", |index| index.trim());
        let shown = &index[..index.floor_char_boundary(MAX_INDEX_BYTES)];
        let is_in_prompt = |name: &str| name == "index" && shown == index && role != Role::Learn;
        let files = pages.iter().filter(|(name, _)| !is_in_prompt(name));
        let files = files
            .map(|(name, text)| self.file(&format!("knowledge-{name}.md"), Material::Text(text.clone())));
        let files = bullets(files.collect::<Vec<_>>());
        self.set("pages", files);
        self.set("index", if shown.is_empty() { String::new() } else { tagged("index", shown) });
        self.document("page_edits", edits.clone());
        let lessons = lessons.iter().map(|lesson| describe(lesson, role));
        self.document("lessons", bullets(lessons));
    }

    pub(super) fn learning(&mut self) {
        let feature = self.feature;
        let since = feature.origin.learning.as_ref().and_then(|due| due.since.as_ref());
        self.set("since", since.map(|since| since.short()).unwrap_or_default());
        let changes = since.filter(|since| **since != feature.base.commit).map(|since| {
            self.file("changes.diff", Material::Diff { from: since.clone(), to: feature.base.commit.clone() })
        });
        self.set("changes", changes.unwrap_or_default());
        self.repository_checks();
    }
}

/// A feature's title could be like the request, so those who must not know the one are not shown the other.
fn describe(Lesson { id, kind, text, source, times, pinned, .. }: &Lesson, role: Role) -> String {
    let lead = match kind {
        LessonKind::Answer => "Asked, and answered by the person".to_owned(),
        _ if *pinned => "From the person".to_owned(),
        LessonKind::Fact => "Found by an implementer".to_owned(),
        LessonKind::Finding if *times == 1 => "Found by a review".to_owned(),
        LessonKind::Finding => format!("Found by {times} reviews"),
    };
    match role {
        Role::Learn => format!("Number {id}. {lead}: {text}"),
        _ if role.is_blind() || (*pinned && *kind != LessonKind::Answer) => format!("{lead}: {text}"),
        _ => format!("{lead}, in {source}: {text}"),
    }
}
