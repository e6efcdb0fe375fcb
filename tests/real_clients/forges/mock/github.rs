//! GitHub's REST interface, which `gh` reaches over a Unix socket.

use cogway::lifecycle::PullStanding;
use serde_json::{Value, json};

use super::records::{Note, Obstacle, Place, Pull, Records};
use super::wire::{Answer, Request};
use super::{Dialect, FORK, PROJECT, VIEWER, github_graph};
use crate::world::{World, write};

/// The one host that `gh` speaks plain HTTP to.
const HOST: &str = "github.localhost";
const MAX_BODY: usize = 65_536;

pub struct GitHubDialect;

impl Dialect for GitHubDialect {
    fn listen(world: &mut World) -> (tiny_http::Server, String) {
        let (config, socket) = (world.root.join("gh"), world.root.join("github.sock"));
        write(
            config.join("config.yml"),
            &format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
        );
        world.set("GH_CONFIG_DIR", config);
        for (name, value) in [("GH_HOST", HOST), ("GH_TOKEN", "dummy"), ("GH_TELEMETRY", "false")] {
            world.set(name, value);
        }
        (tiny_http::Server::http_unix(&socket).unwrap(), format!("http://{HOST}"))
    }

    fn settings(_: &str) -> String {
        String::new()
    }

    fn pull_page(site: &str, number: u64) -> String {
        format!("{site}/{PROJECT}/pull/{number}")
    }

    fn issue_page(site: &str, number: u64) -> String {
        format!("{site}/{PROJECT}/issues/{number}")
    }

    fn answer(records: &mut Records, request: &Request) -> Answer {
        let answer = match &request.parts()[..] {
            ["stored-logs", id] => {
                let run = records.runs.iter().find(|run| run.id.to_string() == *id).unwrap();
                let lines = run
                    .log
                    .lines()
                    .chain(["##[error]Process completed with exit code 1.", "Post job cleanup."]);
                Some(Answer::text(
                    200,
                    &String::from_iter(lines.map(|line| format!("2024-05-01T10:00:00.1234567Z {line}\n"))),
                ))
            }
            _ if request.token.is_none() => Some(Answer::error(401, "Requires authentication")),
            _ if request.body["body"].as_str().is_some_and(|text| text.chars().count() > MAX_BODY) => {
                Some(invalid("body is too long (maximum is 65536 characters)"))
            }
            ["graphql"] => Some(Answer::json(200, github_graph::execute(records, &request.body))),
            ["repos", "test", "project", rest @ ..] => answer_for_project(records, request, rest),
            _ => None,
        };
        answer.unwrap_or_else(|| Answer::error(404, "Not Found"))
    }

    fn throttled(request: &Request, until: i64) -> Answer {
        let message = "API rate limit exceeded";
        let answer = match &request.parts()[..] {
            ["graphql"] => {
                Answer::json(200, json!({"errors": [{"type": "RATE_LIMITED", "message": message}]}))
            }
            _ => Answer::error(403, message),
        };
        answer.with("X-RateLimit-Remaining", 0).with("X-RateLimit-Reset", until)
    }
}

fn answer_for_project(records: &mut Records, request: &Request, path: &[&str]) -> Option<Answer> {
    let body = &request.body;
    Some(match (request.method.as_str(), path) {
        ("GET", []) => Answer::json(
            200,
            json!({"allow_merge_commit": true, "allow_squash_merge": true, "allow_rebase_merge": false}),
        ),
        ("GET", ["pulls"]) => {
            // GitHub ignores a head that does not name its owner.
            let head = request.query("head").filter(|head| head.contains(':'));
            let open = records
                .pulls
                .iter()
                .filter(|pull| pull.is_open() && head.is_none_or(|head| head == label(pull)));
            paged(request, open.map(|pull| shown(records, pull)))
        }
        ("POST", ["pulls"]) => create(records, body)?,
        ("GET", ["pulls", number]) => Answer::json(200, shown(records, records.pull(number)?)),
        ("PATCH", ["pulls", number]) => {
            let pull = records.pull_mut(records.pull(number)?.number);
            pull.body = body["body"].as_str().unwrap_or(&pull.body).to_owned();
            pull.base = body["base"].as_str().unwrap_or(&pull.base).to_owned();
            Answer::json(200, shown(records, records.pull(number)?))
        }
        ("PUT", ["pulls", number, "merge"]) => merge(records, number, body)?,
        ("GET", ["actions", "jobs", id, "logs"]) => {
            Answer::text(302, "").with("Location", format!("http://logs.localhost/stored-logs/{id}"))
        }
        ("GET", ["issues", number]) => Answer::json(
            200,
            match (records.issue(number), records.pull(number)) {
                (Some(issue), _) => {
                    let url = GitHubDialect::issue_page(&records.site, issue.number);
                    json!({"html_url": url, "title": issue.title, "body": issue.body})
                }
                (_, pull) => {
                    json!({"html_url": "", "title": pull?.title, "body": pull?.body, "pull_request": {}})
                }
            },
        ),
        ("GET", ["issues", number, "comments"]) => {
            paged(request, records.issue(number)?.notes.iter().map(comment))
        }
        ("POST", ["issues", number, "comments"]) => {
            records.say(records.pull(number)?.number, Place::Comment, VIEWER, body["body"].as_str()?);
            Answer::json(201, comment(&records.threads.last()?.notes[0]))
        }
        _ => return None,
    })
}

