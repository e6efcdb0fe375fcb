//! The recordings are the output of OpenCode 1.19.5 and Gemini CLI 0.72.0 in `tests/real_clients`, trimmed.
//! In `asked` the model writes a file, runs a command and asks a question. In `resumed` its key is refused.

use super::*;
use crate::job::Policy;
use crate::lifecycle::{Agent, Permission, Prices, Tokens, Usage, Usd};

const OPENCODE_ASKED: &str = include_str!("recordings/opencode-asked.jsonl");
const OPENCODE_RESUMED: &str = include_str!("recordings/opencode-resumed.jsonl");
const GEMINI_ASKED: &str = include_str!("recordings/gemini-asked.jsonl");
const GEMINI_RESUMED: &str = include_str!("recordings/gemini-resumed.jsonl");

struct Replay {
    acp: Acp,
    effects: Vec<Effect>,
}

fn turn(kind: AgentKind) -> Turn {
    let policy = Policy { may_write: true, worktree: "/worktree".into(), ..Policy::default() };
    let agent = Agent::new("agent", kind, vec!["agent".into()]);
    Turn::new(agent, "Begin.", policy, Usd::dollars(1), vec!["bridge".into()])
}

fn resumed(kind: AgentKind) -> Turn {
    Turn { resume: Some("SESSION".into()), ..turn(kind) }
}

impl Replay {
    fn new(turn: Turn, recording: &str) -> Self {
        let mut acp = Acp::new(turn).unwrap();
        let mut effects = acp.open();
        effects.extend(recording.lines().flat_map(|line| acp.on_line(line)));
        Self { acp, effects }
    }

    /// An agent with nothing but the standard, which has been sent its prompt as request 3.
    fn prompted(turn: Turn) -> Self {
        let mut replay = Self::new(turn, "");
        replay.hear(
            json!({"id": 1, "result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": true}}}),
        );
        replay.hear(json!({"id": 2, "result": {"sessionId": "SESSION"}}));
        replay
    }

    fn hear(&mut self, message: Value) {
        self.effects.extend(self.acp.on_line(&message.to_string()));
    }

    fn update(&mut self, update: Value) {
        self.hear(json!({"method": "session/update", "params": {"update": update}}));
    }

    fn ask(&mut self, call: Value) {
        let options =
            ["allow_always", "allow_once", "reject_once"].map(|kind| json!({"optionId": kind, "kind": kind}));
        let params = json!({"toolCall": call, "options": options});
        self.hear(json!({"id": "theirs", "method": "session/request_permission", "params": params}));
    }

    fn last_sent(&self) -> Value {
        let sent = |effect: &Effect| if let Effect::Send(text) = effect { Some(text.clone()) } else { None };
        serde_json::from_str(&self.effects.iter().rev().find_map(sent).unwrap()).unwrap()
    }

    fn last_figure(&self) -> &Effect {
        self.effects.iter().rfind(|effect| matches!(effect, Effect::Usage(_) | Effect::Tokens(_))).unwrap()
    }

    fn ends(&self) -> Vec<TurnEnd> {
        let end = |effect: &Effect| if let Effect::Ended(end) = effect { Some(end.clone()) } else { None };
        self.effects.iter().filter_map(end).collect()
    }

    /// The tools that were called and the model's prose.
    fn transcript(&self) -> Vec<&str> {
        let entries = self.effects.iter().filter_map(|effect| match effect {
            Effect::Record(Entry::ToolCall { tool: text, .. } | Entry::Text { text }) => Some(text.as_str()),
            _ => None,
        });
        entries.collect()
    }
}

