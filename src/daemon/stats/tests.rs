//! Tallies of made-up logs, and forecasts from made-up history.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::record::{Record, Shares, Spent, Stretch};
use super::*;
use crate::api::{Forecast, Range};
use crate::lifecycle::payload::{Plan, TaskSpec};
use crate::lifecycle::*;

/// A feature of a two-task plan, whose events are written one by one.
struct Log {
    events: Vec<Event>,
    now: Timestamp,
    jobs: u32,
}

impl Log {
    fn new(configure: impl FnOnce(&mut Settings)) -> Self {
        let origin = json!({"id": 1, "title": "", "slug": "", "request": "", "attachments": [],
            "repo": {"checkout": "/here", "git_dir": "/here/.git"}, "worktree": "/w", "port": 20_000,
            "base": {"revision": {"commit": "c", "tree": "t"}},
            "stack": false, "has_forge": false, "from_nothing": false});
        let mut settings = Settings::with_agent(Agent::new("mine", AgentKind::Claude, vec!["mine".into()]));
        configure(&mut settings);
        let tasks = ["t1", "t2"].map(|id| TaskSpec::new(id.into(), id.into(), id.into())).into();
        let plan = Plan { document: String::new(), criteria: vec![], tasks, more: false };
        let mut log = Self { events: vec![], now: Timestamp::UNIX_EPOCH, jobs: 0 };
        log.add(Fact::Created { origin: serde_json::from_value(origin).unwrap(), settings: settings.into() })
            .add(Fact::Planned { plan: Arc::new(plan) })
            .add(Fact::GatePassed { gate: Gate::Plan, by: Decider::Machine });
        log
    }

    fn add(&mut self, fact: Fact) -> &mut Self {
        self.events.push(Event { at: self.now, fact });
        self
    }

    fn in_lane(&mut self, lane: u8, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let first = self.events.len();
        for event in &mut write(self).events[first..] {
            event.fact = Fact::InLane { lane: LaneId(lane), what: Box::new(event.fact.clone()) };
        }
        self
    }

    fn after(&mut self, seconds: i64) -> &mut Self {
        self.now = self.now.checked_add(SignedDuration::from_secs(seconds)).unwrap();
        self
    }

    fn job(&self) -> JobId {
        JobId { feature: FeatureId(1), number: self.jobs }
    }

    /// The job is queued for a minute.
    fn begin(&mut self, role: Role, task: &str) -> &mut Self {
        self.jobs += 1;
        let (job, agent) = (self.job(), Agent::new("mine", AgentKind::Claude, vec![]));
        let work = Work::Agent { role, agent, task: Some(task.into()), concern: None };
        self.add(Fact::JobOpened { job, work }).after(60).add(Fact::JobStarted { job })
    }

    fn end(&mut self, dollars: u64) -> &mut Self {
        let (job, usage) =
            (self.job(), Usage { cost: Usd::dollars(dollars), complete: true, ..Usage::default() });
        self.add(Fact::JobUsed { job, usage });
        self.add(Fact::JobClosed { job, status: JobStatus::Finished, summary: String::new() })
    }

    fn ask(&mut self, request: u32) -> &mut Self {
        let permission = Permission::command("make");
        let need = Need::Permission { permission, asker: Asker::Job { job: self.job(), request } };
        self.add(Fact::ItemOpened { item: ItemNumber(request), need })
    }

    fn allow(&mut self, request: u32) -> &mut Self {
        self.add(Fact::ItemClosed { item: ItemNumber(request), by: Decider::Person })
    }

    fn start(&mut self, task: &str) -> &mut Self {
        self.add(Fact::TaskStarted { task: task.into() })
    }

    fn implement(&mut self, task: &str, dollars: u64) -> &mut Self {
        self.start(task).begin(Role::Implement, task).end(dollars).add(Fact::TaskDone)
    }

    fn final_review(&mut self) -> &mut Self {
        let review = serde_json::from_value(json!({"verdict": "approve", "summary": ""})).unwrap();
        self.add(Fact::FeatureReviewed { by: Role::Review, review })
    }

