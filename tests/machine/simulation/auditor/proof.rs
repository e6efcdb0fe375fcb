//! Nothing is done, published or merged without checks and approval of that very content.

use std::collections::{BTreeMap, BTreeSet};

use crate::fixtures::*;
use crate::repository::{Repository, changed_files};

#[derive(Default)]
pub struct Proof {
    /// The tree that was really in each worktree when its running job began.
    seen: BTreeMap<Option<LaneId>, Option<Oid>>,
    green: BTreeSet<(Oid, String)>,
    /// The checks that have failed on the base, and those of them that a person has waived.
    red_base: BTreeSet<String>,
    waived: BTreeSet<String>,
    approved: BTreeSet<Judged>,
    /// What an overruled review or trial was of.
    accepted: BTreeSet<(Oid, Scope, Role)>,
    last_rejected: Option<(Oid, Scope, Role)>,
    /// The commits that a person let through a gate, or that met the gate while it was off.
    let_through: BTreeSet<(Gate, Oid)>,
    /// The commit that each open gate shows.
    at_gate: BTreeMap<Gate, Oid>,
    pub vetted: BTreeSet<String>,
}

/// A tree, the task or the base commit that it was judged against, and by whom.
type Judged = (Oid, Scope, Role, Option<Concern>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Task(TaskId),
    Whole { base: Oid },
}

impl Proof {
    pub fn on_fact(&mut self, fact: &Fact, feature: &Feature) {
        match fact {
            Fact::TaskStarted { task } => check_order(task, feature),
            Fact::TaskDone if feature.lane.is_some() => {
                panic!("Proof: a task is done without having landed.")
            }
            Fact::TaskDone => self.check_task(feature),
            Fact::JobOpened { work: Work::Merge, .. } => self.check_whole(feature),
            Fact::JobOpened { work: Work::Publish, .. } => {
                self.check_whole(feature);
                if !feature.merging {
                    self.check_gate(Gate::Publish, feature);
                }
            }
            Fact::JobOpened { work: Work::Check { command, .. }, .. } => {
                let configured = feature.settings.checks.iter().any(|check| check.run == *command);
                let seen = configured || self.vetted.contains(command);
                assert!(seen || !feature.is_vetted(command), "Proof: no person has seen `{command}`.");
            }
            Fact::TaskDropped | Fact::TasksDropped { .. }
                if feature.graph.count_from(TaskSource::Baseline) > 0 =>
            {
                self.waived
                    .extend(self.red_base.iter().filter(|check| feature.evidence.is_waived(check)).cloned());
            }
            Fact::ScaffoldAdopted { settings } => {
                self.vetted.extend(settings.checks.iter().map(|check| check.run.clone()))
            }
            Fact::ItemOpened { need: Need::Gate { gate }, .. } => {
                self.at_gate.insert(*gate, feature.tip().commit.clone());
            }
            Fact::GatePassed { gate, .. } if !feature.settings.stops_at(*gate) => {
                self.let_through.insert((*gate, feature.tip().commit.clone()));
            }
            _ => {}
        }
    }

    pub fn on_start(&mut self, work: &Work, spec: &Feature, repository: &Repository) {
        self.seen.insert(spec.lane, repository.worktree.as_ref().map(|position| position.tree.clone()));
        // The members of a panel see each other's mess, so the worktree is vouched for before they begin.
        let judges_alone = work.role().is_some_and(Role::judges) && work.concern().is_none();
        let vouches = judges_alone || matches!(work, Work::Check { .. } | Work::Publish | Work::Merge);
        let at_tip = repository.worktree == Some(Position::from(spec.tip()));
        assert!(!vouches || at_tip, "Proof: `{}` began on files that are not the commit.", work.label());
    }

    pub fn on_ending(&mut self, work: &Work, ending: &Ending, spec: &Feature) {
        let seen = work.concern().map(|_| spec.workspace.position.tree.clone());
        let Some(tree) = seen.or(self.seen.remove(&spec.lane).flatten()) else { return };
        match (work, ending) {
            (Work::Check { command, on, .. }, Ending::Ran(result)) => {
                self.on_check(&tree, command, *on, result.exit)
            }
            (Work::Agent { task, role, concern, .. }, _) if role.judges() => {
                let approves = match ending {
                    Ending::Delivered { delivery: Delivery::Submission(Submission::Review(review)) } => {
                        review.findings.iter().all(|finding| finding.severity == Severity::Minor)
                    }
                    Ending::Ran(_) => false,
                    _ => return,
                };
                let scope = task.clone().map_or(Scope::Whole { base: spec.base.commit.clone() }, Scope::Task);
                if approves {
                    self.approved.insert((tree, scope, *role, *concern));
                } else {
                    self.approved.remove(&(tree.clone(), scope.clone(), *role, *concern));
                    self.last_rejected = Some((tree, scope, *role));
                }
            }
            _ => {}
        }
    }

