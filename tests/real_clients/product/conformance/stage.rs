//! A world in which one or more real agent programs follow one script.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use cogway::lifecycle::Role;
use serde_json::Value;

use super::Driver;
use super::script::{Move, Script, Seen, WORK};
use crate::support::{Process, eventually};
use crate::world::World;

/// A command that runs until the test releases it. It is one of the repository's checks, so no mode asks
/// about it, and with no baseline its paths keep cogway from ever running it.
pub const HOLD: &str = "sh hold.sh";

pub struct Stage {
    pub world: World,
    /// The user's settings that the drivers need: who plays which role, and their tables.
    agents: (String, String),
    seen: Arc<Mutex<Vec<Seen>>>,
    _mocks: Vec<Box<dyn Any>>,
}

impl Stage {
    /// The first driver's agent is the default. Where `script` has no move the model does its job well, and
    /// it ends its turn by itself once it has delivered.
    pub fn new(
        drivers: &[&dyn Driver],
        script: impl Fn(&Seen) -> Option<Move> + Send + Sync + 'static,
    ) -> Self {
        let mut world = World::with_real_clients();
        let go = world.root.join("signals/hold.go");
        world.commit("hold.sh", &format!("until [ -e {go:?} ]; do sleep 0.1; done\n"));
        world.commit(
            ".cogway.toml",
            &format!("baseline = false\nchecks = [{{ run = {HOLD:?}, paths = [\"hold.sh\"] }}]\n"),
        );

        let seen = Arc::new(Mutex::new(Vec::new()));
        let record = seen.clone();
        let script: Script = Arc::new(move |seen| {
            record.lock().unwrap().push(seen.clone());
            if seen.has_delivered() {
                return Move::Say("Done.".to_owned());
            }
            script(&seen).unwrap_or_else(|| seen.good_move())
        });
        let mocks = drivers.iter().map(|driver| driver.connect(&mut world, script.clone())).collect();
        let tables = drivers.iter().map(|driver| driver.settings() + "\n").collect();
        let stage =
            Self { world, agents: (format!("agent = {:?}", drivers[0].name()), tables), seen, _mocks: mocks };
        stage.configure("");
        stage
    }

    /// The program plays only `roles`, and a shell script the rest, since some programs take seconds to start.
    pub fn casting(
        driver: &dyn Driver,
        roles: &[Role],
        script: impl Fn(&Seen) -> Option<Move> + Send + Sync + 'static,
    ) -> Self {
        let mut stage = Self::new(&[driver], script);
        stage.agent(&format!("edit() {{ echo {:?} >{}; }}", WORK.1, WORK.0));
        let cast: String = roles.iter().map(|role| format!("\nroles.{role} = {:?}", driver.name())).collect();
        stage.agents.0 = format!("agent = \"scripted\"{cast}");
        stage.configure("");
        stage
    }

    /// Writes the user's settings: `toml`, and what the drivers need.
    pub fn configure(&self, toml: &str) {
        let (cast, tables) = &self.agents;
        self.settings(&format!("{cast}\n{toml}\n{tables}"));
    }

    /// Every call to a model so far, oldest first.
    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn seen_by(&self, role: Role) -> Vec<Seen> {
        self.seen().into_iter().filter(|seen| seen.role() == role).collect()
    }

    /// The first call of the role's first job that continued a conversation.
    #[track_caller]
    pub fn resumption(&self, role: Role) -> Seen {
        self.seen_by(role).into_iter().find(Seen::is_resumption).expect("no conversation was resumed")
    }

    /// Waits until an agent is running [`HOLD`].
    #[track_caller]
    pub fn holding(&self) {
        let holds = |process: &Process| process.arguments.join(" ") == HOLD;
        eventually("the agent runs its long command", || self.processes().into_iter().find(holds));
    }

    /// The process that the one running job's runner started.
    pub fn agent_pid(&self) -> u32 {
        let is_runner = |process: &Process| process.arguments.get(1).is_some_and(|role| role == "runner");
        let processes = self.processes();
        let runners: Vec<_> = processes.iter().filter(|process| is_runner(process)).collect();
        let is_agent = |process: &&Process| {
            let status = std::fs::read_to_string(format!("/proc/{}/status", process.pid)).unwrap_or_default();
            runners.iter().any(|runner| status.contains(&format!("\nPPid:\t{}\n", runner.pid)))
        };
        processes.iter().filter(is_agent).map(|process| process.pid).min().expect("no agent is running")
    }

    /// Waits until the feature is published with no process left, and gives the paths that it changed.
    #[track_caller]
    pub fn finish(&self, feature: &str) -> Vec<String> {
        let range = format!("main..{}", self.published(feature)["branch"].as_str().unwrap());
        self.assert_nothing_is_left();
        self.git(&["diff", "--name-only", &range]).lines().map(str::to_owned).collect()
    }

    /// The feature's jobs in one role, oldest first.
    pub fn jobs(&self, feature: &str, role: Role) -> Vec<Value> {
        let jobs = self.show(feature)["jobs"].as_array().unwrap().clone();
        jobs.into_iter().filter(|job| job["role"] == role.to_string()).collect()
    }

    #[track_caller]
    pub fn assert_no_attempt_failed(&self, feature: &str) {
        assert_eq!(self.show(feature)["tasks"][0]["failed_attempts"], 0);
    }
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}
