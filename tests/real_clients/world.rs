//! The product tests' scratch machine, with the pinned programs on its PATH.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use crate::support::World;

impl World {
    pub fn with_real_clients() -> Self {
        let programs = programs();
        let mut world = Self::new();
        let temporary = world.root.join("tmp");
        std::fs::create_dir(&temporary).unwrap();
        world.set("PATH", programs);
        world.set("TMPDIR", &temporary);
        world.set("CLAUDE_CODE_TMPDIR", &temporary);
        world
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
    }

    /// `HOME`, where agents keep their settings and conversations.
    pub fn user_home(&self) -> &Path {
        Path::new(&self.env["HOME"])
    }
}

/// The folder of pinned programs. Nothing gets them without showing that no service is in reach.
pub fn programs() -> PathBuf {
    let folder = std::env::var_os("REAL_CLIENTS_BIN").expect("start these tests with tests/real-clients.sh");
    let devices = std::fs::read_to_string("/proc/net/dev").unwrap();
    let names: Vec<_> = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    // Some kernels put these tunnel devices, which are down and lead nowhere, in every namespace.
    let inert = ["tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"];
    let isolated = names.iter().all(|name| *name == "lo" || inert.contains(name));
    assert!(isolated, "these tests need a network with only loopback, and this one has {names:?}");
    folder.into()
}

pub fn write(path: impl AsRef<Path>, text: &str) {
    crate::support::write(path.as_ref(), text);
}
