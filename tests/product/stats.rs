//! Forecasts at the plan gate, and `cogway stats`.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::*;

fn row<'a>(stats: &'a Value, table: &str, name: &str) -> &'a Value {
    let found = stats[table].as_array().unwrap().iter().find(|row| row["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {stats:#}"))
}

/// The line that begins with `name`, with its columns one space apart.
fn line(text: &str, name: &str) -> String {
    let found = text.lines().find(|line| line.starts_with(name)).unwrap_or_else(|| panic!("{text}"));
    found.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_forecast_comes_with_history_and_is_judged_as_it_was_shown() {
    let world = World::new();
    let program = world.root.join("claude.sh");
    write(&program, include_str!("recovery/claude.sh"));
    world.settings(&format!(
        "agent = 'stand-in:large'\npermissions = 'ask'\ngates = ['plan']\nlearn = false\n\
         [agents.stand-in]\nkind = 'claude'\ncommand = ['sh', {program:?}]"
    ));
    // Any other job costs $0.25.
    world.agent(
        r#"implement() {
            case $COGWAY_FEATURE in 1) COST=2 ;; 2) COST=1 ;; 3) COST=3 ;; 4) COST=2.5 ;; 5) COST=40 ;; esac
            edit; finish
        }
        review() { if [ $COGWAY_FEATURE-$TURN = 2-1 ]; then object "Too slow"; else approve; fi; }"#,
    );
    assert_has(&world.run(&["stats"]).ok(), "nothing to count yet");

    let early = world.start(&["--profile", "planned", "Early"]);
    let gate = world.item(&early, "gate");
    assert_eq!((&gate["forecast"]["tasks"], &gate["forecast"]["cost_usd"]), (&json!(2), &Value::Null));
    assert_has(&world.run(&["inbox"]).ok(), "Forecast: there is too little history.");
    world.reply("approve", &gate, &[]);
    for feature in [early, world.start_quick(), world.start_quick()] {
        world.published(&feature);
    }

    let planned = world.start(&["--profile", "planned", "--budget", "6", "Planned"]);
    world.reply("reject", &world.item(&planned, "gate"), &["Think again"]);
    let gate = world.item(&planned, "gate");
    let cost = &gate["forecast"]["cost_usd"];
    // Scaled to two tasks, the three features cost $5.00, $4.75 and $6.50.
    assert_eq!((&cost["low"], &cost["high"]), (&json!(3.72), &json!(7.73)), "{gate:#}");
    let shown = world.run(&["inbox", &gate["id"].to_string()]).ok();
    for part in [
        "Forecast: $3.72 to $7.73, and ",
        "From 4 finished tasks of 3 features in this repository, with this agent and model.",
        "Warning: this may cost more than the $5.50 left",
        "Add the second file",
    ] {
        assert_has(&shown, part);
    }
    world.run(&["set", &planned, "budget", "20"]).ok();
    assert_lacks(&world.run(&["inbox"]).ok(), "Warning");

    // Nobody sees this one's forecast. Its cost would widen the other's, were that made again.
    world.published(&world.start_with_tasks(json!([{"id": "t1"}]), &[]));
    kill(world.daemon_pid());
    assert_eq!(world.item(&planned, "gate")["forecast"]["cost_usd"], *cost);
    world.reply("approve", &gate, &[]);
    world.published(&planned);

    let stats = world.json(&["stats"]);
    let accuracy = json!({"below": 0, "within": 1, "above": 1});
    for figures in [
        &stats["total"],
        row(&stats, "repositories", world.repo.to_str().unwrap()),
        row(&stats, "models", "stand-in:large"),
    ] {
        assert_eq!((&figures["cost_usd"], &figures["cost_complete"]), (&json!(58.5), &json!(true)));
        assert_eq!((&figures["tasks"], &figures["published"]), (&json!(8), &json!(5)));
        assert_eq!(figures["first_pass"], json!({"approved": 6, "judged": 7}));
        assert_eq!(figures["cost_forecasts"], accuracy);
        let times = figures["time_forecasts"].as_object().unwrap().values();
        assert_eq!(times.filter_map(Value::as_u64).sum::<u64>(), 2);
        assert!(figures["working_seconds"].as_f64().unwrap() > 0.0);
    }
    assert_eq!(row(&stats, "roles", "plan")["first_pass"], json!({"approved": 1, "judged": 2}));
    assert_eq!(row(&stats, "roles", "implement")["cost_forecasts"], accuracy);
    assert_eq!(row(&stats, "roles", "describe")["cost_forecasts"]["within"], 2);
    let shown = world.run(&["stats"]).ok();
    assert_has(&line(&shown, "implement"), "implement 8 8 $54.00 ");
    assert_has(&line(&shown, "implement"), " 85% of 7 50% of 2 ");
    assert_has(&shown, "Cost against its forecast: 0 below the range, 1 within, 1 above.");
}