    pub fn on_check(&mut self, tree: &Oid, command: &str, on: Subject, exit: Exit) {
        if exit.passed() && on != Subject::OldCode {
            self.green.insert((tree.clone(), command.to_owned()));
        } else if on == Subject::Base {
            self.red_base.insert(command.to_owned());
        }
    }

    pub fn on_reply(&mut self, need: &Need, reply: &Reply, remedy: Option<Remedy>, feature: &Feature) {
        match (need, reply) {
            (Need::Gate { gate: Gate::Plan }, Reply::Approve) => {
                self.vetted
                    .extend(feature.plan_at_hand().unwrap().tasks.into_iter().filter_map(|task| task.check));
            }
            (Need::Gate { gate }, Reply::Approve) => {
                self.let_through.insert((*gate, self.at_gate[gate].clone()));
            }
            (Need::Permission { permission, .. }, Reply::Approve) => {
                self.vetted.insert(permission.detail.clone());
            }
            (_, Reply::Answer { texts }) if remedy == Some(Remedy::Change) => {
                self.vetted.insert(texts[1].clone());
            }
            (Need::Stuck { cause: Cause::Baseline }, _) if remedy == Some(Remedy::Waive) => {
                self.waived.extend(self.red_base.clone())
            }
            _ if remedy == Some(Remedy::Accept) => self.accepted.extend(self.last_rejected.take()),
            _ => {}
        }
    }

    fn check_task(&self, feature: &Feature) {
        let (task, tree) = (feature.active_task().unwrap(), &feature.tip().tree);
        let checks = feature.settings.checks.iter().filter(|check| check.stage == CheckStage::Task);
        let due = checks.filter(|check| concerns(check, &feature.head.tree, tree)).map(|check| &check.run);
        self.check_green(due.chain(&task.spec.check), tree);

        // The final review comes next for a task that the final checks have reopened.
        let is_last_repair = task.reopened && feature.graph.finished() + 1 == feature.graph.total();
        let planned = matches!(task.source, TaskSource::Plan | TaskSource::Agent) && !is_last_repair;
        if planned && feature.settings.review == ReviewScope::Task && feature.graph.total() > 1 {
            let approved =
                self.is_approved(tree, Scope::Task(task.spec.id.clone()), Role::ReviewTask, &[None]);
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
        self.check_green(
            feature
                .graph
                .iter()
                .filter(|task| matches!(task.state, TaskState::Done { .. }))
                .flat_map(|task| &task.spec.check),
            tree,
        );
        let whole = Scope::Whole { base: base.commit.clone() };
        let tried = feature.settings.qa_scope() == QaScope::Off
            || self.is_approved(tree, whole.clone(), Role::Qa, &[None]);
        assert!(tried, "Proof: tree {tree} is going out, and nobody tried it.");
        let panel = [Concern::Behaviour, Concern::Testing, Concern::Security].map(Some);
        let approved = self.is_approved(
            tree,
            whole,
            Role::Review,
            if feature.settings.profile == Profile::Deep { &panel } else { &[None] },
        );
        assert!(approved, "Proof: tree {tree} is going out on {}, and nobody approved that.", base.commit);
    }

    fn is_approved(&self, tree: &Oid, scope: Scope, role: Role, judges: &[Option<Concern>]) -> bool {
        self.accepted.contains(&(tree.clone(), scope.clone(), role))
            || judges
                .iter()
                .all(|&concern| self.approved.contains(&(tree.clone(), scope.clone(), role, concern)))
    }

    fn check_green<'a>(&self, commands: impl Iterator<Item = &'a String>, tree: &Oid) {
        for command in commands.filter(|command| !self.waived.contains(*command)) {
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
    let task = feature.graph.get(task).unwrap();
    for earlier in task.spec.after.iter().filter(|_| !task.reopened) {
        let status = feature.graph.status(feature.graph.get(earlier).unwrap());
        assert!(
            matches!(status, TaskStatus::Done | TaskStatus::Dropped),
            "Proof: {} began before {earlier}.",
            task.spec.id
        );
    }
}
