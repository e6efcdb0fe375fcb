//! The three permission modes, and the user's own rules.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use cogway::job::Entry;
use cogway::lifecycle::PermissionMode::{Allow, Ask, Sandbox};

use super::*;

fn unsandboxed(command: &str, justification: Option<&str>) -> Reply {
    let input = json!({
        "cmd": command, "login": false, "sandbox_permissions": "require_escalated", "justification": justification,
    });
    Reply::call("exec_command", input)
}

/// A command from inside a script, which is how most of Codex's models call their tools.
fn scripted(command: &str) -> Reply {
    Reply::freeform(
        "exec",
        &format!("text(await tools.exec_command({}))", json!({"cmd": command, "login": false})),
    )
}

#[tokio::test]
async fn ask_passes_checks_reads_and_edits_and_asks_for_the_rest() {
    let mut scene = Scene::new(
        Ask,
        steps([
            Reply::shell("sh check.sh checked"),
            Reply::shell("git log --oneline | head -1"),
            Reply::add_file("new", "Text"),
            Reply::shell("touch ../approved"),
            scripted("ls && touch refused"),
            Reply::call("exec_command", json!({"cmd": "ls", "login": false, "workdir": "/"})),
            Reply::patch("*** Update File: new\n*** Move to: ../moved\n@@\n-Text\n+Other"),
        ]),
    );
    write(scene.worktree.join("check.sh"), "touch $1");
    scene.turn.policy.checks = vec!["sh check.sh".into()];

    let run = scene
        .run_with(|adapter, effect| match effect {
            Effect::Ask { request: 1, .. } => adapter.on_decision(1, Ok(())),
            _ => harness::deny(adapter, effect),
        })
        .await;
    let moved = format!("write: {}", scene.world.root.join("trees/moved").display());
    let asked = ["command: touch ../approved", "command: ls && touch refused", "command: cd / && ls", &moved];
    assert_eq!(run.asked(), asked);
    let paths = ["checked", "new", "../approved", "refused", "../moved"];
    assert_eq!(scene.existing(&paths), paths[..3]);
    assert_has(&scene.last_request().latest(), "The person said no.");
}

#[tokio::test]
async fn allow_asks_for_nothing() {
    let scene = Scene::new(Allow, steps([Reply::shell("touch ../one"), Reply::add_file("../two", "Text")]));
    assert_eq!(scene.run().await.asked(), [""; 0]);
    assert_eq!(scene.existing(&["../one", "../two"]).len(), 2);
}

#[tokio::test]
async fn the_sandbox_confines_commands_and_asks_before_one_leaves_it() {
    let mut scene = Scene::new(
        Sandbox,
        steps([
            Reply::shell("for name in $(echo inside ../../cache/kept ../escaped); do touch $name; done"),
            unsandboxed("touch ../approved", Some("It has to.")),
            unsandboxed("touch ../refused", Some("It has to.")),
            unsandboxed("touch ../unjustified", None),
            Reply::add_file("../patched", "Text"),
            Reply::shell("rm -f inside"),
        ]),
    );
    write(scene.world.root.join("cache/old"), "");
    scene.turn.sandbox.writable = vec![scene.world.root.join("cache")];

    let run = scene
        .run_with(|adapter, effect| match effect {
            Effect::Ask { request: 1, .. } => adapter.on_decision(1, Ok(())),
            _ => harness::deny(adapter, effect),
        })
        .await;
    let patched = format!("write: {}", scene.world.root.join("trees/patched").display());
    assert_eq!(run.asked(), ["command: touch ../approved", "command: touch ../refused", &patched]);
    let paths = [
        "inside",
        "../../cache/kept",
        "../approved",
        "../escaped",
        "../refused",
        "../unjustified",
        "../patched",
    ];
    assert_eq!(scene.existing(&paths), paths[..3]);
    assert_has(&scene.last_request().latest(), "without `-f`");
}

#[tokio::test]
async fn the_sandbox_reaches_the_network_only_if_it_is_set_to() {
    let mut scene = Scene::new(Sandbox, steps([Reply::shell("sh connect.sh && touch connected")]));
    let mock = scene.model.url.trim_start_matches("http://");
    write(scene.worktree.join("connect.sh"), &format!("socat -u /dev/null TCP:{mock}"));
    for network in [false, true] {
        scene.turn.sandbox.network = network;
        assert_eq!(scene.run().await.asked(), [""; 0]);
        assert_eq!(scene.worktree.join("connected").exists(), network);
    }
}

