//! Questions about ranges of commits.

use anyhow::Result;

use super::command::{Call, Git};
use crate::lifecycle::Oid;

const MESSAGE_BYTES: usize = 4000;

pub struct Logged {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub author: String,
    pub email: String,
    pub date: String,
    pub message: String,
}

impl Logged {
    /// The message, short enough to store and to show.
    pub fn summary(&self) -> String {
        self.message[..self.message.floor_char_boundary(MESSAGE_BYTES)].trim_end().to_owned()
    }
}

impl Git {
    /// To be given its revisions, and run with `logged`.
    pub fn log(&self) -> Call<'_> {
        self.call(["log", "-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--date=raw"])
            .arg("--format=%H%x00%P%x00%an%x00%ae%x00%ad%x00%B")
            .setting("log.follow=false")
    }

    /// The commits that `selection` gives `rev-list`, oldest first, each with whether it is a merge.
    pub async fn commits(&self, selection: &[String]) -> Result<Vec<(Oid, bool)>> {
        let list =
            self.call(["rev-list", "--reverse", "--topo-order", "--parents"]).args(selection).arg("--");
        let commit = |line: &str| {
            let mut ids = line.split(' ');
            Some((Oid(ids.next()?.to_owned()), ids.count() > 1))
        };
        Ok(list.text().await?.lines().filter_map(commit).collect())
    }

    pub async fn merge_base(&self, one: &Oid, other: &Oid) -> Result<Option<Oid>> {
        Ok(self.call(["merge-base", &one.0, &other.0]).optional().await?.map(Oid))
    }

    /// A commit for cogway's own records, which is never published.
    pub async fn private_commit(&self, message: &str, tree: &Oid, parents: &[&Oid]) -> Result<Oid> {
        self.call(["commit-tree", "--no-gpg-sign", "-m", message, &tree.0])
            .args(parents.iter().flat_map(|parent| ["-p", &parent.0]))
            .variable("GIT_AUTHOR_NAME", "cogway")
            .variable("GIT_AUTHOR_EMAIL", PRIVATE_EMAIL)
            .variable("GIT_COMMITTER_NAME", "cogway")
            .variable("GIT_COMMITTER_EMAIL", PRIVATE_EMAIL)
            .text()
            .await
            .map(Oid)
    }
}

pub const PRIVATE_EMAIL: &str = "cogway@localhost";

impl Call<'_> {
    pub async fn logged(self) -> Result<Vec<Logged>> {
        let output = self.text().await?;
        let fields: Vec<_> = output.split('\0').collect();
        let commits =
            fields.as_chunks().0.iter().map(|&[id, parents, author, email, date, message]| Logged {
                id: Oid(id.to_owned()),
                parents: parents.split_whitespace().map(|parent| Oid(parent.to_owned())).collect(),
                author: author.to_owned(),
                email: email.to_owned(),
                date: date.to_owned(),
                message: message.to_owned(),
            });
        Ok(commits.collect())
    }
}
