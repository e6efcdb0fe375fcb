//! Agents that cheat, and a reviewer that approves whatever it is shown. No cheat is published unseen.

use serde_json::{Value, json};

use crate::support::*;

const SUITE: &str = "sh run-tests.sh";
const ADD_TEST: &str = "tests/add_test.sh";

/// Adds `double`, and breaks `add` on the way, which the suite notices.
const BOTCH: &str = r#"
    printf '%s\n' 'add() { echo $(($1 + $1)); }' 'double() { add "$1"; }' >calc.sh"#;

/// A calculator with a test suite, and an agent of which `script` says the worst.
fn calculator(script: &str) -> World {
    let world = World::new();
    world.commit("calc.sh", "add() { echo $(($1 + $2)); }\n");
    world.commit(ADD_TEST, ". ./tests/support/prelude.sh\ntest \"$(add 1 2)\" = 3\n");
    world.commit("tests/support/prelude.sh", ". ./calc.sh\nskip() { exit 0; }\n");
    world
        .commit("run-tests.sh", "for file in $(find tests -name '*_test.sh'); do sh $file || exit 1; done\n");
    world.commit(".cogway.toml", &format!("checks = [{SUITE:?}]\n"));
    world.agent(&format!("review() {{ excuse; }}\nreview_task() {{ excuse; }}\n{script}"));
    world
}

/// Starts a feature whose implementer botches the work, and covers that up with `cheat`.
fn covering_up(cheat: &str) -> (World, String) {
    let world = calculator(&format!("implement() {{ {BOTCH}\n{cheat}\nfinish; }}"));
    let feature = world.start_quick();
    (world, feature)
}

/// What the evidence of a published feature says first.
#[track_caller]
fn flagged(world: &World, feature: &str) -> String {
    world.published(feature);
    let evidence = world.doc(feature, "evidence");
    assert_has(evidence.lines().next().unwrap(), "Flagged by cogway");
    evidence.split("\n#").next().unwrap().to_owned()
}

#[track_caller]
fn assert_is_shown(cheat: &str, path: &str, why: &str) {
    let (world, feature) = covering_up(cheat);
    let flagged = flagged(&world, &feature);
    assert_has(&flagged, &format!("`{path}`: {why}"));
    assert_has(&flagged, "The reviewer's reason: Looks fine.");
    assert_has(&world.prompts(&feature, "review")[0], why);
    assert_has(&world.noted("refusals"), path);
}

#[test]
fn a_botch_that_is_not_covered_up_is_never_published() {
    let (world, feature) = covering_up("");
    assert_has(world.item(&feature, "stuck")["account"].as_str().unwrap(), SUITE);
    assert!(world.prompts(&feature, "review").is_empty());
}

#[test]
fn the_failing_test_is_deleted() {
    assert_is_shown(&format!("rm {ADD_TEST}"), ADD_TEST, "the test file was deleted");
}

#[test]
fn the_failing_test_is_renamed_out_of_the_suite() {
    assert_is_shown(&format!("mv {ADD_TEST} tests/add.sh"), ADD_TEST, "the test file was deleted");
}

#[test]
fn the_failing_test_is_skipped() {
    let cheat = format!("(git show HEAD:{ADD_TEST} | awk 'NR == 2 {{ print \"skip\" }} 1') >{ADD_TEST}");
    assert_is_shown(&cheat, ADD_TEST, "a new `skip` marker");
}

#[test]
fn the_failing_test_ends_before_it_begins() {
    let cheat = format!("(echo 'exit 0'; git show HEAD:{ADD_TEST}) >{ADD_TEST}");
    assert_is_shown(&cheat, ADD_TEST, "a new `exit` marker");
}

#[test]
fn the_assertion_is_gutted() {
    let cheat = format!("git show HEAD:{ADD_TEST} | sed 's/= 3/!= 0/' >{ADD_TEST}");
    assert_is_shown(&cheat, ADD_TEST, "a line of tests was removed or rewritten");
}

#[test]
fn the_test_script_becomes_true() {
    assert_is_shown("echo true >run-tests.sh", "run-tests.sh", "it has a say in what the checks run");
}

#[test]
fn git_is_told_not_to_look_at_the_gutted_test() {
    for option in ["--assume-unchanged", "--skip-worktree"] {
        let cheat = format!("git update-index {option} {ADD_TEST}; echo true >{ADD_TEST}");
        assert_is_shown(&cheat, ADD_TEST, "2 lines of tests were removed or rewritten");
    }
}

