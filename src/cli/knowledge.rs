//! `cogway knowledge`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::output::{clock, fields, remark};
use super::{Context, current_dir};
use crate::api::{KnowledgeView, MemoryEdit};
use crate::lifecycle::{Editable, Lesson, Refusal};

#[derive(Args)]
pub struct KnowledgeArgs {
    #[command(subcommand)]
    command: Option<KnowledgeCommand>,
    /// Any folder in the repository [default: this one]
    #[arg(long, value_name = "DIR", global = true)]
    repo: Option<PathBuf>,
}

#[derive(Subcommand)]
enum KnowledgeCommand {
    /// Print a page
    Show {
        #[arg(default_value = "index")]
        page: String,
    },
    /// Change a page or a lesson. Refreshes keep what you write
    Edit {
        /// A page's name, which may be new, or a lesson's number
        what: String,
        /// The new text. Without it, your editor opens
        text: Option<String>,
    },
    /// Write the pages to .cogway/knowledge in your checkout, to be committed for the team
    Share,
    /// Have the next feature check all of the pages against the code
    Relearn,
    /// List the lessons
    Lessons {
        /// Only those that match any of these, best first
        words: Vec<String>,
    },
    /// Add a lesson of your own
    Add { text: String },
    /// Forget lessons
    Forget {
        #[arg(required = true, value_name = "NUMBER")]
        numbers: Vec<u32>,
    },
}

pub async fn run(context: &Context, KnowledgeArgs { command, repo }: KnowledgeArgs) -> Result<()> {
    let memory = Memory { context, dir: current_dir()?.join(repo.unwrap_or_default()) };
    match command {
        None => context.output.show(&memory.view().await?, describe),
        Some(KnowledgeCommand::Show { page }) => memory.show(page_name(&page)).await,
        Some(KnowledgeCommand::Edit { what, text }) => match what.parse() {
            Ok(id) => memory.edit_lesson(id, text).await,
            Err(_) => memory.edit_page(page_name(&what), text).await,
        },
        Some(KnowledgeCommand::Share) => {
            memory.change(MemoryEdit::Share).await?;
            context.output.show(&memory.view().await?, |view| {
                format!(
                    "The pages are in {}. Commit that folder, with its .learned.json.",
                    view.folder.display()
                )
            })
        }
        Some(KnowledgeCommand::Relearn) => {
            memory.change(MemoryEdit::Relearn).await?;
            context.output.show(&memory.view().await?, describe)
        }
        Some(KnowledgeCommand::Lessons { words }) => {
            let about = (!words.is_empty()).then(|| words.join(" "));
            let none =
                if words.is_empty() { "This repository has no lessons yet." } else { "No lesson matches." };
            let lessons = context.client.lessons(memory.dir, about).await?;
            context
                .output
                .show(&*lessons, |lessons| if lessons.is_empty() { none.to_owned() } else { list(lessons) })
        }
        Some(KnowledgeCommand::Add { text }) => {
            memory.report("Added", &memory.change(MemoryEdit::AddLesson { text }).await?)
        }
        Some(KnowledgeCommand::Forget { numbers }) => {
            memory.report("Forgotten", &memory.change(MemoryEdit::ForgetLessons { ids: numbers }).await?)
        }
    }
}

struct Memory<'a> {
    context: &'a Context,
    dir: PathBuf,
}

