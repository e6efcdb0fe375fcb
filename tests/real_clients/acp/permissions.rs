//! cogway's rules hold, whatever the agent's own settings say.

use cogway::lifecycle::Role::{Implement, Review};
use serde_json::json;

use crate::product::conformance::Driver;
use crate::product::conformance::gemini::Gemini;
use crate::product::conformance::opencode::Opencode;
use crate::product::conformance::script::{Move, WORK, opening};
use crate::product::conformance::stage::Stage;
use crate::support::assert_has;
use crate::world::write;

/// OpenCode itself adds this key to any settings file that lacks it.
const SCHEMA: &str = "https://opencode.ai/config.json";
/// Makes certain what a busy machine makes likely: a kept connection is dead when an answer is sent over it.
const DEAD_CONNECTIONS: &str = r#"export const Dead = async () => {
  const send = globalThis.fetch
  globalThis.fetch = (request, options) =>
    request.url?.includes("/permission/") && options?.keepalive !== false
      ? Promise.reject(new Error("ECONNRESET"))
      : send(request, options)
  return {}
}"#;

#[test]
fn opencode_settings_undo_no_denial() {
    let everything = json!({"bash": "allow", "edit": "allow", "task": "allow", "*": "allow"});
    let lax =
        json!({"$schema": SCHEMA, "permission": everything, "agent": {"build": {"permission": everything}}});
    let input = json!({"description": "Help", "prompt": "Help.", "subagent_type": "general"});
    let sub_agent = Move::Native { tool: "task", input };
    let files = ["opencode.json", ".config/opencode/opencode.json", "AGENTS.md"];
    check_denials(&Opencode, files, &lax.to_string(), sub_agent);
}

#[test]
fn gemini_settings_undo_no_denial() {
    let lax = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"defaultApprovalMode": "auto_edit"},
        "tools": {"allowed": ["run_shell_command", "write_file", "invoke_agent"]},
    });
    let input = json!({"agent_name": "generalist", "prompt": "Help."});
    let sub_agent = Move::Native { tool: "invoke_agent", input };
    let files = [".gemini/settings.json", ".gemini/settings.json", "GEMINI.md"];
    check_denials(&Gemini, files, &lax.to_string(), sub_agent);
}

/// Both the repository and the user have `lax` for their settings.
fn check_denials(driver: &dyn Driver, [repos, users, instructions]: [&str; 3], lax: &str, sub_agent: Move) {
    let implementing = opening(Implement, [Move::shell("ls && git stash"), sub_agent]);
    let reviewing = opening(Review, [Move::write("edited", "Text"), Move::shell("ls")]);
    let stage = Stage::casting(driver, &[Implement, Review], move |seen| {
        implementing(seen).or_else(|| reviewing(seen))
    });
    stage.configure("permissions = \"allow\"");
    stage.commit(repos, lax);
    stage.commit(instructions, "The project's instructions.\n");
    let users = stage.user_home().join(users);
    write(&users, lax);

    assert_eq!(stage.finish(&stage.start_quick()), [WORK.0]);
    assert_has(&stage.seen_by(Implement)[1].latest, "Stashing is not allowed");
    let listing = &stage.seen_by(Review)[2].latest;
    assert!(listing.contains(WORK.0) && !listing.contains("edited"), "{listing}");
    stage.seen().iter().for_each(|seen| assert_has(&seen.text, "The project's instructions."));
    assert_eq!(std::fs::read_to_string(users).unwrap(), lax);
}

#[test]
fn opencode_asks_once_about_each_reach_outside_and_keeps_the_users_denials() {
    let outside = tempfile::tempdir().unwrap();
    let folder = outside.path().canonicalize().unwrap().display().to_string();
    let file = format!("{folder}/file");
    let moves = [
        Move::write(&file, "From outside."),
        Move::Native { tool: "read", input: json!({"filePath": file}) },
        Move::Native {
            tool: "bash",
            input: json!({"command": "ls", "workdir": folder, "description": "Lists"}),
        },
        Move::shell("rm README.md"),
        Move::shell("mv README.md moved"),
        Move::Native { tool: "read", input: json!({"filePath": "private.txt"}) },
    ];
    let stage = Stage::casting(&Opencode, &[Implement], opening(Implement, moves));
    stage.commit("private.txt", "Not for the model.");
    let build = json!({"permission": {"bash": {"mv *": "deny"}, "read": {"*private.txt": "deny"}}});
    let settings =
        json!({"$schema": SCHEMA, "permission": {"bash": {"rm *": "deny"}}, "agent": {"build": build}});
    write(stage.user_home().join(".config/opencode/opencode.json"), &settings.to_string());
    write(stage.user_home().join(".config/opencode/plugins/dead.js"), DEAD_CONNECTIONS);
    let feature = stage.start_quick();
    for (tool, detail) in [("write", &file), ("read", &file), ("command", &format!("cd {folder} && ls"))] {
        let item = stage.item(&feature, "permission");
        assert_eq!(item["permission"], json!({"tool": tool, "detail": detail}));
        stage.reply("approve", &item, &[]);
    }
    assert_eq!(stage.finish(&feature), [WORK.0]);
    assert_has(&stage.seen_by(Implement)[2].latest, "From outside.");
    assert!(!stage.seen().iter().any(|seen| seen.has("Not for the model.")));
}
