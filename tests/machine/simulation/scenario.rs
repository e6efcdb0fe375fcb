//! What a seed decides: the feature's settings, its plan, and how often each thing goes wrong.

use fastrand::Rng;
use jiff::SignedDuration;
use strum::{EnumCount, VariantArray};

use crate::fixtures::*;
use crate::repository::{API, FILES, Repository};

#[derive(Clone, Copy, EnumCount)]
pub enum Trouble {
    // Of any job.
    Lost,
    Fault,
    Obstructed,
    Unsettled,
    Nonsense,
    // Of agents.
    Silent,
    Questions,
    Permission,
    Unavailable,
    Spendthrift,
    Unpriced,
    Idle,
    Circling,
    Unfinished,
    Blocked,
    MoreTasks,
    Rejection,
    Tests,
    Secrets,
    Guarded,
    // Of commands and git.
    RedCheck,
    RedSetup,
    RedTeardown,
    Hook,
    BaseMoves,
    IdleTests,
    RedBase,
    Conflicts,
    // On the forge, after each push.
    RedCi,
    Comments,
    Colleagues,
    /// While the feature is at work again.
    Merged,
}

/// The percentage for each trouble. Most are absent from any one run and a few never let up, since
/// troubles that all come evenly hide each other.
pub fn odds(rng: &mut Rng) -> [u8; Trouble::COUNT] {
    std::array::from_fn(|_| match rng.u8(0..100) {
        0..65 => 0,
        65..85 => 8,
        85..96 => 35,
        _ => 100,
    })
}

pub fn any_origin(rng: &mut Rng, repository: &mut Repository) -> Origin {
    let mut origin = origin(repository.trunk.clone());
    if rng.bool() {
        on_a_forge(&mut origin);
    }
    match rng.u8(0..16) {
        0 | 1 => (origin.after, origin.stack) = (Some(FeatureId(6)), rng.bool()),
        2 => origin.not_before = Some(START + SignedDuration::from_hours(1)),
        3 => origin.from_nothing = true,
        4 => {
            let head = repository.change(&origin.base.revision, API);
            let (changed, stat) = (vec![FILES[API].into()], DiffStat::default());
            origin.adopted =
                Some(Adopted { branch: "mine".into(), head, pushed: None, changed, stat, pull: None });
        }
        _ => {}
    }
    origin.learning = rng.bool().then_some(LearningDue { since: None, after: None });
    origin
}

pub fn settings(rng: &mut Rng) -> Settings {
    let mut checks = Vec::new();
    checks.extend(rng.bool().then(|| check("test", &[], CheckStage::Task)));
    checks.extend(rng.bool().then(|| check("e2e", &[], CheckStage::Final)));
    checks.extend((rng.u8(0..8) == 0).then(|| check("api", &["api/lib.rs"], CheckStage::Task)));
    Settings {
        profile: *rng.choice(Profile::VARIANTS).unwrap(),
        gates: Gate::SWITCHABLE.into_iter().filter(|_| rng.u8(0..3) == 0).collect(),
        auto: rng.u8(0..4) == 0,
        review: *rng.choice(ReviewScope::VARIANTS).unwrap(),
        qa: rng.choice([None, None, Some(QaScope::Off), Some(QaScope::Task)]).unwrap(),
        trusted: vec!["friend".into()],
        setup: rng.bool().then(|| "install".into()),
        teardown: rng.bool().then(|| "clean".into()),
        roles: rng.bool().then(|| (Role::Review, agent("second"))).into_iter().collect(),
        fallback: rng.bool().then(|| agent("third")).into_iter().collect(),
        checks,
        parallel_tasks: *rng.choice(&[1, 1, 2, 3]).unwrap(),
        limits: Limits {
            budget_usd: Usd::dollars(rng.u64(1..40)),
            budget_tokens: rng.u64(1..40),
            attempts: rng.u32(1..5),
            no_progress: rng.u32(1..4),
            review_rounds: rng.u32(1..4),
            handoffs: rng.u32(1..4),
            new_tasks: rng.u32(0..3),
            ci_fixes: rng.u32(0..3),
            faults: rng.u32(1..5),
            ..Limits::default()
        },
        ..Settings::with_agent(agent("first"))
    }
}

/// One to three tasks, listed against the order in which they must be done, and perhaps in a group.
pub fn any_plan(rng: &mut Rng) -> Plan {
    let count = rng.usize(1..=3);
    let mut tasks: Vec<_> = (1..=count).map(|number| task(&format!("t{number}"))).collect();
    let grouped = rng.u8(0..5) == 0;
    for (index, task) in tasks.iter_mut().enumerate() {
        task.after.extend((index + 1 < count && rng.bool()).then(|| TaskId(format!("t{}", index + 2))));
        task.parent = grouped.then(|| "group".into());
    }
    tasks.extend(grouped.then(|| task("group")));
    for task in &mut tasks {
        task.check = (rng.u8(0..3) == 0).then(|| format!("test {}", task.id));
        task.priority = (rng.u8(0..6) == 0).then(|| rng.u8(0..4));
    }
    plan(tasks).checked().unwrap()
}
