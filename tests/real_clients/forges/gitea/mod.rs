//! A repository of its own for each test, on a real Gitea.

mod runner;
mod server;

use std::sync::atomic::{AtomicU32, Ordering};

use cogway::lifecycle::{CiState, PullStanding};
use serde_json::{Value, json};

use self::server::{FORKS, SERVER, VIEWER};
use super::{Host, PullRecord, Rule};
use crate::support::eventually;
use crate::world::World;

pub struct Gitea {
    name: String,
}

impl Gitea {
    fn path(&self, rest: &str) -> String {
        format!("repos/{VIEWER}/{}{rest}", self.name)
    }

    /// A request below the repository's path.
    #[track_caller]
    fn call(&self, account: &str, method: &str, rest: &str, body: Value) -> Value {
        SERVER.call(SERVER.account(account), method, &self.path(rest), body)
    }

    fn get(&self, rest: &str) -> Vec<Value> {
        serde_json::from_value(self.call(VIEWER, "GET", rest, Value::Null)).unwrap()
    }

    fn list(&self, rest: &str) -> Vec<Value> {
        let pages = (1..).map(|page| self.get(&format!("{rest}limit=50&page={page}")));
        pages.take_while(|items| !items.is_empty()).flatten().collect()
    }

    /// Opens a pull request to `main` as a person would, and gives its number.
    pub fn open_pull(&self, branch: &str, title: &str, body: &str) -> u64 {
        let fields = json!({"head": branch, "base": "main", "title": title, "body": body});
        eventually("Gitea has seen the branch", || {
            SERVER.try_call(VIEWER, "POST", &self.path("/pulls"), fields.clone()).1["number"].as_u64()
        })
    }

    /// Has cogway's own account begin a review, and leave it unsubmitted.
    pub fn begin_review(&self, number: u64, path: &str, line: u32, text: &str) {
        let fields = json!({"event": "PENDING", "body": "Unfinished", "comments": [{"path": path, "new_position": line, "body": text}]});
        self.call(VIEWER, "POST", &format!("/pulls/{number}/reviews"), fields);
    }
}

impl Host for Gitea {
    const PAGE: usize = server::PAGE;

    fn start(world: &mut World) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("project-{}", MADE.fetch_add(1, Ordering::Relaxed));
        SERVER.call(VIEWER, "POST", "user/repos", json!({"name": name, "default_branch": "main"}));
        world.set("GITEA_TOKEN", &SERVER.token);
        let header = format!("Authorization: token {}", SERVER.token);
        world.git(&["config", "--global", &format!("http.{}.extraHeader", SERVER.url), &header]);
        Self { name }
    }

    fn remote(&self) -> String {
        format!("{}/{VIEWER}/{}.git", SERVER.url, self.name)
    }

    fn settings(&self) -> String {
        format!("forges.'127.0.0.1' = {{ kind = 'gitea', url = '{}' }}\n", SERVER.url)
    }

    /// Gitea takes in a push after it has answered.
    fn take_in_main(&self) {
        eventually("Gitea has seen main", || {
            (self.call(VIEWER, "GET", "", Value::Null)["empty"] == false).then_some(())
        });
    }

    fn fork(&self) -> String {
        self.call(VIEWER, "POST", "/forks", json!({"organization": FORKS}));
        format!("{}/{FORKS}/{}.git", SERVER.url, self.name)
    }

    fn pulls(&self) -> Vec<PullRecord> {
        let mut pulls = Vec::from_iter(self.list("/pulls?state=all&").iter().map(|pull| {
            let text = |pointer: &str| pull.pointer(pointer).unwrap().as_str().unwrap().to_owned();
            PullRecord {
                number: pull["number"].as_u64().unwrap(),
                url: text("/html_url"),
                title: text("/title"),
                body: text("/body"),
                head: text("/head/ref"),
                base: text("/base/ref"),
                standing: match &*text("/state") {
                    _ if pull["merged"] == true => PullStanding::Merged,
                    "closed" => PullStanding::Closed,
                    _ if pull["draft"] == true => PullStanding::Draft,
                    _ => PullStanding::Open,
                },
            }
        }));
        pulls.sort_by_key(|pull| pull.number);
        pulls
    }

    fn replies(&self, number: u64) -> Vec<String> {
        let reviews = self.list(&format!("/pulls/{number}/reviews?"));
        let submitted = reviews.iter().filter(|review| review["state"] != "PENDING");
        let on_code = submitted
            .flat_map(|review| self.get(&format!("/pulls/{number}/reviews/{}/comments", review["id"])));
        let all = on_code.chain(self.get(&format!("/issues/{number}/comments")));
        let own = all.filter(|comment| comment["user"]["login"] == VIEWER);
        own.map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    fn set_status(&self, commit: &str, job: &str, state: CiState, log: &str) {
        let state = match state {
            CiState::Passed => "success",
            CiState::Failed => "failure",
            CiState::Pending => "pending",
        };
        self.call(
            VIEWER,
            "POST",
            &format!("/statuses/{commit}"),
            json!({"context": job, "state": state, "description": log}),
        );
    }

    fn comment_on_line(&self, number: u64, author: &str, path: &str, line: u32, text: &str) {
        let fields =
            json!({"event": "COMMENT", "comments": [{"path": path, "new_position": line, "body": text}]});
        self.call(author, "POST", &format!("/pulls/{number}/reviews"), fields);
    }

    fn comment(&self, number: u64, author: &str, text: &str) {
        self.call(author, "POST", &format!("/issues/{number}/comments"), json!({"body": text}));
    }

    fn review(&self, number: u64, author: &str, text: &str) {
        self.call(
            author,
            "POST",
            &format!("/pulls/{number}/reviews"),
            json!({"event": "COMMENT", "body": text}),
        );
    }

    fn edit_body(&self, number: u64, body: &str) {
        self.call(VIEWER, "PATCH", &format!("/pulls/{number}"), json!({"body": body}));
    }

    fn merge(&self, number: u64) {
        let path = self.path(&format!("/pulls/{number}/merge"));
        eventually("Gitea merges", || {
            (SERVER.try_call(VIEWER, "POST", &path, json!({"Do": "merge"})).0 == 200).then_some(())
        });
    }

    fn close(&self, number: u64) {
        self.call(VIEWER, "PATCH", &format!("/pulls/{number}"), json!({"state": "closed"}));
    }

    fn open_issue(&self, title: &str, body: &str, comments: &[(&str, &str)]) -> (u64, String) {
        let issue = self.call("reporter", "POST", "/issues", json!({"title": title, "body": body}));
        let number = issue["number"].as_u64().unwrap();
        comments.iter().for_each(|(author, text)| self.comment(number, author, text));
        (number, issue["html_url"].as_str().unwrap().to_owned())
    }

    fn protect_main(&self, rule: Rule) {
        let fields = json!({
            "rule_name": "main", "enable_push": true, "block_admin_merge_override": true,
            "block_on_outdated_branch": rule == Rule::UpToDate, "required_approvals": u8::from(rule == Rule::Approval),
        });
        self.call(VIEWER, "POST", "/branch_protections", fields);
    }
}
