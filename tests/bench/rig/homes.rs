//! Large homes, made in seconds by copying what a real run has stored.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs::{self, File};

use regex::{Captures, Regex};
use rusqlite::{Connection, params};

use super::counting_world;
use crate::support::{Ran, World, write};

/// Feature 1 has `tasks` tasks, and is paused in the first.
pub fn paused(tasks: usize) -> World {
    paused_in(1, tasks)
}

fn paused_in(turn: usize, tasks: usize) -> World {
    let world = counting_world();
    world.hold_turn(turn);
    let feature = world.start_chain(tasks);
    world.turn_began(turn);
    world.pause(&feature);
    world
}

/// Feature 1 has `tasks` tasks, and is paused after `done` of them.
///
/// Two tasks really run. The second one's events then stand for each later one too, with that task's own
/// id, jobs and commit, and the pause is moved to the end.
pub fn mostly_done(tasks: usize, done: usize) -> World {
    let world = paused_in(3, tasks);
    let worktree = world.show("1")["worktree"].as_str().unwrap().to_owned();
    world.stop_daemon();
    let revisions = commit_up_to(&world, &worktree, done);

    let mut database = Connection::open(world.home.join("cogway.db")).unwrap();
    let transaction = database.transaction().unwrap();
    let log: Vec<(String, String)> = transaction
        .prepare("SELECT at, fact FROM events WHERE scope = 'feature/1' ORDER BY sequence")
        .and_then(|mut query| query.query_map([], |row| row.try_into())?.collect())
        .unwrap();
    let start_of = |task: &str| {
        let started = format!(r#"{{"fact":"task_started","task":"{task}"}}"#);
        log.iter().position(|(_, fact)| *fact == started).expect("the task has started")
    };
    let (second, third) = (start_of("t2"), start_of("t3"));
    let jobs_in = |events: &[(String, String)]| {
        events.iter().filter(|(_, fact)| fact.starts_with(r#"{"fact":"job_opened""#)).count()
    };
    let jobs_per_task = jobs_in(&log[second..third]);

    let places: HashMap<&str, (usize, usize)> =
        (0..=2).flat_map(|task| [0, 1].map(|part| (revisions[task][part].as_str(), (task, part)))).collect();
    let names = Regex::new(r#""(?:t([0-9]+)|1-([0-9]+)|([0-9a-f]{40}))""#).unwrap();
    let later = |fact: &str, by: usize| {
        let renamed = names.replace_all(fact, |name: &Captures| {
            let number = |group| name.get(group).map(|digits| digits.as_str().parse::<usize>().unwrap());
            match (number(1), number(2)) {
                (Some(task), _) => format!("\"t{}\"", task + by),
                (_, Some(job)) => format!("\"1-{}\"", job + by * jobs_per_task),
                _ => format!("\"{}\"", revisions[places[&name[3]].0 + by][places[&name[3]].1]),
            }
        });
        renamed.into_owned()
    };
    let copies = (1..=done - 2).flat_map(|by| log[second..third].iter().map(move |event| (event, by)));
    let pause = log[third..].iter().map(|event| (event, done - 2));
    let mut replace = transaction.prepare("REPLACE INTO events VALUES ('feature/1', ?, ?, ?)").unwrap();
    for (sequence, ((at, fact), by)) in (third as u32 + 1..).zip(copies.chain(pause)) {
        replace.execute(params![sequence, at, later(fact, by)]).unwrap();
    }
    drop(replace);
    transaction.commit().unwrap();
    drop(database);

    let folder = |job: usize| world.home.join(format!("jobs/1/{job}"));
    let (kept, added) = (jobs_in(&log[..third]), (done - 2) * jobs_per_task);
    (kept + 1..=jobs_in(&log)).for_each(|job| fs::rename(folder(job), folder(job + added)).unwrap());
    (kept + 1..=kept + added).for_each(|job| fs::create_dir(folder(job)).unwrap());

    let shown = world.show("1");
    assert_eq!([&shown["tasks_finished"], &shown["tasks_total"]], [done, tasks]);
    world
}

/// Commits what tasks 3 to `done` would have, and gives the commit and tree after each task, from none.
fn commit_up_to(world: &World, worktree: &str, done: usize) -> Vec<[String; 2]> {
    let git = |arguments: &[&str]| world.git(&[&["-C", worktree], arguments].concat());
    let branch = git(&["symbolic-ref", "HEAD"]);
    let (mut stream, now) =
        (format!("reset {branch}\nfrom {branch}^0\n"), jiff::Timestamp::now().as_second());
    for task in 3..=done {
        let title = super::task_title(task);
        writeln!(stream, "commit {branch}\ncommitter Test <test@example.invalid> {now} +0000").unwrap();
        writeln!(stream, "data <<END\n{title}\nEND\nM 100644 inline work.txt\ndata <<END\n{task}\nEND")
            .unwrap();
    }
    let path = world.root.join("commits");
    write(&path, &stream);
    Ran::of(world.command("git").args(["fast-import", "--quiet"]).stdin(File::open(path).unwrap())).ok();
    git(&["reset", "--quiet", "--hard"]);
    let listed = git(&["log", "--reverse", "--format=%H %T", &format!("--max-count={}", done + 1)]);
    listed.lines().map(|line| <[&str; 2]>::from(line.split_once(' ').unwrap()).map(str::to_owned)).collect()
}

/// `count` merged features of one task. The first really runs, and the others are its rows under new ids.
pub fn finished(count: usize) -> World {
    let world = counting_world();
    world.published(&world.start_chain(1));
    world.run(&["merge", "1"]).ok();
    crate::support::eventually("the worktree is gone", || {
        world.show("1")["worktree"].is_null().then_some(())
    });
    world.stop_daemon();

    let renamed = |column: &str| {
        format!(
            r#"replace(replace({column}, '"job":"1-', '"job":"' || n || '-'), '{{"id":1,', '{{"id":' || n || ',')"#
        )
    };
    let (fact, summary) = (renamed("fact"), renamed("summary"));
    let copy = format!(
        "BEGIN;
         CREATE TEMP TABLE ids AS
             WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < {count}) SELECT n FROM ids;
         INSERT INTO events SELECT 'feature/' || n, sequence, at, {fact} FROM ids CROSS JOIN events
             WHERE scope = 'feature/1';
         INSERT INTO features SELECT n, dormant, {summary} FROM ids, features;
         INSERT INTO records SELECT n, number, at, record FROM ids, records;
         INSERT INTO stretches SELECT n, at, repository, agent, stretch FROM ids, stretches;
         COMMIT;"
    );
    Connection::open(world.home.join("cogway.db")).unwrap().execute_batch(&copy).unwrap();
    (2..=count).for_each(|id| fs::create_dir(world.home.join(format!("jobs/{id}"))).unwrap());

    assert_eq!(world.json(&["list"]).as_array().unwrap().len(), count);
    let last = world.show(&count.to_string());
    assert!(last["id"] == count && last["phase"] == "done", "{last:#}");
    world
}
