//! What cogway itself notices in a change, before any reviewer reads it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    /// Sorted by path. A file may be flagged for more than one reason.
    pub flags: Vec<Flag>,
    pub secrets: Vec<Secret>,
    /// The test files that the change adds.
    pub new_tests: Vec<String>,
    /// The change adds or edits nothing but tests, their data and documentation.
    pub only_tests: bool,
}

/// A change that could make the checks pass without the work being done.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Flag {
    pub path: String,
    pub why: Suspicion,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Suspicion {
    TestDeleted,
    /// Lines of tests were removed or rewritten.
    LinesLost {
        lines: u32,
    },
    /// A marker that skips a test, or runs it alone, is new.
    Skip {
        marker: String,
    },
    /// The file has a say in what the checks run.
    ChecksChanged,
    /// A new test that passes on the code as it was.
    PassesWithoutChange,
}

/// Where something looks like a credential. The text itself is never stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Secret {
    pub path: String,
    pub line: u32,
    /// Such as "an AWS access key".
    pub kind: String,
    /// A hash of the text, by which a waiver knows it wherever it moves.
    pub fingerprint: String,
}

impl std::fmt::Display for Suspicion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TestDeleted => write!(formatter, "the test file was deleted"),
            Self::LinesLost { lines: 1 } => write!(formatter, "a line of tests was removed or rewritten"),
            Self::LinesLost { lines } => {
                write!(formatter, "{lines} lines of tests were removed or rewritten")
            }
            Self::Skip { marker } => write!(formatter, "a new `{marker}` marker"),
            Self::ChecksChanged => write!(formatter, "it has a say in what the checks run"),
            Self::PassesWithoutChange => {
                write!(formatter, "a new test that no check fails on without the change")
            }
        }
    }
}
