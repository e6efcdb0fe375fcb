//! Learning the repository. The feature can do without, so nothing here waits, asks or gets stuck.

use super::*;

/// The first turn, and one more after a crash or a reminder.
const MOST_TURNS: usize = 2;

impl Draft {
    pub fn learn(&mut self) {
        let turns = self.jobs.iter().filter(|job| job.work.role() == Some(Role::Learn) && !job.is_stopping());
        if turns.count() < MOST_TURNS && self.settings.learn && self.spent_budget().is_none() {
            self.call_agent(Role::Learn);
        } else {
            self.end_learning(Learned::Nothing);
        }
    }

    pub fn on_learner_ended(&mut self, ending: Ending) {
        match ending {
            Ending::Delivered { delivery: Delivery::Submission(Submission::Knowledge(knowledge)) } => {
                if !knowledge.condensed.is_empty() {
                    self.emit(Fact::LessonsCondensed { condensed: knowledge.condensed });
                }
                self.end_learning(Learned::Itself);
            }
            Ending::Delivered { .. } | Ending::Undelivered => self.emit(Fact::Cued { cue: Cue::Reminder }),
            Ending::OutOfBudget | Ending::Unavailable { .. } | Ending::Obstructed { .. } => {
                self.end_learning(Learned::Nothing)
            }
            _ => {}
        }
    }

    /// Closes a learner's job that has not begun.
    pub fn spare_learner(&mut self, job: JobId, learned: Learned) {
        let is_waiting =
            |job: &Job| job.status() == JobStatus::Queued && job.work.role() == Some(Role::Learn);
        if self.jobs.get(job).is_some_and(is_waiting) {
            self.emit(Fact::JobClosed { job, status: JobStatus::Stopped, summary: "skipped".to_owned() });
            self.end_learning(learned);
        }
    }

    fn end_learning(&mut self, learned: Learned) {
        self.emit(Fact::LearningEnded { learned });
        self.enter(Phase::Inquiring);
    }
}
