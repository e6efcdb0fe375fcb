//! The invariants. They judge the machine by what really happened in the world, and never by its own
//! evidence. Each failure begins with the name of the promise that was broken.

mod bounds;
mod outside;
mod proof;
mod words;

use std::collections::BTreeSet;

use crate::fixtures::*;
use crate::repository::Repository;

pub struct Auditor {
    /// The fold of the stored log. While an event is judged, this is the state before it.
    folded: Feature,
    proof: proof::Proof,
    outside: outside::Outside,
    bounds: bounds::Bounds,
    words: words::Words,
    /// The worktree holds a person's edit that the machine has not been told of.
    unsaved_hand_edit: bool,
    spent: Usd,
    pub reached: BTreeSet<&'static str>,
}

impl Auditor {
    pub fn new(feature: Feature) -> Self {
        Self {
            folded: feature,
            proof: Default::default(),
            outside: Default::default(),
            bounds: Default::default(),
            words: Default::default(),
            unsaved_hand_edit: false,
            spent: Usd::ZERO,
            reached: BTreeSet::new(),
        }
    }

    pub fn on_event(&mut self, event: &Event) {
        self.proof.on_fact(&event.fact, &self.folded);
        self.bounds.on_fact(&event.fact, &self.folded);
        self.outside.on_fact(&event.fact, &self.folded);
        self.folded.apply(event);
        self.reach((&event.fact).into());
        match &event.fact {
            Fact::PhaseEntered { phase: Phase::Done } => self.reach("merged"),
            // What was in hand has been put aside, by a person or by the end of the pull request.
            Fact::Interrupted { .. } | Fact::InterruptionEnded => {
                (self.words, self.unsaved_hand_edit) = Default::default()
            }
            Fact::TasksAdded { source: TaskSource::Hand, .. } => self.reach("hand edit"),
            Fact::ItemOpened { item, need: Need::Stuck { cause } } => {
                self.reach(cause.into());
                check_handover(*item, cause, &self.folded);
            }
            _ => {}
        }
    }

    pub fn after_step(&mut self, feature: &Feature, runners: usize) {
        self.outside.picking = false;
        assert!(self.folded == *feature, "Log: folding it does not give the live state.");
        let only_readers = feature.jobs.open_ones().all(|job| job.work.concern().is_some());
        assert!(runners <= 1 || only_readers, "One writer: {runners} jobs have the worktree.");
        assert_eq!(
            feature.jobs.open_ones().count(),
            runners,
            "One writer: a job was closed under its runner."
        );

        let at_rest = feature.is_over() || (feature.phase == Phase::Published && !feature.merging);
        assert!(at_rest || feature.status() != Status::Idle, "Progress: nothing runs, and nobody is asked.");
        let has_task = feature.effort.is_some() || feature.is_over();
        let asks_about_task = feature.inbox.iter().any(|item| item.need == Need::Gate { gate: Gate::Task });
        assert!(has_task || !asks_about_task, "Progress: a gate is open for a task that has ended.");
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
        assert!(!merged || repository.worktree.is_none(), "Progress: the worktree was left behind.");
        assert_eq!(feature.jobs.spent(), self.spent, "Bounds: the cost is miscounted.");
    }

    pub fn on_start(&mut self, job: JobId, work: &Work, spec: &Feature, repository: &Repository) {
        self.proof.on_start(work, spec, repository);
        self.outside.on_start(work, spec, repository);
        self.words.on_start(job, work, spec);
    }

    pub fn on_ending(&mut self, work: &Work, ending: &Ending, spec: &Feature) {
        self.proof.on_ending(work, ending, spec);
        self.words.on_ending(work, ending);
        self.unsaved_hand_edit &= !matches!(work, Work::Commit { .. } | Work::Prepare | Work::Remove);
    }

    pub fn on_settled(&mut self, left: &Left, restoring: bool) {
        let undone = restoring && *left == Left::Unchanged;
        assert!(!(undone && self.unsaved_hand_edit), "Nothing lost: a person's edit was undone.");
        self.unsaved_hand_edit &= !matches!(left, Left::At(_));
    }

    /// A reply that the machine has accepted, before its events.
    pub fn on_reply(&mut self, need: &Need, reply: &Reply) {
        let remedy = match (need, reply) {
            (Need::Stuck { .. }, Reply::Answer { texts }) => texts[0].parse().ok(),
            _ => None,
        };
        self.proof.on_reply(need, reply, remedy, &self.folded);
        self.outside.on_reply(need, reply, remedy, &self.folded);
        self.words.on_reply(need, reply, remedy, &self.folded);
        if remedy.is_some() {
            self.bounds.on_remedy();
        }
        self.unsaved_hand_edit &= remedy != Some(Remedy::Drop);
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
        self.words.owe(words);
    }

    pub fn person_vetted(&mut self, commands: impl Iterator<Item = String>) {
        self.proof.vetted.extend(commands);
    }

    pub fn on_spending(&mut self, cost: Usd) {
        self.spent += cost;
    }

    pub fn on_hand_edit(&mut self) {
        self.unsaved_hand_edit = true;
    }

    pub fn forget_hand_edit(&mut self) {
        self.unsaved_hand_edit = false;
    }

    pub fn reach(&mut self, state: &'static str) {
        self.reached.insert(state);
    }
}

/// The reply that picks `remedy`, with `words` as its advice or command.
pub fn choosing(remedy: Remedy, words: &str) -> Reply {
    match remedy {
        Remedy::Retry | Remedy::Change => answer(&[&remedy.to_string(), words]),
        _ => answer(&[&remedy.to_string()]),
    }
}

fn check_handover(item: ItemNumber, cause: &Cause, feature: &Feature) {
    assert!(!cause.title(feature).is_empty() && cause.account(feature).contains("Spent so far"));
    let remedies = cause.remedies(feature);
    assert!(remedies.iter().any(|&one| one != Remedy::Cancel), "Progress: {cause:?} offers no way on.");
    for remedy in remedies {
        let outcome =
            decide(feature, Input::Reply { item, reply: choosing(remedy, "true") }, feature.updated_at);
        assert!(outcome.is_ok(), "Progress: {cause:?} offers {remedy}, which gives {outcome:?}.");
    }
}
