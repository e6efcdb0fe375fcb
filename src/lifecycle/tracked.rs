//! The issue in a tracker that a feature was started from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracked {
    /// What people call it, such as `ENG-123`.
    pub key: String,
    pub url: String,
}
