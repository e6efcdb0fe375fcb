//! A Linear on loopback, with tiny pages and mishaps to order. It also opens pull requests as Gitea would.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const KEY: &str = "lin_api_0nlyF0rTheM0ck";
pub const PULL_REQUEST: &str = "https://git.example.invalid/shop/shop/pulls/1";
const PAGE: usize = 2;
/// Names and types, in no useful order. A state's id is its team's and its name.
const STATES: [(&str, &str, u8); 7] = [
    ("Backlog", "backlog", 0),
    ("Testing", "started", 4),
    ("In Review", "started", 2),
    ("Done", "completed", 5),
    ("Doing", "started", 3),
    ("Todo", "unstarted", 1),
    ("Canceled", "canceled", 6),
];

pub struct Mock {
    pub address: String,
    workspace: Arc<Mutex<Workspace>>,
    server: Arc<Server>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
pub struct Workspace {
    /// Each as the input that would make it, with its `identifier`.
    pub issues: Vec<Value>,
    pub relations: Vec<Value>,
    pub comments: Vec<Value>,
    pub links: Vec<Value>,
    /// Each befalls the next request for its operation.
    pub mishaps: Vec<(&'static str, Mishap)>,
    pub is_down: bool,
    /// The requests that did not wait for the rate limit, or that would have made a thing again.
    pub misdeeds: Vec<String>,
    pub unanswered: Vec<Request>,
    pub requests: usize,
    throttled_until: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    Throttled,
    /// A gateway fails before the request arrives.
    RequestLost,
    /// It is carried out, and then a gateway fails.
    ReplyLost,
    /// It is carried out, and never answered.
    Silence,
}

impl Mock {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let workspace = Arc::new(Mutex::new(Workspace::default()));
        let (accepting, shared) = (server.clone(), workspace.clone());
        let thread = std::thread::spawn(move || {
            accepting.incoming_requests().for_each(|request| shared.lock().unwrap().serve(request));
        });
        Self { address: server.server_addr().to_string(), workspace, server, thread: Some(thread) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Workspace> {
        self.workspace.lock().unwrap()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
        assert!(self.thread.take().unwrap().join().is_ok() || std::thread::panicking());
    }
}

impl Workspace {
    pub fn add(&mut self, key: &str, title: &str, parent: Option<&str>, state: &str) -> &mut Value {
        let team = key.split_once('-').unwrap().0;
        self.issues.push(json!({
            "id": format!("id-{key}"), "identifier": key, "title": title, "description": format!("About {key}."),
            "teamId": team, "stateId": format!("{team}/{state}"), "parentId": parent.map(|key| format!("id-{key}")),
        }));
        self.issues.last_mut().unwrap()
    }

    pub fn relate(&mut self, one: &str, kind: &str, other: &str) {
        let (blocker, waiter) = (format!("id-{one}"), format!("id-{other}"));
        self.relations.push(
            json!({"id": format!("{one}/{other}"), "type": kind, "blocker": blocker, "waiter": waiter}),
        );
    }

    /// A line for each issue: `PARENT > TITLE: STATE < BLOCKER`.
    pub fn board(&self) -> Vec<String> {
        let title = |id: &Value| self.find(id).ok().map(|at| self.issues[at]["title"].as_str().unwrap());
        let line = |issue: &Value| {
            let parent = title(&issue["parentId"]).map(|title| format!("{title} > ")).unwrap_or_default();
            let blocking =
                self.relations.iter().filter(|it| it["waiter"] == issue["id"] && it["type"] == "blocks");
            let blockers: String =
                blocking.filter_map(|it| Some(format!(" < {}", title(&it["blocker"])?))).collect();
            format!("{parent}{}: {}{blockers}", title(&issue["id"]).unwrap(), state_name(issue))
        };
        self.issues.iter().map(line).collect()
    }

