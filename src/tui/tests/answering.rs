//! From keys to the requests that change something.

use super::world::*;
use super::*;
use crate::lifecycle::payload::{Finding, Severity};

fn answer(texts: &[&str]) -> Reply {
    Reply::Answer { texts: texts.iter().map(|text| text.to_string()).collect() }
}

#[test]
fn keys_become_replies() {
    let comment = Finding {
        repeats: None,
        severity: Severity::Major,
        title: "Why?".to_owned(),
        detail: "Why?".to_owned(),
        path: Some("src/limit.rs".to_owned()),
        line: Some(11),
    };
    for (ask, keys, reply) in [
        (questions(), "enter j enter", answer(&["The key, else the address", "600"])),
        (questions(), "3 enter Both enter backspace enter ! enter enter", answer(&["Both!", "60"])),
        (permission("ls"), "enter enter", Reply::Approve),
        (permission("ls"), "2 enter", Reply::AllowAlways),
        (permission("ls"), "3 enter No enter", Reply::reject("No".to_owned())),
        (permission("ls"), "4 enter No enter", Reply::DenyAlways { text: "No".to_owned() }),
        (gate(Gate::Paths), "e r y", Reply::Approve),
        (gate(Gate::Paths), "b No enter", Reply::reject("No".to_owned())),
        (stuck(), "enter enter", answer(&["retry"])),
        (stuck(), "enter Slowly enter", answer(&["retry", "Slowly"])),
        (stuck(), "3 enter n enter y", answer(&["cancel"])),
        (gate(Gate::Plan), "enter y", Reply::Approve),
        (gate(Gate::Plan), "r Shorter enter", answer(&["Shorter"])),
        (gate(Gate::Task), "y", Reply::Approve),
        (gate(Gate::Task), "v c Hm enter y n y y", Reply::Approve),
        (
            gate(Gate::Publish),
            "v jjjj c Why? enter b enter",
            Reply::Reject { text: String::new(), findings: vec![comment] },
        ),
    ] {
        let order = Bench::of(World::asking("Title", ask)).press("a").press(keys).order();
        assert_eq!(order.command, Command::Respond(ItemId(40), reply), "{keys}");
    }
}

#[test]
fn keys_steer_and_what_cannot_be_undone_is_confirmed() {
    let steer = |id, steering| Command::Steer(FeatureId(id), steering);
    for (keys, last, command) in [
        ("x n x", "y", steer(12, Steering::Cancel)),
        ("m jjj m", "y", steer(9, Steering::Merge)),
        ("G :remove enter", "y", steer(7, Steering::RemoveWorktree)),
        ("s jjj space j space", "enter", Command::Set(FeatureId(12), "gates", "task,publish".to_owned())),
        ("$ 80", "enter", Command::Set(FeatureId(12), "budget", "80".to_owned())),
    ] {
        assert_eq!(Bench::new().press(keys).did_nothing().press(last).order().command, command);
    }
}

#[test]
fn a_task_is_not_approved_before_its_diff_has_been_shown() {
    let mut bench = Bench::of(World::asking("Title", gate(Gate::Task)));
    bench.press("j").held = Some(vec![]);
    bench.press("a y").did_nothing().shows("only once its diff");
    bench.resize(80, 8).release().press("y").did_nothing();
    bench
        .resize(80, 24)
        .shows("refill by the clock")
        .shows("self.refill(now)")
        .shows("passed")
        .press("y")
        .order();
}

#[test]
fn an_item_of_no_feature_is_answered_like_any_other() {
    let mut bench = Bench::new();
    bench.world.overview.shared.inbox.push(item(41, None, "Log in again", stuck()));
    let order = bench.publish().press("a a 2 enter").order();
    assert_eq!(order.command, Command::Respond(ItemId(41), answer(&["check"])));
    bench.give(Event::Done(order, Ok(None))).hides("Log in again").shows("Question 1 of 2");
}

#[test]
fn the_plan_gate_shows_its_forecast() {
    let mut ask = gate(Gate::Plan);
    if let Ask::Gate { forecast, .. } = &mut ask {
        *forecast = Some(Box::default());
    }
    Bench::of(World::asking("Title", ask)).press("a").shows("Forecast: there is too little history.");
}

#[test]
fn a_refused_edit_says_where_its_text_is() {
    let mut bench = Bench::of(World::asking("Title", gate(Gate::Plan)));
    assert_eq!(std::mem::take(&mut bench.press("a e").effects), [Effect::Draft(Paper::Gate(ItemId(40)))]);
    bench.give(Event::Edited {
        paper: Paper::Gate(ItemId(40)),
        text: "x".to_owned(),
        file: "/plan.toml".into(),
    });
    bench.refuse("Not TOML.").shows("Not TOML.").shows("/plan.toml");
}

#[test]
fn the_form_describes_a_feature_and_keeps_it_when_refused() {
    let mut bench = Bench::new();
    bench.press("n ctrl-s").did_nothing().shows("The request is empty");
    bench.press("See space @limit tab enter now tab").paste(r"~/a\ b.png notes.md");
    bench.press("tab ../api tab dev tab space tab space tab lots enter").did_nothing().shows("not an amount");
    let order = bench.press("backspace backspace backspace backspace 7.5 tab space enter enter").order();
    let new = NewFeature {
        request: "See @src/limit.rs \nnow".to_owned(),
        dir: "/code/shop/../api".into(),
        base: Some("dev".to_owned()),
        profile: Some(Profile::Deep),
        agent: Some("mine".to_owned()),
        auto: true,
        budget: Some(Usd::cents(750)),
        attachments: vec!["/home/a b.png".into(), "/code/shop/notes.md".into()],
        ..NewFeature::default()
    };
    assert_eq!(order.command, Command::Create { new: Box::new(new), adopt_proposal: false });
    bench
        .give(Event::Done(order, Err(Refusal::new("No such base."))))
        .shows("No such base.")
        .shows("@src/limit.rs");
}

#[test]
fn detected_checks_are_offered_however_fast_the_person_is() {
    for (key, adopted) in [("y", true), ("n", false)] {
        let mut bench = Bench::new();
        bench.world.proposal = Some(Proposal { setup: None, checks: vec!["npm test".to_owned()] });
        bench.held = Some(vec![]);
        let order = bench.press("n Hi ctrl-s").did_nothing().release().shows("npm test").press(key).order();
        assert!(matches!(order.command, Command::Create { adopt_proposal, .. } if adopt_proposal == adopted));
    }
}

#[test]
fn comments_and_half_given_answers_are_not_lost_without_a_word() {
    for key in ["r", "e"] {
        let mut bench = Bench::of(World::asking("Title", gate(Gate::Publish)));
        bench.press("a v jjjj c Why? enter").press(key).did_nothing().shows("lose your comments");
    }
    Bench::of(World::asking("Title", questions()))
        .press("a 3 enter Both enter q")
        .did_nothing()
        .shows("Quit?");
}
