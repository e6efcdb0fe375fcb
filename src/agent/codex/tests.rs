//! The recording is the output of Codex 0.177.3 in `tests/real_clients`, trimmed. In it a thread that has
//! had two replies is resumed, is summarised, runs one command and ends.

use jiff::Timestamp;

use super::*;
use crate::job::Policy;
use crate::lifecycle::{Agent, AgentKind, Permission, Tokens, Unavailable, Usd};

const RESUMED: &str = include_str!("recordings/resumed.jsonl");

struct Replay {
    codex: Codex,
    lines: std::str::Lines<'static>,
}

impl Replay {
    fn new() -> Self {
        let agent = Agent::new("codex", AgentKind::Codex, vec!["agent".into()]);
        let policy = Policy { may_write: true, worktree: "/worktree".into(), ..Policy::default() };
        let turn = Turn::new(agent, "Begin.", policy, Usd::dollars(1), vec!["bridge".into()]);
        let mut codex = Codex::new(Turn { resume: Some("thread".into()), ..turn }).unwrap();
        codex.open();
        Self { codex, lines: RESUMED.lines() }
    }

    fn working() -> Self {
        let mut replay = Self::new();
        replay.until("turn/started");
        replay
    }

    /// Plays up to and including the next line that holds `text`.
    fn until(&mut self, text: &str) -> Vec<Effect> {
        let mut effects = Vec::new();
        loop {
            let line = self.lines.next().expect("the recording ended");
            effects.extend(self.codex.on_line(line));
            if line.contains(text) {
                return effects;
            }
        }
    }

    fn hear(&mut self, message: Value) -> Vec<Effect> {
        self.codex.on_line(&message.to_string())
    }
}

fn sent(effects: &[Effect]) -> Vec<Value> {
    let message = |effect: &Effect| match effect {
        Effect::Send(text) => Some(serde_json::from_str(text).unwrap()),
        _ => None,
    };
    effects.iter().filter_map(message).collect()
}

#[test]
fn a_resumed_turn_is_told_in_order_and_counts_only_itself() {
    let effects = Replay::new().until("turn/completed");
    let mut messages = sent(&effects);
    assert_eq!(messages.pop(), Some(json!({"id": 0, "result": {"decision": "accept"}})));
    let methods: Vec<_> = messages.iter().map(|message| message["method"].clone()).collect();
    assert_eq!(methods, ["initialized", "hooks/list", "thread/resume", "turn/start"]);
    let call = Entry::ToolCall { tool: "shell".into(), detail: "true".into() };
    assert!(effects.contains(&Effect::Record(call)));
    let tokens = Tokens { input: 3000, cached_input: 1200, output: 300, complete: true };
    assert!(effects.ends_with(&[Effect::Tokens(tokens), Effect::Ended(TurnEnd::Completed)]));
}

#[test]
fn words_that_come_early_are_kept_until_codex_can_hear_them() {
    let mut replay = Replay::new();
    assert_eq!(replay.codex.tell("First."), Some(vec![]));
    let start = sent(&replay.until("ResumeThread")).pop().unwrap();
    assert_eq!(start["params"]["input"], json!([wire::text("Begin."), wire::text("First.")]));

    assert_eq!(replay.codex.tell("Second."), Some(vec![]));
    let steer = sent(&replay.until("turn/started")).pop().unwrap();
    assert_eq!(steer["params"]["input"], json!([wire::text("Second.")]));
    replay.until("turn/completed");
    assert_eq!(replay.codex.tell("Too late."), None);
}

#[test]
fn an_interruption_before_the_turn_starts_none() {
    let mut replay = Replay::new();
    assert_eq!(replay.codex.interrupt().unwrap().pop(), Some(Effect::Ended(TurnEnd::Interrupted)));
    assert_eq!(sent(&replay.until("ResumeThread")), [""; 0]);
}