impl Memory<'_> {
    async fn show(&self, name: &str) -> Result<()> {
        let view = self.view().await?;
        let text = view.pages.get(name).ok_or_else(|| {
            Refusal::new(format!("There is no page `{name}`."))
                .hint("Run `cogway knowledge` to see what there is.")
        })?;
        self.context.output.show(&json!({ "name": name, "text": text }), |_| text.clone())
    }

    async fn edit_page(&self, name: &str, text: Option<String>) -> Result<()> {
        let mut view = self.view().await?;
        let opened = view.pages.remove(name).unwrap_or_default();
        let ends_learning = name == "index" && opened.is_empty() && view.commit.is_none();
        let editable = Editable { text: opened.clone(), file_name: "page.md".to_owned() };
        let write = |text| MemoryEdit::WritePage { name: name.to_owned(), opened, text };
        // A draft that was refused must not turn up in another repository's editor.
        let key = format!("{}-{name}", view.folder.components().rev().take(3).collect::<PathBuf>().display());
        if self.change_text(&key, editable, text, write).await?.is_some() && ends_learning {
            remark(
                "With an index of your own, the pages are kept by hand and nothing is learned. Delete it to undo that.",
            );
        }
        self.show(name).await
    }

    async fn edit_lesson(&self, id: u32, text: Option<String>) -> Result<()> {
        let lessons = self.context.client.lessons(self.dir.clone(), None).await?;
        let lesson = lessons.into_iter().find(|lesson| lesson.id == id).ok_or_else(|| Lesson::unknown(id))?;
        let editable = Editable { text: format!("{}\n", lesson.text), file_name: "lesson.md".to_owned() };
        match self
            .change_text(&id.to_string(), editable, text, |text| MemoryEdit::RewordLesson { id, text })
            .await?
        {
            Some(changed) => self.report("Changed", &changed),
            None => self.report("Unchanged", &[lesson]),
        }
    }

    /// With the given text, or else with whatever comes back from the editor, if anything does.
    async fn change_text(
        &self,
        key: &str,
        editable: Editable,
        given: Option<String>,
        edit: impl FnOnce(String) -> MemoryEdit,
    ) -> Result<Option<Vec<Lesson>>> {
        if let Some(text) = given {
            return self.change(edit(text)).await.map(Some);
        }
        let Some(edited) = self.context.client.edit(key, &editable).await? else { return Ok(None) };
        let changed = self.change(edit(edited.text.clone())).await?;
        edited.discard().map(|()| Some(changed))
    }

    async fn view(&self) -> Result<KnowledgeView> {
        Ok(self.context.client.knowledge(self.dir.clone()).await?)
    }

    async fn change(&self, edit: MemoryEdit) -> Result<Vec<Lesson>> {
        Ok(self.context.client.edit_memory(self.dir.clone(), edit).await?)
    }

    fn report(&self, what: &str, lessons: &[Lesson]) -> Result<()> {
        self.context.output.show(lessons, |lessons| format!("{what}:\n{}", list(lessons)))
    }
}

fn page_name(given: &str) -> &str {
    given.strip_suffix(".md").unwrap_or(given)
}

fn describe(view: &KnowledgeView) -> String {
    let standing = match view.commit.as_ref().zip(view.learned_at) {
        Some((commit, at)) => {
            format!("The knowledge base describes {}, as learned at {}.", commit.short(), clock(at))
        }
        None if view.pages.contains_key("index") => "The knowledge base is kept by hand.".to_owned(),
        None => {
            "There is no knowledge base yet. The first `standard` or `deep` feature makes one.".to_owned()
        }
    };
    let pages = (!view.pages.is_empty()).then(|| view.pages.keys().cloned().collect::<Vec<_>>().join(", "));
    let details = fields([
        ("Folder", pages.as_ref().map(|_| view.folder.display().to_string())),
        ("Pages", pages),
        ("Lessons", Some(view.lessons.to_string())),
        (
            "Newer",
            view.unshared_changes
                .then(|| "than the folder. `cogway knowledge share` updates that".to_owned()),
        ),
        ("Next", view.relearning.then(|| "the next `standard` or `deep` feature learns again".to_owned())),
        ("Trouble", (!view.troubles.is_empty()).then(|| view.troubles.join("\n"))),
    ]);
    format!("{standing}\n{details}")
}

fn list(lessons: &[Lesson]) -> String {
    let entries = lessons.iter().map(|Lesson { id, kind, text, source, feature, times, pinned, .. }| {
        let times = if *times > 1 { format!(", met {times} times") } else { String::new() };
        let reworded = if *pinned && feature.is_some() { ", in your words" } else { "" };
        format!("{id:>4}  {}\n      ({kind} from {source}{times}{reworded})", text.replace('\n', "\n      "))
    });
    entries.collect::<Vec<_>>().join("\n")
}
