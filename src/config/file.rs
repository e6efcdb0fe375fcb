//! A settings file, which can say on which line each of its keys stands.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::de::{DeTable, DeValue, Deserializer};

use super::layer::Layer;
use super::mistake::explain;
use super::text::{line_at, read_file};
use crate::lifecycle::Refusal;

const MAX_SETTINGS_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct SettingsFile {
    pub path: PathBuf,
    pub layer: Layer,
    text: String,
    /// Where each dotted key starts in `text`.
    offsets: BTreeMap<String, usize>,
}

impl SettingsFile {
    /// A file that is not there says nothing.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_file(path, MAX_SETTINGS_BYTES)?.unwrap_or_default();
        let mut file = Self { path: path.to_owned(), text: text.clone(), ..Self::default() };
        let table = DeTable::parse(&text).map_err(|error| {
            let refusal = Refusal::new(format!("This is not valid TOML: {}.", error.message()));
            file.placed(
                error.span(),
                refusal
                    .hint(r#"A line reads `key = "text"`, with straight quotes, and each key comes once."#),
            )
        })?;
        file.note_offsets("", table.get_ref());
        file.layer = serde_path_to_error::deserialize(Deserializer::from(table)).map_err(|error| {
            file.placed(error.inner().span(), explain(&error.path().to_string(), error.inner().message()))
        })?;
        Ok(file)
    }

    fn note_offsets(&mut self, prefix: &str, table: &DeTable) {
        for (name, value) in table {
            let key = format!("{prefix}{}", name.get_ref());
            if let DeValue::Table(inner) = value.get_ref() {
                self.note_offsets(&format!("{key}."), inner);
            }
            self.offsets.insert(key, name.span().start);
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.offsets.contains_key(key)
    }

    /// Puts the file and the line of `key` before the message.
    pub fn at(&self, key: &str, refusal: Refusal) -> Refusal {
        self.placed(self.offsets.get(key).map(|&offset| offset..offset), refusal)
    }

    fn placed(&self, span: Option<Range<usize>>, refusal: Refusal) -> Refusal {
        let line = span.map(|span| format!(", line {}", line_at(&self.text, span.start))).unwrap_or_default();
        Refusal { message: format!("{}{line}: {}", self.path.display(), refusal.message), ..refusal }
    }
}
