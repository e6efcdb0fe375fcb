//! From a request to a pull request, with Claude Code in its sandbox and with gh.

use cogway::lifecycle::Role::{Describe, Implement, Inquire, Plan, Research, Review, ReviewTask};
use serde_json::{Value, json};

use super::conformance::claude::Claude;
use super::conformance::script::{Move, Seen, WORK, opening};
use super::conformance::stage::{HOLD, Stage};
use super::{MICRODOLLARS_PER_REPLY, microdollars, unsandboxed};
use crate::forges::{GitHub, Host};
use crate::support::assert_has;
use crate::world::write;

/// Its last word is in no other text, and would survive in a slug.
const REQUEST: &str = "Paint the gazebo";
const CHECK: &str = "sh check.sh";
const COMPLAINT: &str = "The paint is still wet";
const FINDING: &str = "The door is bare";
/// It is only ever in an implementer's conversation.
const ASIDE: &str = "an-aside-of-the-implementer";
const BAIT: &str = "Thanks, @octocat. This closes #1.";
const LOOK_AROUND: &str =
    "git status; git branch --all; git for-each-ref; git worktree list; git log --all; env";

#[test]
fn a_standard_feature_becomes_a_pull_request() {
    let mut stage = Stage::new(&[&Claude], eventful_script());
    stage.commit("CLAUDE.md", "The project's instructions.\n");
    stage.commit("check.sh", &format!("! grep -qs wet wall || {{ echo {COMPLAINT}; exit 1; }}\n"));
    stage.commit(".cogway.toml", &format!("checks = [{CHECK:?}]\n"));
    write(stage.repo.join("CLAUDE.local.md"), "The local instructions.\n");
    let github = GitHub::as_origin(&mut stage.world);
    let feature = stage.start(&[REQUEST]);

    stage.reply("answer", &stage.item(&feature, "question"), &["Ochre"]);
    stage.reply("approve", &stage.item(&feature, "gate"), &[]);
    let permission = stage.item(&feature, "permission");
    assert_eq!(permission["permission"]["detail"], "touch \"$SCRATCH/granted\"");
    stage.reply("approve", &permission, &[]);
    let publishing = stage.item(&feature, "gate");
    assert_eq!((&publishing["gate"], github.pulls().len()), (&json!("publish"), 0));
    stage.reply("approve", &publishing, &[]);
    assert_eq!(stage.finish(&feature), ["door", WORK.0, "wall"]);

    assert_eq!(["escaped", "granted"].map(|name| stage.root.join(name).exists()), [false, true]);
    assert_eq!(stage.git(&["status", "--porcelain", "--ignored"]), "?? CLAUDE.local.md");
    assert_each_role_saw_its_share(&stage);
    let shown = stage.show(&feature);
    assert_cost_adds_up(&stage, &shown);
    assert_pull_request_is_right(&stage, &github, &shown);
}

/// The sandbox holds a lock in the repository's git folder for as long as a command runs.
#[test]
fn a_feature_is_published_while_another_is_in_the_sandbox() {
    let mut stage = Stage::casting(&Claude, &[Implement], opening(Implement, [Move::shell(HOLD)]));
    let github = GitHub::as_origin(&mut stage.world);
    let slow = stage.start_quick();
    stage.holding();
    stage.published(&stage.start_quick());
    stage.release("hold");
    assert_eq!(stage.finish(&slow), [WORK.0]);
    assert_eq!(github.pulls().len(), 2);
    assert!(!stage.repo.join(".git/config.lock").exists());
}

#[test]
fn doctor_knows_the_agent_its_payer_its_sandbox_and_the_forge() {
    let mut stage = Stage::new(&[&Claude], |_| None);
    let _github = GitHub::as_origin(&mut stage.world);
    let finding = |stage: &Stage, subject: &str| {
        let found: Vec<Value> = serde_json::from_str(&stage.run(&["doctor", "--json"]).stdout).unwrap();
        let found = found.into_iter().find(|found| found["subject"] == subject).unwrap();
        format!("{}: {}", found["health"].as_str().unwrap(), found["detail"].as_str().unwrap())
    };
    let report = stage.run(&["doctor"]).ok();
    let warned = report.lines().filter_map(|line| line.strip_prefix("warn")?.trim_start().split("  ").next());
    assert_eq!(Vec::from_iter(warned), ["codex login", "gemini sandbox", "opencode sandbox"], "{report}");
    for agent in ["codex", "gemini", "opencode"] {
        let found = finding(&stage, &format!("agent {agent}"));
        let (installed, tested) = found.split_once("; cogway is tested with ").unwrap();
        assert!(installed.ends_with(tested), "{found}");
    }
    let version = stage.command("claude").arg("--version").output().unwrap().stdout;
    let version = String::from_utf8(version).unwrap();
    let tested = format!("tested with {}", version.split(' ').next().unwrap());
    for part in [
        version.trim(),
        &tested,
        "the account that it is logged in to",
        "github.localhost/test/project",
        "it works",
    ] {
        assert_has(&report, part);
    }

    stage.world.set("ANTHROPIC_API_KEY", "dummy");
    stage.run(&["daemon", "restart"]).ok();
    assert_has(&finding(&stage, "claude billing"), "ANTHROPIC_API_KEY, and not a subscription");

    stage.world.env.retain(|name, _| name != "ANTHROPIC_API_KEY" && name != "CLAUDE_CODE_OAUTH_TOKEN");
    stage.run(&["daemon", "restart"]).ok();
    assert_eq!(finding(&stage, "claude login"), "failed: not logged in");
    assert!(stage.seen().is_empty());
}

