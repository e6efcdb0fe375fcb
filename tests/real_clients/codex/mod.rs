//! The `codex` adapter with the real program.

pub mod model;
mod permissions;
mod turns;

use std::path::PathBuf;

use cogway::agent::{Adapter, Effect, Turn, TurnEnd};
use cogway::lifecycle::{AgentKind, PermissionMode};
use serde_json::json;

use self::model::{Model, Reply, Request, settings_file, steps};
use crate::harness::{self, Run};
use crate::support::assert_has;
use crate::world::{World, programs, write};

/// A turn in a linked worktree, which a test may adjust before running it.
struct Scene {
    world: World,
    model: Model,
    worktree: PathBuf,
    turn: Turn,
}

impl Scene {
    fn new(mode: PermissionMode, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let mut world = World::with_real_clients();
        let model = Model::start(&mut world, script);
        let turn = harness::turn(&world, "codex", AgentKind::Codex, mode);
        Self { world, model, worktree: turn.policy.worktree.clone(), turn }
    }

    /// Runs the turn for a person who denies every request.
    async fn run(&self) -> Run {
        self.run_with(harness::deny).await
    }

    /// Whatever the turn does, it must leave the user's settings as they were.
    async fn run_with(&self, react: impl FnMut(&mut dyn Adapter, &Effect) -> Vec<Effect>) -> Run {
        let settings = self.user_settings();
        let run = harness::run(&self.world, &self.turn, react).await;
        assert_eq!(self.user_settings(), settings);
        run
    }

    fn last_request(&self) -> Request {
        self.model.requests().pop().expect("the model was never called")
    }

    /// Those of these paths that exist. They start at the worktree.
    fn existing<'a>(&self, paths: &[&'a str]) -> Vec<&'a str> {
        paths.iter().copied().filter(|path| self.worktree.join(path).exists()).collect()
    }

    fn user_settings(&self) -> String {
        std::fs::read_to_string(settings_file(&self.world)).unwrap()
    }

    fn add_user_settings(&self, toml: &str) {
        write(settings_file(&self.world), &format!("{}{toml}\n", self.user_settings()));
    }
}
