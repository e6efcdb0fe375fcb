//! When and how a turn ends, and what it cost.

use cogway::job::Entry;
use cogway::lifecycle::PermissionMode::{Allow, Ask};
use cogway::lifecycle::Unavailable;

use super::*;

/// The usage of so many replies of the default size.
fn replies(count: u64) -> Usage {
    let cost = Usd::try_from(0.006 * count as f64).unwrap();
    Usage { cost, complete: true, input_tokens: 1000 * count, output_tokens: 100 * count }
}

fn said(text: &str) -> Effect {
    Effect::Record(Entry::Text { text: text.to_owned() })
}

#[tokio::test]
async fn a_resumed_turn_remembers_and_counts_only_its_own_cost() {
    let mut scene = Scene::new(Ask, steps([Reply::say("First.").tokens(100_000, 100), Reply::bash("ls")]));
    scene.turn.resume = scene.run().await.conversation();
    scene.turn.message = "Go on.".into();
    scene.turn.budget = Usd::cents(10);

    let run = scene.run().await;
    assert_eq!((run.end(), run.usage()), (&TurnEnd::Completed, replies(2)));
    assert_eq!(run.conversation(), scene.turn.resume);
    assert!(["Begin.", "First.", "Go on."].iter().all(|text| scene.last_request().text().contains(text)));
}

#[tokio::test]
async fn a_running_turn_shows_the_least_that_it_has_cost() {
    let dear = |reply: Reply| reply.tokens(250_000, 0);
    let mut scene = Scene::new(Ask, steps([dear(Reply::say("First.")), dear(Reply::bash("sleep 600"))]));
    scene.turn.resume = scene.run().await.conversation();
    scene.turn.policy.mode = Allow;
    let so_far = Effect::Usage(Usage { cost: Usd::cents(99), ..Usage::default() });
    let run = scene
        .run_with(|adapter, effect| if *effect == so_far { adapter.interrupt().unwrap() } else { Vec::new() })
        .await;
    assert_eq!((run.end(), run.usage().cost), (&TurnEnd::Interrupted, Usd::dollars(1)));
}

#[tokio::test]
async fn an_unknown_conversation_is_named_and_costs_nothing() {
    let mut scene = Scene::new(Ask, steps([]));
    scene.turn.resume = Some(uuid::Uuid::new_v4().to_string());
    let run = scene.run().await;
    assert_eq!(
        (run.end(), run.usage(), run.conversation()),
        (&TurnEnd::UnknownConversation, replies(0), None)
    );
}

#[tokio::test]
async fn a_turn_lasts_until_its_background_command_is_over() {
    let waiting = json!({"command": "until test -e go; do sleep 0.05; done", "run_in_background": true});
    let script = [Reply::call("Bash", waiting), Reply::say("Waiting."), Reply::bash("touch afterwards")];
    let scene = Scene::new(Allow, steps(script));
    let run = scene
        .run_with(|adapter, effect| {
            if *effect == Effect::Usage(replies(2)) {
                assert!(adapter.tool_running());
                write(scene.worktree.join("go"), "");
            }
            Vec::new()
        })
        .await;
    assert_eq!(run.0[run.0.len() - 2..], [Effect::Usage(replies(4)), Effect::Ended(TurnEnd::Completed)]);
    assert!(scene.worktree.join("afterwards").exists());
}

#[tokio::test]
async fn a_turn_waits_and_pays_for_its_subagent() {
    let scene =
        Scene::new(Allow, |request| match (request.user_texts().contains(&"Help."), request.step()) {
            (false, 0) => Reply::call("Agent", json!({"description": "Help", "prompt": "Help."})),
            (false, _) => Reply::say("Waiting."),
            (true, 0) => Reply::bash("until test -e go; do sleep 0.05; done"),
            (true, _) => Reply::say("Helped."),
        });
    let run = scene
        .run_with(|_, effect| {
            if matches!(effect, Effect::Usage(usage) if usage.output_tokens > 0 && !usage.complete) {
                write(scene.worktree.join("go"), "");
            }
            Vec::new()
        })
        .await;
    assert_eq!(run.0[run.0.len() - 2..], [Effect::Usage(replies(5)), Effect::Ended(TurnEnd::Completed)]);
    assert!(scene.last_request().text().contains("Helped."));
}

