//! GitLab's REST interface, which `glab` reaches on loopback.

use std::collections::BTreeMap;

use cogway::lifecycle::{CiState, PullStanding};
use serde_json::{Value, json};

use super::records::{Note, Obstacle, Place, Pull, Records, Run, Thread};
use super::wire::{Answer, Request};
use super::{Dialect, FORK, PROJECT, VIEWER};
use crate::world::World;

pub struct GitLabDialect;

impl Dialect for GitLabDialect {
    fn listen(world: &mut World) -> (tiny_http::Server, String) {
        world.set("LAB_TOKEN", "dummy");
        world.set("GLAB_SEND_TELEMETRY", "false");
        let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let site = format!("http://{}", listener.server_addr());
        (listener, site)
    }

    fn settings(site: &str) -> String {
        format!("forges.'127.0.0.1' = {{ kind = 'gitlab', url = '{site}', token_env = 'LAB_TOKEN' }}\n")
    }

    fn pull_page(site: &str, number: u64) -> String {
        format!("{site}/{PROJECT}/-/merge_requests/{number}")
    }

    fn issue_page(site: &str, number: u64) -> String {
        format!("{site}/{PROJECT}/-/issues/{number}")
    }

    fn answer(records: &mut Records, request: &Request) -> Answer {
        let answer = match (request.method.as_str(), &request.parts()[..]) {
            _ if request.token.is_none() => Some(Answer::error(401, "401 Unauthorized")),
            ("GET", ["projects", project @ (PROJECT | FORK)]) => {
                Some(Answer::json(200, json!({"id": id_of(project)})))
            }
            ("POST", ["projects", PROJECT, "merge_requests"]) => create(records, PROJECT, &request.body),
            ("POST", ["projects", FORK, "merge_requests"])
                if request.body["target_project_id"] == id_of(PROJECT) =>
            {
                create(records, FORK, &request.body)
            }
            (_, ["projects", PROJECT | "1", rest @ ..]) => answer_for_project(records, request, rest),
            _ => None,
        };
        answer.unwrap_or_else(|| Answer::error(404, "404 Not Found"))
    }

    fn throttled(_: &Request, until: i64) -> Answer {
        Answer::text(429, "Retry later\n").with("RateLimit-Remaining", 0).with("RateLimit-Reset", until)
    }
}

fn id_of(project: &str) -> u64 {
    if project == PROJECT { 1 } else { 2 }
}

fn answer_for_project(records: &mut Records, request: &Request, path: &[&str]) -> Option<Answer> {
    let body = &request.body;
    Some(match (request.method.as_str(), path) {
        ("GET", ["merge_requests"]) => {
            let open = records
                .pulls
                .iter()
                .filter(|pull| pull.is_open() && request.query("source_branch") == Some(&pull.head));
            paged(request, open.map(|pull| shown(records, pull)))
        }
        ("GET", ["merge_requests", number]) => Answer::json(200, shown(records, records.pull(number)?)),
        ("PUT", ["merge_requests", number]) => {
            let pull = records.pull_mut(records.pull(number)?.number);
            pull.body = body["description"].as_str().unwrap_or(&pull.body).to_owned();
            pull.base = body["target_branch"].as_str().unwrap_or(&pull.base).to_owned();
            Answer::json(200, shown(records, records.pull(number)?))
        }
        ("PUT", ["merge_requests", number, "merge"]) => {
            let pull = records.pull(number)?;
            if pull.standing != PullStanding::Open || records.obstacle(pull).is_some() {
                return Some(Answer::error(405, "405 Method Not Allowed"));
            } else if body["sha"] != records.head(pull) {
                return Some(Answer::error(409, "SHA does not match HEAD of source branch"));
            }
            records.merge(pull.number, body["squash"] == true);
            Answer::json(200, shown(records, records.pull(number)?))
        }
        ("GET", ["merge_requests", number, "discussions"]) => {
            let event = json!({"id": 0, "body": "added 1 commit", "system": true, "created_at": "2020-01-01T00:00:00.000Z"});
            let threads = records.threads_of(records.pull(number)?.number).map(discussion);
            paged(request, [json!({"id": "event", "notes": [event]})].into_iter().chain(threads))
        }
        ("POST", ["merge_requests", _, "discussions", id, "notes"]) => {
            let made = records.note(VIEWER, body["body"].as_str()?);
            let answer = Answer::json(201, note(&made));
            records.thread_mut(id).notes.push(made);
            answer
        }
        ("PUT", ["merge_requests", _, "discussions", id]) => {
            records.thread_mut(id).resolved = body["resolved"].as_bool()?;
            Answer::json(200, discussion(records.thread_mut(id)))
        }
        ("GET", ["repository", "commits", commit, "statuses"]) => {
            paged(request, latest_runs(records, commit).map(status))
        }
        ("GET", ["jobs", id, "trace"]) => Answer::text(
            200,
            &records.runs.iter().find(|run| run.id.to_string() == *id && !is_external(run))?.log,
        ),
        ("GET", ["issues", number]) => {
            let issue = records.issue(number)?;
            let url = GitLabDialect::issue_page(&records.site, issue.number);
            Answer::json(200, json!({"web_url": url, "title": issue.title, "description": issue.body}))
        }
        ("GET", ["issues", number, "notes"]) if request.query("sort") == Some("asc") => {
            paged(request, records.issue(number)?.notes.iter().map(note))
        }
        _ => return None,
    })
}

