//! Unix sockets at paths of any length.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};

/// Listens at `path`, for this user alone. Whatever is there is taken to be stale and is replaced, so
/// the caller must hold the lock that makes the path its own.
pub fn bind(path: &Path) -> io::Result<UnixListener> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let listener = UnixListener::bind(&Address::of(path)?.path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub async fn connect(path: &Path) -> io::Result<UnixStream> {
    let address = Address::of(path)?;
    UnixStream::connect(&address.path).await
}

/// A way to a socket that fits the hundred or so bytes of an address, for as long as this value lives.
struct Address {
    path: PathBuf,
    _shortcut: Option<TempDir>,
}

impl Address {
    fn of(path: &Path) -> io::Result<Self> {
        let too_long = SocketAddr::from_pathname(path).is_err();
        let (true, Some(folder), Some(name)) = (too_long, path.parent(), path.file_name()) else {
            return Ok(Self { path: path.to_owned(), _shortcut: None });
        };
        // Not $TMPDIR, which may be as long as the path itself.
        let private = Permissions::from_mode(0o700);
        let shortcut = tempfile::Builder::new().prefix("cogway-").permissions(private).tempdir_in("/tmp")?;
        let link = shortcut.path().join("to");
        symlink(std::path::absolute(folder)?, &link)?;
        Ok(Self { path: link.join(name), _shortcut: Some(shortcut) })
    }
}
