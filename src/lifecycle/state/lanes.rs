//! Tasks that are worked on beside the feature's own worktree, each in a lane with a worktree of its own.
//!
//! A lane holds one more copy of the fields that belong to a worktree. To work in it, the feature trades
//! its own for the lane's, so that the task loop, prompts and inbox items know nothing of lanes.

use std::mem::swap;

use super::*;

pub const MOST_LANES: u8 = 8;
/// Lanes take their blocks of ten ports from here, below those of features.
const FIRST_LANE_PORT: u16 = 10_000;
const LANE_PORT_BLOCKS: u16 = 1_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    pub workspace: Workspace,
    pub effort: Option<Effort>,
    /// The feature's head when the lane's task began.
    pub head: Revision,
    pub wakes_at: Option<Timestamp>,
    pub interruption: Option<Interruption>,
    thread: Thread,
    implementer: Option<Conversation>,
    last_handoff: Option<Arc<Handoff>>,
    decisions: Vector<Decision>,
    faults: Vec<Refusal>,
    red_once: Option<(Oid, String)>,
    stat: DiffStat,
    stat_at_head: DiffStat,
}

/// A task is in the hands of the user or of their own agent, and no implementer is called for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Until(Timestamp),
    Lapsed,
}

impl Lane {
    fn at(head: Revision) -> Self {
        Self {
            workspace: Workspace::at(Position::from(&head)),
            effort: None,
            head,
            wakes_at: None,
            interruption: None,
            thread: Thread::default(),
            implementer: None,
            last_handoff: None,
            decisions: Vector::new(),
            faults: Vec::new(),
            red_once: None,
            stat: DiffStat::default(),
            stat_at_head: DiffStat::default(),
        }
    }

    /// The same worktree with no task, to be put at `head`.
    fn cleared(&self, head: Revision) -> Self {
        let mut workspace = self.workspace.clone();
        // An idle lane may have been edited by hand, so it is put back even if it seems to be there.
        workspace.unsettled = workspace.exists().then_some(Settling::Restore);
        workspace.position = Position::from(&head);
        Self { workspace, ..Self::at(head) }
    }
}

impl Feature {
    /// The feature as the jobs of `lane` see it. `None` is its own worktree.
    pub fn in_lane(&self, lane: Option<LaneId>) -> Self {
        let mut view = self.clone();
        view.switch_to(lane);
        view
    }

    /// The feature's own worktree, and then each lane.
    pub fn every_lane(&self) -> impl Iterator<Item = Option<LaneId>> + use<> {
        [None].into_iter().chain(self.lanes.keys().copied().map(Some).collect::<Vec<_>>())
    }

    /// Every task that is being worked on.
    pub fn efforts(&self) -> impl Iterator<Item = &Effort> {
        self.effort.iter().chain(self.lanes.values().filter_map(|lane| lane.effort.as_ref()))
    }

    /// The lane that is working on `task`, if one is.
    pub fn lane_of(&self, task: &TaskId) -> Option<LaneId> {
        let has_it = |lane: &Lane| lane.effort.as_ref().is_some_and(|effort| effort.task == *task);
        self.lanes.iter().find(|(_, lane)| has_it(lane)).map(|(id, _)| *id)
    }

    /// What applies a lane's commit to the feature's own worktree.
    pub fn landing_of(&self, commit: Oid) -> Replay {
        let (head, base, steps) = (self.head.clone(), self.base.clone(), vec![ReplayStep::Pick(commit)]);
        Replay { head, steps, rewritten: vec![], base, theirs: None }
    }

    pub fn worktree(&self) -> PathBuf {
        let own = &self.origin.worktree;
        self.lane.map_or(own.clone(), |lane| own.with_added_extension(format!("lane{lane}")))
    }

    /// The first of the ten ports that are the worktree's own.
    pub fn port(&self) -> u16 {
        let Some(LaneId(lane)) = self.lane else { return self.origin.port };
        let block = self.origin.port / 10 * u16::from(MOST_LANES) + u16::from(lane);
        FIRST_LANE_PORT + 10 * (block % LANE_PORT_BLOCKS)
    }

    pub fn checkpoint_ref(&self) -> String {
        let lane = self.lane.map(|lane| format!("lane{lane}/")).unwrap_or_default();
        format!("refs/cogway/{}/{lane}checkpoint", self.id())
    }

