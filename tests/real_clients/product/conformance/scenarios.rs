//! What cogway promises of every agent program, beyond the essentials.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use cogway::lifecycle::Role::{Implement, Research, Review};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::Driver;
use super::script::{Move, WORK, opening};
use super::stage::{HOLD, Stage};
use crate::product::browser;
use crate::support::{assert_has, eventually};

pub fn the_researcher_is_not_shown_the_request(driver: &dyn Driver) {
    let stage = Stage::casting(driver, &[Research], |_| None);
    stage.finish(&stage.start(&["--auto", "Paint the shed"]));
    let seen = stage.seen_by(Research);
    assert!(!seen.is_empty() && seen.iter().all(|seen| !seen.body.to_string().contains("the shed")));
}

pub fn a_lost_login_is_one_item_and_costs_no_attempt(driver: &dyn Driver) {
    let logged_out = Arc::new(AtomicBool::new(true));
    let refusing = logged_out.clone();
    let stage =
        Stage::casting(driver, &[Implement], move |_| refusing.load(SeqCst).then_some(Move::Unauthorized));
    let features = [stage.start_quick(), stage.start_quick()];
    let items = features.each_ref().map(|feature| stage.item(feature, "stuck"));
    stage.assert_nothing_is_left();
    assert_eq!(stage.json(&["inbox"]), json!([items[0]]));
    assert!(items[0]["feature"].is_null());

    logged_out.store(false, SeqCst);
    stage.reply("answer", &items[0], &["retry"]);
    for feature in &features {
        assert_eq!(stage.finish(feature), [WORK.0]);
        stage.assert_no_attempt_failed(feature);
    }
}

pub fn a_usage_limit_holds_every_feature(driver: &dyn Driver) {
    // The reset times that were stated, until the limit is lifted.
    let limit = Arc::new(Mutex::new(Some(Vec::new())));
    let stating = limit.clone();
    let stage = Stage::casting(driver, &[Implement], move |seen| {
        let resets_at =
            Timestamp::from_second(Timestamp::now().as_second()).unwrap() + SignedDuration::from_secs(8);
        stating.lock().unwrap().as_mut().filter(|_| seen.step > 0)?.push(json!(resets_at));
        Some(Move::UsageLimit { resets_at })
    });
    stage.configure("[limits]\nagents = 1");
    let features = [stage.start_quick(), stage.start_quick(), stage.start_quick()];
    let until = eventually("every feature is held", || {
        let list = stage.json(&["list"]);
        let all_held = list.as_array().unwrap().iter().all(|feature| feature["status"] == "held");
        all_held.then(|| list[0]["wait"]["until"].clone())
    });
    let stated = limit.lock().unwrap().take().unwrap();
    assert!(until.is_string());
    assert_eq!(stage.json(&["inbox"]), json!([]));
    features.iter().for_each(|feature| stage.assert_no_attempt_failed(feature));
    // With no stated time the hold is a minute's back-off, which the machine's own tests see through.
    if driver.states_reset_time() {
        assert!(stated.contains(&until), "{until} is not among {stated:?}");
        features.iter().for_each(|feature| assert_eq!(stage.finish(feature), [WORK.0]));
        assert_has(&stage.resumption(Implement).text, WORK.1);
    }
}

pub fn cancelling_leaves_no_process(driver: &dyn Driver) {
    let (stage, feature) = mid_tool(driver);
    stage.run(&["cancel", &feature]).ok();
    assert_eq!(stage.wait(&feature, 5)["status"], "cancelled");
    stage.assert_nothing_is_left();
    assert!(!stage.repo.join(".git/config.lock").exists());
}

/// A feature whose implementer has done its work and is in the middle of a long command.
pub fn mid_tool(driver: &dyn Driver) -> (Stage, String) {
    let stage = Stage::casting(driver, &[Implement], opening(Implement, [Move::work(), Move::shell(HOLD)]));
    let feature = stage.start_quick();
    stage.holding();
    (stage, feature)
}

#[track_caller]
pub fn assert_goes_on_where_it_was(stage: &Stage, feature: &str) {
    assert_eq!(stage.finish(feature), [WORK.0]);
    let resumed = stage.resumption(Implement);
    assert_has(&resumed.text, WORK.1);
    assert_has(&resumed.latest, "cut short");
    assert_eq!(stage.jobs(feature, Implement).len(), 2);
    stage.assert_no_attempt_failed(feature);
}

pub fn a_reader_drives_a_browser_unasked(driver: &dyn Driver) {
    let (_site, url) = browser::serve(browser::PAGE);
    let moves = [
        browser::open(&url),
        browser::click("button"),
        browser::read(),
        browser::screenshot(None),
        browser::screenshot(Some("named.png")),
        Move::shell("git status --short --ignored --branch"),
    ];
    let stage = Stage::casting(driver, &[Review], opening(Review, moves));
    let output = stage.root.join("what was seen");
    let server = cogway::agent::browser(&output, &stage.env.clone().into_iter().collect());
    let table = format!("[mcp.{}]\ncommand = {}\nroles = [\"review\"]", server.name, json!(server.command));
    stage.configure(&format!("permissions = \"ask\"\n{table}"));
    assert_eq!(stage.finish(&stage.start_quick()), [WORK.0]);

    let seen = stage.seen_by(Review);
    assert_has(&seen[3].latest, browser::AFTER_CLICK);
    let pictures = browser::screenshots(&output);
    assert!(pictures.len() == 2 && pictures.contains(&"named.png".to_owned()), "{pictures:?}");
    let status = &seen[6].latest;
    assert!(status.contains("## ") && !status.contains("?? ") && !status.contains("!! "), "{status}");
    let offered = seen[0].body.to_string();
    assert!(offered.contains("browser_click") && !offered.contains("browser_run_code_unsafe"));
}

/// Both a command that is always denied, and one that the person has denied for good.
pub fn a_denial_holds_in_every_mode(driver: &dyn Driver) {
    let moves = Arc::new(Mutex::new(vec!["touch denied"]));
    let left = moves.clone();
    let stage = Stage::casting(driver, &[Implement], move |seen| {
        (seen.role() == Implement).then(|| left.lock().unwrap().pop().map(Move::shell))?
    });
    stage.git(&["branch", "precious"]);
    stage.configure("permissions = \"ask\"");
    let feature = stage.start_quick();
    stage.reply("reject", &stage.item(&feature, "permission"), &["Never.", "--always"]);
    assert_eq!(stage.finish(&feature), [WORK.0]);

    for mode in ["sandbox", "allow"] {
        moves.lock().unwrap().extend(["ls && touch denied", "touch ran; git branch -D precious"]);
        stage.configure(&format!("permissions = {mode:?}"));
        assert_eq!(stage.finish(&stage.start_quick()), [WORK.0], "under {mode}");
        assert!(moves.lock().unwrap().is_empty());
    }
    assert_has(&stage.git(&["branch"]), "precious");
}
