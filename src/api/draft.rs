//! A text in the person's own editor.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::Client;
use crate::config::read_text;
use crate::lifecycle::payload::MAX_PAYLOAD_BYTES;
use crate::lifecycle::{Editable, Refusal};

/// An edit, and the file that holds it until it has been accepted.
pub struct Edited {
    pub text: String,
    pub file: PathBuf,
}

impl Client {
    /// `None` if nothing was changed. An earlier edit under this `key` that was refused is still in its
    /// file, and is what the person gets to go on with.
    pub async fn edit(&self, key: &str, editable: &Editable) -> Result<Option<Edited>> {
        let folder = self.home().root().join("drafts");
        let file = folder.join(format!("{}-{}", key.replace('/', "_"), editable.file_name));
        if !file.exists() {
            let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, &editable.text));
            written.with_context(|| format!("Cannot write {}", file.display()))?;
        }
        let env = self.env();
        let editor =
            ["VISUAL", "EDITOR"].iter().filter_map(|name| env.get(name)).find(|editor| !editor.is_empty());
        let editor = editor.map_or("vi".into(), |editor| editor.to_string_lossy());
        // As in git, the variable is a shell command and may carry arguments.
        let status =
            env.command("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&file).status().await;
        let status = status.context("Cannot start the editor")?;
        if !status.success() {
            bail!(
                Refusal::new(format!("The editor `{editor}` failed ({status}), so nothing was sent."))
                    .hint("Set VISUAL or EDITOR to choose another.")
            );
        }
        let opened = fs::File::open(&file).with_context(|| format!("Cannot read {}", file.display()))?;
        let edited =
            Edited { text: read_text(opened, &file.display().to_string(), MAX_PAYLOAD_BYTES)?, file };
        if edited.text == editable.text || edited.text.trim().is_empty() {
            return edited.discard().map(|()| None);
        }
        Ok(Some(edited))
    }
}

impl Edited {
    pub fn discard(self) -> Result<()> {
        fs::remove_file(&self.file).with_context(|| format!("Cannot remove {}", self.file.display()))
    }
}
