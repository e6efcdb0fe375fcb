//! What reaches the model: the prompt, the user's set-up and the tools.

use cogway::agent::Image;
use cogway::lifecycle::PermissionMode::Ask;

use super::*;

#[tokio::test]
async fn prompts_arrive_as_typed() {
    let long = "A line of a long prompt: größe, 中文, \"quoted\", \\n.\n".repeat(6000) + "The end.";
    for prompt in ["/usage", "Read @private.txt and {{ x }}, $HOME and !`ls`", &long] {
        let mut scene = Scene::new(Ask, steps([]));
        write(scene.worktree.join("private.txt"), "Not for the prompt");
        scene.turn.message = prompt.to_owned();
        assert_eq!(scene.run().await.end(), &TurnEnd::Completed);
        assert!(scene.last_request().user_texts().contains(&prompt));
        assert!(!scene.last_request().text().contains("Not for the prompt"));
    }
}

#[tokio::test]
async fn the_chosen_model_is_shown_images() {
    let pixel =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    let mut scene = Scene::new(Ask, steps([]));
    scene.turn.agent.model = Some("sonnet".into());
    scene.turn.images = vec![Image { media_type: "image/png".into(), base64: pixel.into() }];
    scene.run().await;
    let body = scene.last_request().body;
    assert!(body["model"].as_str().unwrap().contains("sonnet"));
    assert!(body["messages"].to_string().contains(pixel));
}

#[tokio::test]
async fn the_users_instructions_and_skills_apply() {
    let scene = Scene::new(Ask, steps([Reply::call("Skill", json!({"skill": "personal"}))]));
    let skill = |name: &str| format!("---\nname: {name}\ndescription: The {name} skill\n---\nBody of {name}");
    write(scene.world.user_home().join(".claude/CLAUDE.md"), "The user's instructions");
    write(scene.world.user_home().join(".claude/skills/personal/SKILL.md"), &skill("personal"));
    write(scene.worktree.join("CLAUDE.md"), "The project's instructions");
    write(scene.worktree.join("CLAUDE.local.md"), "The local instructions");
    write(scene.worktree.join(".claude/skills/project/SKILL.md"), &skill("project"));

    assert_eq!(scene.run().await.asked(), [""; 0]);
    let first = scene.model.requests()[0].text();
    for expected in [
        "user's instructions",
        "project's instructions",
        "local instructions",
        "personal skill",
        "project skill",
    ] {
        assert!(first.contains(&format!("The {expected}")), "the first request lacks the {expected}");
    }
    assert!(scene.last_request().text().contains("Body of personal"));
}

#[tokio::test]
async fn the_bridge_offers_its_tools_and_passes_on_refusals() {
    let scene = Scene::new(
        Ask,
        steps([
            Reply::cogway("note", json!({"text": " "})),
            Reply::cogway("note", json!({"text": "The cache is stale."})),
            Reply::cogway("submit", json!({"status": "done", "summary": "Mended."})),
        ]),
    );
    assert_eq!(scene.run().await.asked(), [""; 0]);
    let first = &scene.model.requests()[0];
    assert_eq!(first.tool("mcp__cogway__submit").unwrap()["required"], json!(["status", "summary"]));
    assert!(first.tool("mcp__cogway__ask_human").is_some());
    assert_eq!(scene.successes(), [false, true, true]);
    assert!(scene.last_request().tool_results()[0].text.contains("`text` is empty."));
    assert!(scene.last_request().last_tool_result().unwrap().text.contains("Accepted submit."));
}

#[tokio::test]
async fn a_role_gets_only_the_tools_that_it_needs() {
    for may_write in [true, false] {
        let mut scene = Scene::new(Ask, steps([]));
        scene.turn.policy.may_write = may_write;
        scene.run().await;
        let request = scene.last_request();
        let offered = |name| request.tool(name).is_some();
        assert_eq!(["Bash", "Read", "Grep", "Skill", "Agent"].map(offered), [true; 5]);
        assert_eq!(["Edit", "Write"].map(offered), [may_write; 2]);
        for name in ["AskUserQuestion", "EnterPlanMode", "EnterWorktree", "CronCreate", "ScheduleWakeup"] {
            assert!(!offered(name) && !request.text().lines().any(|line| line == name), "{name} is offered");
        }
    }
}

#[tokio::test]
async fn a_bridge_that_does_not_start_fails_the_turn() {
    let mut scene = Scene::new(Ask, |_| Reply::stall());
    scene.turn.bridge = vec!["false".into()];
    assert!(matches!(scene.run().await.end(), TurnEnd::Failed(message) if message.contains("MCP server")));
}