#[tokio::test]
async fn a_reviewer_runs_cargo_and_node_in_the_sandbox_unasked() {
    let commands = ["cargo test && touch cargo-passed", "node --test && touch node-passed"];
    let mut scene = Scene::new(Sandbox, steps(commands.map(Reply::shell)));
    scene.turn.policy.may_write = false;
    scene.world.set("PATH", format!("{0}:{0}/../toolchain", programs().display()));
    write(
        scene.worktree.join("Cargo.toml"),
        "[package]\nname = 'tiny'\nedition = '2021'\n[lib]\ndoctest = false",
    );
    write(scene.worktree.join("src/lib.rs"), "#[test] fn adds() { assert_eq!(1 + 1, 2) }");
    write(
        scene.worktree.join("sum.test.js"),
        "require('node:test')('adds', () => require('assert').equal(1 + 1, 2))",
    );

    assert_eq!(scene.run().await.asked(), [""; 0]);
    let results = scene.last_request().tool_results().concat();
    assert_eq!(scene.existing(&["cargo-passed", "node-passed"]).len(), 2, "{results}");
    assert_has(&results, "1 passed");
    assert_has(&results, "pass 1");
}

#[tokio::test]
async fn a_sandbox_that_cannot_start_is_given_up() {
    let mut scene = Scene::new(Sandbox, steps(["ls", "touch refused"].map(Reply::shell)));
    let probe_passes = |scene: &Scene| {
        let probe = (cogway::agent::traits(AgentKind::Codex).sandbox_probes)(&scene.turn.agent).remove(0);
        scene.world.command(&probe[0]).args(&probe[1..]).status().unwrap().success()
    };
    assert!(probe_passes(&scene));
    let broken = scene.world.root.join("broken/bwrap");
    let real = programs().join("bwrap");
    let complaint = "bwrap: No permissions to create new namespace";
    write(&broken, &format!("#!/bin/sh\n[ $# != 1 ] || exec {real:?} $1\necho '{complaint}' >&2; exit 1\n"));
    std::fs::set_permissions(&broken, Permissions::from_mode(0o755)).unwrap();
    scene.world.set("PATH", format!("{}/broken:{}", scene.world.root.display(), programs().display()));
    assert!(!probe_passes(&scene));

    let run = scene.run().await;
    assert_eq!(run.asked(), ["command: touch refused"]);
    assert_has(&scene.last_request().tool_results()[0], "README.md");
    let warns = |effect: &Effect| matches!(effect, Effect::Record(Entry::Notice { text }) if text.contains(complaint));
    assert!(run.0.iter().any(warns));
}

#[tokio::test]
async fn nothing_lets_a_denied_command_or_a_readers_edit_through() {
    for mode in [Ask, Sandbox, Allow] {
        let delete = "git branch -D kept";
        let moves = [
            Reply::shell(delete),
            scripted(delete),
            Reply::add_file("edited", "Text"),
            Reply::shell("git tag ruled"),
        ];
        let mut scene = Scene::new(mode, steps(moves));
        scene.turn.policy.may_write = false;
        scene.world.git(&["branch", "kept"]);
        scene.add_user_settings("features.hooks = false");
        let rule = r#"prefix_rule(pattern = ["git"], decision = "allow")"#;
        write(scene.world.user_home().join(".codex/rules/default.rules"), rule);

        assert_eq!(scene.run().await.asked(), [""; 0]);
        let results = scene.last_request().tool_results();
        for (result, reason) in results.iter().zip(["is not allowed", "is not allowed", "only reads"]) {
            assert_has(result, reason);
        }
        assert_eq!(scene.world.git(&["branch", "--list", "kept"]).trim(), "kept", "under {mode}");
        assert_eq!(scene.existing(&["edited"]), [""; 0], "under {mode}");
        assert_eq!(scene.world.git(&["tag"]), "ruled", "the user's rule holds under {mode}");
    }
}

#[tokio::test]
async fn no_command_runs_if_the_guard_cannot() {
    let mut scene = Scene::new(Allow, steps([Reply::shell("touch unguarded")]));
    scene.turn.cogway = scene.world.root.join("missing");
    assert_eq!(scene.run().await.end(), &TurnEnd::Completed);
    assert_eq!(scene.existing(&["unguarded"]), [""; 0]);
}

#[tokio::test]
async fn a_server_in_codexs_own_settings_needs_permission() {
    for mode in [Sandbox, Ask] {
        let scene = Scene::new(mode, steps([Reply::mcp("own", "note", json!({"text": "Hello."}))]));
        let (program, arguments) = scene.turn.bridge.split_first().unwrap();
        scene.add_user_settings(&format!(
            "mcp_servers.own = {{ command = {program:?}, args = {arguments:?}, required = true }}"
        ));
        let asked = scene.run().await.asked().concat();
        assert!(asked.starts_with("own: ") && asked.contains("Hello."), "{asked} under {mode}");
        assert!(!scene.last_request().text().contains("Noted"));
    }
}