fn create(records: &mut Records, fields: &Value) -> Option<Answer> {
    let [title, head, base, body] = ["title", "head", "base", "body"].map(|key| fields[key].as_str());
    let (source, head) = head?.strip_prefix("fork:").map_or((PROJECT, head?), |branch| (FORK, branch));
    let standing = if fields["draft"] == true { PullStanding::Draft } else { PullStanding::Open };
    let [title, head, base, body] = [title?, head, base?, body?].map(str::to_owned);
    let pull = Pull { number: records.next_number(), title, body, source, head, base, standing };
    Some(if records.tip(source, &pull.head).and(records.tip(PROJECT, &pull.base)).is_none() {
        invalid("head or base is invalid")
    } else if pull.title.chars().count() > 256 {
        invalid("title is too long (maximum is 256 characters)")
    } else if records
        .pulls
        .iter()
        .any(|old| old.is_open() && label(old) == label(&pull) && old.base == pull.base)
    {
        invalid(&format!("A pull request already exists for {}.", label(&pull)))
    } else {
        let answer = Answer::json(201, shown(records, &pull));
        records.pulls.push(pull);
        answer
    })
}

fn merge(records: &mut Records, number: &str, fields: &Value) -> Option<Answer> {
    let pull = records.pull(number)?;
    Some(match records.obstacle(pull) {
        _ if fields["sha"] != records.head(pull) => {
            Answer::error(409, "Head branch was modified. Review and try the merge again.")
        }
        _ if fields["merge_method"] == "rebase" => {
            Answer::error(405, "Rebase merges are not allowed on this repository.")
        }
        Some(Obstacle::Unapproved) => {
            Answer::error(405, "At least 1 approving review is required by reviewers with write access.")
        }
        None if pull.standing == PullStanding::Open => {
            records.merge(pull.number, fields["merge_method"] == "squash");
            Answer::json(200, json!({"merged": true, "message": "Pull Request successfully merged"}))
        }
        _ => Answer::error(405, "Pull Request is not mergeable"),
    })
}

fn label(pull: &Pull) -> String {
    format!("{}:{}", pull.source.split('/').next().unwrap(), pull.head)
}

fn shown(records: &Records, pull: &Pull) -> Value {
    let state = match records.obstacle(pull) {
        Some(Obstacle::Conflict) => "dirty",
        Some(Obstacle::Behind) => "behind",
        Some(Obstacle::Unapproved) => "blocked",
        None => "clean",
    };
    json!({
        "number": pull.number, "html_url": GitHubDialect::pull_page(&records.site, pull.number),
        "title": pull.title, "body": Some(&pull.body).filter(|body| !body.is_empty()),
        "state": if pull.is_open() { "open" } else { "closed" }, "draft": pull.standing == PullStanding::Draft,
        "merged_at": (pull.standing == PullStanding::Merged).then_some("2024-05-01T10:00:00Z"),
        "mergeable": pull.is_open().then_some(state != "dirty"), "mergeable_state": state,
        "head": {"ref": pull.head, "sha": records.head(pull), "repo": {"full_name": pull.source}},
        "base": {"ref": pull.base, "sha": records.tip(PROJECT, &pull.base).unwrap_or_default(), "repo": {"full_name": PROJECT}},
    })
}

fn comment(note: &Note) -> Value {
    json!({"id": note.id, "body": note.body, "created_at": note.at, "user": {"login": note.author}})
}

fn paged(request: &Request, items: impl Iterator<Item = Value>) -> Answer {
    match request.page_of(items) {
        (answer, Some(next)) => answer.with(
            "Link",
            format!(r#"<http://api.{HOST}/{}?page={next}>; rel="next""#, request.path.join("/")),
        ),
        (answer, None) => answer,
    }
}

fn invalid(message: &str) -> Answer {
    Answer::json(
        422,
        json!({"message": "Validation Failed", "errors": [{"code": "custom", "message": message}]}),
    )
}
