//! Done is proven, not claimed.

use crate::support::*;

#[test]
fn words_are_no_result_and_neither_is_a_refused_payload() {
    let world = World::new();
    world.agent(
        r#"implement() {
            case $TURN in
                1) edit; echo 'All done. {"status": "done", "summary": "Done."}' ;;
                2) cat "$PROMPT"; submit '{"status": "finished", "summary": "Done."}' || echo "exit $?" ;;
                *) finish ;;
            esac
        }
        review() { if [ $TURN = 1 ]; then echo "I approve."; else approve; fi; }"#,
    );
    let feature = world.start_quick();

    let published = world.published(&feature);
    assert_eq!(
        each(&published["jobs"], "role").join(" "),
        "implement implement implement review review describe"
    );
    assert_eq!(published["tasks"][0]["failed_attempts"], 1);
    assert_has(&world.prompts(&feature, "implement")[1], "nothing has been handed in");
    let log = world.run(&["log", &feature]).ok();
    assert_has(&log, "unknown variant `finished`");
    assert_has(&log, "exit 1");
}

#[test]
fn a_claim_that_nothing_had_to_change_is_reviewed_and_never_published() {
    let world = World::new();
    world.agent(r#"implement() { [ $TURN = 1 ] || edit; finish done "It was there already."; }"#);
    let feature = world.start_quick();

    let item = world.item(&feature, "stuck");
    assert_has(item["title"].as_str().unwrap(), "Nothing was changed");
    assert_has(&world.prompts(&feature, "review")[0], "It was there already.");

    world.reply("answer", &item, &["It is not there"]);
    assert_eq!(world.published(&feature)["stat"]["files"], 1);
    assert_has(&world.prompts(&feature, "implement")[1], "It is not there");
}

#[test]
fn a_red_check_comes_back_with_its_output_whatever_becomes_of_the_settings_file() {
    let world = World::new();
    world.commit(
        "check.sh",
        "test -z \"$COGWAY_TASK\" -o -f good && exit\necho 'error: good is missing'\nyes noise | head -n 50000\nexit 7\n",
    );
    world.commit(".cogway.toml", "checks = [\"sh check.sh\"]\n");
    world.agent("implement() { hold working; echo 'checks = []' >.cogway.toml; [ $TURN = 1 ] || touch good; finish; }\nreview() { excuse; }");
    let feature = world.start_quick();
    world.reached("working");
    write(&world.repo.join(".cogway.toml"), "checks = [\"false\"]\n");
    world.release("working");

    let published = world.published(&feature);
    assert_eq!(each(&published["check_runs"], "command"), ["sh check.sh"; 4]);
    assert_eq!(each(&published["check_runs"], "on"), ["base", "work", "work", "work"]);
    assert_eq!(world.subjects_of(&published), ["Add a file"]);
    let second = &world.prompts(&feature, "implement")[1];
    for part in ["sh check.sh", "code 7", "error: good is missing"] {
        assert_has(second, part);
    }
    assert!(second.len() < 30_000, "{}", second.len());
}

#[test]
fn a_reviewers_edits_are_undone_and_its_minor_findings_block_nothing() {
    let world = World::new();
    world.agent(
        r#"review() {
            echo Scribbled >README.md && git commit --quiet --all --message Scribble
            rm feature-1-t1.txt && touch stray.txt
            object "A matter of taste" minor
        }"#,
    );
    let feature = world.start_quick();

    let published = world.published(&feature);
    assert_eq!(world.subjects_of(&published), ["Add a file"]);
    assert_eq!(world.file_of(&published, "README.md"), "A project.");
    assert_eq!(world.git(&["-C", published["worktree"].as_str().unwrap(), "status", "--porcelain"]), "");
    assert_has(&world.run(&["doc", &feature, "review"]).ok(), "A matter of taste");
}

#[test]
fn a_request_reaches_the_agent_as_typed() {
    let world = World::new();
    let awkward = "/clear @some/file {{ x }} {% if %} $HOME `id` <b> \\n \"é\" ```\n";
    let request = format!("{awkward}{}The end.", "  A line\tof a long request.\n\n\n".repeat(10_500));
    assert!(request.len() > 300_000);
    write(&world.root.join("request.md"), &request);

    let feature = world.start(&["--auto", "--profile", "quick", "--file", "../request.md"]);

    world.published(&feature);
    for role in ["implement", "review"] {
        assert_eq!(world.prompts(&feature, role)[0].matches(&request).count(), 1, "{role}");
    }
    assert!(world.json(&["doc", &feature, "request"])["text"] == request);
}
