//! What the settings files do to a feature.

use std::path::Path;

use serde_json::json;

use crate::support::*;

#[test]
fn a_worktree_is_set_up_checked_by_path_and_stage_and_torn_down() {
    let world = World::new();
    world.settings("review = \"final\"");
    world.commit(
        ".cogway.toml",
        r#"setup = 'echo "setup $(cat .env)" >>"$SCRATCH/ran"'
           teardown = 'echo "teardown $(cat .env)" >>"$SCRATCH/ran"'
           copy = [".env"]
           checks = [
             'echo "always $COGWAY_TASK" >>"$SCRATCH/ran"',
             { run = 'echo api >>"$SCRATCH/ran"', paths = ["api/**"] },
             { run = 'echo web >>"$SCRATCH/ran"', paths = ["web/**"] },
             { run = 'echo final >>"$SCRATCH/ran"', stage = "final" },
           ]"#,
    );
    write(&world.repo.join(".env"), "copied");
    world
        .agent("implement() { edit; [ $TURN = 1 ] || { mkdir api; touch api/package-lock.json; }; finish; }");
    let feature = world.start_with_tasks(json!([{ "id": "t1" }, { "id": "t2" }]), &["--auto"]);
    world.published(&feature);

    let merged = world.run(&["merge", &feature]).ok();

    assert_lacks(&merged, "no checks");
    let baseline = ["setup copied", "always ", "api", "web", "final"];
    let work = ["always t1", "setup copied", "always t2", "api", "final", "teardown copied"];
    assert_eq!(world.noted("ran").lines().collect::<Vec<_>>(), [&baseline[..], &work].concat());
    assert_lacks(&world.git(&["log", "--all", "--name-only"]), ".env");
}

#[test]
fn jobs_get_their_variables_the_wrapper_and_secrets_that_are_never_stored() {
    let mut world = World::new();
    world.env.insert("CLAUDECODE".to_owned(), "1".into());
    world.settings("wrap = [\"env\", \"WRAPPED=yes\"]\n[env]\nTOKEN = \"hunter-two\"");
    world.commit(".cogway.toml", r#"checks = ['env >"$SCRATCH/check"']"#);
    world.agent(r#"implement() { { env; echo "in $(pwd -P)"; } >"$SCRATCH/agent"; edit; finish; }"#);

    let feature = world.published(&world.start_quick());

    let common = [
        "WRAPPED=yes\n".to_owned(),
        "TOKEN=hunter-two\n".to_owned(),
        "COGWAY_FEATURE=1\n".to_owned(),
        "COGWAY_TASK=t1\n".to_owned(),
        "COGWAY_BIN=/".to_owned(),
        format!("COGWAY_BASE={}\n", world.git(&["rev-parse", "main"])),
        format!("COGWAY_PORT={}\n", feature["port"]),
    ];
    for kind in ["agent", "check"] {
        let job = feature["jobs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|job| job["kind"] == kind && job["task"] == "t1")
            .unwrap();
        assert_has(&world.noted(kind), &format!("COGWAY_JOB={}\n", job["id"].as_str().unwrap()));
        common.iter().for_each(|variable| assert_has(&world.noted(kind), variable));
        assert_lacks(&world.noted(kind), "CLAUDECODE");
    }
    assert_has(&world.noted("agent"), "COGWAY_ROLE=implement\n");
    assert_has(&world.noted("agent"), &format!("in {}\n", feature["worktree"].as_str().unwrap()));
    let holders = Ran::of(world.command("grep").args(["-rlD", "skip", "hunter-two"]).arg(&world.home)).ok();
    assert_eq!(Path::new(holders.trim()), world.home.join("config.toml"));
}

#[test]
fn a_repository_replaces_a_prompt_and_adds_to_what_done_means() {
    let world = World::new();
    let prompt = world.repo.join(".cogway/prompts/implement.md");
    write(&prompt, "Our own way of doing {{ task_id }}.");
    write(&world.repo.join(".cogway.toml"), "done = \"The changelog says so.\"");
    let feature = world.start_quick();
    write(&prompt, "Too late.");

    let published = world.published(&feature);

    assert_eq!(world.prompts(&feature, "implement")[0].trim(), "Our own way of doing t1.");
    let review = &world.prompts(&feature, "review")[0];
    assert_has(review, "The changelog says so.");
    let job = published["jobs"].as_array().unwrap().iter().find(|job| job["role"] == "review").unwrap();
    assert_eq!(world.json(&["log", &feature, "--prompt", "--job", job["id"].as_str().unwrap()]), **review);
}
