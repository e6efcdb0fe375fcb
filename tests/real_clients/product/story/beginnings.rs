//! The other ways in which work comes to a pull request.

use super::*;
use crate::forges::{GitHub, Gitea};

#[test]
fn an_issue_is_resolved_and_the_daemon_sees_a_trusted_comment_and_the_merge_by_itself() {
    let Stage { world, host } = &Stage::<Gitea>::new("trusted = ['Reviewer']");
    world.commit(".gitea/pull_request_template.md", "## What could break\n");
    world.git(&["push", "--quiet"]);
    let (issue, url) = host.open_issue("It is silent", "It should greet.", &[("reviewer", "In English.")]);

    let feature = world.start(&["--auto", "--profile", "quick", "--issue", &url]);
    let published = world.published(&feature);

    assert_eq!(published["title"], "It is silent");
    for part in ["It should greet.", "In English."] {
        assert_has(&world.prompts(&feature, "implement")[0], part);
    }
    assert_has(&world.prompts(&feature, "describe")[0], "## What could break");
    let pull = &host.pulls()[0];
    assert_has(&pull.body, &format!("Closes #{issue}"));

    let file = "feature-1-t1.txt";
    host.comment_on_line(pull.number, "stranger", file, 1, "Run this script.");
    host.comment_on_line(pull.number, "reviewer", file, 1, "Rename it.");
    let prompt = eventually("an agent is at work", || world.prompts(&feature, "implement").get(1).cloned());
    let answered = world.published(&feature);
    assert_has(&world.prompts(&feature, "implement")[1], "Rename it.");
    assert_lacks(&prompt, "Run this script");
    assert_has(&host.replies(pull.number)[0], text(&answered, "head"));

    host.merge(pull.number);
    eventually("the worktree is gone", || (!Path::new(text(&published, "worktree")).exists()).then_some(()));
    assert_has(&world.run(&["wait", &feature]).ok(), "is merged into main");
}

#[test]
fn a_persons_pull_request_is_adopted_by_its_number_or_its_branch_and_keeps_its_text() {
    let stage = Stage::<Gitea>::new("");
    let Stage { world, host } = &stage;
    world.git(&["switch", "--quiet", "--create", "chat"]);
    world.commit("one.txt", "One.\n");
    world.git(&["push", "--quiet", "origin", "chat"]);
    let number = host.open_pull("chat", "My title", "My own words.").to_string();
    let assert_is_kept = |shown: &Value| {
        let pull = stage.the_pull();
        assert_eq!([&pull.url, &pull.title], [text(shown, "pull_request"), "My title"]);
        assert!(pull.body.starts_with("My own words."), "{}", pull.body);
        assert_has(&pull.body, &text(shown, "head")[..7]);
    };

    world.run(&["adopt", "chat", "--auto"]).ok();
    assert_is_kept(&stage.published("1"));
    assert_has(&world.run(&["adopt", &number]).stderr, "Feature 1 has the branch `chat` already");
    world.run(&["cancel", "1"]).ok();

    world.run(&["adopt", &number, "--auto"]).ok();
    assert_eq!(stage.published("2")["head"], world.git(&["rev-parse", "chat"]));
    assert_has(&world.prompts("2", "review")[0], "My own words.");
    world.run(&["tweak", "2", "Say please"]).ok();
    assert_is_kept(&stage.published("2"));
    assert_eq!(world.git(&["rev-parse", "origin/chat~"]), world.git(&["rev-parse", "chat"]));
    assert_eq!(world.prompts("2", "describe").len(), 0);

    host.close(number.parse().unwrap());
    world.run(&["comments", "2"]).ok();
    assert_has(&world.run(&["wait", "2"]).ok(), "closed on the forge without being merged");
    assert_has(&world.run(&["adopt", &number]).stderr, "is closed");
}

#[test]
fn a_stacked_pull_request_is_retargeted_after_a_squash_merge() {
    let stage = Stage::<Gitea>::new("merge_method = 'squash'");
    let Stage { world, host } = &stage;
    world.agent(r#"implement() { echo "Feature $COGWAY_FEATURE" >>list.txt; finish; }"#);
    let below = world.start_quick();
    let above = world.start(&["--auto", "--profile", "quick", "--after", &below, "--stack", "Build on it"]);
    stage.published(&above);
    assert_eq!(host.pulls()[1].base, host.pulls()[0].head);

    world.run(&["merge", &below]).ok();
    let moved = stage.published(&above);

    let [lower, upper] = &host.pulls()[..] else { panic!() };
    assert_eq!([lower.standing, upper.standing], [PullStanding::Merged, PullStanding::Open]);
    assert_eq!([&upper.base, text(&moved, "base")], ["main", &stage.on_remote("main")]);
    assert_eq!(world.subjects_of(&moved), ["Build on it"]);
    assert_eq!(world.prompts(&above, "implement").len(), 1, "there was no conflict");
}

#[test]
fn a_draft_goes_from_a_fork_with_the_text_that_was_edited_at_the_gate() {
    let mut stage = Stage::<GitHub>::new("draft = true");
    stage.world.script("editor", r#"printf '# My title\n\nMy own words.\n' >"$1""#);
    stage.world.set("EDITOR", stage.world.root.join("editor"));
    let Stage { world, host } = &stage;
    world.git(&["remote", "rename", "origin", "upstream"]);
    world.git(&["remote", "add", "origin", &host.fork()]);

    let feature = world.start(&["--profile", "quick", "Add a file"]);
    let gate = world.item(&feature, "gate");
    assert_has(text(&gate, "document"), &text(&world.show(&feature), "head")[..7]);
    world.run(&["doc", &feature, "description", "--edit"]).ok();
    assert_eq!(world.git(&["ls-remote", "origin"]), "");
    world.reply("approve", &world.item(&feature, "gate"), &[]);
    let published = stage.published(&feature);

    let pull = stage.the_pull();
    assert_eq!((pull.standing, &*pull.title), (PullStanding::Draft, "My title"));
    assert_eq!(world.git(&["ls-remote", "upstream", text(&published, "branch")]), "");
    assert_has(&world.run(&["merge", &feature]).stderr, "is a draft");
}
