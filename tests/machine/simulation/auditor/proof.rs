//! Nothing is done, published or merged without checks and approval of that very content.

use std::collections::BTreeSet;

use crate::fixtures::*;
use crate::repository::{Repository, changed_files};

#[derive(Default)]
pub struct Proof {
    /// The tree that was really in the worktree when the running job began.
    seen: Option<Oid>,
    green: BTreeSet<(Oid, String)>,
    /// The trees that were approved, each with the task or the base commit that it was judged against.
    approved: BTreeSet<(Oid, Subject)>,
    last_rejected: Option<(Oid, Subject)>,
    /// The commits that a person let through a gate, or that met the gate while it was off.
    let_through: BTreeSet<(Gate, Oid)>,
    /// The commit that the open gate shows.
    at_gate: Option<Oid>,
    pub vetted: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Task(TaskId),
    Whole { base: Oid },
}

impl Proof {
    pub fn on_fact(&mut self, fact: &Fact, feature: &Feature) {
        match fact {
            Fact::TaskStarted { task } => check_order(task, feature),
            Fact::TaskDone => self.check_task(feature),
            Fact::JobOpened { work: Work::Merge, .. } => self.check_whole(feature),
            Fact::JobOpened { work: Work::Publish, .. } => {
                self.check_whole(feature);
                self.check_gate(Gate::Publish, feature);
            }
            Fact::JobOpened { work: Work::Check { command, .. }, .. } => {
                let configured = feature.settings.checks.iter().any(|check| check.run == *command);
                let seen = configured || self.vetted.contains(command);
                assert!(seen || !feature.is_vetted(command), "Proof: no person has seen `{command}`.");
            }
            Fact::ItemOpened { need: Need::Gate { .. }, .. } => {
                self.at_gate = Some(feature.tip().commit.clone())
            }
            Fact::GatePassed { gate, .. } if !feature.settings.stops_at(*gate) => {
                self.let_through.insert((*gate, feature.tip().commit.clone()));
            }
            _ => {}
        }
    }

    pub fn on_start(&mut self, work: &Work, spec: &Feature, repository: &Repository) {
        self.seen = repository.worktree.as_ref().map(|position| position.tree.clone());
        let vouches = matches!(work, Work::Check { .. } | Work::Publish | Work::Merge)
            || matches!(work.role(), Some(Role::Review | Role::ReviewTask));
        let at_tip = repository.worktree == Some(Position::from(spec.tip()));
        assert!(!vouches || at_tip, "Proof: `{}` began on files that are not the commit.", work.label());
    }

    pub fn on_ending(&mut self, work: &Work, ending: &Ending, spec: &Feature) {
        let Some(tree) = self.seen.take() else { return };
        match (work, ending) {
            (Work::Check { command, .. }, Ending::Ran(CommandResult { exit: Exit::Code(0), .. })) => {
                self.green.insert((tree, command.clone()));
            }
            (
                Work::Agent { task, .. },
                Ending::Delivered { delivery: Delivery::Submission(Submission::Review(review)) },
            ) => {
                let whole = Subject::Whole { base: spec.base.commit.clone() };
                let judged = (tree, task.clone().map_or(whole, Subject::Task));
                if review.findings.iter().all(|finding| finding.severity == Severity::Minor) {
                    self.approved.insert(judged);
                } else {
                    self.approved.remove(&judged);
                    self.last_rejected = Some(judged);
                }
            }
            _ => {}
        }
    }

    pub fn on_reply(&mut self, need: &Need, reply: &Reply, remedy: Option<Remedy>, feature: &Feature) {
        match (need, reply) {
            (Need::Gate { gate: Gate::Plan }, Reply::Approve) => {
                self.vetted.extend(feature.graph.iter().filter_map(|task| task.spec.check.clone()));
            }
            (Need::Gate { gate }, Reply::Approve) => {
                self.let_through.insert((*gate, self.at_gate.clone().unwrap()));
            }
            (Need::Permission { permission, .. }, Reply::Approve) => {
                self.vetted.insert(permission.detail.clone());
            }
            (_, Reply::Answer { texts }) if remedy == Some(Remedy::Change) => {
                self.vetted.insert(texts[1].clone());
            }
            _ if remedy == Some(Remedy::Accept) => self.approved.extend(self.last_rejected.take()),
            _ => {}
        }
    }

    fn check_task(&self, feature: &Feature) {
        let (task, tree) = (feature.active_task().unwrap(), &feature.tip().tree);
        let checks = feature.settings.checks.iter().filter(|check| check.stage == CheckStage::Task);
        let due = checks.filter(|check| concerns(check, &feature.head.tree, tree)).map(|check| &check.run);
        self.check_green(due.chain(&task.spec.check), tree);

        let planned = matches!(task.source, TaskSource::Plan | TaskSource::Agent);
        if planned && feature.settings.review == ReviewScope::Task && feature.graph.total() > 1 {
            let approved = self.approved.contains(&(tree.clone(), Subject::Task(task.spec.id.clone())));
            assert!(approved, "Proof: task {} is done, and nobody approved tree {tree}.", task.spec.id);
        }
        if feature.settings.stops_at(Gate::Task) {
            self.check_gate(Gate::Task, feature);
        }
    }

    fn check_whole(&self, feature: &Feature) {
        let (base, tree) = (&feature.base, &feature.head.tree);
        assert_ne!(base.tree, *tree, "Proof: an empty diff is going out.");
        let due = feature.settings.checks.iter().filter(|check| concerns(check, &base.tree, tree));
        self.check_green(due.map(|check| &check.run), tree);
        let approved = self.approved.contains(&(tree.clone(), Subject::Whole { base: base.commit.clone() }));
        assert!(approved, "Proof: tree {tree} is going out on {}, and nobody approved that.", base.commit);
    }

    fn check_green<'a>(&self, commands: impl Iterator<Item = &'a String>, tree: &Oid) {
        for command in commands {
            let green = self.green.contains(&(tree.clone(), command.clone()));
            assert!(green, "Proof: `{command}` never passed on tree {tree}.");
        }
    }

    fn check_gate(&self, gate: Gate, feature: &Feature) {
        let commit = &feature.tip().commit;
        assert!(
            self.let_through.contains(&(gate, commit.clone())),
            "Proof: {commit} skipped the {gate} gate."
        );
    }
}

/// The scenario's paths are plain file names.
fn concerns(check: &Check, from: &Oid, to: &Oid) -> bool {
    check.paths.is_empty() || changed_files(from, to).any(|file| check.paths.iter().any(|path| path == file))
}

fn check_order(task: &TaskId, feature: &Feature) {
    for earlier in &feature.graph.get(task).unwrap().spec.after {
        let state = &feature.graph.get(earlier).unwrap().state;
        assert!(
            matches!(state, TaskState::Done { .. } | TaskState::Dropped),
            "Proof: {task} began before {earlier}."
        );
    }
}
