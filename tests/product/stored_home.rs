//! A home that an earlier cogway wrote still opens, shows the same, and goes on.
//!
//! `tests/fixtures/home-N` is a home of format N as text. Once a release has written that format, its
//! fixture is never made again. Worktrees are not stored, since cogway rebuilds them from checkpoints.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Map, Value};

use crate::support::*;

/// Stands for the scratch folder.
const ROOT: &str = "{ROOT}";
/// The features, in the order of their ids.
const STATES: [&str; 12] = [
    "merged",
    "published",
    "question",
    "plan-gate",
    "publish-gate",
    "task-gate",
    "stuck",
    "paused",
    "cancelled",
    "allowed",
    "permission",
    "mid-job",
];

fn fixture(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/home-{format}"))
}

#[test]
fn a_home_of_format_1_shows_the_same_and_goes_on() {
    open_and_go_on(1);
}

#[test]
fn a_home_of_format_2_shows_the_same_and_goes_on() {
    let world = open_and_go_on(2);
    assert_has(&world.prompts("4", "implement")[0], "The index.\nA person's line.");
    assert_has(&world.prompts("4", "implement")[0], "Each file needs a name.");
}

fn open_and_go_on(format: u32) -> World {
    let world = World::without_repository();
    let shown = restore(&world, &fixture(format));
    for (command, recorded) in &shown {
        assert_includes(&world.json(&command.split(' ').collect::<Vec<_>>()), recorded, command);
    }

    world.published("mid-job");
    assert_eq!(world.git(&["show", "cogway/12-mid-job:feature-12-t1.txt"]), "made before the upgrade");
    assert!(world.prompts("12", "implement").is_empty());

    for _ in ["plan", "publish"] {
        world.reply("approve", &world.item("4", "gate"), &[]);
    }
    world.published("plan-gate");
    world.run(&["merge", "plan-gate"]).ok();
    assert_eq!(world.git(&["log", "--format=%s", "-3"]), "Add the second file\nAdd the first file\nmerged");
    world
}

