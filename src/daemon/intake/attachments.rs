//! The files that come with a request.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::Home;
use crate::job::image_type;
use crate::lifecycle::Refusal;

const MAX_ATTACHMENT_BYTES: u64 = 50 << 20;
/// Once encoded, this is the most that model services take for one image.
const MAX_IMAGE_BYTES: u64 = 3_750_000;

pub fn check(path: &Path) -> Result<(), Refusal> {
    let refuse = |why: String| Refusal::new(format!("Cannot attach {}: {why}.", path.display()));
    let file = path.metadata().map_err(|error| refuse(error.to_string()).hint("Check the path."))?;
    let most = if image_type(path).is_some() { MAX_IMAGE_BYTES } else { MAX_ATTACHMENT_BYTES };
    if !file.is_file() {
        return Err(refuse("it is not a file".to_owned()).hint("Attach files one by one."));
    }
    if file.len() > most {
        return Err(
            refuse(format!("it is larger than the limit of {most} bytes")).hint("Attach a smaller one.")
        );
    }
    Ok(())
}

/// Copies the files into the home. The copies go again unless the folder is kept.
pub fn keep(home: &Home, paths: &[PathBuf]) -> Result<(Option<tempfile::TempDir>, Vec<PathBuf>)> {
    if paths.is_empty() {
        return Ok((None, vec![]));
    }
    let folder = tempfile::Builder::new().prefix("").tempdir_in(home.attachments())?;
    let copy = |(index, path): (usize, &PathBuf)| {
        let kept =
            folder.path().join(format!("{}-{}", index + 1, path.file_name().unwrap_or_default().display()));
        fs::copy(path, &kept).with_context(|| format!("Cannot attach {}", path.display()))?;
        Ok(kept)
    };
    let kept = paths.iter().enumerate().map(copy).collect::<Result<_>>()?;
    Ok((Some(folder), kept))
}
