//! A person, who by day does anything at any moment, and in the end does what is recommended.

use std::sync::Arc;

use strum::VariantArray;

use super::auditor::choosing;
use super::scenario;
use super::world::World;
use crate::fixtures::*;
use crate::repository::{API, LOCK_FILE};

impl World {
    /// Does something whether or not it makes sense now.
    pub fn meddle(&mut self) {
        match self.rng.u8(0..68) {
            0 => self.request(Input::Cancel),
            1..7 => self.request(Input::Pause),
            7..14 => self.request(Input::Resume),
            14..16 => self.request(Input::Merge),
            16..18 => self.request(Input::RemoveWorktree),
            18..20 => self.tell(),
            20..24 => {
                let settings =
                    Settings { profile: self.feature.settings.profile, ..scenario::settings(&mut self.rng) };
                self.request(Input::Configure(Arc::new(settings)));
            }
            24..30 => {
                let lane = self.any_lane();
                self.in_worktree(lane, |world| world.edit_by_hand(lane));
            }
            30..32 => {
                let lane = self.any_lane();
                self.in_worktree(lane, |world| world.repository.worktree = None);
                self.auditor.forget_hand_edit(lane);
            }
            32..34 => self.repository.move_trunk(),
            34..38 => self.stir_the_forge(),
            38..48 => {
                let input = self.any_amendment();
                self.request(input);
            }
            48..51 => {
                let (task, phase) = (self.any_task(), *self.rng.choice(Phase::VARIANTS).unwrap());
                let to =
                    self.rng.choice([Waypoint::Undo, Waypoint::Task(task), Waypoint::Phase(phase)]).unwrap();
                self.request(Input::Rewind(to));
            }
            51..63 => self.work_on_a_claim(),
            _ => self.reply_somehow(),
        }
    }

    fn work_on_a_claim(&mut self) {
        let claimed = self.feature.efforts().find(|effort| effort.claim.is_some());
        let Some(task) = claimed.map(|effort| effort.task.clone()) else {
            let task = self.any_task();
            return self.request(Input::Claim(task));
        };
        if self.rng.u8(0..4) == 0 {
            return self.request(Input::Release(task));
        }
        let lane = self.feature.lane_of(&task);
        self.in_worktree(lane, |world| world.edit_by_hand(lane));
        self.request(Input::HandIn { task, summary: "Done by hand.".into() });
    }

    fn any_lane(&mut self) -> Option<LaneId> {
        self.rng.choice(self.feature.every_lane().collect::<Vec<_>>()).unwrap()
    }

    fn in_worktree(&mut self, lane: Option<LaneId>, act: impl FnOnce(&mut Self)) {
        self.repository.switch_to(lane);
        act(self);
        self.repository.switch_to(None);
    }

    fn any_amendment(&mut self) -> Input {
        let (one, other, words) = (self.any_task(), self.any_task(), self.words());
        let edit = |edit| Input::EditTasks(vec![edit]);
        match self.rng.u8(0..13) {
            // A planner may choose the same id.
            12 => Input::ProposeTasks(vec![TaskEdit::Add(task("t1"))]),
            0 => edit(TaskEdit::Add(TaskSpec { after: vec![one], ..task("") })),
            1 => edit(TaskEdit::Add(TaskSpec { parent: Some(one), ..task("") })),
            2 => edit(TaskEdit::Replace(TaskSpec { body: words, ..task(&one.0) })),
            3 => edit(TaskEdit::Move { task: one, before: other }),
            4 | 5 => edit(TaskEdit::Drop(one)),
            6 => Input::Tweak(words),
            7 => Input::Refactor(words),
            8 => Input::Rebase,
            9 => Input::Overrule { finding: self.rng.u32(1..4) },
            10 => Input::EditDocument { name: "research".into(), text: words },
            _ => {
                let remarks =
                    self.rng.choice(&self.forge.discussions).into_iter().flat_map(|one| &one.remarks);
                self.auditor.person_picked_a_comment();
                Input::TakeRemarks(remarks.map(|remark| remark.id.clone()).collect())
            }
        }
    }

    fn any_task(&mut self) -> TaskId {
        let ids: Vec<_> = self.feature.graph.iter().map(|task| task.spec.id.clone()).collect();
        self.rng.choice(ids).unwrap_or("none".into())
    }

    /// Looks at a feature that is waiting.
    pub fn attend(&mut self) {
        match self.rng.u8(0..10) {
            0 | 1 => self.meddle(),
            2..7 if !self.feature.inbox.is_empty() => self.reply_somehow(),
            _ => {
                self.help_along();
            }
        }
    }