    fn records(&self) -> Vec<Record> {
        let mut records = vec![];
        Tally::fold(&self.events, |entry| records.push(entry.record)).unwrap();
        records
    }

    fn verdicts(&self) -> Vec<(bool, u32)> {
        let verdict = |record| match record {
            Record::Verdict { approved, count, .. } => Some((approved, count)),
            _ => None,
        };
        self.records().into_iter().filter_map(verdict).collect()
    }

    fn publish(&mut self) -> Stretch {
        match self.add(Fact::Published { publication: Publication::Local }).records().pop() {
            Some(Record::Published { stretch: Some(stretch) }) => *stretch,
            last => panic!("{last:?}"),
        }
    }
}

#[test]
fn time_in_the_queue_and_time_waiting_for_permission_are_not_work() {
    let mut log = Log::new(|_| {});
    log.start("t1").begin(Role::Implement, "t1").after(1);
    log.ask(1).after(100).ask(2).after(100).allow(1).after(100).allow(2).after(2);
    log.ask(3).after(600).end(1).after(100).allow(3);

    assert_eq!(log.publish().whole.total().millis, 3000);
}

#[test]
fn each_lane_has_its_own_verdict_and_a_conflict_is_none() {
    let mut log = Log::new(|_| {});
    for (lane, task) in [(1, "t1"), (2, "t2")] {
        log.add(Fact::LaneOpened { lane: LaneId(lane) });
        log.in_lane(lane, |log| log.start(task).begin(Role::Implement, task).end(1));
    }
    for _ in 0..2 {
        log.in_lane(2, |log| log.add(Fact::SetBack { setback: Setback::NoProgress }));
    }
    let conflict =
        json!({"kind": "conflict", "commit": "c", "conflict": {"paths": [], "incoming": "", "present": []}});
    log.add(Fact::Landed { lane: LaneId(1) });
    log.add(Fact::SetBack { setback: serde_json::from_value(conflict).unwrap() }).add(Fact::TaskDone);
    log.add(Fact::Landed { lane: LaneId(2) }).add(Fact::TaskDone).final_review();

    assert_eq!(log.verdicts(), [(false, 1), (true, 1)]);
    assert_eq!(log.publish().tasks, 2);
}

#[test]
fn a_claimed_task_is_paid_for_but_is_no_history_and_has_no_verdict() {
    let mut log = Log::new(|_| {});
    log.implement("t1", 4).start("t2").add(Fact::Claimed { until: Timestamp::MAX });
    log.begin(Role::ReviewTask, "t2").end(1).add(Fact::TaskDone).final_review();

    assert_eq!(log.verdicts(), [(true, 1)]);
    let Stretch { tasks, whole, .. } = log.publish();
    assert_eq!((tasks, whole.on_tasks.cost, whole.total().cost), (1, Usd::dollars(4), Usd::dollars(5)));
}

#[test]
fn a_reopened_or_dropped_task_adds_to_the_cost_and_not_to_the_count() {
    let mut log = Log::new(|_| {});
    log.implement("t1", 1).start("t2").begin(Role::Implement, "t2").end(2).add(Fact::TaskDropped);
    log.add(Fact::TaskReopened { task: "t1".into() }).implement("t1", 4).final_review();

    assert_eq!(log.verdicts(), [(false, 1)]);
    let Stretch { tasks, whole, .. } = log.publish();
    assert_eq!((tasks, whole.on_tasks.cost), (1, Usd::dollars(7)));
}

#[test]
fn a_new_plan_after_a_rewind_is_judged_by_its_own_work_and_only_once() {
    let mut log = Log::new(|_| {});
    let planned = log.events[1].fact.clone();
    log.implement("t1", 9).add(Fact::Rewound { to: Waypoint::Phase(Phase::Planning), saved: String::new() });
    log.add(planned).add(Fact::GatePassed { gate: Gate::Plan, by: Decider::Person });
    log.implement("t1", 1).final_review();

    let Stretch { plan, whole, .. } = log.publish();
    assert_eq!((plan, whole.total().cost, log.verdicts()), (Some(2), Usd::dollars(1), vec![(true, 1)]));
    let once = log.records();
    assert_eq!(log.add(Fact::Published { publication: Publication::Local }).records(), once);
}

