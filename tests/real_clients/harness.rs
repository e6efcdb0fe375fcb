//! A small stand-in for the runner, which joins an adapter to its real program.

use std::process::Stdio;
use std::time::Duration;

use cogway::agent::{self, Adapter, Effect, Turn, TurnEnd, bridge};
use cogway::job::{Policy, Tool};
use cogway::lifecycle::payload::Note;
use cogway::lifecycle::{Agent, AgentKind, Permission, PermissionMode, Role, Usage, Usd};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixListener;

use crate::support::COGWAY;
use crate::world::{World, programs};

pub const DEADLINE: Duration = Duration::from_secs(60);

/// Every effect of a turn, but for what was sent.
#[derive(Debug)]
pub struct Run(pub Vec<Effect>);

/// A writing turn for the pinned program `name`, in a new linked worktree.
pub fn turn(world: &World, name: &str, kind: AgentKind, mode: PermissionMode) -> Turn {
    let worktree = world.root.join("trees/1");
    world.git(&["worktree", "add", "--detach", worktree.to_str().unwrap()]);
    let program = |name| programs().join(name).display().to_string();
    let socket = format!("UNIX-CONNECT:{}", world.root.join("bridge.sock").display());
    let agent = Agent::new(name, kind, vec![program(name)]);
    let policy = Policy { mode, may_write: true, worktree, ..Policy::default() };
    let bridge = vec![program("socat"), "STDIO".into(), socket];
    Turn {
        scratch: world.root.clone(),
        cogway: COGWAY.into(),
        ..Turn::new(agent, "Begin.", policy, Usd::dollars(10), bridge)
    }
}

/// Reacts as a person who denies every request.
pub fn deny(adapter: &mut dyn Adapter, effect: &Effect) -> Vec<Effect> {
    match effect {
        Effect::Ask { request, .. } => adapter.on_decision(*request, Err("The person said no.".into())),
        _ => Vec::new(),
    }
}

/// Runs the turn until the program exits, showing each effect to `react`.
pub async fn run(
    world: &World,
    turn: &Turn,
    react: impl FnMut(&mut dyn Adapter, &Effect) -> Vec<Effect>,
) -> Run {
    let socket = world.root.join("bridge.sock");
    let bridge = tokio::spawn(serve_bridge(UnixListener::bind(&socket).unwrap()));
    let run = tokio::time::timeout(DEADLINE, drive(world, turn, react)).await.expect("the turn did not end");
    bridge.abort();
    std::fs::remove_file(socket).unwrap();
    run
}

async fn drive(
    world: &World,
    turn: &Turn,
    mut react: impl FnMut(&mut dyn Adapter, &Effect) -> Vec<Effect>,
) -> Run {
    let mut adapter = agent::adapter(turn.clone()).unwrap();
    let launch = adapter.launch();
    for (path, text) in &launch.files {
        std::fs::write(path, text).unwrap();
    }
    let mut command = tokio::process::Command::from(world.command(&launch.command[0]));
    command.args(&launch.command[1..]).envs(launch.env).current_dir(&turn.policy.worktree);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let (mut input, mut lines) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()).lines());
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
        eprintln!("{}: {line}", turn.agent.name);
        pending.extend(adapter.on_line(&line));
    }
    child.wait().await.unwrap();
    Run(seen)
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
    pub fn end(&self) -> &TurnEnd {
        let ends = self.all(|effect| if let Effect::Ended(end) = effect { Some(end) } else { None });
        assert_eq!(ends.len(), 1, "{ends:?}");
        ends[0]
    }

    pub fn usage(&self) -> Usage {
        self.all(|effect| if let Effect::Usage(usage) = effect { Some(*usage) } else { None }).pop().unwrap()
    }

    pub fn conversation(&self) -> Option<String> {
        self.all(|effect| if let Effect::Conversation(id) = effect { Some(id.clone()) } else { None }).pop()
    }

    /// What a person was asked, each as `tool: detail`.
    pub fn asked(&self) -> Vec<String> {
        self.all(|effect| match effect {
            Effect::Ask { permission: Permission { tool, detail }, .. } => Some(format!("{tool}: {detail}")),
            _ => None,
        })
    }

    pub fn all<'a, T>(&'a self, pick: impl Fn(&'a Effect) -> Option<T>) -> Vec<T> {
        self.0.iter().filter_map(pick).collect()
    }
}
