//! A scratch machine for one test: a repository, a home, and a PATH with no real agent on it.

mod postmortem;
mod processes;
mod shell;
mod work;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use processes::*;
use serde_json::Value;
pub use work::*;

pub const COGWAY: &str = env!("CARGO_BIN_EXE_cogway");
/// Only a test that fails ever waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// All that is on a test's PATH, where the machine has it.
const PROGRAMS: &str = "awk basename cat chmod cmp cp cut date dd dirname env expr false find git grep head kill ln ls \
                        mkdir mkfifo mktemp mv printf ps readlink rm rmdir sed setsid sh sleep sort stty tail tee test \
                        touch tr true uname wc yes";

pub struct World {
    scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub repo: PathBuf,
    pub home: PathBuf,
    /// The cogway that `run` and `json` start.
    pub program: PathBuf,
    /// The whole environment of every command that the test runs.
    pub env: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    /// A repository with one commit on `main`, and the well-behaved agent of `agent.sh`.
    pub fn new() -> Self {
        let world = Self::without_repository();
        world.git(&["init", "--quiet", "--initial-branch=main"]);
        world.commit("README.md", "A project.\n");
        world
    }

    pub fn without_repository() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for folder in ["bin", "home", "prompts", "repo", "signals", "user"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        for (name, path) in
            PROGRAMS.split_whitespace().filter_map(|name| Some((name, which::which(name).ok()?)))
        {
            std::os::unix::fs::symlink(path, root.join("bin").join(name)).unwrap();
        }
        write(&root.join("user/.gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
        let folders = [("PATH", "bin"), ("HOME", "user"), ("COGWAY_HOME", "home"), ("SCRATCH", "")];
        let folders = folders.map(|(name, folder)| (name.to_owned(), root.join(folder).into_os_string()));
        let fixed = [("GIT_CONFIG_NOSYSTEM", "1"), ("TZ", "UTC")]
            .map(|(name, value)| (name.to_owned(), value.into()));
        let env = folders.into_iter().chain(fixed).collect();
        let (repo, home) = (root.join("repo"), root.join("home"));
        let world = Self { scratch, repo, home, program: COGWAY.into(), root, env };
        world.agent("");
        world.settings("");
        world
    }

    /// Replaces some of the agent's functions with `script`'s.
    pub fn agent(&self, script: &str) {
        let draft = self.root.join("agent.new");
        write(&draft, &format!("{}\n{script}\n\"$COGWAY_ROLE\"\n", include_str!("agent.sh")));
        fs::rename(draft, self.root.join("agent.sh")).unwrap();
    }

    /// Writes the user's settings: `toml`, and the scripted agent.
    pub fn settings(&self, toml: &str) {
        let agent = format!(
            "[agents.scripted]\nkind = \"command\"\ncommand = [\"sh\", {:?}]",
            self.root.join("agent.sh")
        );
        write(&self.home.join("config.toml"), &format!("{toml}\n{agent}\n"));
    }

    pub fn commit(&self, path: &str, text: &str) {
        write(&self.repo.join(path), text);
        self.git(&["add", "--", path]);
        self.git(&["commit", "--quiet", "--message", &format!("Write {path}")]);
    }

    /// Runs git in the user's checkout, and gives what it printed.
    pub fn git(&self, arguments: &[&str]) -> String {
        Ran::of(self.command("git").args(arguments)).ok().trim_end().to_owned()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.repo).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(&self.program).args(arguments))
    }

    /// Runs a command that has to succeed, with `--json`.
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&Ran::of(self.command(&self.program).arg("--json").args(arguments)).ok())
            .unwrap()
    }

    /// Runs `cogway new`, and gives the feature's id.
    pub fn start(&self, arguments: &[&str]) -> String {
        self.json(&[&["new"], arguments].concat())["id"].to_string()
    }

    /// Starts a feature of one task that stops at no gate.
    pub fn start_quick(&self) -> String {
        self.start(&["--auto", "--profile", "quick", "Add a file"])
    }

    pub fn show(&self, feature: &str) -> Value {
        self.json(&["show", feature])
    }

    /// Waits until the feature comes to rest, which it has to do with `wait`'s exit code `code`.
    #[track_caller]
    pub fn wait(&self, feature: &str, code: i32) -> Value {
        let ran = self.run(&["wait", feature, "--json", "--timeout", &PATIENCE.as_secs().to_string()]);
        assert_eq!(ran.code, code, "{}\n{}", ran.stderr, self.diagnose(feature));
        serde_json::from_str(&ran.stdout).unwrap()
    }

    #[track_caller]
    pub fn published(&self, feature: &str) -> Value {
        self.wait(feature, 0)
    }

    /// Waits until the feature needs a person, and gives the item, which has to be of `kind`.
    #[track_caller]
    pub fn item(&self, feature: &str, kind: &str) -> Value {
        self.wait(feature, 3);
        let inbox = self.json(&["inbox"]);
        let concerns =
            |item: &&Value| item["feature"].is_null() || item["feature"] == feature.parse::<u64>().unwrap();
        let item = inbox.as_array().unwrap().iter().find(concerns).unwrap();
        assert_eq!(item["kind"], kind, "{item:#}");
        item.clone()
    }

    /// Runs `answer`, `approve` or `reject` on the item.
    #[track_caller]
    pub fn reply(&self, verb: &str, item: &Value, texts: &[&str]) {
        self.run(&[&[verb, &item["id"].to_string()], texts].concat()).ok();
    }

    /// The prompts that the role has been sent for the feature, in order.
    pub fn prompts(&self, feature: &str, role: &str) -> Vec<String> {
        (1..)
            .map_while(|turn| {
                fs::read_to_string(self.root.join(format!("prompts/{feature}-{role}-{turn}"))).ok()
            })
            .collect()
    }

    /// Waits for the agent's `signal` or `hold`, and gives the process id that came with it.
    #[track_caller]
    pub fn reached(&self, signal: &str) -> u32 {
        let path = self.root.join("signals").join(signal);
        eventually(&format!("the agent reaches `{signal}`"), || {
            fs::read_to_string(&path).ok()?.trim().parse().ok()
        })
    }

    pub fn release(&self, hold: &str) {
        write(&self.root.join(format!("signals/{hold}.go")), "");
    }

    fn diagnose(&self, feature: &str) -> String {
        let said = [&["history", feature][..], &["inbox", "--json"], &["log", feature]]
            .map(|command| self.run(command).stdout);
        let said = said.map(|text| text.chars().take(6000).collect::<String>());
        format!(
            "{}\n{}",
            said.join("\n"),
            fs::read_to_string(self.home.join("daemon.log")).unwrap_or_default()
        )
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.scratch.disable_cleanup(true);
            eprintln!("{}", self.postmortem());
        }
        self.kill_everything();
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// What a command that has to succeed printed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

/// Waits until `look` finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let begun = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(begun.elapsed() < PATIENCE, "gave up waiting until {what}");
        // Many a look starts a process, which takes the CPU from whatever is being waited for.
        std::thread::sleep(
            (begun.elapsed() / 8).clamp(Duration::from_millis(20), Duration::from_millis(250)),
        );
    }
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
