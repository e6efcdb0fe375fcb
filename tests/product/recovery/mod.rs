//! Nothing is lost and nothing runs away, whatever is killed and whatever an agent does.

mod crashes;
mod daemons;
mod deaths;
mod disk;
mod holds;
mod killer;
mod limits;
mod soak;
mod supervision;

use std::fs;

use serde_json::Value;

use crate::support::*;

/// Makes every agent write down any other that still lives in its worktree.
const LOOKS_FOR_RIVALS: &str = r#"
for rival in $(cat "$SCRATCH/agents-of-$COGWAY_FEATURE" 2>/dev/null); do
    case $(ps -o args= -p "$rival") in *"$SCRATCH/agent.sh"*) echo "$COGWAY_JOB" >>"$SCRATCH/rivals" ;; esac
done
echo $$ >"$SCRATCH/agents-of-$COGWAY_FEATURE"
"#;

/// A world whose agent is the stand-in of `claude.sh`, playing `script`.
fn with_claude(limits: &str, script: &str) -> World {
    let world = World::new();
    let program = world.root.join("claude.sh");
    write(&program, include_str!("claude.sh"));
    world.settings(&format!(
        "agent = 'stand-in'\npermissions = 'ask'\n[limits]\n{limits}\n\
         [agents.stand-in]\nkind = 'claude'\ncommand = ['sh', {program:?}]"
    ));
    world.agent(script);
    world
}

fn with_limits(limits: &str, script: &str) -> World {
    let world = World::new();
    world.settings(&format!("[limits]\n{limits}"));
    world.agent(script);
    world
}

fn assert_no_rivals(world: &World) {
    assert!(world.root.join("bin/ps").exists(), "without `ps`, no agent could have seen a rival");
    assert_eq!(fs::read_to_string(world.root.join("rivals")).unwrap_or_default(), "");
}

fn is_alive(world: &World, pid: u32) -> bool {
    world.processes().iter().any(|process| process.pid == pid)
}

/// The processes in which cogway plays `role`.
fn playing(world: &World, role: &str) -> Vec<u32> {
    let mut processes = world.processes();
    processes.retain(|process| process.arguments.get(1).is_some_and(|word| word == role));
    processes.iter().map(|process| process.pid).collect()
}

/// The runner of the one job that is at work. That of the job before may still be on its way out.
fn the_runner(world: &World) -> u32 {
    eventually("there is one runner", || match playing(world, "runner")[..] {
        [runner] => Some(runner),
        _ => None,
    })
}

fn jobs_of(feature: &Value, role: &str) -> Vec<Value> {
    feature["jobs"].as_array().unwrap().iter().filter(|job| job["role"] == role).cloned().collect()
}

fn statuses_of(feature: &Value, role: &str) -> Vec<Value> {
    jobs_of(feature, role).iter().map(|job| job["status"].clone()).collect()
}

#[track_caller]
fn when_status_is(world: &World, feature: &str, status: &str) -> Value {
    eventually(&format!("feature {feature} is {status}"), || {
        Some(world.show(feature)).filter(|shown| shown["status"] == status)
    })
}

/// A file as the feature's branch has it.
fn on_branch(world: &World, feature: &Value, path: &str) -> String {
    world.git(&["show", &format!("{}:{path}", feature["branch"].as_str().unwrap())])
}

fn inbox(world: &World) -> Vec<Value> {
    world.json(&["inbox"]).as_array().unwrap().clone()
}

/// Goes past the test harness, which would swallow it.
fn announce(text: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("\n{text}\n").as_bytes()).unwrap();
}

fn cannot_run(why: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "this test cannot run: {why}");
    announce(&format!("NOT RUN: {}: {why}", std::thread::current().name().unwrap_or_default()));
}
