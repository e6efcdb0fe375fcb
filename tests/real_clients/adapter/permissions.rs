//! The three permission modes, and the user's own rules.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use cogway::job::Entry;
use cogway::lifecycle::PermissionMode::{Allow, Ask, Sandbox};

use super::*;

const LOOP: &str = "for name in $(echo a b); do touch $name; done";

fn unsandboxed(command: &str) -> Reply {
    Reply::call("Bash", json!({"command": command, "dangerouslyDisableSandbox": true}))
}

fn write_file(path: &str) -> Reply {
    Reply::call("Write", json!({"file_path": path, "content": "Text"}))
}

#[tokio::test]
async fn ask_passes_checks_reads_and_edits_and_asks_for_the_rest() {
    let mut scene = Scene::new(
        Ask,
        steps([
            Reply::bash("sh check.sh one"),
            Reply::bash("git log --oneline | head -1"),
            write_file("new.txt"),
            Reply::call("Read", json!({"file_path": "../../documents/plan.md"})),
            Reply::bash("touch granted"),
            Reply::bash("touch approved"),
            Reply::bash("ls && touch refused"),
            write_file("../outside"),
        ]),
    );
    write(scene.worktree.join("check.sh"), "true");
    write(scene.world.root.join("documents/plan.md"), "A plan");
    scene.user_settings(json!({"sandbox": {"enabled": true, "autoAllowBashIfSandboxed": true}}));
    scene.turn.policy.readable = vec![scene.world.root.join("documents")];
    scene.turn.policy.checks = vec!["sh check.sh".into()];
    scene.turn.policy.granted = vec![Permission::command("touch granted")];

    let run = scene
        .run_with(|adapter, effect| match effect {
            Effect::Ask { request: 1, .. } => adapter.on_decision(1, Ok(())),
            Effect::Ask { request, .. } => adapter.on_decision(*request, Err("Not that one.".into())),
            _ => Vec::new(),
        })
        .await;
    let outside = format!("write: {}", scene.world.root.join("trees/outside").display());
    assert_eq!(run.asked(), ["command: touch approved", "command: ls && touch refused", &outside]);
    assert_eq!(scene.successes(), [true, true, true, true, true, true, false, false]);
    assert!(scene.last_request().last_tool_result().unwrap().text.contains("Not that one."));
    let exists = |name| scene.worktree.join(name).exists();
    assert_eq!(["new.txt", "granted", "approved", "refused"].map(exists), [true, true, true, false]);
    assert_eq!(scene.world.git(&["status", "--porcelain", "--ignored"]), "");
}

#[tokio::test]
async fn allow_asks_for_nothing() {
    let scene =
        Scene::new(Allow, steps([Reply::bash(LOOP), Reply::bash("touch ../one"), write_file("../two")]));
    assert_eq!(scene.run().await.asked(), [""; 0]);
    assert!(["a", "../one", "../two"].iter().all(|name| scene.worktree.join(name).exists()));
}

#[tokio::test]
async fn the_sandbox_confines_commands_and_asks_before_one_leaves_it() {
    let scene = Scene::new(
        Sandbox,
        steps([
            Reply::bash("touch inside"),
            Reply::bash(LOOP),
            Reply::bash("cd . && NAME=c sh -c 'touch $NAME' > log; cat <<END > d\n$(pwd)\nEND"),
            Reply::bash("git add inside && git commit -m Work"),
            Reply::bash("touch ../escaped"),
            Reply::bash("for name in $(echo ../escaped); do touch $name; done"),
            unsandboxed("touch ../escaped"),
            unsandboxed(LOOP),
        ]),
    );
    assert_eq!(scene.run().await.asked(), ["command: touch ../escaped", &format!("command: {LOOP}")]);
    assert_eq!(scene.successes(), [true, true, true, true, false, false, false, false]);
    assert!(!scene.worktree.join("../escaped").exists());
    let status = scene.world.git(&["-C", scene.worktree.to_str().unwrap(), "status", "--porcelain"]);
    assert_eq!(status, "?? a\n?? b\n?? c\n?? d\n?? log");
}

#[tokio::test]
async fn a_command_that_the_user_excludes_from_the_sandbox_is_asked() {
    let scene = Scene::new(Sandbox, steps([Reply::bash("touch ../escaped")]));
    scene.user_settings(json!({"sandbox": {"excludedCommands": ["touch *"]}}));
    assert_eq!(scene.run().await.asked(), ["command: touch ../escaped"]);
}

#[tokio::test]
async fn the_sandbox_asks_before_a_command_reaches_the_network() {
    let mut scene = Scene::new(Sandbox, steps([Reply::bash("sh fetch.sh")]));
    write(
        scene.worktree.join("fetch.sh"),
        &format!("no_proxy= NO_PROXY= git ls-remote {}/project", scene.model.url),
    );
    assert_eq!(scene.run().await.asked(), ["network: 127.0.0.1"]);
    scene.turn.sandbox.network = true;
    assert!(scene.run().await.asked().is_empty());
}

#[tokio::test]
async fn the_sandbox_opens_to_the_folders_that_the_user_names() {
    let mut scene =
        Scene::new(Sandbox, steps(["touch ../../cache/file", "touch ../../file"].map(Reply::bash)));
    std::fs::create_dir(scene.world.root.join("cache")).unwrap();
    scene.turn.sandbox.writable = ["cache", "missing"].map(|folder| scene.world.root.join(folder)).into();
    assert!(scene.run().await.asked().is_empty());
    assert_eq!(scene.successes(), [true, false]);
}

