//! Daemons come and go, and jobs do not notice.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use super::*;

const HOLDS: &str = "implement() { hold working; edit $$; finish; }";

#[test]
fn a_runner_starts_a_daemon_that_outlives_its_sweep() {
    for portable in [false, true] {
        let mut world = with_limits(
            "",
            r#"implement() { hold working; echo "Something to report."; hold reported; edit; finish; }
            describe() { hold describing; submit '{"title": "T", "body": "B."}'; }"#,
        );
        world.env.extend(portable.then(|| (cogway::process::FORCE_PORTABLE.to_owned(), "1".into())));
        let id = world.start_quick();
        world.reached("working");
        let first = world.daemon_pid();

        kill(first);
        world.release("working");
        let second = eventually("a runner starts a daemon", || {
            world.json(&["daemon", "status"])["pid"].as_u64().filter(|&pid| pid != u64::from(first))
        });
        world.release("reported");
        world.reached("describing");

        assert_eq!(u64::from(world.daemon_pid()), second);
        world.release("describing");
        world.published(&id);
    }
}

#[test]
fn a_stopped_daemon_stays_stopped_while_its_jobs_finish() {
    let world = with_limits("", HOLDS);
    let id = world.start_quick();
    let agent = world.reached("working");

    world.run(&["daemon", "stop"]).ok();
    world.release("working");
    eventually("the runner has gone, and left no daemon", || world.processes().is_empty().then_some(()));

    assert_eq!(world.prompts(&id, "review").len(), 0);
    assert_eq!(on_branch(&world, &world.published(&id), "feature-1-t1.txt"), agent.to_string());
}

#[test]
fn newer_clients_replace_the_daemon_once_and_leave_its_job_alone() {
    let world = with_limits("", HOLDS);
    let id = world.start_quick();
    let (agent, older) = (world.reached("working"), world.daemon_pid());
    // A copy made here could leak its open file into another test's fork, and then not be run.
    let newer = world.root.join("cogway");
    Ran::of(world.command("cp").arg(COGWAY).arg(&newer)).ok();
    fs::File::open(&newer).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();

    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| Ran::of(world.command(&newer).args(["tell", &id, "Go on."])).ok());
        }
    });

    let daemon = world.daemon_pid();
    assert_ne!(daemon, older);
    world.release("working");
    assert_eq!(on_branch(&world, &world.published(&id), "feature-1-t1.txt"), agent.to_string());
    assert_eq!(world.daemon_pid(), daemon, "an older client leaves a newer daemon be");
    assert!(!world.home.join("daemon.stopped").exists());
}

#[test]
fn a_restart_adopts_the_callers_environment_however_eager_the_runners_are() {
    let mut world = with_limits(
        "",
        r#"implement() {
            if [ $COGWAY_FEATURE = 1 ]; then signal talking; while sleep 0.02; do echo "Still here."; done; fi
            edit "$COLOUR"; finish
        }"#,
    );
    world.start_quick();
    let talker = world.reached("talking");

    for colour in ["red", "green", "blue"] {
        world.env.insert("COLOUR".to_owned(), colour.into());
        world.run(&["daemon", "restart"]).ok();
    }

    world.env.remove("COLOUR");
    assert_eq!(on_branch(&world, &world.published(&world.start_quick()), "feature-2-t1.txt"), "blue");
    assert!(is_alive(&world, talker));
}

#[test]
fn install_writes_a_service_that_holds_no_secret() {
    let mut world = World::without_repository();
    world.env.insert("SOME_API_KEY".to_owned(), "a-secret".into());

    let installed = world.json(&["daemon", "install"]);

    let path = std::path::Path::new(installed["path"].as_str().unwrap());
    assert!(path.starts_with(world.root.join("user")));
    let service = fs::read_to_string(path).unwrap();
    assert_has(&service, fs::canonicalize(COGWAY).unwrap().to_str().unwrap());
    assert_has(&service, world.home.to_str().unwrap());
    assert!(!service.contains("a-secret"));
}

#[test]
fn the_machine_is_kept_awake_only_while_jobs_run() {
    let world = with_limits("", HOLDS);
    let inhibitor = world.root.join("bin/caffeinate");
    write(&inhibitor, "#!/bin/sh\necho $$ >\"$SCRATCH/signals/awake\"\nshift\nexec \"$@\"\n");
    fs::set_permissions(&inhibitor, fs::Permissions::from_mode(0o755)).unwrap();
    let id = world.start_quick();
    world.reached("working");

    eventually("an inhibitor runs", || is_alive(&world, world.reached("awake")).then_some(()));

    world.release("working");
    world.published(&id);
    world.assert_nothing_is_left();
}

#[test]
fn a_home_too_long_for_a_socket_address_works() {
    let mut world = World::new();
    world.home = world.root.join("long-".repeat(40));
    world.env.insert("COGWAY_HOME".to_owned(), world.home.clone().into());
    world.settings("");
    world.agent("implement() { [ $TURN != 1 ] || hold working; edit; finish; }");
    let id = world.start_quick();
    world.reached("working");

    world.run(&["pause", &id]).ok();
    world.wait(&id, 5);
    world.run(&["resume", &id]).ok();

    world.published(&id);
}
