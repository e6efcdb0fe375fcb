//! The crash sweep: SIGKILL at every boundary of a whole feature, through push, rebase and merge.

use std::collections::{BTreeSet, HashSet};
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use super::killer::{self, Killer, Point};
use super::*;

/// A profile, its tasks, and the agents' jobs that it takes. The rebase costs a second review.
struct Story {
    profile: &'static str,
    tasks: &'static [&'static str],
    roles: &'static str,
}

const STANDARD: Story = Story {
    profile: "standard",
    tasks: &["t1", "t2"],
    roles: "learn inquire research plan implement review_task implement review_task review describe review",
};
const QUICK: Story = Story { profile: "quick", tasks: &["t1"], roles: "implement review describe review" };

/// Each daemon gets one point further than the last. A service manager's part is played by the test.
#[test]
fn the_daemon_dies_at_every_boundary_of_one_feature() {
    let Some(mut world) = scene() else { return };
    killer::socket(&mut world);
    let mut service = world.command(COGWAY);
    service.args(["daemon", "run"]).stderr(Stdio::null());
    let mut met = HashSet::new();
    let killer = Killer::start(
        &mut world,
        move |point, _| matches!(point, Point::Daemon { .. }) && met.insert(point.clone()),
        move |_| {
            let mut daemon = service.spawn().unwrap();
            std::thread::spawn(move || daemon.wait().unwrap());
        },
    );

    let feature = play(&world, &STANDARD);

    let (killed, jobs) = (killer.killed(), feature["jobs"].as_array().unwrap());
    announce(&format!("The daemon was killed {} times in {} jobs.", killed.len(), jobs.len()));
    for boundary in ["before commit", "after commit", "before spawn", "after spawn"] {
        let there = |point: &&Point| matches!(point, Point::Daemon { name, .. } if name == boundary);
        assert!(killed.iter().filter(there).count() >= jobs.len(), "{boundary}: {killed:?}");
    }
    assert!(jobs.iter().all(|job| job["status"] == "finished"), "a job noticed: {jobs:#?}");
    assert_eq!(world.root.join("prompts").read_dir().unwrap().count(), STANDARD.roles.split(' ').count());
}

#[test]
fn runners_die_at_every_step_of_the_jobs_up_to_the_commit() {
    kill_runners_of(&["prepare", "branch", "implement", "commit"]);
}

#[test]
fn runners_die_at_every_step_of_the_jobs_after_the_commit() {
    kill_runners_of(&["shell", "review", "publish", "rebase", "merge", "remove"]);
}

/// Each runner gets one step further than the last, and so does one in each job that cleans up.
fn kill_runners_of(actions: &'static [&'static str]) {
    let Some(mut world) = scene() else { return };
    let (mut met, mut cleaned) = (HashSet::new(), HashSet::new());
    let dooms = move |point: &Point, job: &str| {
        let Point::Runner { action, cleaning, .. } = point else { return false };
        let is_due = actions.contains(&action.as_str()) && !met.contains(point);
        is_due && (!cleaning || cleaned.insert(job.to_owned())) && met.insert(point.clone())
    };
    let killer = Killer::start(&mut world, dooms, |_| {});

    play(&world, &QUICK);

    let killed = killer.killed();
    announce(&format!("Runners of {actions:?} were killed {} times.", killed.len()));
    let action = |point: &Point| match point {
        Point::Runner { action, .. } => action.clone(),
        Point::Daemon { .. } => unreachable!(),
    };
    let hit: BTreeSet<_> = killed.iter().map(action).collect();
    assert_eq!(hit, actions.iter().map(|&action| action.to_owned()).collect());
}

/// Nothing but cogway's own processes starts a daemon here, and no fault may reach the inbox.
#[test]
#[ignore = "plays a whole feature for each of some 300 points, which takes minutes"]
fn each_point_is_survived_by_itself() {
    let Some(mut world) = scene() else { return };
    let met = Arc::<Mutex<Vec<Point>>>::default();
    let list = met.clone();
    let note = move |point: &Point, _: &str| {
        let mut list = list.lock().unwrap();
        if !list.contains(point) {
            list.push(point.clone());
        }
        false
    };
    let _listener = Killer::start(&mut world, note, |_| {});
    play(&world, &QUICK);

    let points = met.lock().unwrap().clone();
    let of_daemon = points.iter().filter(|point| matches!(point, Point::Daemon { .. })).count();
    let survive = |doomed: &Point| {
        let (mut world, mut doomed) = (scene().unwrap(), Some(doomed.clone()));
        eprintln!("{doomed:?}");
        let killer =
            Killer::start(&mut world, move |point, _| doomed.take_if(|at| at == point).is_some(), |_| {});
        play_with(&world, &QUICK, || {});
        killer.killed().len()
    };
    let kills: usize = std::thread::scope(|scope| {
        let halves = [0, 1].map(|half| {
            let points = &points;
            scope.spawn(move || points.iter().skip(half).step_by(2).map(survive).sum::<usize>())
        });
        halves.map(|half| half.join().unwrap()).iter().sum()
    });
    // Which reports share a commit varies, so a few of the daemon's points do not come again.
    announce(&format!(
        "{} points, {of_daemon} of them the daemon's; {kills} came again and were killed at.",
        points.len()
    ));
    assert!(kills >= points.len() - of_daemon / 2);
}