#[tokio::test]
async fn rust_and_node_projects_are_tested_in_the_sandbox_with_no_prompt() {
    let mut scene = Scene::new(Sandbox, steps(["cargo test", "node --test"].map(Reply::bash)));
    scene.world.set("PATH", format!("{0}:{0}/../toolchain", programs().display()));
    write(
        scene.worktree.join("Cargo.toml"),
        "[package]\nname = \"tiny\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
    );
    write(scene.worktree.join("src/lib.rs"), "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n");
    write(
        scene.worktree.join("a.test.js"),
        "require('node:test')('adds', () => require('assert').equal(1 + 1, 2));\n",
    );
    assert!(scene.run().await.asked().is_empty());
    assert_eq!(scene.successes(), [true, true]);
}

#[tokio::test]
async fn with_no_sandbox_commands_are_treated_as_under_ask() {
    let mut scene =
        Scene::new(Sandbox, steps([Reply::bash("ls"), Reply::bash("touch a"), Reply::bash(LOOP)]));
    let bare = scene.world.root.join("bare");
    std::fs::create_dir(&bare).unwrap();
    for name in ["sh", "bash", "env", "git", "ls", "touch"] {
        std::os::unix::fs::symlink(programs().join(name), bare.join(name)).unwrap();
    }
    scene.world.set("PATH", bare.to_str().unwrap());

    let run = scene.run().await;
    assert_eq!(run.asked(), ["command: touch a", &format!("command: {LOOP}")]);
    assert_eq!(scene.successes(), [true, false, false]);
    let warns =
        |effect: &&Effect| matches!(effect, Effect::Record(Entry::Notice { text }) if text.contains("bwrap"));
    assert_eq!(run.0.iter().filter(warns).count(), 1);
}

#[tokio::test]
async fn a_sandbox_that_cannot_start_is_given_up() {
    let mut scene = Scene::new(Sandbox, steps(["ls", "ls", "touch a", LOOP].map(Reply::bash)));
    let broken = scene.world.root.join("broken/bwrap");
    write(&broken, "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n");
    std::fs::set_permissions(&broken, Permissions::from_mode(0o755)).unwrap();
    scene.world.set("PATH", format!("{}/broken:{}", scene.world.root.display(), programs().display()));

    assert_eq!(scene.run().await.asked(), ["command: touch a", &format!("command: {LOOP}")]);
    assert_eq!(scene.successes(), [false, true, false, false]);
}

/// The placeholders are there for as long as a sandboxed command runs, which is how a kill leaves them.
#[tokio::test]
async fn the_sandboxs_placeholders_are_recognised_as_litter() {
    let scene =
        Scene::new(Sandbox, steps([Reply::bash("touch .empty; until test -e go; do sleep 0.05; done")]));
    let lock = scene.world.repo.join(".git/config.lock");
    let status = || scene.world.git(&["-C", scene.worktree.to_str().unwrap(), "status", "--porcelain"]);
    let observe = async {
        while !scene.worktree.join(".empty").exists() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let before = (status().contains(".bashrc"), lock.exists());
        agent::remove_litter(AgentKind::Claude, &scene.worktree, lock.parent().unwrap()).unwrap();
        let after = (status(), lock.exists());
        write(scene.worktree.join("go"), "");
        (before, after)
    };
    let (_, observed) = tokio::join!(scene.run(), tokio::time::timeout(DEADLINE, observe));
    assert_eq!(observed.unwrap(), ((true, true), ("?? .empty".to_owned(), false)));
}

#[tokio::test]
async fn the_users_rules_apply_in_a_worktree() {
    let commands = ["git tag user", "git tag local", "git tag other", "ls"];
    let scene = Scene::new(Ask, steps(commands.map(Reply::bash)));
    scene.user_settings(json!({"permissions": {"allow": ["Bash(git tag user)"], "deny": ["Bash(ls)"]}}));
    let local = json!({"permissions": {"allow": ["Bash(git tag local)"]}}).to_string();
    write(scene.world.repo.join(".claude/settings.local.json"), &local);

    assert_eq!(scene.run().await.asked(), ["command: git tag other"]);
    assert_eq!(scene.successes(), [true, true, false, false]);
}

#[tokio::test]
async fn nothing_lets_a_denied_command_through() {
    for mode in [Ask, Sandbox, Allow] {
        let scene = Scene::new(mode, |request| match request.step() {
            0 if request.user_texts().contains(&"Help.") => Reply::bash("git branch -D kept"),
            0 => Reply::bash("ls && git branch -D kept"),
            1 if request.user_texts().contains(&"Begin.") => {
                Reply::call("Agent", json!({"description": "Help", "prompt": "Help."}))
            }
            _ => Reply::say("Done."),
        });
        scene.world.git(&["branch", "kept"]);
        scene.user_settings(json!({"permissions": {"allow": ["Bash"]}, "disableAllHooks": true}));

        let run = scene.run().await;
        let denial = |effect: &&Effect| matches!(effect, Effect::Record(Entry::ToolResult { text, failed: true }) if text.contains("not allowed"));
        assert_eq!(run.0.iter().filter(denial).count(), 2, "under {mode}");
        assert_eq!(scene.world.git(&["branch", "--list", "kept"]).trim(), "kept");
    }
}
