use tokio::signal::unix::{SignalKind, signal};

use super::*;
use crate::lifecycle::Exit;

#[test]
fn waiting_can_be_cancelled_and_repeated() {
    isolated(async |scene| {
        let mut command = scene.shell("read -r line; exit 3");
        command.stdin(Stdio::piped());
        let mut child = Child::spawn(command.into()).unwrap();
        let input = child.take_stdin();
        assert!(tokio::time::timeout(Duration::from_millis(1), child.wait()).await.is_err());
        drop(input);
        assert_eq!(child.wait().await.unwrap(), Exit::Code(3));
        child.terminate();
        assert_eq!(child.wait().await.unwrap(), Exit::Code(3));
    });
}

#[test]
fn waiting_collects_orphans_but_not_other_children() {
    isolated(async |scene| {
        adopt_orphans();
        let mut sibling = scene.shell("exec $IDLE sibling").spawn().unwrap();
        let mut child = scene.start_marked("($IDLE near &); ($APART $IDLE far &); exec $IDLE agent");
        scene.process("agent").await;
        let doomed =
            [scene.process("sibling").await, scene.process("near").await, scene.process("far").await];
        for process in doomed {
            platform::current().signal(process, Signal::KILL).unwrap();
            until("its end", || !is_alive(process)).await;
        }
        // Without adoption it is up to the system when they are collected.
        let settled =
            || !platform::current().adopts_orphans() || doomed[1..].iter().copied().all(is_collected);
        tokio::select! {
            exit = child.wait() => panic!("{exit:?}"),
            () = until("the orphans' collection", settled) => {}
        }
        assert!(!sibling.wait().unwrap().success());
    });
}

#[test]
fn a_detached_process_gets_its_arguments_and_can_be_interrupted() {
    isolated(async |scene| {
        // Handled, as in the daemon. Tests started with `&` have it ignored, which children would inherit.
        let _interrupts = signal(SignalKind::interrupt()).unwrap();
        let mut command = scene.shell(r#"sh -c 'kill -INT $$'; echo "$? $0 $1" >&2; exec $IDLE daemon"#);
        command.args(["it's $HOME", "\"; a *"]);
        start_detached_with_log(command, fs::File::create(scene.folder.join("said")).unwrap()).unwrap();
        let daemon = platform::current().process(scene.process("daemon").await.pid).unwrap();
        assert_ne!(daemon.group, Some(daemon.id.pid), "a group's leader could not leave the terminal");
        assert_eq!(fs::read_to_string(scene.folder.join("said")).unwrap(), "130 it's $HOME \"; a *\n");

        let missing = Environment::default().blocking_command(scene.folder.join("missing"));
        assert_eq!(start_detached(missing).unwrap_err().kind(), std::io::ErrorKind::NotFound);
    });
}

#[test]
fn a_job_is_known_by_a_mark_or_a_runner_above() {
    isolated(async |scene| {
        fs::write(scene.folder.join("runner"), "$IDLE below & echo $$ > itself; wait").unwrap();
        let script = format!(
            r#"sh runner "$1" & $IDLE free &
               {JOB_MARK}="$1" sh -c 'env -i PATH="$PATH" $IDLE unmarked & exec $IDLE marked' &"#
        );
        assert!(scene.shell(&script).arg("sh").arg(scene.job()).status().unwrap().success());
        for (name, expected) in
            [("marked", true), ("unmarked", true), ("below", true), ("itself", false), ("free", false)]
        {
            let pid = scene.process(name).await.pid.as_raw_pid().unsigned_abs();
            until(name, || belongs_to_job(pid, &scene.folder.join("jobs")) == expected).await;
            assert!(!belongs_to_job(pid, &scene.folder.join("job")));
        }
        assert!(!belongs_to_job(0, &scene.folder));
    });
}

#[test]
fn this_program_is_found_after_an_upgrade() {
    isolated(async |scene| {
        let installed = scene.folder.canonicalize().unwrap().join("installed");
        if std::env::current_exe().unwrap() == installed {
            fs::remove_file(&installed).unwrap();
            assert!(this_program().is_err());
            fs::write(&installed, "").unwrap();
            return assert_eq!(this_program().unwrap(), installed);
        }
        fs::copy(this_program().unwrap(), &installed).unwrap();
        let mut copy = environment(&scene.folder).blocking_command(&installed);
        copy.args(this_test_again(&scene.folder).get_args()).env(SCRATCH, &scene.folder);
        assert!(copy.status().unwrap().success());
        assert_eq!(installed.metadata().unwrap().len(), 0);
    });
}

#[test]
fn the_inhibitor_ends_when_it_is_dropped() {
    isolated(async |scene| {
        let env = Environment::from_iter([("PATH", &scene.folder), ("HOME", &scene.folder)]);
        assert!(KeepAwake::start(&env).is_none());
        let script = r#"echo $$ > "$HOME/inhibitor"; while [ "${1#-}" != "$1" ]; do shift; done; exec "$@""#;
        write_program(&scene.folder.join("systemd-inhibit"), script);
        let awake = KeepAwake::start(&env).unwrap();
        let inhibitor = scene.process("inhibitor").await;
        assert!(is_alive(inhibitor));
        drop(awake);
        until("the inhibitor's collection", || is_collected(inhibitor)).await;
    });
}

#[test]
fn a_notification_is_passed_as_text() {
    isolated(async |scene| {
        let env = Environment::from_iter([("PATH", &scene.folder), ("HOME", &scene.folder)]);
        desktop_notification(&env, "a", "b").await.unwrap();
        for (program, body) in [("notify-send", r#"&lt;b&gt;"$(x)" \\n"#), ("osascript", r#"<b>"$(x)" \n"#)] {
            write_program(&scene.folder.join(program), r#"printf '%s|' "$@" > "$HOME/said""#);
            desktop_notification(&env, "-u", r#"<b>"$(x)" \n"#).await.unwrap();
            let said = fs::read_to_string(scene.folder.join("said")).unwrap();
            assert!(said.ends_with(&format!("|--|-u|{body}|")), "{said}");
        }
    });
}
