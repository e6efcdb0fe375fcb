//! Three forges for tests, behind one trait: a real Gitea, and mocks that the real `gh` and `glab` talk to.

mod gitea;
mod mock;
mod scenarios;

use cogway::lifecycle::{CiState, PullStanding};
pub use gitea::Gitea;
pub use mock::{Dialect, GitHub, GitLab, Mishap, Mock};

use crate::world::World;

/// A forge with one repository, and the people and the CI that act on it.
pub trait Host: Sized {
    /// The most items on one page of a list.
    const PAGE: usize;

    /// Makes an empty repository, and gives the world the variables and git settings that reach it.
    fn start(world: &mut World) -> Self;
    /// The repository's address.
    fn remote(&self) -> String;
    /// What the user's settings need, as dotted keys.
    fn settings(&self) -> String;
    /// Forks the repository, and gives the fork's address.
    fn fork(&self) -> String;

    /// Oldest first.
    fn pulls(&self) -> Vec<PullRecord>;
    /// The comments that cogway's account has made.
    fn replies(&self, number: u64) -> Vec<String>;

    /// Reports a run of a job. Gitea has `log` as the status's description.
    fn set_status(&self, commit: &str, job: &str, state: CiState, log: &str);
    /// Comments on a line of the change. A second comment on the same line joins the first's thread.
    fn comment_on_line(&self, number: u64, author: &str, path: &str, line: u32, text: &str);
    fn comment(&self, number: u64, author: &str, text: &str);
    /// Submits a review that has only its own text.
    fn review(&self, number: u64, author: &str, text: &str);
    fn edit_body(&self, number: u64, body: &str);
    fn merge(&self, number: u64);
    fn close(&self, number: u64);
    /// Each comment is an author and a text. Gives the issue's number and address.
    fn open_issue(&self, title: &str, body: &str, comments: &[(&str, &str)]) -> (u64, String);
    fn protect_main(&self, rule: Rule);

    /// Starts the host, makes it the world's `origin`, and pushes `main`. It leaves the user's settings alone.
    fn as_origin(world: &mut World) -> Self {
        let host = Self::start(world);
        world.git(&["remote", "add", "origin", &host.remote()]);
        world.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
        host.take_in_main();
        host
    }

    /// Waits until the repository no longer counts as empty.
    fn take_in_main(&self) {}
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRecord {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub head: String,
    pub base: String,
    pub standing: PullStanding,
}

/// What a pull request needs before it is merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    UpToDate,
    Approval,
}
