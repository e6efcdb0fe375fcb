//! Which payloads are accepted, and what a refusal tells the agent.

use serde_json::{Value, json};

use super::*;

/// `complaint` is a part of the refusal, or empty if the payload is good.
#[track_caller]
fn check<T: std::fmt::Debug>(result: Result<T, String>, complaint: &str) {
    match result {
        Ok(accepted) => assert_eq!(complaint, "", "{accepted:?}"),
        Err(refusal) => assert!(!complaint.is_empty() && refusal.contains(complaint), "{refusal}"),
    }
}

fn accept(role: Role, payload: Value) -> Result<Submission, String> {
    let tasks = role.writes().then(|| "old".into()).into_iter().collect();
    Contract { criteria: 2, tasks, new_tasks: 1, ..Contract::of(role) }.accept(payload)
}

/// A task's id, what it comes after, and its parent.
fn linked((id, after, parent): &(&str, &[&str], Option<&str>)) -> TaskSpec {
    TaskSpec {
        after: after.iter().map(|&id| id.into()).collect(),
        parent: parent.map(Into::into),
        ..task(id)
    }
}

#[test]
fn a_plan_must_be_a_graph_that_can_be_finished() {
    for (tasks, complaint) in [
        (&[("a", &["b"][..], None), ("b", &[], None)][..], ""),
        (&[("g", &[], None), ("a", &[], Some("g")), ("b", &["g"], None)], ""),
        (&[], "must hold 1 to"),
        (&[("a", &["a"], None)], "cycle: a."),
        (
            &[("a", &["b"], None), ("b", &["c"], None), ("c", &["a"], None), ("d", &[], None)],
            "cycle: a, b, c.",
        ),
        (&[("a", &["z"], None)], "no such task"),
        (&[("a", &[], Some("z"))], "parent `z`"),
        (&[("a", &[], Some("a"))], "cycle"),
        (&[("a", &[], Some("b")), ("b", &[], Some("a"))], "cycle"),
        (&[("g", &[], None), ("a", &["g"], Some("g"))], "cycle"),
        (&[("g", &["a"], None), ("a", &[], Some("g"))], "cycle"),
        (&[("a", &[], None), ("a", &[], None)], "used twice"),
        (&[("a b", &[], None)], "no spaces"),
    ] {
        check(Plan::accept(json!(plan(tasks.iter().map(linked).collect()))), complaint);
    }
}

#[test]
fn the_largest_plan_can_be_one_chain() {
    let chain = |length: usize| {
        let link = |number: usize| TaskSpec {
            after: number.checked_sub(1).map(|earlier| TaskId(earlier.to_string())).into_iter().collect(),
            ..task(&number.to_string())
        };
        plan((0..length).map(link).collect()).checked().map(|plan| plan.tasks.len())
    };
    check(chain(MAX_TASKS), "");
    check(chain(MAX_TASKS + 1), "must hold 1 to");
}

#[test]
fn new_tasks_must_fit_the_graph_and_the_limit() {
    for (tasks, complaint) in [
        (&[("a", &["old"][..], None)][..], ""),
        (&[("old", &[], None)], "used twice"),
        (&[("a", &[], Some("old"))], "parent `old`"),
        (&[("a", &[], None), ("b", &[], None)], "at most 1"),
    ] {
        let handoff = Handoff { new_tasks: tasks.iter().map(linked).collect(), ..handoff(WorkStatus::Done) };
        check(accept(Role::Implement, json!(handoff)), complaint);
    }
}

#[test]
fn a_verdict_must_cover_the_criteria_and_agree_with_itself() {
    for (role, verdict, met, severities, complaint) in [
        (Role::Review, Verdict::Approve, &[true, true][..], &[Severity::Minor][..], ""),
        (Role::Review, Verdict::Changes, &[true, false], &[], ""),
        (Role::ReviewTask, Verdict::Approve, &[], &[], ""),
        (Role::Review, Verdict::Approve, &[true], &[], "number 2 is missing"),
        (Role::Review, Verdict::Approve, &[true, false], &[], "An approval cannot"),
        (Role::ReviewTask, Verdict::Approve, &[], &[Severity::Major], "An approval cannot"),
    ] {
        let criteria =
            (1..).zip(met).map(|(number, &met)| CriterionResult { number, met, evidence: "A test.".into() });
        check(
            accept(role, json!(Review { criteria: criteria.collect(), ..review(verdict, severities) })),
            complaint,
        );
    }
}

#[test]
fn a_refusal_names_the_field() {
    for (role, payload, complaint) in [
        (Role::Implement, json!({"status": "done", "summary": "x"}), ""),
        (Role::Implement, json!({"status": "finished", "summary": "x"}), "`status`: unknown variant"),
        (Role::Implement, json!({"status": "done"}), "missing field `summary`"),
        (
            Role::Implement,
            json!({"status": "done", "summary": "x", "nxet": ""}),
            "`nxet` is not a known field",
        ),
        (Role::Implement, json!("all done"), "invalid type"),
        (
            Role::Inquire,
            json!({"brief": "x", "research_questions": [" "]}),
            "`research_questions[0]` is empty",
        ),
        (Role::Research, json!({"document": "a\0b"}), "NUL"),
        (Role::Design, json!({"document": "", "criteria": []}), "`document` is empty"),
        (Role::Describe, json!({"title": "a\nb", "body": "x"}), "one line"),
    ] {
        check(accept(role, payload), complaint);
    }
}

#[test]
fn questions_and_notes_have_sizes() {
    let questions = |count, options: &[&str]| json!({"questions": vec![json!({"text": "Why?", "options": options}); count]});
    for (count, options, complaint) in
        [(4, &["a"][..], ""), (0, &["a"], "1 to 4"), (5, &["a"], "1 to 4"), (1, &[], "needs `options`")]
    {
        check(Questions::accept(questions(count, options)), complaint);
    }
    for (bytes, complaint) in [(MAX_NOTE_BYTES, ""), (MAX_NOTE_BYTES + 1, "may be"), (0, "empty")] {
        check(Note::accept(json!({"text": "x".repeat(bytes)})), complaint);
    }
}