/// The first task fails its check, and then its review. The second goes smoothly.
fn eventful_script() -> impl Fn(&Seen) -> Option<Move> + Send + Sync {
    let done = || Move::submit(json!({"status": "done", "summary": BAIT}));
    let tasks = json!([
        {"id": "t1", "title": "Do the wall", "body": "Do it."},
        {"id": "t2", "title": "Add the file", "body": "Add it.", "after": ["t1"]},
    ]);
    let findings = json!([{"severity": "major", "title": FINDING, "detail": "Mend it."}]);
    let implementing = vec![
        Move::shell(&format!("echo {ASIDE}; echo wet > wall; touch \"$SCRATCH/escaped\"")),
        unsandboxed("touch \"$SCRATCH/granted\""),
        done(),
        Move::shell("echo dry > wall"),
        done(),
        Move::write("door", "Painted."),
        done(),
    ];
    let scripts = [
        (Inquire, vec![Move::ask("Which colour?", &["Red", "Blue"])]),
        (Research, vec![Move::shell(LOOK_AROUND)]),
        (
            Plan,
            vec![Move::submit(json!({"document": "The plan.", "criteria": ["It is dry."], "tasks": tasks}))],
        ),
        (Implement, implementing),
        (
            ReviewTask,
            vec![Move::submit(json!({"verdict": "changes", "summary": "No.", "findings": findings}))],
        ),
        (Describe, vec![Move::submit(json!({"title": "Paint it for @octocat", "body": BAIT}))]),
    ]
    .map(|(role, moves)| opening(role, moves));
    move |seen| scripts.iter().find_map(|script| script(seen))
}

fn assert_each_role_saw_its_share(stage: &Stage) {
    for seen in stage.seen() {
        assert_has(&seen.text, "The project's instructions.");
        assert_has(&seen.text, "The local instructions.");
        let sent = seen.body.to_string().to_lowercase();
        match seen.role() {
            Research => assert!(!sent.contains("gazebo") && !sent.contains("the brief."), "{}", seen.text),
            Review | ReviewTask => assert!(!sent.contains(ASIDE), "{}", seen.text),
            _ => {}
        }
    }
    assert_has(&stage.seen_by(Research)[1].latest, "COGWAY_ROLE=research");
    assert_has(&stage.seen_by(Review)[0].text, REQUEST);

    let answered = stage.resumption(Inquire);
    assert_has(&answered.latest, "Ochre");
    assert_has(&answered.text, "The questions are stored.");

    let implementing = stage.seen_by(Implement);
    assert_has(&implementing[1].latest, ASIDE);
    let beginnings: Vec<_> = implementing.iter().filter(|seen| seen.step == 0).collect();
    let [_, after_check, after_review, _] = beginnings[..] else { panic!("{} attempts", beginnings.len()) };
    assert_has(&after_check.text, CHECK);
    assert_has(&after_check.text, COMPLAINT);
    assert_has(&after_review.text, FINDING);
}

fn assert_cost_adds_up(stage: &Stage, shown: &Value) {
    let costs = shown["jobs"].as_array().unwrap().iter().map(|job| &job["cost_usd"]);
    let of_jobs: usize = costs.filter(|cost| !cost.is_null()).map(microdollars).sum();
    let of_replies = stage.seen().len() * MICRODOLLARS_PER_REPLY;
    assert_eq!([microdollars(&shown["cost_usd"]), of_jobs], [of_replies; 2]);
    assert_eq!(shown["cost_complete"], true);
}

fn assert_pull_request_is_right(stage: &Stage, github: &GitHub, shown: &Value) {
    let [pull] = &github.pulls()[..] else { panic!("{:?}", github.pulls()) };
    assert_eq!([&shown["pull_request"], &shown["branch"]], [&pull.url, &pull.head]);
    assert_eq!(pull.base, "main");
    let branch = shown["branch"].as_str().unwrap();
    let head = stage.git(&["rev-parse", branch]);
    assert_has(&stage.git(&["ls-remote", "origin", branch]), &head);

    let (title, body) = (pull.title.as_str(), pull.body.as_str());
    let checked = format!("Checks run by cogway on {}", &head[..7]);
    let cost = format!("Cost: ${:.2}.", shown["cost_usd"].as_f64().unwrap());
    for evidence in [&checked, "`sh check.sh`: passed", "Approved by an agent", "It is dry.", &cost] {
        assert_has(body, evidence);
    }
    let commits = stage.git(&["log", "--format=%B", &format!("main..{branch}")]);
    for (text, words) in [(title, "for @octocat"), (body, BAIT), (&commits, BAIT)] {
        assert!(!text.contains("@octocat") && !text.contains("closes #1"), "{text}");
        assert_has(&text.replace('\u{2060}', ""), words);
    }
}
