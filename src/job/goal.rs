//! What a replay is to achieve.

use serde::{Deserialize, Serialize};

use crate::lifecycle::Oid;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Goal {
    /// Move onto the present tip of the base branch: the remote's, or else the local one.
    Base {
        remote: Option<String>,
        branch: String,
        /// Merge the tip in, so that no commit is rewritten.
        keep_commits: bool,
    },
    /// Take in what others have pushed since the branch was at `seen`.
    Colleagues {
        remote: String,
        branch: String,
        seen: Oid,
        /// Its remote and its name.
        base_branch: Option<(String, String)>,
    },
    /// Apply these commits, in order.
    Picks { commits: Vec<Oid> },
}