    fn serve(&mut self, mut request: Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        if request.url() != "/graphql" {
            return serve_forge(request, &body);
        }
        eprintln!("Linear was sent {body}");
        self.requests += 1;
        let name = body["operationName"].as_str().unwrap();
        let planned = self.mishaps.iter().position(|(operation, _)| *operation == name);
        let mishap = planned.filter(|_| !self.is_down).map(|at| self.mishaps.remove(at).1);
        if self.throttled_until > Some(Timestamp::now()) {
            self.misdeeds.push(format!("{name} came before the reset"));
        }
        if !request.headers().iter().any(|header| header.field.equiv("Authorization") && header.value == KEY)
        {
            return respond(request, 400, &[], &failure("AUTHENTICATION_ERROR", "Who are you?"));
        }
        if self.is_down || mishap == Some(Mishap::RequestLost) {
            return respond(request, 503, &[], &json!("Unavailable"));
        }
        if mishap == Some(Mishap::Throttled) {
            // Longer than the first pause after any other failure.
            let reset =
                Timestamp::now().checked_add(SignedDuration::from_millis(1500)).unwrap().as_millisecond();
            self.throttled_until = Timestamp::from_millisecond(reset).ok();
            let headers = [("X-RateLimit-Requests-Remaining", 0), ("X-RateLimit-Requests-Reset", reset)];
            return respond(request, 400, &headers, &failure("RATELIMITED", "Rate limit exceeded"));
        }
        match (self.execute(name, &body["variables"]), mishap) {
            (_, Some(Mishap::Silence)) => self.unanswered.push(request),
            (_, Some(_)) => respond(request, 502, &[], &json!("Bad gateway")),
            (Ok(data), None) => respond(request, 200, &[], &json!({ "data": data })),
            (Err(why), None) => respond(request, 200, &[], &failure("INPUT_ERROR", why)),
        }
    }

    fn execute(&mut self, name: &str, variables: &Value) -> Result<Value, &'static str> {
        let (id, input) = (&variables["id"], &variables["input"]);
        let list = |all: Vec<Value>| Ok(json!({"owner": {"page": page(all, &variables["after"])}}));
        let found = |all: &[Value]| {
            let nodes =
                all.iter().filter(|it| it["id"] == *id).map(|_| json!({"id": id, "archivedAt": null}));
            Ok(json!({"found": {"nodes": Vec::from_iter(nodes)}}))
        };
        let new_id = input.get("id").unwrap_or(id);
        let is_taken = [&self.issues, &self.relations, &self.comments]
            .into_iter()
            .flatten()
            .any(|it| it["id"] == *new_id);
        match name {
            "Viewer" => return Ok(json!({"viewer": {"name": "Test", "organization": {"name": "Shop"}}})),
            "Issue" => return Ok(json!({"issue": self.view(&self.issues[self.find(id)?])})),
            "SubIssues" => return list(self.children(id).map(|issue| self.view(issue)).collect()),
            "Relations" => return list(self.inverse_relations(id)),
            "Comments" => {
                return list(self.comments.iter().filter(|it| it["issue"] == *id).cloned().collect());
            }
            "States" => {
                let state = |(name, kind, position)| json!({"id": format!("{}/{name}", id.as_str().unwrap()), "name": name, "type": kind, "position": position});
                return list(STATES.map(state).to_vec());
            }
            "FindIssue" => return found(&self.issues),
            "FindComment" => return found(&self.comments),
            "CreateIssue" | "CreateComment" | "Block" if is_taken => {
                self.misdeeds.push(format!("{name} came twice for {new_id}"));
                return Err("The id is taken");
            }
            "CreateIssue" => {
                self.find(&input["parentId"])?;
                self.issues
                    .push(merged(input, &json!({"identifier": format!("ENG-{}", 100 + self.requests)})));
            }
            "UpdateIssue" => {
                let at = self.find(id)?;
                let updated = merged(&self.issues[at], input);
                if !updated["stateId"].as_str().unwrap().starts_with(updated["teamId"].as_str().unwrap()) {
                    return Err("The state is another team's");
                }
                self.issues[at] = updated;
            }
            "Block" => {
                self.find(&variables["blocker"]).and(self.find(&variables["waiter"]))?;
                self.relations.push(merged(variables, &json!({"type": "blocks"})));
            }
            "Unblock" => drop(
                self.relations.remove(self.relations.iter().position(|it| it["id"] == *id).ok_or("No such")?),
            ),
            "CreateComment" => self.comments.push(merged(variables, &json!({"createdAt": Timestamp::now()}))),
            "UpdateComment" => {
                self.comments.iter_mut().find(|it| it["id"] == *id).ok_or("No such")?["body"] =
                    variables["body"].clone();
            }
            "Link" => self.links.push(variables.clone()),
            _ => panic!("there is no operation {name}"),
        }
        Ok(json!({"done": {"success": true}}))
    }