#[test]
fn a_command_agent_gives_time_and_no_cost_and_filters_choose_what_counts() {
    let world = World::new();
    world.sh("git clone --quiet . ../other; git -C ../other remote remove origin; mkdir sub");
    let other = world.start(&["--auto", "--profile", "quick", "--repo", "../other", "Elsewhere"]);
    world.settings("parallel_tasks = 2");
    world.agent(r#"review_task() { if [ $TURN = 1 ]; then object "Unclear"; else approve; fi; }"#);
    world.published(&world.start_with_tasks(json!([{"id": "t1"}, {"id": "t2"}]), &["--auto"]));
    world.published(&other);

    let shown = world.run(&["stats"]).ok();
    assert_has(&line(&shown, "scripted"), " 3 $? ");
    assert_has(&line(&shown, "all"), " 66% of 3 - -");
    assert_has(&shown, "is incomplete");
    let tasks = |filter: &[&str]| world.json(&[&["stats"], filter].concat())["total"]["tasks"].clone();
    assert_eq!(tasks(&["--repo", "sub", "--since", "1d"]), 2);
    world.sh("rm -rf ../other");
    assert_eq!(tasks(&["--repo", world.root.join("other").to_str().unwrap()]), 1);
    assert_has(&world.run(&["stats", "--since", "2999-01-01"]).ok(), "No work matches");
    assert_has(&world.run(&["stats", "--repo", "../user"]).stderr, "is not in a git repository");
    assert_eq!(world.run(&["stats", "--since", "lately"]).code, 2);
}

/// More copies of a finished feature than are recorded at start-up, of which one has a damaged log. The
/// feature that was in the middle of a job goes, so that nothing runs.
const MORE_HISTORY: &str = r#"
    DELETE FROM features WHERE id = 12;
    CREATE TEMP TABLE copies AS
        WITH RECURSIVE ids(n) AS (SELECT 101 UNION ALL SELECT n + 1 FROM ids WHERE n < 220) SELECT n FROM ids;
    INSERT INTO features SELECT n, dormant, json_set(summary, '$.id', n) FROM copies, features WHERE id = 1;
    INSERT INTO events SELECT 'feature/' || n, sequence, at,
        replace(json_replace(fact, '$.origin.id', n), '"job":"1-', '"job":"' || n || '-')
        FROM copies, events WHERE scope = 'feature/1';
    UPDATE events SET fact = '{' WHERE scope = 'feature/101' AND sequence = 3;
"#;

#[test]
fn a_home_of_format_1_has_its_history_counted_once() {
    let world = World::new();
    let home = include_str!("../fixtures/home-1/cogway.sql").replace("{ROOT}", world.root.to_str().unwrap());
    Connection::open(world.home.join("cogway.db")).unwrap().execute_batch(&(home + MORE_HISTORY)).unwrap();

    let gate = world.run(&["inbox", "2"]).ok();
    assert_has(&gate, "Forecast: cost unknown, and ");
    assert_has(&gate, "From 40 finished tasks of 40 features in this repository");
    assert_has(&gate, "An agent of this feature reports no cost.");

    let stats = world.json(&["stats"]);
    assert_eq!((&stats["total"]["published"], &stats["total"]["tasks"]), (&json!(3 + 119), &json!(6 + 119)));
    assert_eq!(stats["total"]["first_pass"], json!({"approved": 6 + 119, "judged": 7 + 119}));
    assert_eq!(row(&stats, "roles", "plan")["jobs"], 3);
    assert_eq!(stats["total"]["time_forecasts"], json!({"below": 0, "within": 0, "above": 0}));
    world.run(&["daemon", "restart"]).ok();
    assert_eq!(world.json(&["stats"]), stats);
    let database = Connection::open(world.home.join("cogway.db")).unwrap();
    let left_to_fold = "SELECT id FROM features WHERE dormant AND summary ->> 'lanes' IS NULL AND id != 101
                        UNION SELECT feature FROM unrecorded";
    assert!(!database.prepare(left_to_fold).unwrap().exists([]).unwrap());
}
