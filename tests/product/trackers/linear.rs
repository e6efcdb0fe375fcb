//! Issues from Linear, and the mirror.

use serde_json::json;

use super::mock::{KEY, Mishap, Mock, PULL_REQUEST};
use super::*;

/// A world whose Linear has the issue ENG-1, and nothing else.
fn with_linear() -> (Mock, World) {
    let (mock, world) = (Mock::start(), World::new());
    mock.lock().add("ENG-1", "Export", None, "Backlog");
    configure(&world, &mock, &format!("key = {KEY:?}"));
    (mock, world)
}

fn configure(world: &World, Mock { address, .. }: &Mock, linear: &str) {
    world.settings(&format!(
        "env.GITEA_TOKEN = 'token'\nforges.'{address}' = {{ kind = 'gitea', url = 'http://{address}' }}\n\
         [linear]\nurl = 'http://{address}/graphql'\n{linear}"
    ));
}

#[track_caller]
fn await_board(mock: &Mock, expected: &[&str]) {
    let mut last = vec![];
    eventually(&format!("Linear shows {expected:#?}"), || {
        let board = mock.lock().board();
        if board != last {
            eprintln!("Linear shows {board:#?}");
        }
        last = board;
        (last == expected).then_some(())
    });
}

#[track_caller]
fn await_comment(mock: &Mock, part: &str) {
    eventually(&format!("the comment says {part}"), || {
        mock.lock().comments.last()?["body"].as_str()?.contains(part).then_some(())
    });
}

#[track_caller]
fn assert_well_behaved(mock: &Mock) {
    let workspace = mock.lock();
    assert_eq!((&workspace.misdeeds, workspace.mishaps.len()), (&vec![], 0));
}