fn create(records: &mut Records, source: &'static str, fields: &Value) -> Option<Answer> {
    let text = |key: &str| fields[key].as_str().map(str::to_owned);
    let (title, head, base) = (text("title")?, text("source_branch")?, text("target_branch")?);
    let standing = if title.starts_with("Draft:") { PullStanding::Draft } else { PullStanding::Open };
    let pull = Pull {
        number: records.next_number(),
        title,
        body: text("description")?,
        source,
        head,
        base,
        standing,
    };
    let is_same =
        |old: &Pull| old.is_open() && (old.source, &old.head, &old.base) == (source, &pull.head, &pull.base);
    let refusal = |status, message: &str| Answer::json(status, json!({"message": [message]}));
    Some(if records.tip(source, &pull.head).and(records.tip(PROJECT, &pull.base)).is_none() {
        refusal(400, "The source or the target branch does not exist")
    } else if pull.title.chars().count() > 255 {
        refusal(400, "Title is too long (maximum is 255 characters)")
    } else if records.pulls.iter().any(is_same) {
        refusal(409, "Another open merge request already exists for this source branch")
    } else {
        let answer = Answer::json(201, shown(records, &pull));
        records.pulls.push(pull);
        answer
    })
}

fn shown(records: &Records, pull: &Pull) -> Value {
    let merge_status = match records.obstacle(pull) {
        _ if !pull.is_open() => "not_open",
        Some(Obstacle::Conflict) => "conflict",
        Some(Obstacle::Behind) => "need_rebase",
        Some(Obstacle::Unapproved) => "not_approved",
        None => "mergeable",
    };
    // After a push it is still the pipeline of the commit before, until there is a new one.
    let head = records.head(pull);
    let last_run = records.runs.iter().rfind(|run| run.commit == head).or(records.runs.last());
    let pipeline = last_run.map(|Run { commit, .. }| {
        let state = latest_runs(records, commit).map(|run| run.state).max().unwrap();
        let url = format!("{}/{PROJECT}/-/pipelines/7", records.site);
        json!({"id": 7, "project_id": 1, "sha": commit, "ref": pull.head, "status": word(state), "web_url": url})
    });
    json!({
        "iid": pull.number, "web_url": GitLabDialect::pull_page(&records.site, pull.number),
        "title": pull.title, "description": pull.body, "draft": pull.standing == PullStanding::Draft,
        "state": if pull.is_open() { "opened".to_owned() } else { pull.standing.to_string() },
        "sha": head, "source_branch": pull.head, "target_branch": pull.base,
        "project_id": id_of(PROJECT), "source_project_id": id_of(pull.source),
        "has_conflicts": merge_status == "conflict", "detailed_merge_status": merge_status,
        "head_pipeline": pipeline, "user_notes_count": records.threads_of(pull.number).count(),
    })
}

fn latest_runs<'a>(records: &'a Records, commit: &str) -> impl Iterator<Item = &'a Run> + use<'a> {
    BTreeMap::from_iter(records.runs.iter().filter(|run| run.commit == commit).map(|run| (&run.name, run)))
        .into_values()
}

/// A job with `/` in its name is the status of an outside service.
fn is_external(run: &Run) -> bool {
    run.name.contains('/')
}

fn word(state: CiState) -> &'static str {
    match state {
        CiState::Passed => "success",
        CiState::Failed => "failed",
        CiState::Pending => "running",
    }
}

fn status(run: &Run) -> Value {
    let description = is_external(run).then_some(&run.log);
    json!({"id": run.id, "name": run.name, "status": word(run.state), "allow_failure": false, "description": description})
}

fn discussion(thread: &Thread) -> Value {
    let position = match &thread.place {
        Place::Line(path, line) => {
            json!({"new_path": path, "old_path": path, "new_line": line, "old_line": null})
        }
        Place::Review | Place::Comment => Value::Null,
    };
    let resolvable = !position.is_null() || thread.notes.len() > 1;
    let notes = thread.notes.iter().map(note).map(|mut note| {
        note["position"] = position.clone();
        note["resolvable"] = resolvable.into();
        note["resolved"] = json!(resolvable.then_some(thread.resolved));
        note
    });
    json!({"id": thread.id, "notes": Vec::from_iter(notes)})
}

fn note(note: &Note) -> Value {
    json!({"id": note.id, "body": note.body, "created_at": note.at, "system": false, "author": {"username": note.author}})
}

fn paged(request: &Request, items: impl Iterator<Item = Value>) -> Answer {
    let (answer, next) = request.page_of(items);
    answer.with("X-Next-Page", next.map(|page| page.to_string()).unwrap_or_default())
}
