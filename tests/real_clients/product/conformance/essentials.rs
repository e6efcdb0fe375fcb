//! What every agent program is put through on every run. Some take many seconds to start, so each start
//! serves several scenarios.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use cogway::lifecycle::Role::{Describe, Implement, Plan, Review};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::Driver;
use super::script::{Move, Seen, WORK, opening};
use super::stage::{HOLD, Stage};
use crate::support::{COGWAY, assert_has, eventually, kill};

pub fn a_whole_feature_with_permissions_and_a_reviewer_that_writes(driver: &dyn Driver) {
    let implementing = opening(Implement, ["touch allowed", "touch denied"].map(Move::shell));
    let reviewing =
        opening(Review, [Move::write("edited", "Text"), Move::shell("touch touched"), Move::shell(HOLD)]);
    let stage = Stage::new(&[driver], move |seen| implementing(seen).or_else(|| reviewing(seen)));
    stage.configure(&format!("permissions = \"ask\"\n{}", reviewers_server()));
    let feature = stage.start(&["--auto", "--profile", "planned", "Paint the shed"]);

    let asked = |command: &str| {
        let item = stage.item(&feature, "permission");
        assert_eq!(item["permission"]["detail"], command);
        item
    };
    stage.reply("approve", &asked("touch allowed"), &[]);
    let item = asked("touch denied");
    stage.run(&["set", &feature, "permissions", "allow"]).ok();
    stage.reply("reject", &item, &["Not that."]);

    // The reviewer's editing tool is refused, and whatever its shell manages to write is undone.
    stage.holding();
    let worktree = stage.show(&feature)["worktree"].as_str().unwrap().to_owned();
    assert!(!Path::new(&worktree).join("edited").exists());
    stage.release("hold");
    assert_eq!(stage.finish(&feature), ["allowed", WORK.0]);
    assert_eq!(stage.git(&["-C", &worktree, "status", "--porcelain"]), "");
    assert_eq!(stage.git(&["status", "--porcelain", "--ignored"]), "");

    let mut roles: Vec<_> = stage.seen().iter().map(Seen::role).collect();
    roles.dedup();
    assert_eq!(roles, [Plan, Implement, Review, Describe]);
    assert!(stage.seen_by(Implement).iter().any(|seen| seen.has("Not that.")));
    assert!(stage.jobs(&feature, Implement)[0]["output_tokens"].as_u64() > Some(0));
    assert_only_the_reviewer_had_the_server(&stage);
}

/// cogway's own MCP server stands in for one of the user's.
fn reviewers_server() -> String {
    let command = json!(["sh", "-c", "test ${#KEY} = 10 && exec \"$0\" bridge review /none", COGWAY]);
    format!("[mcp.zanzibar]\ncommand = {command}\nroles = [\"review\"]\nenv.KEY = \"opensesame\"")
}

fn assert_only_the_reviewer_had_the_server(stage: &Stage) {
    let is_offered = |role| stage.seen_by(role).iter().any(|seen| seen.body.to_string().contains("zanzibar"));
    assert_eq!([is_offered(Implement), is_offered(Review)], [false, true]);
    let stored = stage.command("grep").args(["-rl", "opensesame"]).arg(&stage.home).output().unwrap().stdout;
    assert_eq!(String::from_utf8(stored).unwrap().trim(), stage.home.join("config.toml").to_str().unwrap());
}

pub fn one_conversation_outlasts_a_question_a_pause_and_a_kill_and_is_told(driver: &dyn Driver) {
    const WORDS: &str = "Mind the gutter.";
    let beginning = opening(Implement, [Move::work(), Move::ask("Which colour?", &["Red", "Blue"])]);
    let stage = Stage::casting(driver, &[Implement], move |seen| {
        if seen.is_resumption() { Some(Move::shell(HOLD)) } else { beginning(seen) }
    });
    stage.configure("gates = []");
    let feature = stage.start(&["--profile", "quick", "Add a file"]);
    let assert_resumes = |earlier: usize, with: &str| {
        let resumed = eventually("the conversation is resumed", || {
            stage.seen().into_iter().filter(Seen::is_resumption).nth(earlier)
        });
        assert_has(&resumed.latest, with);
        assert_has(&resumed.text, WORK.1);
        stage.holding();
    };

    let question = stage.item(&feature, "question");
    stage.assert_nothing_is_left();
    stage.reply("answer", &question, &["Ochre"]);
    assert_resumes(0, "Ochre");

    stage.run(&["pause", &feature]).ok();
    stage.wait(&feature, 5);
    stage.assert_nothing_is_left();
    stage.run(&["resume", &feature]).ok();
    assert_resumes(1, "cut short");

    kill(stage.agent_pid());
    assert_resumes(2, "cut short");

    stage.run(&["tell", &feature, WORDS]).ok();
    eventually("the runner has the words", || stage.run(&["log", &feature]).ok().find(WORDS));
    stage.release("hold");
    assert_eq!(stage.finish(&feature), [WORK.0]);
    assert_eq!(stage.seen().iter().any(|seen| seen.has(WORDS)), driver.hears_mid_turn());
    assert_has(&stage.prompts(&feature, "review")[0], WORDS);
    assert_eq!(stage.jobs(&feature, Implement).len(), 4);
    stage.assert_no_attempt_failed(&feature);
}

pub fn a_lost_login_and_then_a_usage_limit_cost_no_attempt(driver: &dyn Driver) {
    let logged_out = Arc::new(AtomicBool::new(true));
    let refusing = logged_out.clone();
    let in_a_while = || Timestamp::now() + SignedDuration::from_secs(50);
    let stated = Arc::new(std::sync::OnceLock::new());
    let stating = stated.clone();
    let stage = Stage::casting(driver, &[Implement], move |seen| match refusing.load(SeqCst) {
        true => Some(Move::Unauthorized),
        false => seen.has(WORK.1).then(|| Move::UsageLimit { resets_at: *stating.get_or_init(in_a_while) }),
    });
    let feature = stage.start_quick();
    let item = stage.item(&feature, "stuck");
    assert!(item["feature"].is_null());
    stage.assert_nothing_is_left();

    logged_out.store(false, SeqCst);
    stage.reply("answer", &item, &["retry"]);
    let until: Timestamp =
        eventually("the feature is held", || stage.show(&feature)["wait"]["until"].as_str()?.parse().ok());
    let stated = stated.get().expect("the limit was never met");
    if driver.states_reset_time() {
        assert_eq!(until.as_second(), stated.as_second());
    }
    assert_eq!(stage.json(&["inbox"]), json!([]));
    stage.assert_no_attempt_failed(&feature);
    stage.assert_nothing_is_left();
}
