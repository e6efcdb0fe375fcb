//! Room on a disk, and what a folder takes of it.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The unit of `st_blocks`, whatever the file system's own block size.
const BLOCK_BYTES: u64 = 512;

/// What this user may still write to the disk that `path` is on, or will be on once it is made. A
/// disk that does not say counts as boundless, so that not knowing never stops work.
pub fn free_bytes(path: &Path) -> u64 {
    let disk = path.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
    disk.filter(|disk| disk.f_blocks > 0).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Whether a write failed for want of room.
pub fn is_disk_full(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}

/// The bytes that `path` and all under it take up, as `du` counts them: links are not followed, and a
/// file with several names counts once. What cannot be read, or vanishes meanwhile, counts nothing.
pub fn disk_use(path: &Path) -> u64 {
    let mut bytes = 0;
    let mut linked = HashSet::new();
    let mut waiting = vec![path.to_owned()];
    while let Some(path) = waiting.pop() {
        let Ok(file) = path.symlink_metadata() else { continue };
        if file.nlink() == 1 || linked.insert((file.dev(), file.ino())) {
            bytes += file.blocks() * BLOCK_BYTES;
        }
        if file.is_dir()
            && let Ok(entries) = fs::read_dir(&path)
        {
            waiting.extend(entries.flatten().map(|entry| entry.path()));
        }
    }
    bytes
}
