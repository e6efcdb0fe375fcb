//! How an agent is used, as the settings say: its model, effort, context and quota.

use cogway::lifecycle::Role;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::conformance::claude::Claude;
use super::conformance::script::{Move, Seen, opening};
use super::conformance::stage::{HOLD, Stage};
use crate::model::{Model, Reply, Request};
use crate::support::{assert_has, eventually};
use crate::world::World;

const WIND_UP: &str = "your context window is nearly full";

fn seen(request: &Request) -> Seen {
    let (step, text, latest) = (request.step(), request.text(), request.latest());
    Seen { agent: "claude", step, text, latest, body: request.body.clone() }
}

fn good_reply(seen: &Seen) -> Reply {
    super::conformance::claude::reply(if seen.has_delivered() {
        Move::Say("Done.".into())
    } else {
        seen.good_move()
    })
}

fn is_implementer(request: &Request) -> bool {
    seen(request).role().writes()
}

#[test]
fn a_role_gets_its_effort_and_a_small_one_the_cheaper_model() {
    let mut world = World::with_real_clients();
    let model = Model::start(&mut world, |request| good_reply(&seen(request)));
    world.settings("agent = \"claude\"\n[effort]\nimplement = \"low\"\nreview = \"max\"");
    world.published(&world.start_quick());

    let requests = model.requests();
    let first =
        |role: &str| &requests.iter().find(|request| seen(request).role().to_string() == role).unwrap().body;
    assert_eq!(first("implement")["output_config"]["effort"], "low");
    assert_eq!(first("review")["output_config"]["effort"], "max");
    assert_has(first("describe")["model"].as_str().unwrap(), "haiku");
    assert!(!first("review")["model"].as_str().unwrap().contains("haiku"));
}

#[test]
fn an_implementer_near_the_end_of_its_window_hands_off_to_a_fresh_one() {
    let mut world = World::with_real_clients();
    let model = Model::start(&mut world, |request| match seen(request) {
        seen if seen.has_delivered() || !seen.role().writes() || seen.has("Half way.") => good_reply(&seen),
        seen if seen.has(WIND_UP) => {
            Reply::cogway("submit", json!({"status": "continue", "summary": "Half way."}))
        }
        _ => Reply::bash("echo more >> half.txt").tokens(780_000, 10),
    });
    world.settings("agent = \"claude:opus\"\npermissions = \"allow\"");
    let feature = world.published(&world.start_quick());

    let successor =
        model.requests().into_iter().filter(is_implementer).rfind(|request| request.step() == 0).unwrap();
    assert_has(&successor.text(), "Half way.");
    assert!(!successor.text().contains(WIND_UP));
    assert_eq!((&feature["tasks"][0]["failed_attempts"], &feature["stat"]["files"]), (&json!(0), &json!(2)));
}

#[test]
fn an_implementer_can_keep_its_context_and_its_reviewers_never_do() {
    let mut world = World::with_real_clients();
    let model = Model::start(&mut world, |request| match seen(request) {
        seen if seen.latest.contains("## Your task: t1") => Reply::bash("echo remember-this > one.txt"),
        seen if seen.latest.contains("## Your task: t2") => Reply::bash("touch two.txt"),
        seen if seen.role().writes() && !seen.has_delivered() => {
            Reply::cogway("submit", json!({"status": "done", "summary": "Did it."}))
        }
        seen => good_reply(&seen),
    });
    world.settings("agent = \"claude\"\npermissions = \"allow\"\n[agents.claude]\ncontext = \"continue\"");
    let tasks = ["t1", "t2"].map(|id| json!({"id": id, "title": id, "body": "Do it."}));
    let plan = world.root.join("plan.json");
    std::fs::write(&plan, json!({"document": "Two tasks", "criteria": [], "tasks": tasks}).to_string())
        .unwrap();
    world.published(&world.start(&["--auto", "--plan", plan.to_str().unwrap()]));

    let (implementers, others): (Vec<_>, Vec<_>) = model.requests().into_iter().partition(is_implementer);
    let second = implementers.iter().find(|request| request.latest().contains("## Your task: t2")).unwrap();
    assert_has(&second.text(), "echo remember-this");
    assert!(others.iter().all(|request| !request.text().contains("echo remember-this")));
}

#[test]
fn the_users_share_of_the_quota_is_left_alone() {
    let mut world = World::with_real_clients();
    let reset = (Timestamp::now() + SignedDuration::from_hours(2)).as_second().to_string();
    let stated = reset.clone();
    let model = Model::start(&mut world, move |request| {
        good_reply(&seen(request))
            .header("anthropic-ratelimit-unified-status", "allowed")
            .header("anthropic-ratelimit-unified-5h-utilization", "0.85")
            .header("anthropic-ratelimit-unified-5h-reset", &stated)
    });
    world.env.remove("ANTHROPIC_API_KEY");
    world.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    world.settings("agent = \"claude\"\n[agents.claude]\nkeep_quota = 20");
    let feature = world.start_quick();

    let held =
        eventually("it is held", || Some(world.show(&feature)).filter(|shown| shown["status"] == "held"));
    let until: Timestamp = held["wait"]["until"].as_str().unwrap().parse().unwrap();
    assert_eq!(until.as_second().to_string(), reset);
    assert!(model.requests().iter().all(is_implementer));
    assert_has(&world.run(&["list"]).ok(), "claude has used 85% of its quota");
}

/// The interactive program wants a person, so `wrap` records its command line and edits in its place.
#[test]
fn take_opens_the_agents_own_program_on_its_conversation() {
    let stage = Stage::new(&[&Claude], opening(Role::Implement, [Move::shell(HOLD)]));
    let wrap = r#"case "$*" in *--print*) exec "$@" ;; *) echo "$@" >by-hand.txt ;; esac"#;
    stage.configure(&format!("wrap = {}", json!(["sh", "-c", wrap, "wrap"])));
    let feature = stage.start_quick();
    stage.holding();
    stage.run(&["take", &feature]).ok();
    assert_eq!(stage.finish(&feature), ["by-hand.txt", "feature.txt"]);

    let opened = stage.git(&["show", "cogway/1-add-a-file:by-hand.txt"]);
    let conversation = opened.strip_prefix("claude --model=opus --resume=").unwrap();
    assert_has(&stage.resumption(Role::Implement).body["metadata"].to_string(), conversation);
}
