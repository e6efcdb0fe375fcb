//! The invariants. They judge the machine by what really happened in the world, and never by its own
//! evidence. Each failure begins with the name of the promise that was broken.

mod bounds;
mod outside;
mod proof;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use crate::fixtures::*;
use crate::repository::Repository;

pub struct Auditor {
    /// The fold of the stored log. While an event is judged, this is the state before it.
    folded: Feature,
    proof: proof::Proof,
    outside: outside::Outside,
    desks: BTreeMap<Option<LaneId>, Desk>,
    before_rewind: BTreeMap<Option<LaneId>, bounds::Bounds>,
    spent: Usd,
    pub reached: BTreeSet<&'static str>,
}

/// What is watched in each worktree by itself.
#[derive(Default)]
struct Desk {
    bounds: bounds::Bounds,
    words: words::Words,
    /// The worktree holds a person's edit that the machine has not been told of.
    unsaved_hand_edit: bool,
}

impl Auditor {
    pub fn new(feature: Feature) -> Self {
        Self {
            folded: feature,
            proof: Default::default(),
            outside: Default::default(),
            desks: BTreeMap::new(),
            before_rewind: BTreeMap::new(),
            spent: Usd::ZERO,
            reached: BTreeSet::new(),
        }
    }

    pub fn on_event(&mut self, event: &Event) {
        let (lane, fact) = event.fact.by_lane();
        let in_lane = lane.map(|_| self.folded.in_lane(lane));
        let before = in_lane.as_ref().unwrap_or(&self.folded);
        self.proof.on_fact(fact, before);
        self.desks.entry(lane).or_default().bounds.on_fact(fact, before);
        self.outside.on_fact(fact, before);
        self.folded.apply(event);
        self.reached.extend([<&str>::from(&event.fact), fact.into()]);
        match fact {
            Fact::PhaseEntered { phase: Phase::Done } => self.reach("merged"),
            // What was in hand has been put aside, by a person or by the end of the pull request.
            Fact::Interrupted { by } if by.is_of_every_lane() => self.clear_desks(),
            Fact::Cancelled => self.clear_desks(),
            Fact::Rewound { to, .. } => self.on_rewind(to),
            Fact::Interrupted { .. } | Fact::InterruptionEnded => self.desk(lane).clear(),
            Fact::LaneOpened { lane } => drop(self.desks.remove(&Some(*lane))),
            Fact::Landed { lane } => {
                let left = self.desks.remove(&Some(*lane)).unwrap_or_default();
                assert!(!left.unsaved_hand_edit, "Nothing lost: a task landed without a person's edit.");
                self.desk(None).bounds.take_over(left.bounds);
            }
            Fact::SetBack { setback: Setback::Conflict { .. } } => self.reach("conflict between lanes"),
            Fact::TasksAdded { source: TaskSource::Hand, .. } => self.reach("hand edit"),
            Fact::ItemOpened { item, need: Need::Stuck { cause } } => {
                self.reach(cause.into());
                check_handover(*item, cause, &self.folded, lane);
            }
            _ => {}
        }
    }

    fn on_rewind(&mut self, to: &Waypoint) {
        let present = self.desks.iter().map(|(&lane, desk)| (lane, desk.bounds.clone())).collect();
        let earlier = std::mem::replace(&mut self.before_rewind, present);
        if *to == Waypoint::Undo {
            earlier.into_iter().for_each(|(lane, bounds)| self.desk(lane).bounds.take_over(bounds));
        }
        self.clear_desks();
    }

    pub fn after_step(&mut self, feature: &Feature, runners: usize) {
        self.outside.picking = false;
        assert!(self.folded == *feature, "Log: folding it does not give the live state.");
        for job in feature.jobs.open_ones().filter(|job| job.work.concern().is_none()) {
            let sharing = feature.jobs.open_ones().filter(|other| other.lane == job.lane).count();
            assert!(sharing == 1, "One writer: {sharing} jobs have one worktree.");
        }
        assert_eq!(
            feature.jobs.open_ones().count(),
            runners,
            "One writer: a job was closed under its runner."
        );
        let tasks: BTreeSet<_> = feature.efforts().map(|effort| &effort.task).collect();
        assert_eq!(tasks.len(), feature.efforts().count(), "One writer: a task is in two worktrees.");

        let ids: BTreeSet<_> = feature.graph.iter().map(|task| &task.spec.id).collect();
        assert_eq!(ids.len(), feature.graph.iter().count(), "Progress: two tasks have one id.");

        let at_rest = feature.is_over() || (feature.phase == Phase::Published && !feature.merging);
        assert!(at_rest || feature.status() != Status::Idle, "Progress: nothing runs, and nobody is asked.");
        let has_task = feature.effort.is_some() || feature.is_over();
        let asks_about_task = feature.inbox.iter().any(|item| item.need == Need::Gate { gate: Gate::Task });
        assert!(has_task || !asks_about_task, "Progress: a gate is open for a task that has ended.");
        let asks_to_learn =
            feature.inbox.iter().any(|item| matches!(item.need, Need::Questions { role: Role::Learn, .. }));
        assert!(!asks_to_learn, "Progress: learning waits for a person.");
    }

