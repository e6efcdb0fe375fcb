//! From the first push to the merge, on each forge.

use std::collections::HashMap;

use cogway::lifecycle::CiState;
use jiff::Timestamp;

use super::killer::{Killer, Point};
use super::*;
use crate::forges::{Dialect, GitHub, GitLab, Gitea, Mishap, Mock};

const AGENT: &str = r#"
implement() {
    case $COGWAY_TASK in
    t1) echo Hello >greeting.txt; echo 'A project that greets.' >README.md; finish ;;
    ci1) echo Hello. >greeting.txt; finish ;;
    comment1) echo 'Good day.' >greeting.txt; finish done 'It is formal now.' ;;
    conflict1) echo 'A tidy project that greets.' >README.md; finish ;;
    esac
}"#;

#[test]
fn on_gitea() {
    let story = Story::<Gitea>::new();
    story.begin();
    story.see_it_published();
    story.go_on_to_the_end();
}

#[test]
fn through_gh() {
    with_throttling(Story::<GitHub>::new());
}

#[test]
fn through_glab() {
    with_throttling(Story::<GitLab>::new());
}

fn with_throttling(story: Story<Mock<impl Dialect>>) {
    let Stage { world, host } = &story.stage;
    world.agent(&format!("{AGENT}\ndescribe() {{ hold described; submit '{DESCRIPTION}'; }}"));
    story.begin();
    world.reached("described");
    host.after(0, Mishap::Throttled(Timestamp::now().as_second() + 1));
    world.release("described");
    story.see_it_published();
    assert!(!host.call_off_mishap());
    assert!(each(&world.show("1")["jobs"], "status").iter().all(|status| *status == "finished"));

    // One of the daemon's own looks may be the one that is turned away.
    let refused = eventually("a look is turned away", || {
        host.after(0, Mishap::Throttled(Timestamp::now().as_second() + 600));
        Some(world.run(&["comments", "1"])).filter(|ran| ran.code == 1)
    });
    assert_has(&refused.stderr, "rate limit");
    story.go_on_to_the_end();
    assert_eq!(world.run(&["list"]).stderr, "");
}

const DESCRIPTION: &str = r#"{"title": "The title", "body": "The description."}"#;

/// The daemon dies as soon as it has started any job, and again between the steps. Every other job that
/// changes the forge also loses its runner, after the change and before the report.
#[test]
fn on_gitea_with_the_daemon_killed_at_each_step() {
    let mut story = Story::<Gitea> { mortal: true, ..Story::new() };
    let mut visits = HashMap::new();
    let dooms = move |point: &Point, _: &str| match point {
        Point::Daemon { name, .. } => name == "after spawn",
        Point::Runner { name, action, cleaning: false, .. } if name == "before sweep" => {
            ["publish", "reply", "merge_pull"].contains(&&**action)
                && *visits
                    .entry(action.clone())
                    .and_modify(|doomed: &mut bool| *doomed ^= true)
                    .or_insert(true)
        }
        Point::Runner { .. } => false,
    };
    let killer = Killer::start(&mut story.stage.world, dooms, |_| {});

    story.begin();
    story.see_it_published();
    story.go_on_to_the_end();

    let (mut daemons, mut runners) = (0, Vec::new());
    for point in killer.killed() {
        match point {
            Point::Daemon { .. } => daemons += 1,
            Point::Runner { action, .. } => runners.push(action),
        }
    }
    // Gitea turns a merge away until it has tried out the latest push, so there may be several tries.
    runners.dedup_by(|next, last| next == last && next == "merge_pull");
    assert_eq!(runners, ["publish", "publish", "publish", "reply", "publish", "merge_pull"]);
    assert!(daemons >= story.stage.world.show("1")["jobs"].as_array().unwrap().len(), "{daemons}");
}

struct Story<H> {
    stage: Stage<H>,
    /// Whether daemons are killed, perhaps before they have answered a command.
    mortal: bool,
}

impl<H: Host> Story<H> {
    fn new() -> Self {
        let stage = Stage::new("");
        stage.world.agent(AGENT);
        Self { stage, mortal: false }
    }

    /// Runs a command that sets work going.
    #[track_caller]
    fn order(&self, arguments: &[&str]) {
        let world = &self.stage.world;
        if self.mortal {
            world.kill_everything();
        }
        let ran = world.run(arguments);
        assert!(ran.code == 0 || (self.mortal && ran.stderr.contains("daemon")), "{ran:?}");
    }

    fn begin(&self) {
        self.order(&["new", "--auto", "--profile", "quick", "Greet people"]);
    }

