//! Whatever an agent starts, prints or ignores, its job ends and leaves nothing.

use super::*;

/// Runs `test` with the system's own way of finding processes, and with the one that macOS has.
fn on_both_platforms(limits: &str, script: &str, test: impl Fn(&World)) {
    for portable in [false, true] {
        let mut world = with_limits(limits, script);
        world.env.extend(portable.then(|| (cogway::process::FORCE_PORTABLE.to_owned(), "1".into())));
        test(&world);
        world.assert_nothing_is_left();
    }
}

/// Starts a server that has no parent and, where there is `setsid`, a session of its own.
const SERVES: &str = r#"
serve() {
    ($(command -v setsid) sh -c 'echo $$ >"$SCRATCH/signals/server"; exec sleep 600' &)
    until [ -s "$SCRATCH/signals/server" ]; do sleep 0.02; done
}"#;

#[test]
fn a_server_in_another_session_ends_with_a_job_that_succeeds_and_a_strangers_does_not() {
    on_both_platforms("", &format!("{SERVES}\nimplement() {{ serve; edit; finish; }}"), |world| {
        let mut stranger = world.command("sleep").arg("600").spawn().unwrap();
        world.published(&world.start_quick());
        assert!(!is_alive(world, world.reached("server")));
        assert_eq!(stranger.try_wait().unwrap(), None);
        stranger.kill().unwrap();
        stranger.wait().unwrap();
    });
}

#[test]
fn a_killed_runners_agent_and_server_are_gone_before_the_next_agent_starts() {
    let script = format!(
        "{LOOKS_FOR_RIVALS}{SERVES}
        implement() {{ if [ $TURN = 1 ]; then serve; trap '' TERM; hold working; fi; edit; finish; }}"
    );
    on_both_platforms("grace = '1s'", &script, |world| {
        let id = world.start_quick();
        world.reached("working");
        kill(world.daemon_pid());
        kill(the_runner(world));
        assert_eq!(statuses_of(&world.published(&id), "implement"), ["lost", "finished"]);
        assert_no_rivals(world);
    });
}

#[test]
fn an_agent_that_delivers_and_ignores_every_hint_to_leave_is_killed() {
    on_both_platforms(
        "grace = '1s'",
        "implement() { trap '' TERM; edit; finish; hold lingering; }",
        |world| {
            assert_eq!(statuses_of(&world.published(&world.start_quick()), "implement"), ["finished"]);
        },
    );
}

#[test]
fn pausing_and_resuming_across_daemons_never_puts_two_agents_in_a_worktree() {
    let script = format!(
        "{LOOKS_FOR_RIVALS}
        implement() {{ if [ $TURN -le 2 ]; then trap '' TERM; hold turn-$TURN; fi; edit; finish; }}"
    );
    let world = with_limits("grace = '1s'", &script);
    let id = world.start_quick();
    for turn in ["turn-1", "turn-2"] {
        world.reached(turn);
        kill(world.daemon_pid());
        world.run(&["pause", &id]).ok();
        world.run(&["resume", &id]).ok();
        kill(world.daemon_pid());
        world.run(&["daemon", "start"]).ok();
    }
    assert_eq!(statuses_of(&world.published(&id), "implement"), ["stopped", "stopped", "finished"]);
    assert_no_rivals(&world);
}

#[test]
fn a_silent_agent_is_ended_but_not_while_its_tool_runs() {
    let world = with_claude(
        "silence = '2s'\ngrace = '1s'\nfaults = 1",
        r#"implement() {
            if [ $COGWAY_FEATURE = 2 ]; then hold silent; fi
            echo '{"type":"assistant","session_id":"s","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{}}]}}'
            hold tool; edit; finish
        }"#,
    );
    let busy = world.start_quick();
    let agent = world.reached("tool");

    let item = world.item(&world.start_quick(), "stuck");

    assert_has(&item.to_string(), "silent for 2s");
    assert!(!is_alive(&world, world.reached("silent")));
    assert!(is_alive(&world, agent));
    assert_eq!(statuses_of(&world.show(&busy), "implement"), ["running"]);
}

#[test]
fn a_flood_of_any_bytes_leaves_memory_flat_and_the_log_capped() {
    let world = with_limits(
        "",
        r#"implement() {
            printf '\377\376 is not text\n'
            line=$(head -c 10000 /dev/zero | tr '\0' x)
            yes "$line" | head -c 50000000
            yes "$line" | tr -d '\n' | head -c 160000000
            printf '\nThe last word.\n'
            hold flooded; edit; finish
        }"#,
    );
    let id = world.start_quick();
    world.reached("flooded");

    for pid in [the_runner(&world), world.daemon_pid()] {
        let kilobytes = Ran::of(world.command("ps").args(["-o", "rss=", "-p", &pid.to_string()])).ok();
        assert!(kilobytes.trim().parse::<u64>().unwrap() < 80_000, "{kilobytes} KB");
    }
    let job = world.show(&id)["jobs"].as_array().unwrap().len();
    world.release("flooded");
    world.published(&id);

    let log = fs::read_to_string(world.home.join(format!("jobs/1/{job}/transcript.jsonl"))).unwrap();
    assert!(log.len() < 34 << 20, "{} bytes", log.len());
    for part in ["\u{fffd} is not text", "Only its end follows", "The last word."] {
        assert!(log.contains(part), "{part}");
    }
}