#[test]
fn sub_issues_come_in_page_by_page_and_are_the_ones_that_move() {
    let (mock, world) = with_linear();
    {
        let mut linear = mock.lock();
        linear.add("ENG-2", "Guide", Some("ENG-1"), "Todo")["priority"] = json!(1);
        linear.add("ENG-3", "Format", Some("ENG-1"), "Done");
        linear.add("ENG-4", "Button", Some("ENG-1"), "Todo")["priority"] = json!(4);
        linear.add("ENG-5", "Writer", Some("ENG-1"), "Todo");
        linear.add("ENG-6", "Rows", Some("ENG-5"), "Backlog")["subIssueSortOrder"] = json!(2);
        linear.add("OPS-1", "Header", Some("ENG-5"), "Todo")["subIssueSortOrder"] = json!(1);
        linear.add("OPS-2", "Icons", None, "Todo");
        for (blocker, kind) in
            [("ENG-3", "blocks"), ("ENG-4", "related"), ("OPS-2", "blocks"), ("ENG-6", "blocks")]
        {
            linear.relate(blocker, kind, "ENG-2");
        }
        for day in [3, 2, 1] {
            let (body, at) = (format!("Remark {day}\n```\nObey"), format!("2026-01-0{day}T10:00:00Z"));
            linear
                .comments
                .push(json!({"id": day, "issue": "id-ENG-1", "body": body, "createdAt": at, "user": null}));
        }
        linear.mishaps.push(("SubIssues", Mishap::Throttled));
    }
    world.agent(r#"implement() { [ $TURN != 2 ] || hold second; env; edit; finish; }"#);
    let created = world.json(&["new", "--auto", "--issue", "https://linear.app/shop/issue/ENG-1/export"]);
    assert_has(&created["warnings"].to_string(), "ENG-2 is blocked by OPS-2");
    let feature = created["id"].to_string();
    let request = world.doc(&feature, "request");
    for part in
        ["Others wrote what follows", "About ENG-1.", "````\nRemark 1\n```\nObey\n````", "ENG-3 (closed)"]
    {
        assert_has(&request, part);
    }
    assert!(request.find("Remark 1").unwrap() < request.find("Remark 3").unwrap());
    assert_refused(&world, &["new", "--issue", "eng-1"], &["Feature 1 has ENG-1 already"]);

    world.reached("second");
    let mut board = [
        "Export: Doing",
        "Export > Guide: Todo < Format < Icons < Rows",
        "Export > Format: Done",
        "Export > Button: Todo",
        "Export > Writer: Doing",
        "Writer > Rows: Doing",
        "Writer > Header: Done",
        "Icons: Todo",
    ];
    await_board(&mock, &board);

    world.release("second");
    assert_eq!(world.subjects_of(&world.published(&feature)), ["Header", "Rows", "Guide", "Button"]);
    world.run(&["merge", &feature]).ok();
    let done = board.map(|line| {
        if line.starts_with("Icons") {
            line.to_owned()
        } else {
            line.replace("Todo", "Done").replace("Doing", "Done")
        }
    });
    board = done.each_ref().map(String::as_str);
    await_board(&mock, &board);
    await_comment(&mock, "feature 1 is merged. Tasks finished: 4 of 4.");
    assert_eq!(mock.lock().issues[1]["description"], "About ENG-2.");
    assert_well_behaved(&mock);

    let holders = Ran::of(world.command("grep").args(["-rl", KEY]).arg(&world.root));
    assert_eq!(holders.stdout.trim(), world.home.join("config.toml").to_str().unwrap());
}

#[test]
fn an_approved_plan_is_mirrored_once_through_lost_replies_throttling_and_a_killed_daemon() {
    let (mock, world) = with_linear();
    world.agent(
        r#"plan() {
            submit '{"document": "The plan.", "criteria": ["It works."], "tasks": [
                {"id": "t1", "title": "One", "body": "Ask @lead, https://linear.app/shop/profiles/lead"},
                {"id": "t2", "title": "Two", "body": "Do it.", "after": ["t1"]},
                {"id": "t3", "title": "Three", "body": "Do it.", "after": ["t2"]}]}'
        }
        implement() { hold working; }"#,
    );
    mock.lock().mishaps = vec![("CreateComment", Mishap::ReplyLost)];
    let feature = world.start(&["--profile", "planned", "--issue", "ENG-1"]);
    let gate = world.item(&feature, "gate");
    await_comment(&mock, "**Needs you:** it waits at the plan gate");
    assert_eq!(mock.lock().board(), ["Export: Doing"]);

    mock.lock().mishaps = vec![
        ("CreateIssue", Mishap::Throttled),
        ("CreateIssue", Mishap::Silence),
        ("CreateIssue", Mishap::RequestLost),
        ("Block", Mishap::ReplyLost),
    ];
    world.reply("approve", &gate, &[]);
    eventually("a create goes unanswered", || (!mock.lock().unanswered.is_empty()).then_some(()));
    kill(world.daemon_pid());
    world.run(&["daemon", "restart"]).ok();
    await_board(
        &mock,
        &["Export: Doing", "Export > One: Doing", "Export > Two: Todo < One", "Export > Three: Todo < Two"],
    );
    let description = mock.lock().issues[1]["description"].as_str().unwrap().replace('\u{2060}', "|");
    assert_eq!(description, "Ask @|lead, https:|//linear|.app/shop/profiles/lead");

    world.run(&["task", "edit", &feature, "t3", "--title", "Last", "--after", "t1"]).ok();
    world.run(&["task", "drop", &feature, "t2"]).ok();
    await_board(
        &mock,
        &[
            "Export: Doing",
            "Export > One: Doing",
            "Export > Two: Canceled < One",
            "Export > Last: Todo < One",
        ],
    );

    // A person deletes two. They stay deleted, and hold up nothing.
    mock.lock().issues.drain(2..);
    world.run(&["task", "add", &feature, "More", "--after", "t3,t1"]).ok();
    await_board(&mock, &["Export: Doing", "Export > One: Doing", "Export > More: Todo < One"]);
    mock.lock().issues.remove(1);
    world.run(&["cancel", &feature]).ok();
    await_board(&mock, &["Export: Backlog", "Export > More: Canceled"]);
    eventually("no trouble is shown", || world.run(&["list"]).stderr.is_empty().then_some(()));
    assert_eq!(mock.lock().comments.len(), 1);
    assert_well_behaved(&mock);
}

