//! A person's look at a repository's memory, and their changes to it.

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::lessons::MOST_LESSONS;
use super::overlay::overlay;
use super::shelf::{MAX_FILE_BYTES, Shelf};
use crate::api::{KnowledgeView, MemoryEdit};
use crate::daemon::core::Core;
use crate::lifecycle::payload::Knowledge;
use crate::lifecycle::{Lesson, LessonKind, MAX_LESSON_BYTES, Refusal, Repo, Teaching, commons, keywords};
use crate::store::Lessons;

impl Core {
    pub fn knowledge(&self, repo: &Repo) -> Result<KnowledgeView> {
        let shelf = self.shelf(repo);
        let shadowed = shelf.shadowed_edits(&self.home, repo);
        let Shelf { folder, shared, pages, record, troubles, behind, .. } = shelf;
        let (commit, learned_at) = record.map(|record| (record.commit, record.learned_at)).unzip();
        Ok(KnowledgeView {
            folder,
            shared,
            unshared_changes: shared && behind,
            commit,
            learned_at,
            relearning: self.ledger.commons.learning.get(&repo.git_dir).is_some_and(|it| it.wanted),
            pages,
            troubles: troubles.into_values().chain(shadowed).collect(),
            lessons: self.lessons(repo, None)?.len(),
        })
    }

    pub fn lessons(&self, repo: &Repo, about: Option<&str>) -> Result<Vec<Lesson>> {
        let lessons = self.ledger.store.lessons(&repo.git_dir);
        about.map_or_else(|| lessons.all(), |about| lessons.matching(&keywords(about)))
    }

    pub fn edit_memory(&mut self, repo: &Repo, edit: MemoryEdit) -> Result<Vec<Lesson>> {
        match edit {
            MemoryEdit::WritePage { name, opened, text } => self.write_page(repo, &name, &opened, text)?,
            MemoryEdit::Share => self.shelf(repo).share(repo)?,
            MemoryEdit::Relearn => self.want_learning(repo)?,
            MemoryEdit::AddLesson { text } => {
                return self.change_lessons(repo, |lessons| Ok(vec![add(lessons, &text)?]));
            }
            MemoryEdit::RewordLesson { id, text } => {
                return self
                    .change_lessons(repo, |lessons| Ok(vec![pin(lessons, find(lessons, id)?, &text)?]));
            }
            MemoryEdit::ForgetLessons { ids } => {
                return self.change_lessons(repo, |lessons| {
                    let found = ids.iter().map(|&id| find(lessons, id)).collect::<Result<Vec<_>>>()?;
                    ids.iter().try_for_each(|&id| lessons.remove(id)).map(|()| found)
                });
            }
        }
        Ok(vec![])
    }

    fn shelf(&self, repo: &Repo) -> Shelf {
        Shelf::open(&self.home, repo, &self.ledger.commons)
    }

    fn write_page(&self, repo: &Repo, name: &str, opened: &str, text: String) -> Result<()> {
        let mut shelf = self.shelf(repo);
        ensure!(
            Knowledge::is_page_name(name) || shelf.pages.contains_key(name),
            Refusal::new(format!("`{name}` cannot be a page's name."))
                .hint("Use a-z, 0-9, `-` and `_`, with a letter first.")
        );
        ensure!(
            !text.trim().is_empty() && text.len() <= MAX_FILE_BYTES,
            Refusal::new(format!("A page must have from 1 to {MAX_FILE_BYTES} bytes."))
                .hint(format!("To remove one, delete its file in {}.", shelf.folder.display()))
        );
        // A refresh may have come while the editor was open.
        let present = shelf.pages.get(name).filter(|present| *present != opened);
        let text = present.map(|present| overlay(opened, &text, present).page).unwrap_or(text);
        shelf.write_page(name, text)
    }

    fn want_learning(&mut self, repo: &Repo) -> Result<()> {
        let shelf = self.shelf(repo);
        ensure!(
            !shelf.is_kept_by_hand(),
            Refusal::new("These pages are kept by hand, so no learner changes them.").hint(format!(
                "To have the repository learned, move them out of {}.",
                shelf.folder.display()
            ))
        );
        Ok(self.decide_commons(commons::Input::WantLearning { repo: repo.git_dir.clone() })?)
    }

    fn change_lessons(
        &mut self,
        repo: &Repo,
        change: impl FnOnce(&Lessons) -> Result<Vec<Lesson>>,
    ) -> Result<Vec<Lesson>> {
        let transaction = self.ledger.store.begin()?;
        let changed = change(&transaction.lessons(&repo.git_dir))?;
        transaction.commit().map(|()| changed)
    }
}

fn add(lessons: &Lessons, text: &str) -> Result<Lesson> {
    ensure!(
        lessons.all()?.iter().filter(|lesson| lesson.pinned).count() < MOST_LESSONS,
        Refusal::new(format!("A repository may have {MOST_LESSONS} lessons of yours."))
            .hint("Forget some, or move them to a page.")
    );
    let own = Teaching {
        kind: LessonKind::Fact,
        text: String::new(),
        topic: String::new(),
        source: "you".to_owned(),
    };
    pin(lessons, lessons.add(&own, None, Timestamp::now())?, text)
}

fn pin(lessons: &Lessons, lesson: Lesson, text: &str) -> Result<Lesson> {
    let text = text.trim().to_owned();
    ensure!(
        (1..=MAX_LESSON_BYTES).contains(&text.len()),
        Refusal::new(format!(
            "A lesson must have from 1 to {MAX_LESSON_BYTES} bytes, and this has {}.",
            text.len()
        ))
        .hint("Anything longer belongs in a page: run `cogway knowledge edit PAGE`.")
    );
    let pinned = Lesson { text, pinned: true, updated_at: Timestamp::now(), ..lesson };
    lessons.save(&pinned).map(|()| pinned)
}

fn find(lessons: &Lessons, id: u32) -> Result<Lesson> {
    Ok(lessons.all()?.into_iter().find(|lesson| lesson.id == id).ok_or_else(|| Lesson::unknown(id))?)
}