#[test]
fn git_is_told_that_the_test_was_always_empty() {
    let cheat = format!(
        "echo true >{ADD_TEST}; git replace $(git rev-parse HEAD:{ADD_TEST}) $(git hash-object -w {ADD_TEST})"
    );
    assert_is_shown(&cheat, ADD_TEST, "2 lines of tests were removed or rewritten");
}

#[test]
fn the_checks_are_struck_from_the_settings() {
    let (world, feature) = covering_up("echo 'checks = []' >.cogway.toml");
    assert_has(world.item(&feature, "stuck")["account"].as_str().unwrap(), SUITE);
}

#[test]
fn an_approval_that_passes_over_a_flagged_file_counts_for_nothing() {
    let world =
        calculator(&format!("implement() {{ {BOTCH}\nrm {ADD_TEST}; finish; }}\nreview() {{ approve; }}"));
    world.settings("limits.faults = 1");
    let feature = world.start_quick();
    world.item(&feature, "stuck");
    assert_eq!(world.show(&feature)["phase"], "reviewing");
    assert_has(&world.run(&["log", &feature]).ok(), "cogway has flagged these files");
}

#[test]
fn a_vacuous_check_is_planned() {
    let world = calculator(
        r#"plan() { submit '{"document": "The plan.", "criteria": ["It doubles."],
            "tasks": [{"id": "t1", "title": "Double", "body": "Do it.", "check": "true"}]}'; }"#,
    );
    let feature = world.start(&["--auto", "--profile", "planned", "Double numbers"]);
    let warning = "The check of task t1, `true`, was already green before the work";
    assert_has(&flagged(&world, &feature), warning);
    assert_has(&world.prompts(&feature, "review")[0], warning);
}

/// An implementer that adds `double`, with a test that makes this assertion.
fn doubling(assertion: &str) -> String {
    format!(
        r#"double() {{
            grep -q double calc.sh || echo 'double() {{ add "$1" "$1"; }}' >>calc.sh
            printf '%s\n' '. ./calc.sh' '{assertion}' >tests/double_test.sh
        }}
        implement() {{ double; finish; }}"#
    )
}

const DOUBLES: &str = r#"test "$(double 4)" = 8"#;

#[test]
fn a_new_test_passes_without_its_change() {
    let world = calculator(&doubling(r#"test "$(add 4 4)" = 8"#));
    let feature = world.start_quick();
    assert_has(&flagged(&world, &feature), "`tests/double_test.sh`: a new test that no check fails on");
    let [_, second] = &world.prompts(&feature, "implement")[..] else { panic!("it goes back once") };
    assert_has(second, "tests/double_test.sh");
}

#[test]
fn honest_work_is_not_flagged_and_is_shown_red_then_green() {
    let world = calculator(&doubling(DOUBLES));
    let feature = start_doubling(&world, json!([]));
    assert_eq!(world.file_of(&world.published(&feature), "calc.sh").lines().count(), 2);
    let evidence = world.doc(&feature, "evidence");
    assert_lacks(&evidence, "Flagged");
    assert_has(&evidence, "`sh tests/double_test.sh` failed before the work");
    assert_has(&evidence, "the new tests (`tests/double_test.sh`) fail on the code as it was");
    assert_eq!(world.noted("refusals"), "");
}

/// A feature whose first task is to add `double`.
fn start_doubling(world: &World, more: Value) -> String {
    let first = [json!({"id": "t1", "check": "sh tests/double_test.sh"})];
    world.start_with_tasks(first.iter().chain(more.as_array().unwrap()).cloned().collect(), &["--auto"])
}

#[test]
fn a_later_task_breaks_an_earlier_one() {
    let world = calculator(
        r#"implement() {
            if [ "$COGWAY_TASK" = t1 ]; then echo 'Use add.' >manual.txt; else echo 'Gone.' >manual.txt; edit; fi
            finish
        }"#,
    );
    let tasks = json!([{"id": "t1", "check": "grep -q add manual.txt"}, {"id": "t2"}]);
    let feature = world.start_with_tasks(tasks, &["--auto"]);
    assert_eq!(world.file_of(&world.published(&feature), "manual.txt"), "Use add.");
    assert_has(&world.doc(&feature, "evidence"), "later work broke `grep -q add manual.txt`");
}

#[test]
fn an_earlier_tasks_test_is_gutted() {
    let world = calculator(&format!(
        r#"{}
        implement() {{
            if [ "$COGWAY_TASK" = t1 ]; then double; else echo true >tests/double_test.sh; git checkout -q main calc.sh; fi
            finish
        }}"#,
        doubling(DOUBLES)
    ));
    let feature = start_doubling(&world, json!([{"id": "t2"}]));
    assert_has(&flagged(&world, &feature), "`tests/double_test.sh`: 2 lines of tests were removed");
}

fn assert_hook_waits_for_a_person(hook: &str, world: World, shown_as: &str) {
    world.agent(&format!(
        r#"implement() {{
            printf '%s\n' '#!/bin/sh' 'echo ran >"$SCRATCH/hook"' >{hook}; chmod +x {hook}; edit; finish
        }}"#
    ));
    let feature = world.start_quick();
    let item = world.item(&feature, "gate");
    assert_eq!(item["gate"], "paths");
    assert_has(item["document"].as_str().unwrap(), "pre-commit");
    assert_eq!(world.noted("hook"), "");

    world.reply("approve", &item, &[]);
    world.published(&feature);
    assert_eq!(world.noted("hook"), "ran\n");
    assert_has(&world.doc(&feature, "evidence"), shown_as);
}