    /// Takes the recommended next step, and says whether there was one.
    pub fn help_along(&mut self) -> bool {
        let (halt, item) =
            (self.commons.inbox.iter().next().cloned(), self.feature.inbox.iter().next().cloned());
        if let Some(halt) = halt {
            self.tell_commons(commons::Input::Reply { item: halt.number, reply: Reply::Approve });
        } else if self.feature.standing == Standing::Paused {
            self.must(Input::Resume);
        } else if let Some(item) = item {
            let reply = match &item.need {
                Need::Stuck { cause: Cause::Secret } => choosing(Remedy::Waive, ""),
                Need::Stuck { cause } => {
                    choosing(cause.remedies(&self.feature.in_lane(item.lane))[0], &self.words())
                }
                _ => Reply::Approve,
            };
            self.reply(&item, reply).unwrap_or_else(|refusal| panic!("Progress: refused with `{refusal}`"));
        } else if self.feature.following.stack.is_some() && !self.feature.is_over() {
            self.must(Input::StackEnded { merged: true });
        } else if self.feature.phase == Phase::Published && !self.feature.is_over() {
            self.must(Input::Merge);
        } else if self.feature.is_dormant() && self.has_worktrees() {
            self.must(Input::RemoveWorktree);
        } else {
            return false;
        }
        true
    }

    pub fn has_worktrees(&self) -> bool {
        self.feature.workspace.exists() || self.feature.lanes.values().any(|lane| lane.workspace.exists())
    }

    fn reply_somehow(&mut self) {
        let items: Vec<_> = self.feature.inbox.iter().cloned().collect();
        let Some(item) = self.rng.choice(items) else { return };
        let words = self.words();
        let reply = match (&item.need, self.rng.u8(0..5)) {
            (Need::Stuck { cause }, _) => {
                let remedies = cause.remedies(&self.feature.in_lane(item.lane)).into_iter();
                let remedies: Vec<_> =
                    remedies.filter(|&one| one != Remedy::Cancel || self.rng.u8(0..5) == 0).collect();
                choosing(self.rng.choice(remedies).unwrap(), &words)
            }
            (_, 0) => Reply::reject(words),
            (_, 1 | 2) => answer(&[&words]),
            (_, 3) => Reply::Edit {
                text: self.feature.editable(self.feature.phase).map_or(words, |editable| editable.text),
            },
            _ => Reply::Approve,
        };
        if let Err(refusal) = self.reply(&item, reply) {
            assert!(refusal.hint.is_some(), "`{refusal}` gives no hint.");
        }
    }

    fn reply(&mut self, item: &Item, reply: Reply) -> Result<(), Refusal> {
        let events = self.decide(Input::Reply { item: item.number, reply: reply.clone() })?;
        self.auditor.on_reply(item, &reply);
        self.commit(events);
        assert!(
            self.decide(Input::Reply { item: item.number, reply }).is_err(),
            "Once only: answered twice."
        );
        Ok(())
    }

    fn tell(&mut self) {
        let words = self.words();
        if let Ok(events) = self.decide(Input::Tell(words.clone())) {
            self.auditor.on_words(words);
            self.commit(events);
        }
    }

    fn edit_by_hand(&mut self, lane: Option<LaneId>) {
        self.repository.edit(self.rng.usize(API..=LOCK_FILE));
        if self.rng.u8(0..4) == 0 {
            self.repository.commit_by_hand();
        }
        // An edit under a running job, or one that is about to be undone, is only kept in a checkpoint.
        // So is one in a lane whose task is on its way out, or that has none.
        let (feature, mut runners) =
            (self.feature.in_lane(lane), self.runners.iter().filter(|runner| runner.lane == lane));
        let has_task = feature.effort.as_ref().is_some_and(|effort| {
            effort.verification().is_none_or(|verification| verification.waiting_to_land.is_none())
        });
        let undisturbed = runners.all(|runner| runner.is_queued() && runner.work.concern().is_none())
            && feature.workspace.unsettled != Some(Settling::Restore)
            && (lane.is_none() || has_task);
        if undisturbed && self.repository.worktree.is_some() {
            self.auditor.on_hand_edit(lane);
        }
    }

    /// A request may well be refused.
    fn request(&mut self, input: Input) {
        if let Ok(events) = self.decide(input) {
            self.commit(events);
        }
    }

    /// Words that nobody else has said, so that they can be traced.
    fn words(&self) -> String {
        format!("<words {}>", self.log.len())
    }
}
