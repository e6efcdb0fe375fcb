//! Work on plain files, for which what is already gone is no error.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing
            .and_then(|listing| listing.map(|entry| Ok(entry?.path())).collect())
            .with_context(|| format!("Cannot list {}", folder.display())),
    }
}

pub fn locks_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut locks = Vec::new();
    for path in entries(folder)? {
        if is_real_folder(&path) {
            locks.extend(locks_under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "lock") {
            locks.push(path);
        }
    }
    Ok(locks)
}

/// Deletes a file or a whole folder, following no link.
pub fn delete(path: &Path) -> Result<()> {
    let deleted = if is_real_folder(path) {
        // Some build tools, such as Go's, leave folders that cannot be written to.
        fs::remove_dir_all(path).or_else(|_| unlock(path).and_then(|()| fs::remove_dir_all(path)))
    } else {
        fs::remove_file(path)
    };
    match deleted {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        deleted => deleted.with_context(|| format!("Cannot delete {}", path.display())),
    }
}

fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if is_real_folder(&path) {
            unlock(&path)?;
        }
    }
    Ok(())
}

/// Copies a file, link or folder, sharing storage where the file system can. Overwrites nothing.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let kind = match from.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(()),
        metadata => metadata.with_context(|| format!("Cannot read {}", from.display()))?.file_type(),
    };
    if to.symlink_metadata().is_ok() && !(kind.is_dir() && is_real_folder(to)) {
        return Ok(());
    }
    let context = || format!("Cannot copy {} to {}", from.display(), to.display());
    if kind.is_dir() {
        fs::create_dir_all(to).with_context(context)?;
        for entry in fs::read_dir(from).with_context(context)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if kind.is_symlink() {
        symlink(fs::read_link(from)?, to).with_context(context)?;
    } else if kind.is_file() {
        reflink_copy::reflink_or_copy(from, to).with_context(context)?;
    }
    Ok(())
}

/// Renames `path` to the first free `BESIDE.saved-N`.
pub fn move_aside(path: &Path, beside: &Path) -> Result<()> {
    let mut names = (1..u32::MAX).map(|number| beside.with_added_extension(format!("saved-{number}")));
    let aside = names.find(|name| name.symlink_metadata().is_err()).context("No name is free.")?;
    fs::rename(path, &aside).with_context(|| format!("Cannot move {} aside", path.display()))?;
    tracing::warn!(from = %path.display(), to = %aside.display(), "moved aside what may hold work");
    Ok(())
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
