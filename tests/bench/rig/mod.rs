//! What the rows are measured with: scratch machines, the contenders, and the instruments.

pub mod homes;
mod interruption;
mod peer;
pub mod proc;
mod screen;
mod track;

use std::path::PathBuf;

pub use interruption::clean_up_when_interrupted;
pub use peer::Peer;
pub use screen::Screen;
use serde_json::{Value, json};
pub use track::Track;

use crate::support::{COGWAY, World, write};

/// Every contender runs this after each task. It leaves a line as proof.
const CHECK: &str = r#"test -s work.txt && echo >>"$SCRATCH/checks""#;
const DONE: &str = r#"{"status": "done", "summary": "Counted."}"#;

/// The binary under measurement.
pub fn program() -> PathBuf {
    let program = std::env::var_os("COGWAY_BENCH_BINARY").unwrap_or(COGWAY.into());
    std::fs::canonicalize(&program).unwrap_or_else(|error| panic!("{}: {error}", program.display()))
}

/// A scratch machine with the product tests' scripted agent.
pub fn world() -> World {
    let mut world = World::new();
    world.program = program();
    interruption::watch_over(&world);
    world
}

/// A scratch machine where tasks are done by `work.sh`, checked by [`CHECK`], and not reviewed one by one.
pub fn counting_world() -> World {
    let world = world();
    world.commit("work.txt", "0\n");
    world.sh(r#"mkdir "$SCRATCH/turns" "$SCRATCH/holds""#);
    write(&world.root.join("work.sh"), include_str!("work.sh"));
    world.implementer(&format!(
        "echo \"At work on $COGWAY_TASK\"\n. \"$SCRATCH/work.sh\"\n\"$COGWAY_BIN\" tool submit <<END\n{DONE}\nEND"
    ));
    world
}

impl World {
    /// Has `script` do the implementing. The scripted agent's bookkeeping would be timed with it.
    pub fn implementer(&self, script: &str) {
        let path = self.root.join("implementer.sh");
        write(&path, script);
        self.settings(&format!(
            "agent = 'scripted'\nreview = 'final'\nchecks = ['{CHECK}']\nroles.implement = 'lean'\n\
             [agents.lean]\nkind = 'command'\ncommand = ['sh', {path:?}]"
        ));
    }

    /// Starts a feature whose tasks are `t1`, `t2` and so on, each after the one before.
    pub fn start_chain(&self, tasks: usize) -> String {
        let task = |number: usize| {
            let after = Vec::from_iter((number > 1).then(|| format!("t{}", number - 1)));
            json!({ "id": format!("t{number}"), "title": task_title(number), "after": after })
        };
        self.start_with_tasks(Value::from_iter((1..=tasks).map(task)), &["--auto", "Count"])
    }

    /// Returns once the feature's jobs have ended.
    pub fn pause(&self, feature: &str) {
        self.run(&["pause", feature]).ok();
        self.wait(feature, 5);
        self.assert_nothing_is_left();
    }

    pub fn stop_daemon(&self) {
        self.run(&["daemon", "stop"]).ok();
        crate::support::eventually("the daemon has ended", || self.processes().is_empty().then_some(()));
    }

    /// The file that holds what the feature's latest implementer printed.
    pub fn transcript(&self, feature: &str) -> PathBuf {
        let shown = self.show(feature);
        let job = shown["jobs"].as_array().unwrap().iter().rfind(|job| job["role"] == "implement").unwrap();
        self.home.join("jobs").join(job["id"].as_str().unwrap().replace('-', "/")).join("transcript.jsonl")
    }
}

pub fn task_title(number: usize) -> String {
    format!("Count to {number}")
}

/// A shell command that prints this many bytes, in lines of 200.
pub fn flood(bytes: u64) -> String {
    format!("yes '{}' | head -c {bytes}", &"compiling a module ".repeat(11)[..199])
}
