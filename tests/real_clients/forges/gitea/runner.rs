//! Plays a runner of Gitea Actions, so that the real server has a job with a log.

use serde_json::{Value, json};

use super::Gitea;
use super::server::{SERVER, VIEWER, exchange};
use crate::support::eventually;

impl Gitea {
    /// Takes the next job of a workflow that was pushed, and fails it with `log`.
    pub fn fail_a_job_of_actions(&self, log: &str) {
        let token = self.call(VIEWER, "POST", "/actions/runners/registration-token", json!({}));
        let fields = json!({"name": "runner", "token": token["token"], "labels": ["scratch"]});
        let runner = ask(&Value::Null, "Register", fields)["runner"].take();
        let task =
            eventually("Actions have a job", || ask(&runner, "FetchTask", json!({})).get("task").cloned());
        let now = jiff::Timestamp::now();
        let rows = Vec::from_iter(log.lines().map(|line| json!({"time": now, "content": line})));
        ask(&runner, "UpdateLog", json!({"taskId": task["id"], "index": 0, "rows": rows, "noMore": true}));
        ask(
            &runner,
            "UpdateTask",
            json!({"state": {"id": task["id"], "result": "RESULT_FAILURE", "stoppedAt": now}}),
        );
    }
}

fn ask(runner: &Value, procedure: &str, fields: Value) -> Value {
    let request =
        ureq::http::Request::post(format!("{}/api/actions/runner.v1.RunnerService/{procedure}", SERVER.url));
    let own = |key: &str| runner[key].as_str().unwrap_or_default();
    let (status, answer) = exchange(
        request.header("x-runner-uuid", own("uuid")).header("x-runner-token", own("token")),
        &fields,
    );
    assert_eq!(status, 200, "{procedure}: {answer}");
    answer
}
