//! What a person can do to a feature at any time.

use std::collections::BTreeSet;

use super::*;

impl Draft {
    pub fn pause(&mut self) -> Result<(), Refusal> {
        self.refuse_if_over("pause")?;
        if self.standing == Standing::Going {
            self.emit(Fact::Paused);
            self.stop(|_| true);
        }
        Ok(())
    }

    pub fn resume(&mut self) -> Result<(), Refusal> {
        self.refuse_if_over("resume")?;
        if self.standing != Standing::Paused {
            return Ok(());
        }
        self.emit(Fact::Resumed);
        // People pause in order to edit.
        self.everywhere(Self::save_edits);
        Ok(())
    }

    pub fn cancel(&mut self) -> Result<(), Refusal> {
        if self.standing == Standing::Cancelled {
            return Ok(());
        }
        self.refuse_if_over("cancel")?;
        self.emit(Fact::Cancelled);
        self.everywhere(|draft| draft.withdraw_items(|_| true));
        self.stop(|_| true);
        Ok(())
    }

    /// Later prompts carry the words too, so they are not lost on an agent that cannot hear them now.
    pub fn tell(&mut self, text: String) -> Result<(), Refusal> {
        self.refuse_if_over("tell")?;
        check_words(&text)?;
        self.emit(Fact::Told { text: text.clone() });
        // Advice for one lane's task is no news for the others, and the learner is not told of the feature.
        let hears = |job: &&Job| {
            job.work.role().is_some_and(|role| role != Role::Learn)
                && (self.lane.is_none() || job.lane == self.lane)
        };
        let agents: Vec<_> = self.jobs.open_ones().filter(hears).map(|job| job.id).collect();
        for job in agents {
            self.control(job, Control::Tell { text: text.clone() });
        }
        Ok(())
    }

    pub fn configure(&mut self, settings: Arc<Settings>) -> Result<(), Refusal> {
        self.refuse_if_over("change")?;
        self.emit(Fact::SettingsChanged { settings: settings.clone() });
        let spent = self.spent_budget();
        let is_moot = |need: &Need| match need {
            Need::Gate { gate } => !settings.stops_at(*gate),
            Need::Stuck { cause: cause @ (Cause::Budget | Cause::Tokens) } => spent.as_ref() != Some(cause),
            _ => false,
        };
        self.everywhere(|draft| draft.withdraw_items(is_moot));
        // A job that has not begun is opened again, with whichever agent the role now has.
        self.stop(|job| match &job.work {
            Work::Agent { role, agent, .. } => {
                job.started_at.is_none() && *agent != settings.agent_for(*role)
            }
            _ => false,
        });
        Ok(())
    }

    pub fn on_predecessor_ended(&mut self, published: bool) {
        match self.waits_for {
            Some(_) if published => self.emit(Fact::Released),
            Some(feature) => self.get_stuck(Cause::PredecessorCancelled { feature }),
            None => {}
        }
    }

    /// Gives a waiting job to the first agent that is free: the role's own, and then each fallback.
    pub fn on_agent_held(&mut self, id: JobId, held: &BTreeSet<String>) {
        let waiting = self.jobs.get(id).filter(|job| job.status() == JobStatus::Queued).map(|job| &job.work);
        let Some(Work::Agent { role, agent: present, .. }) = waiting else { return };
        let free = self.settings.candidates_for(*role).find(|agent| !held.contains(&agent.name));
        match free {
            _ if !held.contains(&present.name) => {}
            Some(agent) => self.emit(Fact::JobReassigned { job: id, agent }),
            None => self.spare_learner(id, Learned::Nothing),
        }
    }

    pub fn control(&mut self, job: JobId, control: Control) {
        if self.jobs.is_open(job) {
            self.emit(Fact::JobControlled { job, control });
        }
    }

    /// Putting the worktree back is short, and has to be over before a person edits it.
    pub fn stop(&mut self, which: impl Fn(&Job) -> bool) {
        let stoppable = |job: &&Job| {
            which(job) && !job.is_stopping() && job.work != Work::Settle { how: Settling::Restore }
        };
        for job in self.jobs.open_ones().filter(stoppable).map(|job| job.id).collect::<Vec<_>>() {
            self.control(job, Control::Stop);
        }
    }

    pub fn refuse_if_over(&self, verb: &str) -> Result<(), Refusal> {
        if !self.is_over() {
            return Ok(());
        }
        let state = match self.phase {
            Phase::Done if self.was_closed() => "was closed",
            Phase::Done => "is merged",
            _ => "was cancelled",
        };
        Err(Refusal::new(format!("Cannot {verb} feature {}: it {state}.", self.id()))
            .hint("Start another with `cogway new`."))
    }
}

/// Refuses a person's text if there is none, or far too much.
pub fn check_words(text: &str) -> Result<(), Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::new("The text is empty.").hint("Say what the agent should know."));
    }
    if text.len() > MAX_REQUEST_BYTES {
        return Err(Refusal::new(format!("The text is longer than {MAX_REQUEST_BYTES} bytes."))
            .hint("Put it in a file, and name the file."));
    }
    Ok(())
}