    pub fn at_the_end(&self, feature: &Feature, repository: &Repository) {
        assert!(feature.is_over() && feature.is_dormant(), "Progress: it ended as {}.", feature.status());
        let merged = feature.phase == Phase::Done;
        let ended_elsewhere =
            feature.following.state.as_ref().is_some_and(|state| state.standing != PullStanding::Open);
        assert_eq!(
            merged,
            feature.standing != Standing::Cancelled,
            "Progress: merged and cancelled at once."
        );
        assert!(
            !merged || ended_elsewhere || feature.graph.finished() == feature.graph.total(),
            "Proof: merged with tasks to do."
        );
        assert!(!merged || !repository.has_worktrees(), "Progress: a worktree was left behind.");
        assert_eq!(feature.jobs.spent(), self.spent, "Bounds: the cost is miscounted.");
    }

    pub fn on_start(&mut self, job: JobId, work: &Work, spec: &Feature, repository: &Repository) {
        self.proof.on_start(work, spec, repository);
        self.outside.on_start(work, spec, repository);
        self.desk(spec.lane).words.on_start(job, work, spec);
    }

    pub fn on_ending(&mut self, work: &Work, ending: &Ending, spec: &Feature) {
        self.proof.on_ending(work, ending, spec);
        self.desk(spec.lane).words.on_ending(work, ending);
        self.desk(spec.lane).unsaved_hand_edit &=
            !matches!(work, Work::Commit { .. } | Work::Prepare | Work::Remove);
    }

    pub fn on_settled(&mut self, lane: Option<LaneId>, left: &Left, restoring: bool) {
        let desk = self.desk(lane);
        let undone = restoring && *left == Left::Unchanged;
        assert!(!(undone && desk.unsaved_hand_edit), "Nothing lost: a person's edit was undone.");
        desk.unsaved_hand_edit &= !matches!(left, Left::At(_));
    }

    /// A reply that the machine has accepted, before its events.
    pub fn on_reply(&mut self, Item { need, lane, .. }: &Item, reply: &Reply) {
        let remedy = match (need, reply) {
            (Need::Stuck { .. }, Reply::Answer { texts }) => texts[0].parse().ok(),
            _ => None,
        };
        let feature = self.folded.in_lane(*lane);
        self.proof.on_reply(need, reply, remedy, &feature);
        self.outside.on_reply(need, reply, remedy, &feature);
        let desk = self.desk(*lane);
        desk.words.on_reply(need, reply, remedy, &feature);
        if remedy.is_some() {
            desk.bounds.on_remedy();
        }
        desk.unsaved_hand_edit &= remedy != Some(Remedy::Drop);
    }

    pub fn on_check(&mut self, tree: &Oid, command: &str, on: Subject, exit: Exit) {
        self.proof.on_check(tree, command, on, exit);
    }

    pub fn on_push(&mut self, replaced: Option<Revision>, spec: &Feature) {
        self.outside.on_push(replaced, spec);
    }

    pub fn person_picked_a_comment(&mut self) {
        self.outside.picking = true;
    }

    pub fn on_words(&mut self, words: String) {
        self.folded.every_lane().for_each(|lane| self.desk(lane).words.owe(words.clone()));
    }

    pub fn person_vetted(&mut self, commands: impl Iterator<Item = String>) {
        self.proof.vetted.extend(commands);
    }

    pub fn on_spending(&mut self, cost: Usd) {
        self.spent += cost;
    }

    pub fn on_hand_edit(&mut self, lane: Option<LaneId>) {
        self.desk(lane).unsaved_hand_edit = true;
    }

    pub fn forget_hand_edit(&mut self, lane: Option<LaneId>) {
        self.desk(lane).unsaved_hand_edit = false;
    }

    pub fn reach(&mut self, state: &'static str) {
        self.reached.insert(state);
    }

    fn desk(&mut self, lane: Option<LaneId>) -> &mut Desk {
        self.desks.entry(lane).or_default()
    }

    fn clear_desks(&mut self) {
        self.desks.values_mut().for_each(Desk::clear);
    }
}

impl Desk {
    fn clear(&mut self) {
        (self.words, self.unsaved_hand_edit) = Default::default();
        self.bounds.lift_cap();
    }
}

/// The reply that picks `remedy`, with `words` as its advice or command.
pub fn choosing(remedy: Remedy, words: &str) -> Reply {
    match remedy {
        Remedy::Retry | Remedy::Change => answer(&[&remedy.to_string(), words]),
        _ => answer(&[&remedy.to_string()]),
    }
}

fn check_handover(item: ItemNumber, cause: &Cause, feature: &Feature, lane: Option<LaneId>) {
    let there = &feature.in_lane(lane);
    assert!(!cause.title(there).is_empty() && cause.account(there).contains("Spent so far"));
    let remedies = cause.remedies(there);
    assert!(remedies.iter().any(|&one| one != Remedy::Cancel), "Progress: {cause:?} offers no way on.");
    for remedy in remedies {
        let outcome =
            decide(feature, Input::Reply { item, reply: choosing(remedy, "true") }, feature.updated_at);
        assert!(outcome.is_ok(), "Progress: {cause:?} offers {remedy}, which gives {outcome:?}.");
    }
}
