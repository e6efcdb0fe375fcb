//! The recordings are the output of Claude Code 2.1.358 in `tests/real_clients`, trimmed.
//! `MESSAGE` stands for the id of the prompt.

use serde_json::Value;

use super::*;
use crate::job::Policy;
use crate::lifecycle::{Agent, AgentKind, Permission, PermissionMode, Usage, Usd};

const BACKGROUND: &str = include_str!("recordings/background.jsonl");
const INTERRUPT: &str = include_str!("recordings/interrupt.jsonl");
const REFUSED_KEY: &str = include_str!("recordings/refused-key.jsonl");
const USAGE_LIMIT: &str = include_str!("recordings/usage-limit.jsonl");

struct Replay {
    claude: Claude,
    prompt_id: String,
    lines: std::str::Lines<'static>,
    effects: Vec<Effect>,
}

impl Replay {
    fn new(mode: PermissionMode, recording: &'static str) -> Self {
        let agent = Agent::new("claude", AgentKind::Claude, vec!["agent".into()]);
        let policy = Policy { mode, may_write: true, worktree: "/worktree".into(), ..Policy::default() };
        let turn = Turn::new(agent, "Begin.", policy, Usd::dollars(1), vec!["bridge".into()]);
        let mut claude = Claude::new(turn).unwrap();
        let effects = claude.open();
        let prompt_id = sent(&effects).pop().unwrap()["uuid"].as_str().unwrap().to_owned();
        Self { claude, prompt_id, lines: recording.lines(), effects }
    }

    /// Plays up to and including the next line that holds `text`.
    fn until(&mut self, text: &str) -> &mut Self {
        while !self.step().expect("the recording ended").contains(text) {}
        self
    }

    fn finish(&mut self) -> &mut Self {
        while self.step().is_some() {}
        self
    }

    fn step(&mut self) -> Option<&'static str> {
        let line = self.lines.next()?;
        self.effects.extend(self.claude.on_line(&line.replace("MESSAGE", &self.prompt_id)));
        Some(line)
    }

    fn ends(&self) -> Vec<TurnEnd> {
        let end = |effect: &Effect| if let Effect::Ended(end) = effect { Some(end.clone()) } else { None };
        self.effects.iter().filter_map(end).collect()
    }

    /// The cost in dollars, and whether it is complete.
    fn cost(&self) -> (f64, bool) {
        let cost = |effect: &Effect| match *effect {
            Effect::Usage(Usage { cost, complete, .. }) => Some((cost.into(), complete)),
            _ => None,
        };
        self.effects.iter().rev().find_map(cost).unwrap()
    }
}

fn sent(effects: &[Effect]) -> Vec<Value> {
    let parse = |effect: &Effect| match effect {
        Effect::Send(line) => Some(serde_json::from_str(line).unwrap()),
        _ => None,
    };
    effects.iter().filter_map(parse).collect()
}