/// A repository with a remote and a check. The second fault in a row goes to the inbox, which is
/// quicker than the pauses before a third.
fn scene() -> Option<World> {
    if !cfg!(debug_assertions) {
        cannot_run("a release build has no crash points");
        return None;
    }
    let world = with_limits("faults = 2", LOOKS_FOR_RIVALS);
    world.commit(".cogway.toml", "checks = ['test -f README.md']\n");
    world.git(&["init", "--quiet", "--bare", "--initial-branch=main", "../remote.git"]);
    world.git(&["remote", "add", "origin", world.root.join("remote.git").to_str().unwrap()]);
    world.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
    Some(world)
}

/// Plays the story as a person who retries whenever the deaths have used up a limit.
fn play(world: &World, story: &Story) -> Value {
    play_with(world, story, || {
        for item in ask(world, &["inbox"]).as_array().unwrap() {
            let account = item["account"].as_str().unwrap_or_default();
            assert!(account.contains("was lost") || account.contains("keep dying"), "{item:#}");
            world.reply("answer", item, &["retry"]);
        }
    })
}

/// Waits by looking at files, since a client would start a daemon that cogway had failed to.
fn play_with(world: &World, story: &Story, attend: impl Fn()) -> Value {
    let until = |what: &str, reached: &dyn Fn() -> bool| {
        let mut jobs = 0;
        while !reached() {
            // The deadline is for one job, however many there are.
            eventually(what, || {
                attend();
                let now = world.home.join("jobs/1").read_dir().map_or(0, Iterator::count);
                (reached() || std::mem::replace(&mut jobs, now) < now).then_some(())
            });
        }
    };
    let new = ["new", "--auto", "--profile", story.profile, "Paint"];
    eventually("it is made", || {
        (world.run(&new).code == 0 || ask(world, &["list"]) != Value::Array(vec![])).then_some(())
    });
    until("it is pushed", &|| world.root.join("remote.git/refs/heads/cogway/1-paint").exists());
    until("it is published", &|| ask(world, &["show", "1"])["status"] == "idle");
    let pushed = world.git(&["rev-parse", "cogway/1-paint"]);
    assert_eq!(world.git(&["-C", "../remote.git", "rev-parse", "cogway/1-paint"]), pushed);

    world.commit("NEWS", "The base has moved.\n");
    let jobs = |feature: Value| feature["jobs"].as_array().unwrap().len();
    let before = jobs(ask(world, &["show", "1"]));
    eventually("the merge is asked for", || {
        (world.run(&["merge", "1"]).code == 0 || jobs(ask(world, &["show", "1"])) > before).then_some(())
    });
    until("the worktree is gone", &|| !world.home.join("worktrees/1").exists());
    until("it is done", &|| ask(world, &["show", "1"])["worktree"].is_null());
    assert_outcome(world, story)
}

/// A client gives up once five daemons have died under it, which they may here.
fn ask(world: &World, command: &[&str]) -> Value {
    let ran = eventually("a daemon lives to answer", || {
        Some(world.run(&[command, &["--json"]].concat())).filter(|ran| !ran.stderr.contains("did not answer"))
    });
    serde_json::from_str(&ran.ok()).unwrap()
}

fn assert_outcome(world: &World, story: &Story) -> Value {
    world.assert_nothing_is_left();
    assert_no_rivals(world);
    let feature = world.show("1");
    assert_eq!((&feature["phase"], world.json(&["list"]).as_array().unwrap().len()), (&"done".into(), 1));

    let added = story.tasks.iter().map(|task| format!("feature-1-{task}.txt"));
    let files: Vec<_> =
        [".cogway.toml", "NEWS", "README.md"].map(String::from).into_iter().chain(added).collect();
    assert_eq!(world.git(&["ls-tree", "--name-only", "main"]), files.join("\n"));
    for task in story.tasks {
        assert_eq!(world.git(&["show", &format!("main:feature-1-{task}.txt")]), *task);
    }
    assert_eq!(world.git(&["rev-list", "--count", "main"]), (3 + story.tasks.len()).to_string());
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(world.git(&["branch", "--format=%(refname:short)"]), "cogway/1-paint\nmain");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(world.home.join("worktrees").read_dir().unwrap().count(), 0);
    world.git(&["fsck", "--strict"]);

    let jobs = feature["jobs"].as_array().unwrap();
    let has_delivered = |(index, _): &(usize, &Value)| {
        let reports = fs::read_to_string(world.home.join(format!("jobs/1/{}/reports.jsonl", index + 1)));
        reports.is_ok_and(|reports| reports.contains(r#""report":"accepted""#))
    };
    let roles: Vec<_> =
        jobs.iter().enumerate().filter(has_delivered).map(|(_, job)| job["role"].as_str().unwrap()).collect();
    assert_eq!(roles.join(" "), story.roles, "an agent's accepted work was done again");
    feature
}
