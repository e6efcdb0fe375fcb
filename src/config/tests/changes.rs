use serde_json::{Value, json};

use super::*;

fn set(key: &str, value: &str) -> (Settings, Result<Settings>) {
    let scratch = Scratch::new("", "setup = 'make'\nchecks = ['old']\nroles.plan = 'claude'");
    let before = scratch.settings();
    let after = change(&before, key, value, &scratch.user().unwrap(), &scratch.env());
    (before, after)
}

#[test]
fn a_change_touches_one_setting() {
    let check = |run: &str, stage: &str| json!({"run": run, "paths": [], "stage": stage});
    let cases: [(&str, &str, &str, Value); _] = [
        ("budget", "80", "/limits/budget_usd", json!(80.0)),
        ("limits.budget_usd", "$7.50", "/limits/budget_usd", json!(7.5)),
        ("limits.attempts", "99", "/limits/attempts", json!(99)),
        ("limits.silence", "1h 30m", "/limits/silence", json!("PT1H30M")),
        ("gates", "task, plan", "/gates", json!(["plan", "task"])),
        ("gates", "['task']", "/gates", json!(["task"])),
        ("gates", "none", "/gates", json!([])),
        ("gate_paths", "{ci,db}/", "/gate_paths", json!(["{ci,db}/**"])),
        ("gate_paths", "['a', 'b']", "/gate_paths", json!(["a", "b"])),
        ("qa", "task", "/qa", json!("task")),
        ("qa", "", "/qa", json!(null)),
        ("baseline", "false", "/baseline", json!(false)),
        ("draft", "true", "/draft", json!(true)),
        ("merge_method", "squash", "/merge_method", json!("squash")),
        ("trusted", "@reviewer, linter[bot]", "/trusted", json!(["reviewer", "linter[bot]"])),
        ("permissions", "allow", "/permissions", json!("allow")),
        ("review", "\"final\"", "/review", json!("final")),
        ("auto", "true", "/auto", json!(true)),
        ("agent", "claude:opus", "/agent/model", json!("opus")),
        ("roles.plan", "claude:opus", "/roles/plan/model", json!("opus")),
        ("roles.plan", "", "/roles", json!({})),
        ("setup", "true", "/setup", json!("true")),
        ("setup", "", "/setup", json!(null)),
        ("done", "Say \"why\", # too\nalways", "/done", json!("Say \"why\", # too\nalways")),
        ("checks", "make a, b", "/checks", json!([check("make a, b", "task")])),
        ("checks", "{ run = 'b', stage = 'final' }", "/checks", json!([check("b", "final")])),
        ("checks", "[]", "/checks", json!([])),
        ("wrap", "mise exec --", "/wrap", json!(["mise", "exec", "--"])),
    ];
    for (key, value, pointer, expected) in cases {
        let (before, after) = set(key, value);
        let mut wanted = json!(before);
        *wanted.pointer_mut(pointer).unwrap() = expected;
        assert_eq!(json!(after.unwrap()), wanted, "{key} {value}");
    }
}

#[test]
fn a_bad_change_is_refused() {
    for (key, value, why) in [
        ("profile", "quick", "cannot change"),
        ("branch", "x", "cannot change"),
        ("copy", "[]", "cannot change"),
        ("env.A", "b", "config.toml"),
        ("forges.x.kind", "gitea", "config.toml"),
        ("gate_paths", "a[", "not a glob"),
        ("draft", "yes", "`true` or `false`"),
        ("trusted", "*", "one account"),
        ("gate", "plan", "nearest known key is `gates`"),
        ("limits.atempts", "1", "`attempts`"),
        ("", "1", "not a known key"),
        ("gates", "plan,tusk", "nearest is `task`"),
        ("roles.qua", "claude", "`qa`"),
        ("auto", "yes", "`true` or `false`"),
        ("budget", "lots", "not an amount"),
        ("limits.attempts", "0", "at least 1"),
        ("checks", "['a', 'b'", "cannot be read"),
        ("agent", "nobody", "no agent named"),
    ] {
        check_refusal(set(key, value).1, &[why]);
    }
}