#[test]
fn background_work_keeps_the_turn_open() {
    let mut replay = Replay::new(PermissionMode::Allow, BACKGROUND);
    assert_eq!(replay.until(r#""state":"idle""#).ends(), []);
    assert!(replay.claude.tool_running());
    assert_eq!(replay.until(r#""tasks":[]"#).until(r#""type":"result""#).ends(), []);
    assert_eq!(replay.finish().ends(), [TurnEnd::Completed]);
    assert!(!replay.claude.tool_running());
    assert_eq!(replay.claude.tell("Too late."), None);
}

#[test]
fn the_cost_is_incomplete_between_the_models_work_and_its_price() {
    let mut replay = Replay::new(PermissionMode::Allow, BACKGROUND);
    assert_eq!(replay.until(r#""subtype":"init""#).cost(), (0.0, true));
    assert_eq!(replay.until("message_start").cost(), (0.0, false));
    assert_eq!(replay.until(r#""type":"result""#).cost(), (0.012, true));
    assert_eq!(replay.until("message_start").cost(), (0.012, false));
    assert_eq!(replay.finish().cost(), (0.024, true));
}

#[test]
fn a_tell_that_claude_has_not_taken_up_keeps_the_turn_open() {
    let mut replay = Replay::new(PermissionMode::Allow, BACKGROUND);
    replay.until("Done.").claude.tell("One more thing.").unwrap();
    assert_eq!(replay.finish().ends(), []);
}

#[test]
fn an_interrupt_does_not_wait_for_background_work() {
    let mut replay = Replay::new(PermissionMode::Allow, BACKGROUND);
    let effects = replay.until(r#""state":"idle""#).claude.interrupt().unwrap();
    assert_eq!(effects.last(), Some(&Effect::Ended(TurnEnd::Interrupted)));
}

#[test]
fn a_withdrawn_request_takes_no_decision() {
    let mut replay = Replay::new(PermissionMode::Ask, INTERRUPT);
    let asked = Effect::Ask { request: 1, permission: Permission::command("touch a") };
    assert_eq!(replay.until("can_use_tool").effects.last(), Some(&asked));
    replay.claude.interrupt().unwrap();
    assert_eq!(replay.until("control_cancel_request").effects.last(), Some(&Effect::Withdraw { request: 1 }));
    assert_eq!(replay.claude.on_decision(1, Ok(())), []);
    assert_eq!(replay.finish().ends(), [TurnEnd::Interrupted]);
}

#[test]
fn a_usage_limit_leaves_a_conversation_to_resume() {
    let mut replay = Replay::new(PermissionMode::Ask, USAGE_LIMIT);
    let ends = replay.finish().ends();
    assert!(matches!(ends[..], [TurnEnd::Unavailable(Unavailable::UsageLimit { resets_at: Some(_) })]));
    assert!(replay.effects.contains(&Effect::Conversation("conversation".into())));
}

#[test]
fn a_refused_key_is_retried_once() {
    let mut replay = Replay::new(PermissionMode::Ask, REFUSED_KEY);
    let interrupted =
        |replay: &Replay| sent(&replay.effects).iter().any(|line| line["request"]["subtype"] == "interrupt");
    assert!(!interrupted(replay.until("api_retry")));
    assert!(interrupted(replay.until("api_retry")));
    assert!(matches!(replay.finish().ends()[..], [TurnEnd::Unavailable(Unavailable::LoggedOut { .. })]));
    assert_eq!(replay.cost(), (0.0, true));
    assert!(!replay.effects.iter().any(|effect| matches!(effect, Effect::Conversation(_))));
}

#[test]
fn unknown_events_are_ignored_and_other_lines_are_output() {
    let mut claude = Replay::new(PermissionMode::Ask, "").claude;
    for line in [r#"{"type":"new"}"#, r#"{"type":"system","subtype":"new"}"#, r#"{"type":"assistant"}"#, "{}"]
    {
        assert_eq!(claude.on_line(line), [], "{line}");
    }
    for line in ["direnv: loading", "42", r#"{"type":"user","message":{"content":"cut sho"#] {
        assert_eq!(claude.on_line(line), [Effect::Record(Entry::Output { text: line.into() })]);
    }
}

#[test]
fn a_request_that_was_cut_short_is_denied() {
    for (subtype, verdict) in
        [("hook_callback", "/hookSpecificOutput/permissionDecision"), ("can_use_tool", "/behavior")]
    {
        let line = INTERRUPT.lines().find(|line| line.contains(subtype)).unwrap();
        let effects = Replay::new(PermissionMode::Allow, "").claude.on_line(&line[..line.len() - 10]);
        let answer = &sent(&effects)[0]["response"];
        assert_eq!(answer["request_id"], serde_json::from_str::<Value>(line).unwrap()["request_id"]);
        assert_eq!(answer["response"].pointer(verdict).unwrap(), "deny");
    }
}

#[test]
fn a_long_tool_result_keeps_both_ends() {
    let content = format!("start {} end", "中".repeat(100_000));
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": content, "is_error": true});
    let line = json!({"type": "user", "message": {"content": [result]}}).to_string();
    let effects = Replay::new(PermissionMode::Ask, "").claude.on_line(&line);
    let [Effect::Record(Entry::ToolResult { text, failed: true })] = &effects[..] else {
        panic!("{effects:?}")
    };
    assert!(text.len() < 5000 && text.starts_with("start 中") && text.ends_with("中 end"));
}