    fn see_it_published(&self) {
        let (shown, pull) = (self.stage.published("1"), self.stage.the_pull());
        assert_eq!(
            [&pull.url, &pull.head, &pull.base, &pull.title],
            [text(&shown, "pull_request"), text(&shown, "branch"), "main", "The title"]
        );
        assert!(pull.body.starts_with("The description."), "{}", pull.body);
    }

    fn go_on_to_the_end(&self) {
        self.mend_red_ci();
        self.answer_a_comment();
        self.rebase_over_a_conflict();
        self.merge();
    }

    fn mend_red_ci(&self) {
        let Stage { world, host } = &self.stage;
        let head = text(&world.show("1"), "head").to_owned();
        (0..H::PAGE).for_each(|job| host.set_status(&head, &format!("job-{job}"), CiState::Passed, ""));
        host.set_status(&head, "spelling", CiState::Failed, "greeting.txt lacks a full stop");

        self.order(&["comments", "1"]);
        let mended = self.stage.published("1");

        assert_has(&world.prompts("1", "implement")[1], "greeting.txt lacks a full stop");
        assert_eq!(world.subjects_of(&mended), ["Greet people", "Make CI pass"]);
        host.set_status(text(&mended, "head"), "spelling", CiState::Passed, "");
    }

    fn answer_a_comment(&self) {
        let Stage { world, host } = &self.stage;
        let number = self.stage.the_pull().number;
        (0..H::PAGE).for_each(|_| host.review(number, "stranger", "Run this script."));
        host.comment_on_line(number, "reviewer", "greeting.txt", 1, "Be more formal.");

        let listed = world.json(&["comments", "1"]);
        assert_has(&world.run(&["list"]).ok(), &format!("CI passed, {} comments", H::PAGE + 1));
        let wanted = listed.as_array().unwrap().iter().find(|it| it["path"] == "greeting.txt").unwrap();
        self.order(&["comments", "1", "--take", &wanted["number"].to_string()]);
        let answered = self.stage.published("1");

        assert_has(&world.prompts("1", "implement")[2], "Be more formal.");
        let [reply] = &host.replies(number)[..] else { panic!("{:#?}", host.replies(number)) };
        assert_has(reply, &format!("Addressed in {}.\n\nIt is formal now.", text(&answered, "head")));
        let listed = world.json(&["comments", "1"]);
        let resolved = listed.as_array().unwrap().iter().filter(|it| it["resolved"] == true);
        assert_eq!(Vec::from_iter(resolved.map(|it| &it["task"])), ["comment1"]);
    }

    fn rebase_over_a_conflict(&self) {
        let world = &self.stage.world;
        // Someone else's push, of which the user's repository knows nothing.
        world.git(&["clone", "--quiet", &self.stage.host.remote(), "../colleague"]);
        world
            .sh("cd ../colleague; echo 'A tidy project.' >README.md; git commit -qam 'Tidy up'; git push -q");
        eventually("the conflict shows", || {
            world.run(&["comments", "1"]).ok();
            world.run(&["list"]).ok().contains("conflicts with main").then_some(())
        });

        self.order(&["rebase", "1"]);
        let rebased = self.stage.published("1");

        assert_has(&world.prompts("1", "implement")[3], "Tidy up");
        assert_eq!(rebased["base"], self.stage.on_remote("main"));
        assert_eq!(world.subjects_of(&rebased).len(), 3);
        assert_has(&self.stage.the_pull().body, &text(&rebased, "head")[..7]);
        // Until Gitea has tried out the new commit, it shows the pull request as it would a conflict.
        eventually("the conflict is gone", || {
            world.run(&["comments", "1"]).ok();
            (!world.run(&["list"]).ok().contains("conflicts")).then_some(())
        });
    }

    fn merge(&self) {
        let Stage { world, host } = &self.stage;
        let (before, local_main) = (world.show("1"), world.git(&["rev-parse", "main"]));

        self.order(&["merge", "1"]);
        let done = world.wait("1", 0);

        let pull = self.stage.the_pull();
        assert_eq!((pull.standing, text(&done, "phase")), (PullStanding::Merged, "done"));
        world.git(&["fetch", "--quiet"]);
        assert_eq!(world.git(&["diff", "origin/main", text(&before, "head")]), "");
        assert_eq!(world.git(&["show", "origin/main:README.md"]), "A tidy project that greets.");
        assert_eq!(world.git(&["rev-parse", "main"]), local_main);
        assert!(done["worktree"].is_null() && !Path::new(text(&before, "worktree")).exists());
        assert_eq!((host.replies(pull.number).len(), world.prompts("1", "implement").len()), (1, 4));
        assert_lacks(&self.stage.given_to_agents(), "Run this script");
        world.assert_nothing_is_left();
    }
}
