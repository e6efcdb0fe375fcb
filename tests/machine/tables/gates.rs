//! The six points at which work can wait for a person.

use super::*;

/// Each gate, the job before it, and the job after it.
const GATES: [(Gate, &str, &str); 6] = [
    (Gate::Inquiry, "inquire", "research"),
    (Gate::Research, "research", "plan"),
    (Gate::Design, "design", "plan"),
    (Gate::Plan, "plan", "make the branch"),
    (Gate::Task, "review_task t1", "implement t2"),
    (Gate::Publish, "describe", "publish"),
];

fn waiting_at(gate: Gate) -> Script {
    let mut script = Script::standard(|settings| settings.gates = [gate].into());
    script.run();
    assert_eq!(*script.need(), Need::Gate { gate });
    script
}

#[test]
fn a_gate_waits_until_it_is_approved() {
    for (gate, before, after) in GATES {
        let mut script = waiting_at(gate);
        assert_eq!(script.feature.jobs.iter().next_back().unwrap().work.label(), before);
        assert_eq!(script.feature.status(), Status::NeedsYou);
        assert_eq!(script.reply(Reply::Approve).next_job(), after);
    }
}

#[test]
fn a_gate_can_be_switched_on_and_off_in_a_running_feature() {
    for (gate, _, after) in GATES {
        let mut script = Script::standard(|_| {});
        script.reach("inquire").configure(|settings| settings.gates = [gate].into()).run();
        assert_eq!(*script.need(), Need::Gate { gate });
        assert_eq!(script.configure(|settings| settings.gates.clear()).next_job(), after);
        assert!(script.feature.inbox.is_empty());
    }
}

#[test]
fn a_reply_resumes_the_author_and_the_gate_comes_back() {
    for (gate, author, _) in GATES.into_iter().filter(|(gate, ..)| *gate != Gate::Task) {
        let mut script = Script::standard(|settings| settings.gates = [gate].into());
        script.reach(author).report(Report::Conversation { id: "one".into() }).run();
        let before = script.feature.phase_document();

        let role = script.reply(answer(&["Shorter."])).job().work.role().unwrap();
        assert_eq!(script.feature.thread.resumable_by(&agent("first"), role), Some("one"));
        assert_eq!(script.feature.thread.cues, [Cue::Reply { text: "Shorter.".into() }]);
        assert_eq!(script.run(), author);
        assert_eq!(*script.need(), Need::Gate { gate });
        assert_eq!(script.feature.documents.superseded.as_deref(), before.as_deref());
    }
}

#[test]
fn an_edit_replaces_the_document_and_calls_no_agent() {
    for (gate, old) in [
        (Gate::Inquiry, "An export."),
        (Gate::Research, "One at a time."),
        (Gate::Design, "Stream them."),
        (Gate::Plan, "Do t2"),
        (Gate::Publish, "CSV."),
    ] {
        let mut script = waiting_at(gate);
        let text = script.feature.editable(script.feature.phase).unwrap().text.replace(old, "Mine.");
        assert_eq!(script.reply(Reply::Edit { text }).run(), "");
        assert!(script.feature.phase_document().unwrap().contains("Mine."));
        assert_eq!(*script.need(), Need::Gate { gate });
    }
}

#[test]
fn a_bad_reply_is_refused() {
    let plan = waiting_at(Gate::Plan).feature.editable(Phase::Planning).unwrap().text;
    for (gate, reply, complaint) in [
        (Gate::Plan, Reply::Edit { text: "not = [toml".into() }, "cannot be used"),
        (Gate::Plan, Reply::Edit { text: plan.replace("\"t2\"", "\"t1\"") }, "used twice"),
        (Gate::Plan, Reply::reject(" ".into()), "empty"),
        (Gate::Task, Reply::Edit { text: "x".into() }, "no document"),
        (Gate::Publish, Reply::Edit { text: "A title alone".into() }, "`body` is empty"),
    ] {
        let refusal = waiting_at(gate).refusal_of(reply);
        assert!(refusal.contains(complaint), "{refusal}");
    }
}

#[test]
fn rejected_work_goes_back_to_an_implementer() {
    for (gate, jobs) in
        [(Gate::Task, "implement t1, review_task t1"), (Gate::Publish, "implement fix1, review, describe")]
    {
        let mut script = waiting_at(gate);
        script.reply(Reply::reject("Use tabs.".into()));
        let told = markdown::last_setback(script.effort())
            .unwrap_or(script.feature.active_task().unwrap().spec.body.clone());
        assert!(told.contains("Use tabs."));
        assert_eq!(script.run(), jobs);
        assert_eq!(*script.need(), Need::Gate { gate });
    }
}

#[test]
fn a_reply_outlives_a_hand_edit_that_ends_its_phase() {
    let mut script = waiting_at(Gate::Publish);
    script.reply(answer(&["Shorter."])).repository.edit(WEB);
    assert_eq!(script.run(), "review, describe");
    assert_eq!(script.feature.messages[0].text, "Shorter.");
}

#[test]
fn auto_passes_every_gate_and_never_merges() {
    let mut script = Script::standard(|settings| {
        settings.gates = Gate::SWITCHABLE.into();
        settings.auto = true;
    });
    script.run();
    assert_eq!((script.feature.phase, script.feature.status()), (Phase::Published, Status::Idle));
}