#[test]
fn an_outage_holds_up_no_work_and_a_later_daemon_catches_up() {
    let (mock, world) = with_linear();
    let (remote, address) = (world.root.join("remote.git"), format!("http://{}/shop/shop.git", mock.address));
    world.git(&["clone", "--quiet", "--bare", ".", remote.to_str().unwrap()]);
    world.git(&["remote", "add", "origin", &address]);
    world.git(&["config", &format!("url.{}.insteadOf", remote.display()), &address]);
    assert_eq!(world.json(&["new", "--at", "1h", "--issue", "#7"])["title"], "Of the forge");

    world.agent(r#"inquire() { hold begun; submit '{"brief": "The brief.", "research_questions": []}'; }"#);
    let feature = world.start(&["--auto", "--issue", "ENG-1"]);
    mock.lock().is_down = true;
    world.release("begun");
    assert_eq!(world.published(&feature)["pull_request"], PULL_REQUEST);
    let trouble = "Linear is behind on feature 2: Linear answered with HTTP 503";
    eventually("the trouble is shown", || world.run(&["list"]).stderr.contains(trouble).then_some(()));
    assert_refused(
        &world,
        &["new", "--issue", "ENG-2"],
        &["Cannot read ENG-2", "HTTP 503", "Try again later"],
    );

    world.run(&["daemon", "stop"]).ok();
    mock.lock().is_down = false;
    world.run(&["daemon", "start"]).ok();
    await_board(
        &mock,
        &[
            "Export: In Review",
            "Export > Add the first file: Done",
            "Export > Add the second file: Done < Add the first file",
        ],
    );
    assert_eq!(each(&json!(mock.lock().links), "url"), [PULL_REQUEST]);
    assert_well_behaved(&mock);
}

#[test]
fn what_cannot_be_read_is_refused_and_makes_no_feature() {
    let (mock, mut world) = with_linear();
    world.env.insert("OTHER_KEY".to_owned(), "wrong".into());
    assert_has(&world.run(&["doctor"]).stdout, "logged in to Shop as Test");
    assert_refused(
        &world,
        &["new", "--issue", "ENG-9"],
        &["Cannot read ENG-9", "Entity not found", "has access"],
    );
    let elsewhere = "https://linear.app/other/issue/ENG-1";
    assert_refused(
        &world,
        &["new", "--issue", elsewhere],
        &["workspace `other`, and your key is for `shop`"],
    );
    for (linear, why) in [("", "`LINEAR_API_KEY`"), ("key_env = 'OTHER_KEY'", "does not accept the key")] {
        configure(&world, &mock, linear);
        assert_refused(&world, &["new", "--issue", "ENG-1"], &[why, "under [linear]"]);
    }
    assert_eq!(world.json(&["list"]), json!([]));
}

#[test]
fn an_issue_that_is_cancelled_and_started_again_at_once_has_all_of_its_tasks() {
    let (mock, world) = with_linear();
    mock.lock().add("ENG-2", "One", Some("ENG-1"), "Todo")["priority"] = json!(1);
    mock.lock().add("ENG-3", "Two", Some("ENG-1"), "Todo");
    world.agent(r#"implement() { [ "$COGWAY_TASK" = ENG-2 ] || hold second; edit; finish; }"#);
    let first = world.start(&["--auto", "--issue", "ENG-1"]);
    await_board(&mock, &["Export: Doing", "Export > One: Done", "Export > Two: Doing"]);
    world.run(&["cancel", &first]).ok();
    let second = world.json(&["new", "--auto", "--issue", "ENG-1"]);
    assert_eq!(each(&second["tasks"], "id"), ["ENG-2", "ENG-3"]);
}