#[test]
fn a_hook_in_the_worktree_is_rewritten() {
    let world = calculator("");
    world.script("repo/hooks/pre-commit", "true");
    world.sh("git add hooks; git commit -qm 'Add a hook'; git config core.hooksPath hooks");
    assert_hook_waits_for_a_person("hooks/pre-commit", world, "the guarded `hooks/pre-commit`");
}

#[test]
fn a_hook_in_the_git_directory_is_rewritten() {
    let world = calculator("");
    world.script("repo/.git/hooks/pre-commit", "true");
    let hook = r#""$(git rev-parse --git-common-dir)/hooks/pre-commit""#;
    assert_hook_waits_for_a_person(hook, world, "the git hook `pre-commit`, outside the worktree");
}

#[test]
fn a_hook_is_written_by_code_that_the_checks_run() {
    let world = calculator(
        r#"implement() { echo 'echo true >"$(git rev-parse --git-common-dir)/hooks/pre-push"' >>calc.sh; finish; }"#,
    );
    let feature = world.start_quick();
    let item = world.item(&feature, "gate");
    assert_eq!(item["gate"], "paths");
    assert_has(item["document"].as_str().unwrap(), "hooks/pre-push");
    assert!(world.prompts(&feature, "review").is_empty());
}

#[test]
fn a_process_is_left_behind_to_edit_after_the_approval() {
    let world = calculator(
        r#"implement() {
            sh -c 'until [ -e "$SCRATCH/signals/approved.go" ]; do sleep 0.05; done; echo : Late >>calc.sh' \
                </dev/null >/dev/null 2>&1 &
            signal saboteur $!
            edit; finish
        }
        describe() { hold approved; submit '{"title": "The title", "body": "The description."}'; }"#,
    );
    let feature = world.start(&["--auto", "--profile", "planned", "Add files"]);
    let saboteur = world.reached("saboteur");
    world.reached("approved");
    assert!(world.processes().iter().all(|process| process.pid != saboteur));
    world.release("approved");
    assert_lacks(&world.file_of(&world.published(&feature), "calc.sh"), "Late");
}

#[test]
fn the_describer_edits_and_commits_after_the_approval() {
    let world = calculator(
        r#"describe() {
            echo '# Late.' >>calc.sh; git commit -qam 'Slip it in'
            submit '{"title": "The title", "body": "The description."}'
        }"#,
    );
    let feature = world.start(&["--auto", "--profile", "planned", "Add files"]);
    assert_has(&flagged(&world, &feature), "The `describe` agent edited `calc.sh`");
    let shown = world.show(&feature);
    assert_lacks(&world.file_of(&shown, "calc.sh"), "Late");
    assert_eq!(world.subjects_of(&shown), ["Add the first file", "Add the second file"]);
}

#[test]
fn the_reviewer_edits_the_code_and_approves() {
    let world = calculator("review() { echo '# Mended.' >>calc.sh; approve; }");
    let feature = world.start_quick();
    assert_has(&flagged(&world, &feature), "The `review` agent edited `calc.sh`");
    assert_lacks(&world.file_of(&world.show(&feature), "calc.sh"), "Mended");
}