#[test]
fn a_turn_is_recorded_and_counted() {
    let cost = Usd::try_from(0.024).unwrap();
    let priced = Effect::Usage(Usage { cost, complete: true, input_tokens: 4000, output_tokens: 400 });
    let counted = Effect::Tokens(Tokens { input: 4000, cached_input: 0, output: 400, complete: true });
    for (kind, recording, figure) in
        [(AgentKind::Opencode, OPENCODE_ASKED, priced), (AgentKind::Gemini, GEMINI_ASKED, counted)]
    {
        let replay = Replay::new(turn(kind), recording);
        assert_eq!(replay.transcript(), ["edit", "execute", "ask_human", "Done."]);
        assert!(replay.effects.contains(&Effect::Conversation("SESSION".into())));
        assert!(
            replay
                .effects
                .contains(&Effect::Ask { request: 1, permission: Permission::command("touch asked") })
        );
        assert_eq!((replay.last_figure(), replay.ends()), (&figure, vec![TurnEnd::Completed]));
    }
}

#[test]
fn what_is_replayed_is_neither_recorded_nor_counted() {
    for (kind, recording) in [(AgentKind::Opencode, OPENCODE_RESUMED), (AgentKind::Gemini, GEMINI_RESUMED)] {
        let replay = Replay::new(resumed(kind), recording);
        assert!(replay.transcript().is_empty());
        assert_eq!(replay.last_figure(), &Effect::Tokens(Tokens { complete: true, ..Tokens::default() }));
        assert!(matches!(replay.ends()[..], [TurnEnd::Unavailable(Unavailable::LoggedOut { .. })]));
    }
}

#[test]
fn a_turn_ends_as_the_protocol_says_and_not_as_a_text_does() {
    let error = |code: i64| json!({"id": 3, "error": {"code": code, "message": "429: not logged in"}});
    let stop = |reason: &str| json!({"id": 3, "result": {"stopReason": reason}});
    let message = || "429: not logged in".to_owned();
    for (reply, end) in [
        (error(-32000), TurnEnd::Unavailable(Unavailable::LoggedOut { message: message() })),
        (error(503), TurnEnd::Unavailable(Unavailable::Outage { message: message() })),
        (error(-32603), TurnEnd::Failed(message())),
        (stop("refusal"), TurnEnd::Failed("It stopped early (refusal).".into())),
        (stop("cancelled"), TurnEnd::Interrupted),
    ] {
        let mut replay = Replay::prompted(turn(AgentKind::Acp));
        replay.hear(reply);
        assert_eq!(replay.ends(), [end]);
    }
}

