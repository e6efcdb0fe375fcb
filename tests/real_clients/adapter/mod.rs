//! The `claude` adapter with the real program.

mod endings;
mod permissions;
mod prompts;

use std::path::PathBuf;
use std::time::Duration;

use cogway::agent::{self, Adapter, Effect, Turn, TurnEnd};
use cogway::lifecycle::{AgentKind, Permission, PermissionMode, Usage, Usd};
use serde_json::{Value, json};

use crate::harness::{self, DEADLINE, Run};
use crate::model::{Model, Reply, Request, steps};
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
        let mut turn = harness::turn(&world, "claude", AgentKind::Claude, mode);
        turn.agent.model = Some("opus".into());
        let worktree = turn.policy.worktree.clone();
        Self { world, model, worktree, turn }
    }

    /// Runs the turn for a person who denies every request.
    async fn run(&self) -> Run {
        self.run_with(harness::deny).await
    }

    /// Runs the turn until the program exits, showing each effect to `react`.
    async fn run_with(&self, react: impl FnMut(&mut dyn Adapter, &Effect) -> Vec<Effect>) -> Run {
        harness::run(&self.world, &self.turn, react).await
    }

    fn last_request(&self) -> Request {
        self.model.requests().pop().expect("the model was never called")
    }

    /// Whether each tool call succeeded, as the model was told.
    fn successes(&self) -> Vec<bool> {
        self.last_request().tool_results().iter().map(|result| !result.failed).collect()
    }

    fn user_settings(&self, settings: Value) {
        write(self.world.user_home().join(".claude/settings.json"), &settings.to_string());
    }
}