    fn find(&self, id: &Value) -> Result<usize, &'static str> {
        self.issues
            .iter()
            .position(|it| it["id"] == *id || it["identifier"] == *id)
            .ok_or("Entity not found: Issue")
    }

    fn children(&self, id: &Value) -> impl Iterator<Item = &Value> {
        self.issues.iter().filter(move |issue| issue["parentId"] == *id)
    }

    fn inverse_relations(&self, id: &Value) -> Vec<Value> {
        let relations =
            self.relations.iter().filter(|relation| relation["waiter"] == *id).filter_map(|relation| {
                let issue = &self.issues[self.find(&relation["blocker"]).ok()?];
                let issue =
                    json!({"id": issue["id"], "identifier": issue["identifier"], "state": state(issue)});
                Some(json!({"id": relation["id"], "type": relation["type"], "issue": issue}))
            });
        relations.collect()
    }

    fn view(&self, issue: &Value) -> Value {
        let (id, key) = (&issue["id"], issue["identifier"].as_str().unwrap());
        json!({
            "id": id, "identifier": key, "title": issue["title"], "description": issue["description"],
            "url": format!("https://linear.app/shop/issue/{key}/a-title"),
            "priority": issue["priority"].as_f64().unwrap_or(0.0), "subIssueSortOrder": issue["subIssueSortOrder"],
            "team": {"id": issue["teamId"]}, "state": state(issue),
            "children": {"nodes": Vec::from_iter(self.children(id).take(1).map(|child| json!({"id": child["id"]})))},
            "inverseRelations": page(self.inverse_relations(id), &Value::Null),
        })
    }
}

fn serve_forge(request: Request, body: &Value) {
    let branch =
        |name: &Value| json!({"ref": name, "sha": "0".repeat(40), "repo": {"full_name": "shop/shop"}});
    let answer = match request.url().trim_start_matches("/api/v1/repos/shop/shop") {
        "/pulls" => json!({"number": 1, "html_url": PULL_REQUEST, "title": body["title"], "state": "open",
            "head": branch(&body["head"]), "base": branch(&body["base"])}),
        "/issues/7" => {
            json!({"html_url": "https://git.example.invalid/shop/shop/issues/7", "title": "Of the forge"})
        }
        _ => json!([]),
    };
    respond(request, 200, &[], &answer);
}

fn state_name(issue: &Value) -> &str {
    issue["stateId"].as_str().unwrap().split_once('/').unwrap().1
}

fn state(issue: &Value) -> Value {
    json!({"id": issue["stateId"], "type": STATES.iter().find(|(name, ..)| *name == state_name(issue)).unwrap().1})
}

fn page(all: Vec<Value>, after: &Value) -> Value {
    let start = after.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let end = all.len().min(start + PAGE);
    json!({"nodes": all[start..end], "pageInfo": {"hasNextPage": end < all.len(), "endCursor": end.to_string()}})
}

fn merged(object: &Value, more: &Value) -> Value {
    Value::Object([object, more].into_iter().flat_map(|it| it.as_object().unwrap().clone()).collect())
}

fn failure(code: &str, message: &str) -> Value {
    json!({"errors": [{"message": message, "extensions": {"code": code}}]})
}

fn respond(request: Request, status: u16, headers: &[(&str, i64)], body: &Value) {
    let mut response = Response::from_string(body.to_string()).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(*name, value.to_string()).unwrap());
    }
    if let Err(error) = request.respond(response) {
        eprintln!("the client left before its response: {error}");
    }
}
