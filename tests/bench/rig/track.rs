//! Anything that runs `work.sh` over and over, timed in laps and held still between them.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::{CHECK, counting_world};
use crate::support::{World, eventually, write};

pub struct Track {
    pub world: World,
    /// Where the commits are made.
    tree: PathBuf,
    /// The turn that is being held.
    at: usize,
}

impl Track {
    /// The least that does the job: the agent, the check and a commit, in `sh`.
    pub fn bare_loop() -> Self {
        let script = r#"while :; do
            echo 'Do it.' | sh "$SCRATCH/work.sh"
            sh -c "$1"
            git add -A && git commit --quiet --message Count
        done"#;
        Self::in_checkout(counting_world(), |world| {
            world.background(world.command("sh").args(["-ec", script, "loop", CHECK]));
        })
    }

    pub fn in_checkout(world: World, start: impl FnOnce(&World)) -> Self {
        world.hold_turn(1);
        start(&world);
        world.turn_began(1);
        Self { tree: world.repo.clone(), world, at: 1 }
    }

    /// `start` gives the feature that it has set going, whose first turn is to be `turn`.
    pub fn of_cogway(world: World, turn: usize, start: impl FnOnce(&World) -> String) -> Self {
        world.hold_turn(turn);
        let feature = start(&world);
        world.turn_began(turn);
        Self { tree: world.show(&feature)["worktree"].as_str().unwrap().into(), world, at: turn }
    }

    /// The mean time from one agent's start to the next, over `tasks` of them. The held one is not timed.
    pub fn lap(&mut self, tasks: usize) -> Duration {
        let (first, last, before) = (self.at + 1, self.at + 1 + tasks, self.checks_and_commits());
        self.world.hold_turn(last);
        self.world.release_turn(self.at);
        let time = self.world.turn_began(last).duration_since(self.world.turn_began(first)).unwrap();
        self.at = last;
        assert_eq!(self.checks_and_commits(), before.map(|count| count + tasks + 1), "checks and commits");
        assert_eq!(self.git(&["show", "HEAD:work.txt"]), (last - 1).to_string(), "the committed work");
        time / tasks as u32
    }

    fn checks_and_commits(&self) -> [usize; 2] {
        [self.world.noted("checks").len(), self.git(&["rev-list", "--count", "HEAD"]).parse().unwrap()]
    }

    fn git(&self, arguments: &[&str]) -> String {
        self.world.git(&[&["-C", self.tree.to_str().unwrap()], arguments].concat())
    }
}

impl World {
    pub fn hold_turn(&self, turn: usize) {
        write(&self.root.join(format!("holds/{turn}")), "");
    }

    pub fn release_turn(&self, turn: usize) {
        fs::remove_file(self.root.join(format!("holds/{turn}"))).unwrap();
    }

    /// Waits for the turn. It looks at a file, since asking the contender would slow that down.
    pub fn turn_began(&self, turn: usize) -> SystemTime {
        let path = self.root.join(format!("turns/{turn}"));
        eventually(&format!("turn {turn} begins"), || path.metadata().ok()?.modified().ok())
    }

    /// Starts a process that ends with the world at the latest, and gives its id.
    pub fn background(&self, command: &mut std::process::Command) -> u32 {
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let pid = child.id();
        std::thread::spawn(move || child.wait());
        pid
    }
}
