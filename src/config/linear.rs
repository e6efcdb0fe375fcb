//! The user's account with Linear.

use serde::Deserialize;

use super::values::{Filled, VariableName, WebAddress};
use crate::process::Environment;

/// Not `Debug`, so that the key cannot find its way into a log.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct LinearAccount {
    key: Option<Filled>,
    key_env: Option<VariableName>,
    url: Option<WebAddress>,
    mirror: Option<bool>,
}

impl LinearAccount {
    pub fn key(&self, env: &Environment) -> Option<String> {
        let key = self.key.as_ref().map(|key| key.0.as_str()).or_else(|| env.get(self.key_env())?.to_str());
        key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
    }

    pub fn key_env(&self) -> &str {
        self.key_env.as_ref().map_or("LINEAR_API_KEY", |name| &name.0)
    }

    pub fn url(&self) -> &str {
        self.url.as_ref().map_or("https://api.linear.app/graphql", |url| &url.0)
    }

    pub fn mirrors(&self) -> bool {
        self.mirror.unwrap_or(true)
    }
}
