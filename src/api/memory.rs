//! A repository's knowledge base, and what a person can do to it and to the lessons.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::lifecycle::Oid;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnowledgeView {
    pub folder: PathBuf,
    /// The folder is in the checkout, for the team.
    pub shared: bool,
    /// It has been refreshed since, and the checkout's files are yet to be brought up to date.
    pub unshared_changes: bool,
    /// The commit that the pages describe. `None` if there are none, or they are kept by hand alone.
    pub commit: Option<Oid>,
    pub learned_at: Option<Timestamp>,
    /// The next feature that can is to learn the repository, whatever has changed.
    pub relearning: bool,
    /// Markdown, by name.
    pub pages: BTreeMap<String, String>,
    /// The files that cannot be used, and why.
    pub troubles: Vec<String>,
    pub lessons: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemoryEdit {
    WritePage {
        name: String,
        /// The page as it was when the person began to edit it.
        opened: String,
        text: String,
    },
    /// Writes the pages to the checkout.
    Share,
    Relearn,
    AddLesson {
        text: String,
    },
    RewordLesson {
        id: u32,
        text: String,
    },
    /// All of them, or none.
    ForgetLessons {
        ids: Vec<u32>,
    },
}
