//! GitHub's GraphQL interface. Every document is validated and executed against the published schema.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use cogway::lifecycle::{CiState, PullStanding};
use serde_json::{Map, Value, json};

use super::records::{Note, Obstacle, Place, Pull, Records, Run, Thread};
use super::{PROJECT, VIEWER};
use crate::world::programs;

/// One for all tests, since the schema takes a while to load. It ends with them, when its input closes.
static ENGINE: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut node = Command::new(programs().join("node"));
    node.arg("--eval").arg(include_str!("github_graph.js")).arg(programs().join("github.graphql"));
    Mutex::new(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
});

pub fn execute(records: &mut Records, request: &Value) -> Value {
    let pulls =
        Map::from_iter(records.pulls.iter().map(|pull| (pull.number.to_string(), pull_node(records, pull))));
    let threads =
        records.threads.iter().filter_map(|thread| Some((thread.id.clone(), thread_node(records, thread)?)));
    let root = json!({"repository": {PROJECT: {"pullRequest": pulls}}, "node": Map::from_iter(threads)});
    let mut result =
        run(&json!({"query": request["query"], "variables": request["variables"], "root": root}));
    for mutation in result["mutations"].as_array().unwrap() {
        let input = |name: &str| mutation["input"][name].as_str().unwrap();
        match mutation["name"].as_str().unwrap() {
            "addPullRequestReviewThreadReply" => {
                let note = records.note(VIEWER, input("body"));
                records.thread_mut(input("pullRequestReviewThreadId")).notes.push(note);
            }
            "resolveReviewThread" => records.thread_mut(input("threadId")).resolved = true,
            other => panic!("the mock lacks {other}"),
        }
    }
    result["answer"].take()
}

fn run(request: &Value) -> Value {
    let mut engine = ENGINE.lock().unwrap();
    engine.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
    let mut line = String::new();
    BufReader::new(engine.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    serde_json::from_str(&line).unwrap()
}

fn pull_node(records: &Records, pull: &Pull) -> Value {
    let head = records.head(pull);
    let checks = Vec::from_iter(
        records.runs.iter().filter(|run| run.commit == head).map(|run| check_node(records, run)),
    );
    let rollup = (!checks.is_empty()).then(|| json!({"contexts": checks}));
    let lone = |place: Place| {
        let threads = records.threads_of(pull.number).filter(|thread| thread.place == place);
        Vec::from_iter(threads.map(|thread| note_node(records, &thread.notes[0], "COMMENTED")))
    };
    json!({
        "state": match pull.standing {
            PullStanding::Merged => "MERGED",
            PullStanding::Closed => "CLOSED",
            PullStanding::Open | PullStanding::Draft => "OPEN",
        },
        "isDraft": pull.standing == PullStanding::Draft,
        "headRefOid": head,
        "mergeable": if records.obstacle(pull) == Some(Obstacle::Conflict) { "CONFLICTING" } else { "MERGEABLE" },
        "commits": [{"commit": {"oid": head, "statusCheckRollup": rollup}}],
        "reviewThreads": Vec::from_iter(records.threads_of(pull.number).filter_map(|thread| thread_node(records, thread))),
        "reviews": lone(Place::Review),
        "comments": lone(Place::Comment),
    })
}

/// A job with `/` in its name is the status of an outside service, and any other a job of Actions.
fn check_node(records: &Records, run: &Run) -> Value {
    let state = match run.state {
        CiState::Passed => "SUCCESS",
        CiState::Failed => "FAILURE",
        CiState::Pending => "PENDING",
    };
    if run.name.contains('/') {
        return json!({"__typename": "StatusContext", "context": run.name, "state": state, "description": run.log});
    }
    json!({
        "__typename": "CheckRun", "databaseId": run.id, "name": run.name,
        "conclusion": (run.state != CiState::Pending).then_some(state),
        "detailsUrl": format!("{}/{PROJECT}/actions/runs/1/job/{}", records.site, run.id),
        "checkSuite": {"app": {"slug": "github-actions"}, "workflowRun": {"event": "pull_request", "workflow": {"name": "CI"}}},
    })
}

fn thread_node(records: &Records, thread: &Thread) -> Option<Value> {
    let Place::Line(path, line) = &thread.place else { return None };
    Some(json!({
        "__typename": "PullRequestReviewThread", "id": thread.id, "path": path, "line": line,
        "isResolved": thread.resolved, "viewerCanResolve": !thread.resolved,
        "comments": Vec::from_iter(thread.notes.iter().map(|note| note_node(records, note, "SUBMITTED"))),
    }))
}

fn note_node(records: &Records, note: &Note, state: &str) -> Value {
    let (kind, login) = note.author.strip_suffix("[bot]").map_or(("User", &*note.author), |app| ("Bot", app));
    json!({
        "id": format!("n{}", note.id), "body": note.body, "createdAt": note.at, "state": state, "isMinimized": false,
        "url": format!("{}/{PROJECT}/comments/{}", records.site, note.id),
        "author": {"__typename": kind, "login": login},
    })
}

#[test]
fn a_document_that_the_schema_does_not_allow_is_rejected() {
    let query = r#"{ repository(owner: "test", name: "project") { pullRequest(number: 1) { isPretty } } }"#;
    let answer = execute(&mut Records::default(), &json!({"query": query}));
    crate::support::assert_has(&answer["errors"][0]["message"].to_string(), "Cannot query field");
}
