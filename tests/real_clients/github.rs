//! A stand-in for GitHub's REST API, which the real `gh` reaches over a Unix socket.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::server::{JSON, Server, respond};
use crate::world::{World, write};

/// The one host that `gh` speaks plain HTTP to.
pub const HOST: &str = "github.localhost";

pub struct GitHub {
    _server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub body: Value,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    pulls: Vec<Value>,
}

impl GitHub {
    /// Points the world's `gh` here, with a dummy token. Every repository exists.
    pub fn start(world: &mut World) -> Self {
        let (config, socket) = (world.root.join("gh"), world.root.join("github.sock"));
        write(
            config.join("config.yml"),
            &format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display()),
        );
        for (name, value) in [
            ("GH_CONFIG_DIR", config.to_str().unwrap()),
            ("GH_HOST", HOST),
            ("GH_TOKEN", "dummy"),
            ("GH_TELEMETRY", "false"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GH_PROMPT_DISABLED", "1"),
        ] {
            world.set(name, value);
        }
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::start(tiny_http::Server::http_unix(&socket).unwrap(), move |http, body| {
            let request = Request { method: http.method().to_string(), path: http.url().to_owned(), body };
            let (status, answer) = shared.lock().unwrap().answer(request);
            respond(http, status, &[JSON], answer.to_string());
        });
        Self { _server: server, state }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// As the API shows them, oldest first.
    pub fn pulls(&self) -> Vec<Value> {
        self.state.lock().unwrap().pulls.clone()
    }
}

impl State {
    fn answer(&mut self, request: Request) -> (u16, Value) {
        self.requests.push(request.clone());
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        match (request.method.as_str(), path.split('/').collect::<Vec<_>>().as_slice()) {
            ("GET", ["", "repos", owner, name, "pulls"]) => {
                let head = query.split('&').find_map(|pair| pair.strip_prefix("head=")).map(percent_decoded);
                (200, self.find(&format!("{owner}/{name}"), head.as_deref()).cloned().collect())
            }
            ("POST", ["", "repos", owner, name, "pulls"]) => self.create(owner, name, &request.body),
            _ => (404, json!({"message": "Not Found"})),
        }
    }

    fn find(&self, repository: &str, head: Option<&str>) -> impl Iterator<Item = &Value> {
        // GitHub ignores a head that does not name its owner.
        let head = head.filter(|head| head.contains(':'));
        let in_repository = move |pull: &&Value| pull["base"]["repo"]["full_name"] == repository;
        self.pulls
            .iter()
            .filter(in_repository)
            .filter(move |pull| head.is_none_or(|head| pull["head"]["label"] == head))
    }

    fn create(&mut self, owner: &str, name: &str, body: &Value) -> (u16, Value) {
        let invalid = |message: &str| {
            let error = json!({"resource": "PullRequest", "code": "custom", "message": message});
            (422, json!({"message": "Validation Failed", "errors": [error]}))
        };
        let [Some(title), Some(head), Some(base)] = ["title", "head", "base"].map(|key| body[key].as_str())
        else {
            return invalid("title, head and base are required");
        };
        if body["body"].as_str().is_some_and(|text| text.chars().count() > 65_536) {
            return invalid("body is too long (maximum is 65536 characters)");
        }
        let (head_owner, branch) = head.split_once(':').unwrap_or((owner, head));
        let (repository, label) = (format!("{owner}/{name}"), format!("{head_owner}:{branch}"));
        if self.find(&repository, Some(&label)).next().is_some() {
            return invalid(&format!("A pull request already exists for {label}."));
        }
        let number = self.pulls.len() + 1;
        let pull = json!({
            "number": number, "state": "open", "draft": body["draft"] == true, "merged_at": null,
            "html_url": format!("http://{HOST}/{repository}/pull/{number}"),
            "title": title, "body": body["body"],
            "head": {"label": label, "ref": branch},
            "base": {"ref": base, "repo": {"full_name": repository}},
        });
        self.pulls.push(pull.clone());
        (201, pull)
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap());
    for (code, rest) in pieces.map(|piece| piece.split_at(2)) {
        bytes.push(u8::from_str_radix(code, 16).unwrap());
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).unwrap()
}

#[test]
fn gh_creates_a_pull_request_once_and_finds_it() {
    let mut world = World::with_real_clients();
    let github = GitHub::start(&mut world);
    let api = |arguments: &[&str]| {
        let output = world.command("gh").arg("api").args(arguments).output().unwrap();
        (output.status.success(), serde_json::from_slice::<Value>(&output.stdout).unwrap())
    };
    let create = ["repos/test/project/pulls", "-f", "title=Add it", "-f", "head=work/1", "-f", "base=main"];

    let (created, pull) = api(&create);
    assert!(created);
    let (created, error) = api(&create);
    assert!(!created);
    assert_eq!(error["errors"][0]["message"], "A pull request already exists for test:work/1.");
    assert_eq!(api(&["repos/test/project/pulls?head=test%3Awork%2F1&state=all"]), (true, json!([pull])));
    assert_eq!(api(&["repos/test/project/pulls?head=test:other"]), (true, json!([])));
    assert_eq!(github.pulls(), [pull]);
    let first = &github.requests()[0];
    assert_eq!((&*first.method, &first.body["title"]), ("POST", &json!("Add it")));
}
