use super::*;
use crate::lifecycle::commons::Hold;
use crate::lifecycle::*;

/// A queue of one job for each feature, numbered from 1 in the order of their waiting.
struct Scene {
    commons: Commons,
    limits: Limits,
    free_bytes: u64,
    queue: Vec<(Feature, Job)>,
}

/// The last `running` jobs of `works` have runners. `expected` is the jobs that start, in order, and
/// after each bar one that waits.
#[track_caller]
fn check(works: &[Work], running: usize, arrange: impl FnOnce(&mut Scene), expected: &str) -> Schedule {
    let limits = Limits { agents: 2, checks: 1, ..Limits::default() };
    let queue = (1..).zip(works).map(|(id, work)| waiting(id, work.clone(), &limits)).collect();
    let mut scene = Scene { commons: Commons::default(), limits, free_bytes: u64::MAX, queue };
    arrange(&mut scene);
    let conditions = Conditions {
        commons: &scene.commons,
        limits: &scene.limits,
        today: Date::ZERO,
        midnight: Timestamp::MAX,
        home: Path::new("/home"),
        free_bytes: scene.free_bytes,
    };
    let (waiting, running) = scene.queue.split_at(works.len() - running);
    let running: Vec<_> = running.iter().map(|(feature, job)| (feature, job)).collect();
    let schedule =
        conditions.schedule(&running, waiting.iter().map(|(feature, job)| (feature, job)).collect());

    let started: Vec<_> = schedule.start.iter().map(|job| job.feature.to_string()).collect();
    let waits = schedule.waits.iter().map(|(job, (status, _))| format!(" | {} {status}", job.feature));
    assert_eq!(format!("{}{}", started.join(" "), waits.collect::<String>()).trim(), expected);
    schedule
}

#[test]
fn agents_and_checks_fill_their_own_slots_and_git_needs_none() {
    let works = [agent("a"), test(), agent("a"), test(), Work::Branch, agent("a")];
    check(&works, 0, |_| {}, "1 2 3 5 | 4 queued | 6 queued");
    check(&works, 1, |_| {}, "1 2 5 | 3 queued | 4 queued");
    check(&works, 0, |scene| scene.queue[2].0 = with_one_agent(3), "1 2 5 6 | 3 queued | 4 queued");
}

#[test]
fn the_longest_wait_goes_first_unless_a_person_has_just_answered() {
    let works = [agent("a"), agent("a"), agent("a")];
    check(&works, 0, |scene| scene.queue[0].1.opened_at = Timestamp::MAX, "2 3 | 1 queued");
    check(&works, 0, |scene| scene.queue[2].0.just_answered = true, "3 1 | 2 queued");
}

#[test]
fn a_job_that_has_only_to_end_keeps_its_slot_and_waits_for_nothing() {
    let works = [agent("a"), agent("a"), agent("a")];
    let lose_the_last = |scene: &mut Scene| scene.queue[2].1.started_at = Some(Timestamp::UNIX_EPOCH);
    check(&works, 0, lose_the_last, "3 1 | 2 queued");
    let on_a_full_disk = |scene: &mut Scene| {
        lose_the_last(scene);
        scene.queue[1].1.controls.push(Control::Stop);
        scene.free_bytes = 0;
    };
    check(&works, 0, on_a_full_disk, "3 2 | 1 held");
}

#[test]
fn a_held_agent_takes_no_slot_from_another() {
    let hold = Hold { why: Unavailable::UsageLimit { resets_at: None }, until: Some(Timestamp::MAX) };
    let works = [agent("a"), agent("a"), agent("b"), agent("b")];
    check(&works, 0, |scene| scene.commons.holds = [("a".to_owned(), hold)].into(), "3 4 | 1 held | 2 held");
}

#[test]
fn a_spent_day_holds_only_agents_and_a_full_disk_all_but_what_makes_room() {
    let works = [agent("a"), test(), Work::Remove];
    let spent = check(&works, 0, |scene| scene.limits.daily_budget_usd = Usd::ZERO, "2 3 | 1 held");
    assert!(matches!(spent.halts[..], [Halt::DailyBudget { .. }]));
    let full = check(&works, 0, |scene| scene.free_bytes = 199 << 20, "3 | 1 held | 2 held");
    assert!(matches!(full.halts[..], [Halt::DiskFull { .. }, ..]));
}

fn agent(name: &str) -> Work {
    Work::Agent { role: Role::Implement, agent: named(name), task: None, concern: None }
}

fn test() -> Work {
    Work::Check { command: "test".into(), task: None, on: Subject::Work }
}

fn named(name: &str) -> Agent {
    Agent::new(name, AgentKind::Command, vec![name.into()])
}

fn with_one_agent(id: u32) -> Feature {
    feature(id, Limits { agents: 1, ..Limits::default() })
}

fn waiting(id: u32, work: Work, limits: &Limits) -> (Feature, Job) {
    let feature = feature(id, limits.clone());
    let job = Job { work, ..feature.jobs.open_ones().next().unwrap().clone() };
    (feature, job)
}

fn feature(id: u32, limits: Limits) -> Feature {
    let revision = Revision { commit: Oid("commit".into()), tree: Oid("tree".into()) };
    let origin = Origin {
        id: FeatureId(id),
        title: "Title".into(),
        slug: "title".into(),
        request: "Request".into(),
        tracked: None,
        learning: None,
        attachments: vec![],
        repo: Repo { checkout: "/repo".into(), git_dir: "/repo/.git".into() },
        base: Base { branch: None, revision, remote: None },
        worktree: "/worktree".into(),
        port: 20_000,
        after: None,
        stack: false,
        not_before: None,
        push_remote: None,
        has_forge: false,
        from_nothing: false,
        issue: None,
        pull_template: None,
        adopted: None,
    };
    let settings = Settings { limits, ..Settings::with_agent(named("a")) };
    Feature::fold(&create(origin, settings, Outset::Request, Timestamp::from_second(id.into()).unwrap()))
        .unwrap()
}
