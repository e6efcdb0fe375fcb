//! What reaches the model, what is counted, and how a turn ends.

use cogway::agent::Image;
use cogway::config::McpServer;
use cogway::lifecycle::PermissionMode::{Ask, Sandbox};
use cogway::lifecycle::{Quota, Tokens, Unavailable};
use jiff::Timestamp;

use super::*;

const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn tokens(run: &Run) -> Tokens {
    run.all(|effect| if let Effect::Tokens(tokens) = effect { Some(*tokens) } else { None }).pop().unwrap()
}

fn cost_of(replies: u64) -> Tokens {
    Tokens { input: 1000 * replies, cached_input: 400 * replies, output: 100 * replies, complete: true }
}

#[tokio::test]
async fn the_model_gets_the_turn_the_users_set_up_and_the_right_tools() {
    let mut scene = Scene::new(Sandbox, steps([Reply::mcp("tracker", "note", json!({"text": "Hello."}))]));
    scene.turn.message = format!("/review @README.md {{{{ x }}}} {}", "long ".repeat(60_000));
    scene.turn.agent.model = Some("gpt-6.3-astra".into());
    scene.turn.agent.effort = Some("high".into());
    scene.turn.images = vec![Image { media_type: "image/png".into(), base64: PIXEL.into() }];
    let gated = ["sh", "-c", r#"[ "$SECRET" = sesame ] && exec "$@""#, "sh"].map(String::from);
    let command = [&gated[..], &scene.turn.bridge].concat();
    scene.turn.servers =
        vec![McpServer { name: "tracker".into(), command, env: [("SECRET".into(), "sesame".into())].into() }];
    write(scene.worktree.join("AGENTS.md"), "The project's advice.");
    write(scene.world.user_home().join(".codex/AGENTS.md"), "The user's advice.");

    let run = scene.run().await;
    assert_eq!((run.end(), run.asked().len()), (&TurnEnd::Completed, 0));
    let request = scene.model.requests().remove(0);
    for text in [&scene.turn.message, "The project's advice.", "The user's advice."] {
        assert!(request.text().contains(text));
    }
    assert_eq!([&request.body["model"], &request.body["reasoning"]["effort"]], ["gpt-6.3-astra", "high"]);
    assert!(request.body.to_string().contains("data:image/png;base64,"));
    let tools = request.tools().join(" ");
    assert_has(&tools, "mcp__cogway.submit");
    assert_has(&tools, "mcp__tracker.note");
    assert!(!tools.contains("request_user_input") && !tools.contains("spawn_agent"), "{tools}");
    assert_has(&scene.last_request().latest(), "Noted: Hello.");
    assert!(!format!("{:?}", cogway::agent::adapter(scene.turn).unwrap().launch()).contains("sesame"));
}

#[tokio::test]
async fn a_resumed_turn_counts_its_own_tokens_and_follows_its_own_settings() {
    let resets_at = Timestamp::from_second(2_000_000_000).unwrap();
    let mut scene = Scene::new(Sandbox, move |request| match request.latest() {
        latest if latest.ends_with("Begin.\n") => Reply::shell("true"),
        latest if latest.ends_with("Go on.\n") => Reply::shell("touch refused"),
        _ => Reply::say("Done.").quota(40, resets_at),
    });
    let first = scene.run().await;
    assert_eq!(tokens(&first), cost_of(2));
    assert!(first.0.contains(&Effect::Quota(Quota { used_percent: 40, resets_at: Some(resets_at) })));
    assert!(first.0.iter().any(|effect| matches!(effect, Effect::Context { used: 1100, window: 100_000.. })));

    scene.turn.resume = first.conversation();
    scene.turn.message = "Go on.".into();
    scene.turn.policy.mode = Ask;
    scene.turn.agent.model = Some("gpt-5.5".into());
    let second = scene.run().await;
    assert_eq!(second.asked(), ["command: touch refused"]);
    // One more call, since Codex summarises the conversation for this other model.
    assert_eq!((tokens(&second), second.conversation()), (cost_of(3), first.conversation()));
    assert_eq!(scene.last_request().body["model"], "gpt-5.5");

    for unknown in ["01a2ae30-0000-7000-8000-000000000000", "another agent's id"] {
        scene.turn.resume = Some(unknown.into());
        assert_eq!(scene.run().await.end(), &TurnEnd::UnknownConversation);
    }
}

#[tokio::test]
async fn an_interruption_ends_a_turn_that_waits_for_a_person() {
    let scene = Scene::new(Ask, steps([Reply::shell("touch never")]));
    let run = scene
        .run_with(|adapter, effect| match effect {
            Effect::Ask { .. } => adapter.interrupt().unwrap(),
            _ => Vec::new(),
        })
        .await;
    assert_eq!(run.end(), &TurnEnd::Interrupted);
    assert!(run.conversation().is_some());
    assert_eq!(scene.existing(&["never"]), [""; 0]);
}

#[tokio::test]
async fn a_service_that_is_down_is_an_outage() {
    let scene = Scene::new(Ask, |_| Reply::error(500, "server_error"));
    let is_outage = |run: Run| matches!(run.end(), TurnEnd::Unavailable(Unavailable::Outage { .. }));
    assert!(is_outage(scene.run().await));

    // Left to itself, Codex would try for ever to connect.
    let Scene { world, model, turn, .. } = scene;
    drop(model);
    assert!(is_outage(harness::run(&world, &turn, harness::deny).await));
}

#[tokio::test]
async fn a_turn_does_not_start_without_the_bridge() {
    let mut scene = Scene::new(Ask, steps([]));
    scene.turn.bridge = vec!["false".into()];
    assert!(matches!(scene.run().await.end(), TurnEnd::Failed(why) if why.contains("cogway")));
    assert!(scene.model.requests().is_empty());
}