#[tokio::test]
async fn a_tell_joins_the_turn_or_prolongs_it() {
    let during_tool = Effect::Record(Entry::ToolCall { tool: "Bash".into(), detail: "ls".into() });
    for moment in [during_tool, said("Finished.")] {
        let scene = Scene::new(Ask, steps([Reply::bash("ls"), Reply::say("Finished.")]));
        let tell = |adapter: &mut dyn Adapter, effect: &Effect| {
            if *effect == moment { adapter.tell("/also this").unwrap() } else { Vec::new() }
        };
        let run = scene.run_with(tell).await;
        let usage = replies(scene.model.requests().len() as u64);
        assert_eq!(run.0[run.0.len() - 2..], [Effect::Usage(usage), Effect::Ended(TurnEnd::Completed)]);
        assert!(scene.last_request().text().contains("/also this"));
    }
}

#[tokio::test]
async fn an_interrupt_withdraws_the_request_and_states_the_cost() {
    let scene = Scene::new(Ask, steps([Reply::bash("touch a")]));
    let run = scene
        .run_with(|adapter, effect| match effect {
            Effect::Ask { .. } => adapter.interrupt().unwrap(),
            _ => Vec::new(),
        })
        .await;
    assert_eq!((run.end(), run.usage()), (&TurnEnd::Interrupted, replies(1)));
    assert!(run.0.contains(&Effect::Withdraw { request: 1 }));
}

#[tokio::test]
async fn an_interrupt_at_the_very_start_ends_the_turn() {
    let scene = Scene::new(Ask, |_| Reply::stall());
    let run = scene.run_with(|adapter, _| adapter.interrupt().unwrap()).await;
    assert_eq!((run.end(), run.conversation()), (&TurnEnd::Interrupted, None));
}

#[tokio::test]
async fn a_response_that_is_broken_off_leaves_the_cost_incomplete() {
    let scene = Scene::new(Ask, |_| Reply::stall());
    let run = scene
        .run_with(|adapter, effect| match effect {
            Effect::Usage(Usage { complete: false, .. }) => adapter.interrupt().unwrap(),
            _ => Vec::new(),
        })
        .await;
    assert_eq!((run.end(), run.usage().complete), (&TurnEnd::Interrupted, false));
}

#[tokio::test]
async fn the_budget_ends_a_turn_after_the_response_that_passes_it() {
    let mut scene = Scene::new(Ask, |_| Reply::bash("ls"));
    scene.turn.budget = Usd::cents(2);
    let run = scene.run().await;
    assert_eq!((run.end(), run.usage()), (&TurnEnd::OutOfBudget, replies(4)));
}

#[tokio::test]
async fn a_refused_key_is_not_retried_for_minutes() {
    let scene = Scene::new(Ask, |_| Reply::error(401, "authentication_error", "The key is not valid."));
    let run = scene.run().await;
    assert!(matches!(run.end(), TurnEnd::Unavailable(Unavailable::LoggedOut { .. })));
    assert_eq!(run.usage(), replies(0));
    assert!(scene.model.requests().len() <= 3);
}

#[tokio::test]
async fn a_usage_limit_carries_its_reset_time() {
    let resets_at = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + 3600).unwrap();
    let mut scene = Scene::new(Ask, steps([Reply::bash("ls"), Reply::usage_limit(resets_at)]));
    scene.world.env.remove("ANTHROPIC_API_KEY");
    scene.world.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    let run = scene.run().await;
    assert_eq!(run.end(), &TurnEnd::Unavailable(Unavailable::UsageLimit { resets_at: Some(resets_at) }));
    assert_eq!(run.usage(), replies(1));
}

#[tokio::test]
async fn only_the_protocol_says_that_the_agent_is_unavailable() {
    let no_credit = "Your credit balance is too low to access the Anthropic API.";
    for (reply, expected) in [
        (Reply::error(529, "overloaded_error", "Overloaded"), "Unavailable(Outage"),
        (Reply::error(400, "invalid_request_error", no_credit), "Unavailable(Billing"),
        (Reply::error(400, "invalid_request_error", "Something else."), "Failed"),
        (Reply::say("API Error: 429 rate_limit_error. Usage limit reached. Please run /login"), "Completed"),
    ] {
        let mut scene = Scene::new(Ask, move |_| reply.clone());
        scene.world.set("CLAUDE_CODE_MAX_RETRIES", "0");
        let end = format!("{:?}", scene.run().await.end());
        assert!(end.starts_with(expected), "{end} is not {expected}");
    }
}