/// Later versions may add fields, and may change none.
#[track_caller]
fn assert_includes(now: &Value, recorded: &Value, at: &str) {
    match (now, recorded) {
        (Value::Object(now), Value::Object(recorded)) => {
            for (key, value) in recorded {
                let found = now.get(key).unwrap_or_else(|| panic!("{at}.{key} is gone"));
                assert_includes(found, value, &format!("{at}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(recorded)) if now.len() == recorded.len() => {
            for (index, (now, recorded)) in now.iter().zip(recorded).enumerate() {
                assert_includes(now, recorded, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(now, recorded, "{at}"),
    }
}

/// Gives what each command showed when the home was stored.
fn restore(world: &World, fixture: &Path) -> Map<String, Value> {
    let read = |name: &str| {
        fs::read_to_string(fixture.join(name)).unwrap().replace(ROOT, world.root.to_str().unwrap())
    };
    world.git(&["init", "--quiet", "--initial-branch=main"]);
    let history = File::open(fixture.join("repository.fast-export")).unwrap();
    Ran::of(world.command("git").args(["fast-import", "--quiet"]).stdin(history)).ok();
    world.git(&["reset", "--quiet", "--hard"]);
    Connection::open(world.home.join("cogway.db")).unwrap().execute_batch(&read("cogway.sql")).unwrap();
    for page in fixture.join("knowledge").read_dir().into_iter().flatten() {
        let name = page.unwrap().file_name().into_string().unwrap();
        write(&pages_of(world).join(&name), &read(&format!("knowledge/{name}")));
    }
    for path in Ran::of(world.command("find").args(["jobs", "-type", "f"]).current_dir(fixture)).ok().lines()
    {
        write(&world.home.join(path), &read(path));
    }
    serde_json::from_str(&read("shown.json")).unwrap()
}

fn pages_of(world: &World) -> PathBuf {
    world.home.join("knowledge").join(world.repo.strip_prefix("/").unwrap())
}

#[test]
#[ignore = "writes the fixture of the current format"]
fn store_a_home() {
    let world = World::new();
    world.commit(".cogway.toml", "checks = [\"test -f README.md\"]\n");
    let (last, resting) = STATES.split_last().unwrap();
    resting.iter().for_each(|state| reach(&world, state));
    world.run(&["knowledge", "edit", "index", "The index.\nA person's line.\n"]).ok();
    let shows = resting.iter().map(|state| format!("show {state}"));
    let others = [
        "inbox",
        "rules",
        "doc plan-gate plan",
        "diff published",
        "knowledge lessons name",
        "knowledge show",
    ]
    .map(String::from);
    let record = |command: String| (command.clone(), world.json(&command.split(' ').collect::<Vec<_>>()));
    let shown: Map<_, _> = shows.chain(others).map(record).collect();
    reach(&world, last);

    let database = Connection::open(world.home.join("cogway.db")).unwrap();
    let format = database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    let fixture = fixture(format);
    if fixture.exists() {
        fs::remove_dir_all(&fixture).unwrap();
    }
    let store = |name: &str, text: &str| {
        write(&fixture.join(name), &text.replace(world.root.to_str().unwrap(), ROOT))
    };
    store("cogway.sql", &format!("BEGIN;\nPRAGMA user_version = {format};\n{}COMMIT;\n", dump(&database)));
    store("repository.fast-export", &world.sh("git fast-export --all; echo done"));
    store("shown.json", &format!("{:#}\n", Value::Object(shown)));
    for page in pages_of(&world).read_dir().unwrap().map(Result::unwrap) {
        store(
            &format!("knowledge/{}", page.file_name().display()),
            &fs::read_to_string(page.path()).unwrap(),
        );
    }
    for path in world.sh(&format!("cd ../home; find jobs/{} -name '*.json*'", STATES.len())).lines() {
        store(path, &fs::read_to_string(world.home.join(path)).unwrap());
    }
}

/// Starts a feature named `state`, and takes it there.
fn reach(world: &World, state: &str) {
    let proposing = |check: &str| {
        format!(
            r#"plan() {{ submit '{{"document": "The plan.", "criteria": ["The file exists."],
                "tasks": [{{"id": "t1", "title": "Add it", "body": "Add it.", "check": "{check}"}}]}}'; }}"#
        )
    };
    let (options, agent) = match state {
        "question" => ("--profile standard", r#"inquire() { ask "Which colour?"; }"#.to_owned()),
        "plan-gate" => ("--profile planned", String::new()),
        "publish-gate" | "task-gate" | "paused" | "cancelled" => ("--profile quick", String::new()),
        "stuck" => ("--profile quick", r#"implement() { edit; finish blocked "No way."; }"#.to_owned()),
        "published" => (
            "--profile planned --auto",
            r#"plan() { submit '{"document": "The plan.", "criteria": ["The files exist."], "tasks": [
                {"id": "t1", "title": "One", "body": "Add it."}, {"id": "t2", "title": "Two", "body": "Add it."}]}'; }
            implement() { edit; submit '{"status": "done", "summary": "Done.", "lessons": ["Each file needs a name."]}'; }"#
                .to_owned(),
        ),
        "allowed" => ("--profile planned --auto", proposing("touch checked")),
        "permission" => ("--profile planned --auto", proposing("touch unchecked")),
        "mid-job" => (
            "--profile quick --auto",
            "implement() { hold working; edit 'made before the upgrade'; finish; }".to_owned(),
        ),
        _ => ("--profile quick --auto", String::new()),
    };
    world.agent(&agent);
    world.settings(match state {
        "task-gate" => "gates = [\"task\"]",
        "published" => "parallel_tasks = 2",
        _ => "",
    });
    let feature = &world.start(&options.split(' ').chain([state]).collect::<Vec<_>>());
    match state {
        "published" => drop(world.published(feature)),
        "merged" => {
            world.published(feature);
            world.run(&["merge", feature]).ok();
        }
        "question" | "stuck" | "permission" => drop(world.item(feature, state)),
        "paused" | "cancelled" => {
            world.item(feature, "gate");
            world.run(&[if state == "paused" { "pause" } else { "cancel" }, feature]).ok();
        }
        "allowed" => {
            world.reply("approve", &world.item(feature, "permission"), &["--always"]);
            world.published(feature);
        }
        "mid-job" => {
            world.reached("working");
            world.run(&["daemon", "stop"]).ok();
            world.release("working");
            eventually("the job has ended", || world.processes().is_empty().then_some(()));
        }
        _ => drop(world.item(feature, "gate")),
    }
}

fn dump(database: &Connection) -> String {
    let texts = |query: &str| -> Vec<String> {
        database
            .prepare(query)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    // SQLite makes its own tables and those of the full-text index, which the triggers fill.
    let ours = "name NOT LIKE 'sqlite%' AND name NOT LIKE 'lesson_words_%'";
    let mut statements = texts(&format!("SELECT sql FROM sqlite_schema WHERE {ours}"));
    for table in texts(&format!("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE TABLE%' AND {ours}")) {
        let values = texts(&format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')"));
        let values = values.join(" || ', ' || ");
        statements
            .extend(texts(&format!("SELECT 'INSERT INTO {table} VALUES (' || {values} || ')' FROM {table}")));
    }
    statements.iter().map(|statement| format!("{statement};\n")).collect()
}
