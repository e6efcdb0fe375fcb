//! Pull requests, opened through the forge's own command-line program.

mod address;
mod github;
mod neutralize;
#[cfg(test)]
mod tests;

use anyhow::Result;
pub use neutralize::neutralize;

use self::address::Address;
use self::github::GitHub;
use crate::lifecycle::Publication;
use crate::process::Environment;

#[derive(Clone, Debug)]
pub enum Forge {
    GitHub(GitHub),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewPullRequest {
    /// The branch with the work, already pushed.
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
}

impl Forge {
    /// The forge behind the first of a remote's addresses that names one.
    pub fn detect(urls: &[String], env: &Environment) -> Option<Self> {
        urls.iter().find_map(|url| GitHub::at(&Address::parse(url)?, env)).map(Self::GitHub)
    }

    /// Says where pull requests would be opened, once the forge has shown that it can be reached.
    pub async fn describe_access(&self) -> Result<String> {
        match self {
            Self::GitHub(github) => github.describe_access().await,
        }
    }

    /// Opens the pull request, or adopts the one that is already open for its branch.
    pub async fn open_pull_request(&self, request: &NewPullRequest) -> Result<Publication> {
        match self {
            Self::GitHub(github) => github.open_pull_request(request).await,
        }
    }
}
