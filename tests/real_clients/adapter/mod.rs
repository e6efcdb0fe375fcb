//! The `claude` adapter with the real program. A small driver stands in for the runner.

mod endings;
mod permissions;
mod prompts;

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use cogway::agent::{self, Adapter, Effect, Turn, TurnEnd, bridge};
use cogway::job::{Policy, Tool};
use cogway::lifecycle::payload::Note;
use cogway::lifecycle::{Agent, AgentKind, Permission, PermissionMode, Role, Usage, Usd};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixListener;

use crate::model::{Model, Reply, Request, steps};
use crate::world::{World, programs, write};

const DEADLINE: Duration = Duration::from_secs(60);

/// A turn in a linked worktree, which a test may adjust before running it.
struct Scene {
    world: World,
    model: Model,
    worktree: PathBuf,
    turn: Turn,
}

/// Every effect of a turn, but for what was sent.
#[derive(Debug)]
struct Run(Vec<Effect>);

impl Scene {
    fn new(mode: PermissionMode, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let mut world = World::with_real_clients();
        let model = Model::start(&mut world, script);
        let worktree = world.root.join("trees/1");
        world.git(&["worktree", "add", "--detach", worktree.to_str().unwrap()]);
        let program = |name| programs().join(name).display().to_string();
        let socket = format!("UNIX-CONNECT:{}", world.root.join("bridge.sock").display());
        let agent = Agent {
            model: Some("opus".into()),
            ..Agent::new("claude", AgentKind::Claude, vec![program("claude")])
        };
        let policy = Policy { mode, may_write: true, worktree: worktree.clone(), ..Policy::default() };
        let bridge = vec![program("socat"), "STDIO".into(), socket];
        let turn = Turn {
            scratch: world.root.clone(),
            ..Turn::new(agent, "Begin.", policy, Usd::dollars(10), bridge)
        };
        Self { world, model, worktree, turn }
    }

    /// Runs the turn for a person who denies every request.
    async fn run(&self) -> Run {
        self.run_with(|adapter, effect| match effect {
            Effect::Ask { request, .. } => adapter.on_decision(*request, Err("The person said no.".into())),
            _ => Vec::new(),
        })
        .await
    }

    /// Runs the turn until the program exits, showing each effect to `react`.
    async fn run_with(&self, react: impl FnMut(&mut dyn Adapter, &Effect) -> Vec<Effect>) -> Run {
        let socket = self.world.root.join("bridge.sock");
        let bridge = tokio::spawn(serve_bridge(UnixListener::bind(&socket).unwrap()));
        let run = tokio::time::timeout(DEADLINE, self.drive(react)).await.expect("the turn did not end");
        bridge.abort();
        std::fs::remove_file(socket).unwrap();
        run
    }

    async fn drive(&self, mut react: impl FnMut(&mut dyn Adapter, &Effect) -> Vec<Effect>) -> Run {
        let mut adapter = agent::adapter(self.turn.clone()).unwrap();
        let launch = adapter.launch();
        let mut command = tokio::process::Command::from(self.world.command(&launch.command[0]));
        command.args(&launch.command[1..]).envs(launch.env).current_dir(&self.worktree);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let (mut input, mut lines) =
            (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()).lines());
        let mut pending = std::collections::VecDeque::from(adapter.open());
        let mut seen = Vec::new();
        loop {
            while let Some(effect) = pending.pop_front() {
                if let Effect::Send(text) = &effect {
                    input.as_mut().expect("a write after the end").write_all(text.as_bytes()).await.unwrap();
                    continue;
                }
                if matches!(effect, Effect::Ended(_)) {
                    input = None;
                }
                eprintln!("effect: {effect:?}");
                pending.extend(react(adapter.as_mut(), &effect));
                seen.push(effect);
            }
            let Some(line) = lines.next_line().await.unwrap() else { break };
            eprintln!("claude: {line}");
            pending.extend(adapter.on_line(&line));
        }
        child.wait().await.unwrap();
        Run(seen)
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

async fn serve_bridge(listener: UnixListener) {
    let call = |tool, payload| async move {
        match tool {
            Tool::Note => Note::accept(payload).map(|text| format!("Noted: {text}")),
            other => Ok(format!("Accepted {other}.")),
        }
    };
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        tokio::spawn(bridge::serve_over(stream.into_split(), Role::Implement, call));
    }
}

impl Run {
    /// The one way in which the turn ended.
    #[track_caller]
    fn end(&self) -> &TurnEnd {
        let ends = self.all(|effect| if let Effect::Ended(end) = effect { Some(end) } else { None });
        assert_eq!(ends.len(), 1, "{ends:?}");
        ends[0]
    }

    fn usage(&self) -> Usage {
        self.all(|effect| if let Effect::Usage(usage) = effect { Some(*usage) } else { None }).pop().unwrap()
    }

    fn conversation(&self) -> Option<String> {
        self.all(|effect| if let Effect::Conversation(id) = effect { Some(id.clone()) } else { None }).pop()
    }

    /// What a person was asked, each as `tool: detail`.
    fn asked(&self) -> Vec<String> {
        self.all(|effect| match effect {
            Effect::Ask { permission: Permission { tool, detail }, .. } => Some(format!("{tool}: {detail}")),
            _ => None,
        })
    }

    fn all<'a, T>(&'a self, pick: impl Fn(&'a Effect) -> Option<T>) -> Vec<T> {
        self.0.iter().filter_map(pick).collect()
    }
}
