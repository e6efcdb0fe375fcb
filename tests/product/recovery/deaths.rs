//! An agent, a runner, or everything at once is killed.

use super::killer::{Killer, Point};
use super::*;

/// Asks, and then works on the answer, leaving a note and an edit before it is killed.
const INTERRUPTED: &str = r#"
implement() {
    say "Working."
    echo "$CONVERSATION" >>"$SCRATCH/conversations"
    case $TURN in
    1) tool ask_human '{"questions": [{"text": "Which colour?", "options": ["Red", "Blue"]}]}' ;;
    2) echo early >early.txt; tool note '{"text": "The ladder is in the shed."}'; hold working ;;
    3) [ -z "${FORGETS:-}" ] || unknown_conversation; edit; finish ;;
    *) edit; finish ;;
    esac
}"#;

/// Gives the world and the prompts of the implementer.
fn survive(forgets: bool, disaster: impl FnOnce(&World, u32)) -> (World, Vec<String>) {
    let world = with_claude("", &format!("FORGETS={}\n{INTERRUPTED}", if forgets { "yes" } else { "" }));
    let id = world.start(&["--profile", "quick", "Paint the shed"]);
    world.reply("answer", &world.item(&id, "question"), &["Ochre, please"]);
    let agent = world.reached("working");

    disaster(&world, agent);

    world.item(&id, "gate");
    let feature = world.show(&id);
    assert_eq!(on_branch(&world, &feature, "early.txt"), "early");
    assert_eq!(feature["tasks"][0]["failed_attempts"], 0);
    assert_eq!(feature["cost_complete"], false, "the killed job never said what it had spent");
    assert!(!is_alive(&world, agent));
    world.assert_nothing_is_left();
    let prompts = world.prompts(&id, "implement");
    (world, prompts)
}

fn assert_resumes(disaster: impl FnOnce(&World, u32)) {
    let (world, prompts) = survive(false, disaster);
    let conversations = fs::read_to_string(world.root.join("conversations")).unwrap();
    let first = conversations.lines().next().unwrap();
    assert_eq!(conversations.lines().collect::<Vec<_>>(), [first; 3]);
    assert_has(&prompts[2], "Ochre, please");
}

fn reboot(world: &World, _: u32) {
    world.kill_everything();
    world.run(&["daemon", "start"]).ok();
}

#[test]
fn a_killed_agent_is_resumed() {
    assert_resumes(|_, agent| kill(agent));
}

#[test]
fn the_agent_of_a_killed_runner_is_ended_and_resumed() {
    assert_resumes(|world, _| kill(the_runner(world)));
}

#[test]
fn work_is_resumed_after_a_reboot() {
    assert_resumes(reboot);
}

#[test]
fn a_conversation_that_the_agent_has_lost_starts_afresh_with_answers_and_notes() {
    let (_, prompts) = survive(true, reboot);
    assert_eq!(prompts.len(), 4);
    for part in ["Paint the shed", "Ochre, please", "The ladder is in the shed."] {
        assert_has(&prompts[3], part);
    }
}

#[test]
fn a_power_cut_may_take_reports_that_the_daemon_had_read() {
    assert_resumes(|world, agent| {
        // A new daemon has read every report before it answers.
        world.run(&["daemon", "restart"]).ok();
        let feature = world.show("1");
        world.kill_everything();
        let job = feature["jobs"].as_array().unwrap().len();
        write(&world.home.join(format!("jobs/1/{job}/reports.jsonl")), "{\"report\":\"started\"}\n{\"rep");
        reboot(world, agent);
    });
}

#[test]
fn an_accepted_submit_survives_its_runner() {
    let world = with_limits("", "implement() { edit; finish; hold submitted; }");
    let id = world.start_quick();
    world.reached("submitted");

    kill(the_runner(&world));

    assert_eq!(on_branch(&world, &world.published(&id), "feature-1-t1.txt"), "t1");
    assert_eq!(world.prompts(&id, "implement").len(), 1);
    world.assert_nothing_is_left();
}

#[test]
fn an_answer_reaches_the_successor_of_an_asker_that_died() {
    let world =
        with_limits("", "implement() { if [ $TURN = 1 ]; then ask Which?; hold asked; fi; edit; finish; }");
    let id = world.start(&["--profile", "quick", "Paint"]);
    world.reached("asked");
    world.kill_everything();

    world.reply("answer", &world.item(&id, "question"), &["Ochre, please"]);
    world.kill_everything();

    world.item(&id, "gate");
    assert_has(world.prompts(&id, "implement").last().unwrap(), "Ochre, please");
}

#[test]
fn a_job_whose_runners_all_die_goes_to_the_inbox_with_its_agent_ended() {
    if !cfg!(debug_assertions) {
        return cannot_run("a release build has no crash points");
    }
    let mut world = with_limits(
        "",
        "implement() { if [ $TURN = 1 ]; then echo 1 >early.txt; hold working; fi; finish; }",
    );
    let _killer =
        Killer::start(&mut world, |point, _| matches!(point, Point::Runner { cleaning: true, .. }), |_| {});
    let id = world.start_quick();
    let agent = world.reached("working");

    kill(the_runner(&world));

    let item = world.item(&id, "stuck");
    assert_has(&item.to_string(), "keep dying");
    assert!(!is_alive(&world, agent));
    world.reply("answer", &item, &["retry"]);
    assert_eq!(on_branch(&world, &world.published(&id), "early.txt"), "1");
}

#[test]
fn a_merge_whose_runner_dies_is_not_cut_off_in_the_users_checkout() {
    let world = with_limits("grace = '2m'", "implement() { echo 1 >a.txt; echo 2 >z.slow; finish; }");
    world.commit(".gitattributes", "*.slow filter=slow\n");
    let id = world.start_quick();
    world.published(&id);
    let filter = r#"echo $$ >"$SCRATCH/signals/merging"; until [ -e "$SCRATCH/signals/merging.go" ]; do sleep 0.05; done; cat"#;
    world.git(&["config", "filter.slow.smudge", filter]);

    std::thread::scope(|scope| {
        scope.spawn(|| world.run(&["merge", &id]));
        world.reached("merging");
        kill(the_runner(&world));
        eventually("it is cleaned up after", || {
            world.run(&["log", &id]).ok().contains("runner died").then_some(())
        });
        world.release("merging");
    });

    assert_eq!(world.published(&id)["phase"], "done");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert!(world.repo.join("z.slow").exists());
}