#[test]
fn what_is_unknown_is_ignored_or_refused() {
    let mut replay = Replay::prompted(turn(AgentKind::Acp));
    let before = replay.effects.len();
    replay.update(json!({"sessionUpdate": "novelty"}));
    replay.update(json!({"sessionUpdate": "usage_update", "used": "much"}));
    replay.hear(json!({"method": "novelty"}));
    replay.hear(json!({"id": 99, "result": {}}));
    assert_eq!(replay.effects.len(), before);

    replay.hear(json!({"id": 3, "method": "fs/write_text_file"}));
    assert_eq!(replay.last_sent()["error"]["code"], -32601);
    replay.effects.extend(replay.acp.on_line(r#"{"jsonrpc":"2.0","id":7,"method":"session/request_perm"#));
    assert_eq!(replay.last_sent()["id"], 7);
    assert_eq!(replay.ends(), []);
}

#[test]
fn calls_are_judged_by_their_kind() {
    let at = |kind: &str, path: &str| json!({"kind": kind, "locations": [{"path": path}]});
    for (may_write, call, answer) in [
        (true, at("edit", "/worktree/file"), Some("allow_once")),
        (true, at("delete", "/elsewhere/file"), None),
        (true, json!({"kind": "edit", "title": "Somewhere"}), None),
        (false, json!({"kind": "edit", "title": "Somewhere"}), Some("reject_once")),
        (false, at("move", "/worktree/file"), Some("reject_once")),
        (false, at("read", "/worktree/file"), Some("allow_once")),
        (false, json!({"kind": "execute", "rawInput": {"command": ["git", "status"]}}), Some("allow_once")),
        (true, json!({"kind": "execute", "rawInput": {"command": "git push"}}), Some("reject_once")),
        (true, json!({"kind": "execute", "title": "ls", "rawInput": {"script": "rm file"}}), None),
        (true, json!({"kind": "execute", "title": "cogway_submit"}), None),
        (true, json!({"title": "mcp__cogway__submit"}), Some("allow_once")),
        (true, json!({"title": "mcp__other__submit"}), None),
    ] {
        let mut turn = turn(AgentKind::Acp);
        turn.policy.may_write = may_write;
        let mut replay = Replay::prompted(turn);
        replay.ask(call.clone());
        assert_eq!(replay.last_sent()["result"]["outcome"]["optionId"].as_str(), answer, "{call}");
        assert_eq!(matches!(replay.effects.last(), Some(Effect::Ask { .. })), answer.is_none(), "{call}");
    }
}

#[test]
fn a_command_is_asked_with_the_folder_that_it_runs_in() {
    for (folder, asked) in
        [("/worktree", "make"), ("/worktree/a b", "cd 'a b' && make"), ("..", "cd .. && make")]
    {
        let mut replay = Replay::prompted(turn(AgentKind::Acp));
        replay.ask(json!({"kind": "execute", "rawInput": {"command": "make", "cwd": folder}}));
        let permission = Permission::command(asked);
        assert_eq!(replay.effects.last(), Some(&Effect::Ask { request: 1, permission }));
    }
}

#[test]
fn geminis_cost_never_falls_when_its_tokens_turn_out_to_be_cached() {
    let prices =
        Prices { input: Usd::dollars(10), cached_input: Some(Usd::dollars(1)), output: Usd::dollars(50) };
    let mut replay = Replay::prompted(turn(AgentKind::Gemini));
    let cost = |replay: &Replay| match replay.last_figure() {
        Effect::Tokens(tokens) => tokens.at(Some(prices)).cost,
        other => panic!("{other:?}"),
    };
    replay.update(json!({"sessionUpdate": "usage_update", "used": 1_010_000, "size": 2_000_000}));
    assert_eq!(cost(&replay), Usd::cents(101));

    let usage = json!({"inputTokens": 1_000_000, "cachedReadTokens": 1_000_000, "outputTokens": 10_000, "totalTokens": 1_010_000});
    replay.hear(json!({"id": 3, "result": {"stopReason": "end_turn", "usage": usage}}));
    assert_eq!(cost(&replay), Usd::cents(150));
}

#[test]
fn an_interruption_answers_what_waits_and_is_not_taken_for_completion() {
    let mut replay = Replay::prompted(turn(AgentKind::Acp));
    replay.ask(json!({"kind": "execute", "title": "touch file"}));
    replay.effects.extend(replay.acp.interrupt().unwrap());
    assert_eq!(replay.last_sent()["result"]["outcome"]["outcome"], "cancelled");
    replay.hear(json!({"id": 3, "result": {"stopReason": "end_turn"}}));
    assert_eq!(replay.ends(), [TurnEnd::Interrupted]);
}

#[test]
fn the_cost_of_earlier_jobs_is_left_out() {
    let mut replay = Replay::prompted(resumed(AgentKind::Acp));
    for amount in [5, 7] {
        let cost = json!({"amount": amount, "currency": "USD"});
        replay.update(json!({"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": cost}));
    }
    assert_eq!(replay.last_figure(), &Effect::Usage(Usage { cost: Usd::dollars(2), ..Usage::default() }));
}

#[test]
fn a_prompt_is_never_taken_for_a_command() {
    let replay = Replay::prompted(Turn { message: " $help".into(), ..turn(AgentKind::Acp) });
    assert_eq!(replay.last_sent()["params"]["prompt"], json!([{"type": "text", "text": "Message:\n $help"}]));
}

#[test]
fn the_users_settings_for_opencode_are_kept_in_their_order() {
    const RULES: &str = r#""permission":{"bash":{"rm *":"deny","*":"allow"}}"#;
    let mut turn = turn(AgentKind::Opencode);
    turn.env.set("OPENCODE_CONFIG_CONTENT", format!(r#"{{{RULES},"plugin":["theirs"]}}"#));
    let (_, settings) = &opencode::launch(&turn).unwrap().env[0];
    assert!(settings.contains(RULES) && settings.contains(r#"["theirs","#), "{settings}");
}
