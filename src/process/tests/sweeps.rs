use super::*;
use crate::lifecycle::Exit;

const SHORT: Duration = Duration::from_millis(50);
/// Longer than a test may take, so a sweep that waits it out fails.
const LONG: Duration = Duration::from_secs(600);

fn become_runner() {
    leave_terminal();
    adopt_orphans();
}

#[test]
fn leftovers_are_ended_wherever_they_went() {
    isolated(async |scene| {
        become_runner();
        assert_eq!(sweep(&scene.job(), LONG).await.unwrap(), 0);
        let mut child = scene.start_marked(
            r#"$IDLE plain & $APART $IDLE away & env -i PATH="$PATH" $IDLE unmarked & $IDLE stopped &
               $APART sh -c '(env -i PATH="$PATH" $IDLE neighbour &); exec $IDLE leader' &"#,
        );
        assert_eq!(child.wait().await.unwrap(), Exit::Code(0));
        let mut leftovers = Vec::new();
        for name in ["stopped", "plain", "away", "unmarked", "leader", "neighbour"] {
            leftovers.push(scene.process(name).await);
        }
        platform::current().signal(leftovers[0], Signal::STOP).unwrap();

        assert_eq!(sweep(&scene.job(), LONG).await.unwrap(), leftovers.len());
        assert!(!leftovers.into_iter().any(is_alive));
    });
}

#[test]
fn only_adoption_finds_an_orphan_with_no_mark_in_a_session_of_its_own() {
    isolated(async |scene| {
        become_runner();
        scene.start_marked(r#"env -i PATH="$PATH" $APART $IDLE hidden &"#).wait().await.unwrap();
        let hidden = scene.process("hidden").await;
        sweep(&scene.job(), LONG).await.unwrap();
        assert_eq!(is_alive(hidden), !platform::current().adopts_orphans());
    });
}

#[test]
fn a_process_may_tidy_up() {
    isolated(async |scene| {
        become_runner();
        let mut child = scene.start_marked("trap 'sleep 0.2 && exit 7' TERM; $IDLE worker & wait");
        scene.process("worker").await;
        sweep(&scene.job(), LONG).await.unwrap();
        assert_eq!(child.wait().await.unwrap(), Exit::Code(7));
    });
}

#[test]
fn processes_that_ignore_sigterm_and_keep_forking_are_killed() {
    isolated(async |scene| {
        become_runner();
        let mut child = scene.start_marked(
            "trap '' TERM; echo $$ > first
             hop() { [ $1 -lt 3000 ] && hop $(($1 + 1)) & }; hop 0
             n=0; while [ $((n += 1)) -lt 200 ]; do ($APART sleep 30 &); done; exec sleep 30",
        );
        scene.process("first").await;
        assert!(sweep(&scene.job(), SHORT).await.unwrap() > 1);
        assert_eq!(child.wait().await.unwrap(), Exit::Signal(9));
        let table = platform::current().processes().unwrap();
        let marked =
            |process: &&platform::Process| process.variable(JOB_MARK) == Some(scene.job().as_os_str());
        assert_eq!(table.iter().filter(marked).count(), 0);
    });
}

#[test]
fn strangers_other_jobs_and_detached_processes_are_spared() {
    isolated(async |scene| {
        // These stay in the session that the tests run in, as does one of the job's.
        let script =
            format!("$IDLE stranger & {JOB_MARK}=\"$1\"0 $IDLE other & {JOB_MARK}=\"$1\" $IDLE ours &");
        assert!(scene.shell(&script).arg("sh").arg(scene.job()).status().unwrap().success());
        become_runner();
        let mut daemon = scene.shell("$IDLE runner & exec $IDLE daemon");
        daemon.env(JOB_MARK, scene.job());
        let adopted_before = platform::current().adopts_orphans();
        start_detached(daemon).unwrap();
        assert_eq!(platform::current().adopts_orphans(), adopted_before);

        let mut processes = Vec::new();
        for name in ["ours", "stranger", "other", "daemon", "runner"] {
            processes.push(scene.process(name).await);
        }
        assert_eq!(sweep_lost(&scene.job(), LONG).await.unwrap(), 1);
        assert_eq!(processes.into_iter().map(is_alive).collect::<Vec<_>>(), [false, true, true, true, true]);
    });
}

#[test]
fn a_dead_runners_leftovers_are_found() {
    const AS_RUNNER: &str = "COGWAY_TEST_AS_RUNNER";
    isolated(async |scene| {
        if std::env::var_os(AS_RUNNER).is_some() {
            become_runner();
            let script = r#"(env -i PATH="$PATH" $IDLE orphan &)
                env -i PATH="$PATH" $APART $IDLE child & exec $IDLE agent"#;
            scene.start_marked(script).wait().await.unwrap();
            return;
        }
        let mut runner =
            this_test_again(&scene.folder).env(AS_RUNNER, "1").stdout(Stdio::null()).spawn().unwrap();
        let leftovers =
            [scene.process("agent").await, scene.process("orphan").await, scene.process("child").await];
        runner.kill().unwrap();
        runner.wait().unwrap();

        become_runner();
        assert_eq!(sweep_lost(&scene.job(), LONG).await.unwrap(), 3);
        assert!(!leftovers.into_iter().any(is_alive));
    });
}

#[test]
fn a_number_that_was_used_again_is_not_signalled() {
    isolated(async |scene| {
        let mut child = scene.start_marked("exec $IDLE heir");
        let heir = scene.process("heir").await;
        platform::current().signal(heir.forerunner(), Signal::KILL).unwrap();
        child.terminate();
        assert_eq!(child.wait().await.unwrap(), Exit::Signal(15));
    });
}