#[test]
fn what_is_unknown_is_ignored_and_no_request_is_left_waiting() {
    let mut replay = Replay::working();
    let item = json!({"type": "novelty", "id": "1"});
    for message in [
        json!({"method": "novelty/happened", "params": {}}),
        json!({"method": "item/completed", "params": {"item": item}}),
        json!({"method": "turn/completed", "params": {"turn": {"id": "another", "status": "completed"}}}),
        json!({"id": 7, "result": {}}),
    ] {
        assert_eq!(replay.hear(message), []);
    }
    for method in
        ["novelty/request", "item/commandExecution/requestApproval", "item/fileChange/requestApproval"]
    {
        let answer = sent(&replay.hear(json!({"id": 7, "method": method, "params": {"itemId": "unseen"}})));
        assert_eq!([&answer[0]["id"], &answer[0]["error"]["code"]], [7, -32601]);
    }
}

#[test]
fn a_request_that_was_cut_short_is_refused() {
    let mut replay = Replay::working();
    let mut answers =
        |head: &str| sent(&replay.codex.on_line(&format!(r#"{{{head},"params":{{"command":"ec"#)));
    let method = r#""method":"item/commandExecution/requestApproval""#;
    for head in [format!(r#"{method},"id":7"#), format!(r#""id":7,{method}"#)] {
        let answer = answers(&head);
        assert_eq!([&answer[0]["id"], &answer[0]["error"]["code"]], [7, -32600]);
    }
    assert_eq!(answers(r#""method":"item/started""#), [""; 0]);
}

#[test]
fn each_file_of_an_edit_needs_its_own_permission() {
    let mut replay = Replay::working();
    let changes =
        ["/one", "/worktree/inside", "/two"].map(|path| json!({"path": path, "kind": {"type": "add"}}));
    let item = json!({"type": "fileChange", "id": "edit", "changes": changes});
    replay.hear(json!({"method": "item/started", "params": {"item": item}}));
    let ask = |request, path: &str| Effect::Ask {
        request,
        permission: Permission { tool: "write".into(), detail: path.into() },
    };

    let request = json!({"id": 0, "method": "item/fileChange/requestApproval", "params": {"itemId": "edit"}});
    assert_eq!(replay.hear(request), [ask(1, "/one")]);
    assert_eq!(replay.codex.on_decision(1, Ok(())), [ask(2, "/two")]);
    let resolved = json!({"method": "serverRequest/resolved", "params": {"requestId": 0}});
    assert_eq!(replay.hear(resolved), [Effect::Withdraw { request: 2 }]);
    assert_eq!(replay.codex.on_decision(2, Ok(())), []);
}

#[test]
fn only_the_kind_of_an_error_makes_the_agent_unavailable() {
    const TEXT: &str = "401: usage limit reached";
    #[track_caller]
    fn check(info: Value, limits: Value, expected: Option<Unavailable>) {
        let turn = json!({"id": "1", "status": "failed", "error": {"message": TEXT, "codexErrorInfo": info}});
        let end = failure::turn_end(
            serde_json::from_value(turn).unwrap(),
            &serde_json::from_value(limits).unwrap(),
        );
        assert_eq!(
            end,
            expected.map_or(TurnEnd::Failed(format!("Codex failed: {TEXT}")), TurnEnd::Unavailable)
        );
    }
    let message = || TEXT.to_owned();
    let http = |status: u16| json!({"httpConnectionFailed": {"httpStatusCode": status}});
    let windows = |short: u8, long: u8| json!({"primary": {"usedPercent": short, "resetsAt": 10}, "secondary": {"usedPercent": long, "resetsAt": 20}});
    let until = |second: Option<i64>| {
        Some(Unavailable::UsageLimit {
            resets_at: second.map(|second| Timestamp::from_second(second).unwrap()),
        })
    };

    check(json!("usageLimitExceeded"), windows(100, 50), until(Some(10)));
    check(json!("usageLimitExceeded"), windows(100, 100), until(Some(20)));
    check(http(429), windows(30, 50), until(None));
    let spent = json!({"rateLimitReachedType": "workspace_owner_credits_depleted"});
    check(json!("usageLimitExceeded"), spent, Some(Unavailable::Billing { message: message() }));
    check(http(401), json!({}), Some(Unavailable::LoggedOut { message: message() }));
    check(http(503), json!({}), Some(Unavailable::Outage { message: message() }));
    check(http(404), json!({}), None);
    check(json!("other"), windows(100, 100), None);
    check(Value::Null, json!({}), None);
}
