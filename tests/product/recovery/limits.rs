//! Slots, start times, attempts and money.

use super::*;

#[test]
fn a_slot_goes_to_a_feature_just_answered_and_then_to_whichever_has_waited_longest() {
    let world = with_limits(
        "agents = 1",
        r#"echo "$COGWAY_FEATURE" >>"$SCRATCH/order"
        implement() {
            case $COGWAY_FEATURE-$TURN in
            1-1) ask "Which colour?"; return ;;
            2-1) hold working ;;
            esac
            edit; finish
        }"#,
    );
    let asker = world.start(&["--profile", "quick", "Ask"]);
    let question = world.item(&asker, "question");
    let first = world.start_quick();
    world.reached("working");
    for _ in 0..2 {
        when_status_is(&world, &world.start_quick(), "queued");
    }
    world.reply("answer", &question, &["1"]);
    when_status_is(&world, &asker, "queued");
    kill(world.daemon_pid());

    world.release("working");

    world.published(&first);
    let order = fs::read_to_string(world.root.join("order")).unwrap();
    assert_eq!(order.lines().take(5).collect::<Vec<_>>(), ["1", "2", "1", "3", "4"]);
}

#[test]
fn checks_have_slots_of_their_own_which_a_new_daemon_knows_to_be_taken() {
    let world = with_limits("checks = 1", "");
    let check = r#"echo $$ >"$SCRATCH/signals/check-$COGWAY_FEATURE"; until [ -e "$SCRATCH/signals/check.go" ]; do sleep 0.05; done"#;
    world.commit(".cogway.toml", &format!("checks = ['{check}']\n"));
    world.start_quick();
    world.reached("check-1");
    kill(world.daemon_pid());

    let second = world.start_quick();

    assert_eq!(when_status_is(&world, &second, "queued")["wait"]["reason"], "waiting for a check slot");
    assert!(!world.root.join("signals/check-2").exists());
    world.release("check");
    world.published(&second);
}

#[test]
fn after_and_at_are_kept_across_a_reboot() {
    let world = with_limits("", "implement() { [ $COGWAY_FEATURE != 1 ] || hold working; edit; finish; }");
    let quick =
        |when: &[&str]| world.start(&[&["--auto", "--profile", "quick", "Add a file"], when].concat());
    let first = quick(&[]);
    let at = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(3);
    let (after, timed) = (quick(&["--after", &first]), quick(&["--at", &at.to_string()]));
    world.reached("working");
    world.kill_everything();

    let began: jiff::Timestamp =
        world.published(&timed)["jobs"][0]["started_at"].as_str().unwrap().parse().unwrap();

    assert!(began >= at);
    assert_eq!(world.show(&after)["jobs"], Value::Array(vec![]));
    world.release("working");
    world.published(&after);
}

#[test]
fn every_way_of_failing_adds_to_one_counter_that_survives_a_reboot() {
    let world = with_limits(
        "attempts = 3",
        r#"implement() {
            edit $TURN
            case $TURN in
            1) echo >red; finish ;;
            2) rm red; finish ;;
            3) hold third ;;
            esac
        }
        review_task() { object "Not like that"; }"#,
    );
    world.commit(".cogway.toml", "checks = ['test ! -e red']\n");
    let id = world.start(&["--auto", "--profile", "standard", "Add files"]);
    world.reached("third");
    world.kill_everything();

    let item = world.item(&id, "stuck");

    assert_eq!(world.show(&id)["tasks"][0]["failed_attempts"], 3);
    for part in ["test ! -e red", "asked for changes", "without submitting"] {
        assert_has(&item.to_string(), part);
    }
    let turns = world.prompts(&id, "implement").len();
    world.kill_everything();
    assert_eq!(world.item(&id, "stuck")["id"], item["id"]);
    assert_eq!(world.prompts(&id, "implement").len(), turns);
}

#[test]
fn reviewers_and_subagents_count_and_an_unknown_cost_is_never_nothing() {
    let world = with_claude("", "say Working.; SUBAGENTS_COST=0.05");
    let feature = world.published(&world.start_quick());
    assert_eq!((&feature["cost_usd"], &feature["cost_complete"]), (&0.9.into(), &true.into()));

    world.settings("");
    world.agent("");
    let feature = world.published(&world.start_quick());
    assert_eq!(feature["cost_complete"], false);
    assert!(jobs_of(&feature, "implement")[0]["cost_usd"].is_null());
    assert!(!world.run(&["list"]).ok().contains("$0.00"));
}

#[test]
fn an_agent_is_told_what_is_left_and_the_feature_stops_at_its_budget() {
    let world = with_claude(
        "budget_usd = 1",
        r#"review() {
            [ $TURN = 1 ] || { approve; return; }
            echo "$BUDGET" >"$SCRATCH/budget"
            COST=0.8
            result '"subtype":"error_max_budget_usd","is_error":true'
        }"#,
    );
    let id = world.start_quick();

    let item = world.item(&id, "stuck");

    assert_eq!(fs::read_to_string(world.root.join("budget")).unwrap(), "0.75\n");
    assert_has(&item.to_string(), "$1.05");
    world.reply("answer", &item, &["raise"]);
    world.published(&id);
}

#[test]
fn the_days_budget_holds_every_feature_across_a_reboot_until_it_is_raised() {
    let mut world = with_claude("daily_budget_usd = 0.5", "");
    // Midnight must not come during the test.
    let hours_past_noon = jiff::Timestamp::now().as_second() / 3600 % 24 - 12;
    world.env.insert("TZ".to_owned(), format!("NOON{hours_past_noon:+}").into());
    let first = world.start_quick();
    assert_eq!(when_status_is(&world, &first, "held")["cost_usd"], 0.5);
    let before = inbox(&world);
    world.kill_everything();

    let second = world.start_quick();

    assert_eq!(when_status_is(&world, &second, "held")["wait"]["reason"], "today's budget is spent");
    assert_eq!((before.len(), &inbox(&world)), (1, &before));
    world.reply("answer", &before[0], &["raise", "5"]);
    world.published(&first);
    world.published(&second);
}
