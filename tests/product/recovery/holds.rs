//! What stops an agent across features, and what waits for a person.

use super::*;

#[test]
fn one_usage_limit_holds_eight_features_until_its_reset_even_across_a_reboot() {
    let world = with_claude(
        "agents = 1",
        r#"if [ ! -e "$SCRATCH/reset" ]; then
            hold first
            echo $(($(date +%s) + 6)) >"$SCRATCH/reset"
            usage_limit "$(cat "$SCRATCH/reset")"
        fi
        [ "$(date +%s)" -ge "$(cat "$SCRATCH/reset")" ] || signal early"#,
    );
    let features: Vec<_> = (0..8).map(|_| world.start_quick()).collect();
    eventually("seven are queued", || {
        let list = world.json(&["list"]);
        (list.as_array()?.iter().filter(|feature| feature["status"] == "queued").count() == 7).then_some(())
    });

    world.release("first");
    let held = eventually("all eight are held", || {
        let list = world.json(&["list"]);
        list.as_array()?.iter().all(|feature| feature["status"] == "held").then(|| list[0].clone())
    });
    assert_eq!(held["wait"]["reason"], "usage limit");
    assert!(inbox(&world).is_empty());
    world.kill_everything();

    for id in &features {
        assert_eq!(world.published(id)["tasks"][0]["failed_attempts"], 0);
    }
    assert!(!world.root.join("signals/early").exists());
}

#[test]
fn a_usage_limit_with_no_reset_time_is_backed_off_from() {
    let world = with_claude("", "model_fails rate_limit");
    let id = world.start_quick();

    let held = when_status_is(&world, &id, "held");

    assert!(held["wait"]["until"].is_string() && inbox(&world).is_empty());
    assert_eq!(world.prompts(&id, "implement").len(), 1);
}

#[test]
fn agents_that_all_lose_their_login_make_one_item_and_spend_no_attempt() {
    let world = with_claude(
        "attempts = 1\nfaults = 1",
        r#"if [ ! -e "$SCRATCH/login" ]; then hold "at-$COGWAY_FEATURE"; model_fails authentication_failed; fi"#,
    );
    let features: Vec<_> = (0..3).map(|_| world.start_quick()).collect();
    for id in &features {
        world.reached(&format!("at-{id}"));
    }

    features.iter().for_each(|id| world.release(&format!("at-{id}")));
    features.iter().for_each(|id| drop(world.wait(id, 3)));

    let [item] = &inbox(&world)[..] else { panic!("{:#?}", inbox(&world)) };
    assert_has(item["title"].as_str().unwrap(), "not logged in");
    write(&world.root.join("login"), "");
    world.reply("answer", item, &["retry"]);
    features.iter().for_each(|id| drop(world.published(id)));
}

#[test]
fn an_unanswered_permission_frees_its_slot_and_is_granted_to_the_resumed_conversation() {
    let world = with_claude(
        "permission_wait = '1s'",
        r#"implement() { say "Working."; may_run "make deploy"; edit "$RESUMED"; finish; }"#,
    );
    let id = world.start_quick();
    let item = world.item(&id, "permission");

    eventually("the job is parked", || {
        (statuses_of(&world.show(&id), "implement") == ["stopped"]).then_some(())
    });
    world.assert_nothing_is_left();
    world.kill_everything();
    world.reply("approve", &item, &[]);

    assert!(on_branch(&world, &world.published(&id), "feature-1-t1.txt").starts_with("talk-"));
}

#[test]
fn a_command_that_is_too_long_to_be_read_whole_is_denied() {
    let world = with_claude(
        "",
        r#"implement() {
            may_run "echo $(head -c 300000 /dev/zero | tr '\0' x); git push" || printf %s "$HEARD" >answer.txt
            edit; finish
        }"#,
    );
    let feature = world.published(&world.start_quick());
    assert_has(&on_branch(&world, &feature, "answer.txt"), "too long to be checked");
}

#[test]
fn an_inherited_key_is_named_as_the_payer() {
    let mut world = with_claude("", "hold working");
    world.env.insert("ANTHROPIC_API_KEY".to_owned(), "a-dummy-key".into());
    world.start_quick();
    world.reached("working");
    world.env.remove("ANTHROPIC_API_KEY");

    let report = world.run(&["doctor"]).stdout;

    assert_has(&report, "the key in ANTHROPIC_API_KEY, and not a subscription");
    assert!(!report.contains("a-dummy-key"));
}
