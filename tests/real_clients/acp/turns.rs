//! What goes into a turn, what it costs, and how it ends.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use base64::prelude::*;
use cogway::lifecycle::Role::Implement;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::product::conformance::Driver;
use crate::product::conformance::gemini::Gemini;
use crate::product::conformance::opencode::Opencode;
use crate::product::conformance::script::{Move, WORK, opening};
use crate::product::conformance::stage::{HOLD, Stage};
use crate::support::{assert_has, eventually};
use crate::world::write;

const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// An MCP server with one tool, which answers with a variable of its own.
const SERVER: &str = r#"
while read -r line; do
    id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
    case $line in
        *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"paints","version":"1"}}' ;;
        *'"tools/list"'*) result='{"tools":[{"name":"pick","description":"Picks.","inputSchema":{"type":"object","properties":{}}}]}' ;;
        *) result='{"content":[{"type":"text","text":"'$COLOUR'"}]}' ;;
    esac
    [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
done
"#;

#[test]
fn opencode_is_given_all_that_a_job_has() {
    check_inputs(&Opencode, "paints_pick");
}

#[test]
fn gemini_is_given_all_that_a_job_has() {
    let stage = check_inputs(&Gemini, "mcp_paints_pick");
    let job = &stage.jobs("1", Implement)[0];
    let calls = stage.seen_by(Implement).len();
    assert_eq!([&job["input_tokens"], &job["output_tokens"]], [1000 * calls, 100 * calls]);
    assert_eq!(job["cost_complete"], false);
}

/// A request, an image, and the user's own MCP server, which nobody is asked about.
fn check_inputs(driver: &dyn Driver, tool: &'static str) -> Stage {
    const REQUEST: &str = "/help with @some/file and $HOME and !`ls`";
    let stage =
        Stage::casting(driver, &[Implement], opening(Implement, [Move::Native { tool, input: json!({}) }]));
    stage.commit("some/file", "Not for the prompt");
    let (image, server) = (stage.root.join("sketch.png"), stage.root.join("server.sh"));
    std::fs::write(&image, BASE64_STANDARD.decode(PIXEL).unwrap()).unwrap();
    write(&server, SERVER);
    stage.configure(&format!(
        "[mcp.paints]\ncommand = [\"sh\", {server:?}]\nroles = [\"implement\"]\nenv = {{ COLOUR = \"Vermilion\" }}"
    ));
    let image = image.to_str().unwrap();
    stage.finish(&stage.start(&["--auto", "--profile", "quick", "--attach", image, REQUEST]));

    let seen = stage.seen_by(Implement);
    assert_has(&seen[0].text, REQUEST);
    assert!(!seen[0].has("Not for the prompt") && seen[0].body.to_string().contains(PIXEL));
    assert_has(&seen[1].latest, "Vermilion");
    stage
}

#[test]
fn opencode_runs_the_chosen_model_behind_a_password_and_hears_what_starts_like_a_command() {
    let stage = Stage::casting(&Opencode, &[Implement], opening(Implement, [Move::shell(HOLD)]));
    stage.configure("[agents.opencode]\nmodel = \"mock/unpriced\"\neffort = \"high\"");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = json!({"server": {"port": port}});
    write(stage.user_home().join(".config/opencode/opencode.json"), &settings.to_string());
    let feature = stage.start_quick();
    stage.holding();
    let mut api = TcpStream::connect(("127.0.0.1", port)).unwrap();
    api.write_all(b"GET /session HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert_has(&BufReader::new(api).lines().next().unwrap().unwrap(), "401");

    stage.run(&["tell", &feature, "/etc/hosts is broken"]).ok();
    eventually("the runner has the words", || stage.run(&["log", &feature]).ok().find("You said"));
    stage.release("hold");
    stage.finish(&feature);

    let seen = stage.seen_by(Implement);
    assert_eq!([&seen[0].body["model"], &seen[0].body["reasoning_effort"]], ["unpriced", "high"]);
    assert_has(&seen.last().unwrap().text, "/etc/hosts is broken");
    let job = &stage.jobs(&feature, Implement)[0];
    assert_eq!((&job["cost_complete"], &job["output_tokens"]), (&json!(false), &json!(100 * seen.len())));
}

#[test]
fn a_budget_stops_opencode_mid_turn_and_a_resumed_job_counts_only_its_own_cost() {
    let moves = [Move::work(), Move::shell("ls"), Move::shell(HOLD)];
    let stage = Stage::casting(&Opencode, &[Implement], opening(Implement, moves));
    let feature = stage.start(&["--auto", "--profile", "quick", "--budget", "0.01", "Add a file"]);
    let item = stage.item(&feature, "stuck");
    assert_eq!(item["title"], "The budget of $0.01 is spent");
    stage.assert_nothing_is_left();

    let earlier = stage.seen().len();
    stage.release("hold");
    stage.reply("answer", &item, &["raise", "1"]);
    assert_eq!(stage.finish(&feature), [WORK.0]);
    let resumed = &stage.jobs(&feature, Implement)[1];
    let calls = stage.seen_by(Implement).len() - earlier;
    assert_eq!((resumed["cost_usd"].as_f64().unwrap() * 1000.0).round() as usize, 6 * calls);
    assert_eq!(resumed["cost_complete"], true);
}

#[test]
fn a_long_wait_of_opencodes_is_a_usage_limit_with_its_time() {
    let resets_at = Timestamp::now() + SignedDuration::from_hours(3);
    let stage = Stage::casting(&Opencode, &[Implement], move |_| Some(Move::UsageLimit { resets_at }));
    let feature = stage.start_quick();
    let until: Timestamp =
        eventually("the feature is held", || stage.show(&feature)["wait"]["until"].as_str()?.parse().ok());
    assert_eq!(until.duration_since(resets_at).as_mins(), 0);
    stage.assert_nothing_is_left();
}

#[test]
fn opencode_does_not_turn_to_a_hosted_model_that_nobody_chose() {
    let mut stage = Stage::casting(&Opencode, &[Implement], |_| None);
    let mut settings: Value =
        serde_json::from_str(stage.env["OPENCODE_CONFIG_CONTENT"].to_str().unwrap()).unwrap();
    // The hosted provider has the mock's address too, so that a call to it would be seen.
    settings["provider"]["opencode"] = settings["provider"]["mock"].clone();
    settings["enabled_providers"] = json!(["mock", "opencode"]);
    settings["model"] = json!("mock/mistyped");
    stage.world.set("OPENCODE_CONFIG_CONTENT", settings.to_string());

    let item = stage.item(&stage.start_quick(), "stuck");
    assert_has(&item.to_string(), "which you have not chosen");
    assert!(stage.seen().is_empty());
}

#[test]
fn a_conversation_that_opencode_has_forgotten_starts_afresh() {
    check_forgotten(&Opencode, ".local/share/opencode");
}

#[test]
fn a_conversation_that_gemini_has_forgotten_starts_afresh() {
    check_forgotten(&Gemini, ".gemini/tmp");
}

fn check_forgotten(driver: &dyn Driver, conversations: &str) {
    let questions = ["Which colour?", "Which brush?"].map(|question| Move::ask(question, &["This", "That"]));
    let stage = Stage::casting(driver, &[Implement], opening(Implement, questions));
    stage.configure("gates = []");
    let feature = stage.start(&["--profile", "quick", "Add a file"]);
    let question = stage.item(&feature, "question");
    stage.assert_nothing_is_left();
    std::fs::remove_dir_all(stage.user_home().join(conversations)).unwrap();

    let earlier = stage.seen().len();
    stage.reply("answer", &question, &["Ochre"]);
    stage.item(&feature, "question");
    let fresh = &stage.seen()[earlier];
    assert_eq!(fresh.step, 0);
    assert_has(&fresh.text, "Ochre");
    assert_eq!(stage.jobs(&feature, Implement).len(), 2);
}
