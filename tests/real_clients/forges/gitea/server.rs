//! One real Gitea on loopback for all tests, since it takes a while to start.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Ran, eventually};
use crate::world::{programs, write};

/// The account that cogway uses.
pub const VIEWER: &str = "viewer";
/// The account that makes the others, and acts for them.
pub const STEWARD: &str = "steward";
/// An organisation of the viewer's.
pub const FORKS: &str = "forks";
/// Less than the usual 50, since a real server takes its time over each comment.
pub const PAGE: usize = 4;
const NOBODY: u32 = 65_534;

/// Ends Gitea and removes its folder when its input closes, which is when the tests end.
const KEEPER: &str = r#"gitea web >"$HOME/log" 2>&1 & read -r _; kill -9 $!; wait; rm -rf "$HOME""#;

pub static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

pub struct Server {
    pub url: String,
    pub token: String,
    steward_token: String,
    _keeper: Child,
    _folder: tempfile::TempDir,
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().to_owned();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        furnish(&home, port);
        let gitea = |words: &str| Ran::of(as_an_ordinary_user(&home, "gitea").args(words.split(' '))).ok();
        gitea("migrate");
        let [steward_token, token] = [format!("{STEWARD} --admin"), VIEWER.to_owned()].map(|account| {
            let email = format!("{}@example.invalid", account.split(' ').next().unwrap());
            let said = gitea(&format!(
                "admin user create --username {account} --email {email} --random-password \
                 --must-change-password=false --access-token --access-token-scopes all"
            ));
            said.split_whitespace().find(|word| word.len() == 40).unwrap().to_owned()
        });
        let mut keeper = as_an_ordinary_user(&home, "sh");
        keeper.args(["-c", KEEPER]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let url = format!("http://127.0.0.1:{port}");
        let server = Self { url, token, steward_token, _keeper: keeper.spawn().unwrap(), _folder: folder };
        eventually("Gitea is up", || ureq::get(format!("{}/api/healthz", server.url)).call().ok());
        server.call(VIEWER, "POST", "orgs", json!({"username": FORKS}));
        server
    }

    /// Makes a request of the API as `account`.
    pub fn try_call(&self, account: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}/api/v1/{path}", self.url));
        let request =
            request.header("Authorization", format!("token {}", self.steward_token)).header("Sudo", account);
        exchange(request, &body)
    }

    #[track_caller]
    pub fn call(&self, account: &str, method: &str, path: &str, body: Value) -> Value {
        let (status, answer) = self.try_call(account, method, path, body);
        assert!(status < 300, "{method} {path}: {status} {answer}");
        answer
    }

    /// Makes the account, unless it is there.
    pub fn account<'a>(&self, name: &'a str) -> &'a str {
        static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock().unwrap();
        if self.try_call(STEWARD, "GET", &format!("users/{name}"), Value::Null).0 == 404 {
            let email = format!("{name}@example.invalid");
            let fields = json!({"username": name, "email": email, "password": "scratch-pw-1", "must_change_password": false});
            self.call(STEWARD, "POST", "admin/users", fields);
        }
        name
    }
}

pub fn exchange(request: ureq::http::request::Builder, body: &Value) -> (u16, Value) {
    let client: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).build().into();
    let request = request.header("Content-Type", "application/json");
    let response = match body {
        Value::Null => client.run(request.body(()).unwrap()),
        body => client.run(request.body(body.to_string()).unwrap()),
    };
    let (head, mut body) = response.unwrap().into_parts();
    (head.status.as_u16(), serde_json::from_str(&body.read_to_string().unwrap()).unwrap_or_default())
}

/// Gives `home` the settings and the programs, where an ordinary user can reach them.
fn furnish(home: &Path, port: u16) {
    let pinned = |name: &str| programs().join(name).canonicalize();
    let gitea = pinned("gitea").expect("Gitea is not installed, which takes micromamba");
    fs::create_dir(home.join("bin")).unwrap();
    reflink_copy::reflink_or_copy(gitea, home.join("bin/gitea")).unwrap();
    for name in ["basename", "bash", "cat", "dirname", "env", "git", "rm", "sh"] {
        symlink(pinned(name).unwrap(), home.join("bin").join(name)).unwrap();
    }
    let settings = format!(
        "[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\nROOT_URL=http://127.0.0.1:{port}/\nDISABLE_SSH=true\n\
         OFFLINE_MODE=true\n[database]\nDB_TYPE=sqlite3\nSQLITE_JOURNAL_MODE=WAL\nSQLITE_TIMEOUT=30000\n\
         [api]\nMAX_RESPONSE_ITEMS={PAGE}\n[security]\nINSTALL_LOCK=true\n[cron.update_checker]\nENABLED=false\n"
    );
    write(home.join("custom/conf/app.ini"), &settings);
    if outer_user() == 0 {
        for path in ["", "bin", "custom", "custom/conf", "custom/conf/app.ini"] {
            chown(home.join(path), Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
}

/// Who the tests' root is outside their user namespace.
fn outer_user() -> u32 {
    fs::read_to_string("/proc/self/uid_map").unwrap().split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// Gitea does not run as root. The real root gives way to nobody, and a namespace's to the user behind it.
fn as_an_ordinary_user(home: &Path, program: &str) -> Command {
    let program = home.join("bin").join(program);
    let mut command = Command::new(&program);
    match outer_user() {
        0 => command.uid(NOBODY).gid(NOBODY),
        user => {
            command = Command::new(programs().join("unshare"));
            command.args([format!("--map-user={user}"), format!("--map-group={user}")]).arg(program)
        }
    };
    command.env_clear().envs([("HOME", home), ("GITEA_WORK_DIR", home), ("PATH", &home.join("bin"))]);
    command.env("USER", "gitea").current_dir(home);
    command
}
