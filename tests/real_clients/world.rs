//! A scratch machine: a home, a repository, and an environment that reaches nothing real.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub struct World {
    _folder: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// A repository with one commit on `main`.
    pub checkout: PathBuf,
    /// All that a program started here is given. Of two entries with one name, the later counts.
    pub env: Vec<(String, String)>,
}

impl World {
    pub fn new() -> Self {
        let programs = programs();
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, checkout) = (root.join("home"), root.join("checkout"));
        let mut world = Self { _folder: folder, root, home, checkout, env: Vec::new() };
        std::fs::create_dir(world.root.join("tmp")).unwrap();
        for (name, path) in [
            ("PATH", programs),
            ("HOME", world.home.clone()),
            ("COGWAY_HOME", world.root.join("cogway")),
            ("TMPDIR", world.root.join("tmp")),
            ("CLAUDE_CODE_TMPDIR", world.root.join("tmp")),
        ] {
            world.set(name, path.to_str().unwrap());
        }
        world.set("GIT_CONFIG_NOSYSTEM", "1");
        write(world.home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
        write(world.checkout.join("README.md"), "A project.\n");
        world.git(&["init", "--initial-branch=main"]);
        world.git(&["add", "."]);
        world.git(&["commit", "--message=Start"]);
        world
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    /// A command that runs in the checkout, with this world's environment and no other.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.checkout);
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.command("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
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
    std::fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}
