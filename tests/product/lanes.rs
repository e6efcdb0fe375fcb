//! Tasks side by side.

use serde_json::{Value, json};

use crate::support::*;

fn independent(count: usize) -> Value {
    (1..=count).map(|number| json!({"id": format!("t{number}")})).collect()
}

#[test]
fn eight_tasks_on_four_agents_land_one_at_a_time_and_a_conflict_goes_back_to_its_task() {
    let world = World::new();
    world.commit("shared.txt", "Nobody yet.\n");
    let check = r#"echo "$PWD $(git rev-parse HEAD^{tree})" >>"$SCRATCH/checked""#;
    world.settings(&format!("parallel_tasks = 4\nchecks = ['{check}']"));
    world.agent(
        r#"implement() {
            if grep -q '^<<<<<<<' shared.txt; then
                # The first try leaves the markers in.
                [ ! -e "$SCRATCH/tried" ] || echo "t2 and t3." >shared.txt
                touch "$SCRATCH/tried"
            else
                echo "$COGWAY_PORT $PWD" >>"$SCRATCH/places"
                case $COGWAY_TASK in t[1-4]) hold "$COGWAY_TASK" ;; esac
                case $COGWAY_TASK in t2 | t3) echo "$COGWAY_TASK." >shared.txt ;; esac
                edit
            fi
            finish
        }"#,
    );
    let feature = world.start_with_tasks(independent(8), &["--auto"]);
    let first_four = ["t1", "t2", "t3", "t4"];
    first_four.iter().for_each(|task| _ = world.reached(task));
    let shown = world.show(&feature);
    assert_eq!(each(&shown["tasks"], "status"), [["active"; 4], ["ready"; 4]].concat());
    let places = world.noted("places");
    assert_eq!(places.split_whitespace().collect::<std::collections::BTreeSet<_>>().len(), 8, "{places}");

    ["t1", "t2", "t4"].iter().for_each(|task| world.release(task));
    eventually("t2 has landed", || (world.show(&feature)["tasks"][1]["status"] == "done").then_some(()));
    world.release("t3");
    let shown = world.published(&feature);

    let mut subjects = world.subjects_of(&shown);
    subjects.sort();
    assert_eq!(subjects, Vec::from_iter((1..=8).map(|number| format!("Do t{number}"))));
    assert_eq!(world.file_of(&shown, "shared.txt"), "t2 and t3.");
    let prompts = world.prompts(&feature, "implement");
    assert_eq!(prompts.len(), 10);
    let conflicted: Vec<_> = prompts.iter().filter(|prompt| prompt.contains("Your work conflicts")).collect();
    assert_eq!(conflicted.len(), 1);
    ["## Your task: t3", "`shared.txt`", "Do t2"].iter().for_each(|part| assert_has(conflicted[0], part));
    let own_version = conflicted[0].split('`').find(|part| part.ends_with(":PATH")).unwrap();
    assert_eq!(world.sh(&own_version.replace("PATH", "shared.txt")), "t3.");
    assert!(prompts.iter().any(|prompt| prompt.contains("Conflict markers remain")));

    // Each commit that stayed was checked and reviewed as it is on the branch.
    let (checked, reviews) = (world.noted("checked"), world.prompts(&feature, "review_task").concat());
    assert_eq!(reviews.matches("conflicted with them").count(), 1);
    for task in shown["tasks"].as_array().unwrap() {
        let commit = task["commit"].as_str().unwrap();
        assert_has(&checked, &world.git(&["rev-parse", &format!("{commit}^{{tree}}")]));
        assert_has(&reviews, &commit[..7]);
    }
    eventually("the lanes are gone", || (world.show(&feature)["lanes"] == json!([])).then_some(()));
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 2);
}

#[test]
fn work_that_is_green_alone_and_red_together_goes_back_when_it_lands() {
    let world = World::new();
    world.settings("parallel_tasks = 2\nchecks = ['! ls t1.txt t2.txt']");
    world.agent(
        r#"implement() {
            if grep -q 'Why the last attempt failed' "$PROMPT"; then mv "$COGWAY_TASK.txt" other.txt
            else hold "$COGWAY_TASK"; touch "$COGWAY_TASK.txt"; fi
            finish
        }"#,
    );
    let mut tasks = independent(3);
    tasks[2]["after"] = json!(["t1", "t2"]);
    let feature = world.start_with_tasks(tasks, &["--auto"]);
    ["t1", "t2"].iter().for_each(|task| _ = world.reached(task));
    ["t1", "t2", "t3"].iter().for_each(|task| world.release(task));
    let shown = world.published(&feature);
    assert_eq!(world.file_of(&shown, "other.txt"), "");
    assert_eq!(world.subjects_of(&shown).last().unwrap(), "Do t3");
    let failed =
        shown["tasks"].as_array().unwrap().iter().map(|task| task["failed_attempts"].as_u64().unwrap());
    assert_eq!(failed.sum::<u64>(), 1);
}

#[test]
fn a_question_holds_up_only_its_own_task_and_a_reboot_loses_no_lanes_edits() {
    let world = World::new();
    world.settings("parallel_tasks = 3\ngates = []");
    world.agent(
        r#"implement() {
            if [ "$COGWAY_TASK" = t1 ] && ! grep -q '<answers>' "$PROMPT"; then ask "Which colour?"; return; fi
            if ! grep -q 'cut short' "$PROMPT"; then
                edit "before the reboot"
                [ "$COGWAY_TASK" = t1 ] || hold "$COGWAY_TASK"
            fi
            finish
        }"#,
    );
    let feature = world.start_with_tasks(independent(3), &[]);
    let question = world.item(&feature, "question");
    ["t2", "t3"].iter().for_each(|task| _ = world.reached(task));
    world.kill_everything();

    eventually("the others are done", || {
        (each(&world.show(&feature)["tasks"], "status") == ["active", "done", "done"]).then_some(())
    });
    world.reply("answer", &question, &["Blue"]);
    let shown = world.published(&feature);
    for task in ["t1", "t2", "t3"] {
        assert_eq!(world.file_of(&shown, &format!("feature-1-{task}.txt")), "before the reboot");
    }
}

#[test]
fn an_edit_made_while_a_lane_is_stuck_lands_with_its_task() {
    let world = World::new();
    world.settings("parallel_tasks = 2");
    world.agent(&format!(
        r#"implement() {{
            if [ "$COGWAY_TASK" = t1 ]; then echo 'id = {}' >aws.conf; pwd >"$SCRATCH/lane"; fi
            edit; finish
        }}"#,
        ["AKIA", "Q7W3ZK5R", "T2MXB6VD"].concat()
    ));
    let feature = world.start_with_tasks(independent(2), &["--auto"]);
    let item = world.item(&feature, "stuck");
    write(&std::path::Path::new(world.noted("lane").trim()).join("mine.txt"), "By hand.");
    world.reply("answer", &item, &["waive"]);
    assert_eq!(world.file_of(&world.published(&feature), "mine.txt"), "By hand.");
}