    /// The open jobs of the worktree in hand.
    pub fn own_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.open_ones().filter(|job| job.lane == self.lane)
    }

    pub fn is_busy(&self) -> bool {
        self.own_jobs().next().is_some()
    }

    /// The job that a settling clears up after.
    pub fn last_job_but_settling(&self) -> Option<&Job> {
        self.jobs.iter().rfind(|job| job.lane == self.lane && !matches!(job.work, Work::Settle { .. }))
    }

    pub fn own_items(&self) -> impl Iterator<Item = &Item> {
        self.inbox.iter().filter(|item| item.lane == self.lane)
    }

    /// What the work in hand is stuck on, if anything.
    pub fn cause(&self) -> Option<&Cause> {
        self.own_items().find_map(|item| item.need.cause())
    }

    /// When the feature next has something to do that nothing but time will tell it of.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let claims = self.efforts().filter_map(Effort::claimed_until).filter(|_| !self.is_over());
        let lanes = self.lanes.values().filter_map(|lane| lane.wakes_at);
        self.wakes_at.into_iter().chain(lanes).chain(claims).min()
    }

    /// While it is in a lane, the feature's own fields lie in that lane's place.
    pub(crate) fn switch_to(&mut self, lane: Option<LaneId>) {
        if lane != self.lane {
            for id in [self.lane, lane].into_iter().flatten() {
                self.trade_with(id);
            }
            self.lane = lane;
        }
    }

    fn trade_with(&mut self, id: LaneId) {
        let Some(lane) = self.lanes.get_mut(&id) else { return };
        swap(&mut self.workspace, &mut lane.workspace);
        swap(&mut self.effort, &mut lane.effort);
        swap(&mut self.head, &mut lane.head);
        swap(&mut self.wakes_at, &mut lane.wakes_at);
        swap(&mut self.interruption, &mut lane.interruption);
        swap(&mut self.thread, &mut lane.thread);
        swap(&mut self.implementer, &mut lane.implementer);
        swap(&mut self.last_handoff, &mut lane.last_handoff);
        swap(&mut self.decisions, &mut lane.decisions);
        swap(&mut self.faults, &mut lane.faults);
        swap(&mut self.evidence.red_once, &mut lane.red_once);
        swap(&mut self.stat, &mut lane.stat);
        swap(&mut self.stat_at_head, &mut lane.stat_at_head);
    }

    pub(super) fn open_lane(&mut self, id: LaneId) {
        let earlier = self.lanes.get(&id);
        let lane =
            earlier.map_or_else(|| Lane::at(self.head.clone()), |lane| lane.cleared(self.head.clone()));
        let lane = Lane {
            implementer: earlier.and_then(|lane| lane.implementer.clone()),
            last_handoff: self.last_handoff.clone(),
            decisions: self.decisions.clone(),
            stat: self.stat_at_head,
            stat_at_head: self.stat_at_head,
            ..lane
        };
        self.lanes.insert(id, lane);
    }

    /// The task goes on in the feature's own worktree, and only now do its decisions bind the others.
    pub(super) fn take_over_from(&mut self, id: LaneId) {
        let mark = self.mark();
        let Some(lane) = self.lanes.get_mut(&id) else { return };
        let Some(mut effort) = lane.effort.take() else { return };
        self.decisions.extend(std::mem::take(&mut lane.decisions).into_iter().skip(effort.mark.decisions));
        effort.trees.insert(self.workspace.position.tree.clone());
        (self.last_handoff, self.thread) = (effort.handoff.clone(), Thread::default());
        self.effort = Some(Effort { stage: Stage::Commit, claim: None, mark, ..effort });
    }

    /// Gives the tasks that the lanes had.
    pub(super) fn empty_lanes(&mut self) -> Vec<TaskId> {
        let tasks = self.lanes.values().filter_map(|lane| Some(lane.effort.as_ref()?.task.clone())).collect();
        self.update_lanes(|_, lane| {
            *lane = lane.cleared(lane.head.clone());
            lane.workspace.outdate_setup();
        });
        tasks
    }

    /// Gives each lane the work that it had in `earlier`, in the worktree that it has now.
    pub(super) fn refill_lanes(&mut self, earlier: &OrdMap<LaneId, Lane>) {
        self.empty_lanes();
        self.update_lanes(|id, lane| {
            let Some(earlier) = earlier.get(&id).filter(|lane| lane.effort.is_some()) else { return };
            let Workspace { position, guard, .. } = earlier.workspace.clone();
            let workspace = Workspace { position, guard, removal: None, ..lane.workspace.clone() };
            *lane = Lane { workspace, wakes_at: None, ..earlier.clone() };
        });
    }

    pub(super) fn update_lanes(&mut self, mut change: impl FnMut(LaneId, &mut Lane)) {
        for id in self.every_lane().flatten() {
            self.lanes.get_mut(&id).into_iter().for_each(|lane| change(id, lane));
        }
    }
}