/// So many features of four tasks, in a repository, by an agent, at so many dollars a task.
type Past = (u32, &'static str, &'static str, Option<u64>);

fn forecast_after(history: &[Past], configure: impl FnOnce(&mut Settings)) -> Forecast {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::open(&folder.path().join("cogway.db")).unwrap();
    let transaction = store.begin().unwrap();
    let features = history.iter().flat_map(|past| (0..past.0).map(move |_| past));
    for (id, &(_, repository, agent, dollars)) in (2..).zip(features) {
        let spent = |units: u64| Spent {
            cost: Usd::dollars(units * dollars.unwrap_or(0)),
            incomplete: dollars.is_none(),
            millis: units * 60_000,
        };
        let whole = Shares { on_tasks: spent(4), once: spent(1), ..Shares::default() };
        let (git_dir, agent) = (format!("/{repository}/.git").into(), agent.to_owned());
        let stretch = Stretch { git_dir, agent, tasks: 4, whole, ..Stretch::default() };
        let (at, record) =
            (Timestamp::from_second(id.into()).unwrap(), Record::Published { stretch: Some(stretch.into()) });
        Entry { feature: FeatureId(id), number: 1, at, record }.write(&transaction).unwrap();
    }
    transaction.commit().unwrap();
    let events = Log::new(configure).events;
    let (feature, tally) = Tally::fold(&events, drop).unwrap();
    due_forecast(&store, &feature, &tally, &events).unwrap().1
}

#[test]
fn the_closest_history_that_is_long_enough_is_used() {
    let (both, agent, repository) =
        ((3, "here", "mine", Some(1)), (3, "there", "mine", Some(2)), (3, "here", "other", Some(3)));
    let neither = (3, "there", "other", Some(4));
    for (history, dollars, basis) in [
        (
            &[both, agent, repository, neither][..],
            3,
            "3 features in this repository, with this agent and model",
        ),
        (&[agent, repository, neither], 6, "3 features in all your repositories, with this agent and model"),
        (&[repository, neither], 9, "3 features in this repository, with any agent"),
        (&[neither], 12, "12 finished tasks of 3 features in all your repositories, with any agent"),
        (&[(5, "here", "mine", Some(99)), (40, "here", "mine", Some(1))], 3, "of 40 features"),
        (&[(3, "here", "mine", None), agent], 6, "The cost is from 12 finished tasks of 3 features in all"),
    ] {
        let forecast = forecast_after(history, |_| {});
        let Range { low, high, .. } = forecast.whole.cost_usd.unwrap();
        assert_eq!([low, high], [Usd::dollars(dollars); 2], "{history:?}");
        assert!(forecast.above("").contains(basis), "{}", forecast.above(""));
    }
}

#[test]
fn another_agents_dollars_are_not_lent_to_one_that_gives_none() {
    let priced = (3, "here", "other", Some(1));
    for forecast in [
        forecast_after(&[priced], |settings| settings.agent.kind = AgentKind::Command),
        forecast_after(&[priced], |settings| settings.agent.kind = AgentKind::Codex),
        forecast_after(&[priced, (1, "here", "mine", None)], |_| {}),
    ] {
        assert!(forecast.brief().starts_with("Forecast: cost unknown, and "), "{}", forecast.brief());
    }
}

#[test]
fn the_warning_tells_a_range_that_reaches_the_budget_from_one_that_is_past_it() {
    let history = [(2, "here", "mine", Some(10)), (2, "here", "mine", Some(12))];
    let with = |budget| forecast_after(&history, |it| it.limits.budget_usd = Usd::dollars(budget)).brief();
    assert!(!with(50).contains("Warning"), "{}", with(50));
    assert!(with(33).contains("this may cost more than the $33.00 left"), "{}", with(33));
    assert!(with(20).contains("this will probably cost more than the $20.00 left"), "{}", with(20));
}
