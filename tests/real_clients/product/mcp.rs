//! `cogway mcp` in the user's own agent, registered with the lines that the docs give.

use std::ffi::OsString;

use cogway::lifecycle::Role::Implement;
use serde_json::json;

use super::conformance::Driver;
use super::conformance::claude::Claude;
use super::conformance::codex::Codex;
use super::conformance::gemini::Gemini;
use super::conformance::opencode::Opencode;
use super::conformance::script::WORK;
use super::conformance::stage::Stage;
use crate::model::{Model, Reply, steps};
use crate::support::{COGWAY, Ran, assert_has, assert_lacks};
use crate::world::World;

#[test]
fn claude_hands_over_a_plan_and_does_one_task_itself() {
    let mut world = World::with_real_clients();
    world.settings("agent = 'scripted'\ngates = []");
    register(&mut world, "claude");
    let plan = json!({"document": "Two files.", "criteria": ["The files exist."], "tasks": [
        {"id": "t1", "title": "Add the greeting", "body": "Add it."},
        {"id": "t2", "title": "Add the rest", "body": "Add it.", "after": ["t1"]}]});
    let first = steps([
        Reply::cogway("create_feature", json!({"request": "Greet people", "plan": plan, "claim": ["t1"]})),
        Reply::cogway("wait_for_task", json!({"feature": 1, "task": "t1"})),
    ]);
    let model = Model::start(&mut world, move |request| match request.step() {
        2 => {
            let claim = request.last_tool_result().unwrap().text;
            let claim: serde_json::Value = serde_json::from_str(claim.lines().next().unwrap()).unwrap();
            let path = format!("{}/greeting.txt", claim["worktree"].as_str().unwrap());
            Reply::call("Write", json!({"file_path": path, "content": "Hello.\n"}))
        }
        3 => Reply::cogway("hand_in_task", json!({"feature": 1, "task": "t1", "summary": "Says hello."})),
        _ => first(request),
    });

    let allowed = "--allowedTools=mcp__cogway,Write";
    Ran::of(world.command("claude").args([allowed, "--print", "Hand our plan over to cogway."])).ok();
    let last = model.requests().pop().unwrap();
    assert_has(&last.text(), "To hand over a plan");
    let results = last.tool_results();
    assert!(results.len() == 4 && results.iter().all(|result| !result.failed), "{results:#?}");

    // Claude Code and its server are gone, and the daemon that they started goes on.
    let shown = world.published("1");
    assert_eq!(world.subjects_of(&shown), ["Add the greeting", "Add the rest"]);
    assert_eq!(world.file_of(&shown, "greeting.txt"), "Hello.");
    assert_eq!(world.prompts("1", "implement").len(), 1);
    world.assert_nothing_is_left();
}

#[test]
fn claude_registers_it_and_its_jobs_keep_their_own_tools() {
    registers_it_and_its_jobs_keep_their_own_tools(&Claude, "cogway: cogway mcp");
}

#[test]
fn codex_registers_it_and_its_jobs_keep_their_own_tools() {
    registers_it_and_its_jobs_keep_their_own_tools(&Codex, "enabled");
}

#[test]
#[ignore = "on demand"]
fn gemini_registers_it_and_its_jobs_keep_their_own_tools() {
    registers_it_and_its_jobs_keep_their_own_tools(&Gemini, "Connected");
}

#[test]
#[ignore = "on demand"]
fn opencode_registers_it_and_its_jobs_keep_their_own_tools() {
    registers_it_and_its_jobs_keep_their_own_tools(&Opencode, "connected");
}

/// A job's server has the same name as the user's, and has to take its place.
fn registers_it_and_its_jobs_keep_their_own_tools(driver: &dyn Driver, listed_as: &str) {
    let mut stage = Stage::casting(driver, &[Implement], |_| None);
    register(&mut stage.world, driver.name());
    // Gemini CLI starts no server in a folder that it does not trust.
    let mut list = stage.command(driver.name());
    let listed = Ran::of(list.args(["mcp", "list"]).env("GEMINI_CLI_TRUST_WORKSPACE", "true"));
    assert_has(&(listed.stdout + &listed.stderr), listed_as);

    assert_eq!(stage.finish(&stage.start_quick()), [WORK.0]);
    assert_lacks(&stage.seen_by(Implement)[0].body.to_string(), "create_feature");
}

/// Puts cogway on the PATH, and runs the agent's line from the docs.
fn register(world: &mut World, agent: &str) {
    let folder = world.root.join("installed");
    std::fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(COGWAY, folder.join("cogway")).unwrap();
    let path: OsString = std::env::join_paths([folder.as_os_str(), &world.env["PATH"]]).unwrap();
    world.set("PATH", path);
    let mut lines = include_str!("../../../docs/mcp.md").lines();
    world.sh(lines.find(|line| line.starts_with(&format!("{agent} mcp add "))).unwrap());
}
