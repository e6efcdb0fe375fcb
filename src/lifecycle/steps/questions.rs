//! An agent's questions and permission requests.

use super::*;

/// Under `auto`, a conversation that is still asking after this many rounds gets a person after all.
const MOST_ASSUMED_ROUNDS: u32 = 10;

impl Draft {
    pub fn on_questions(&mut self, role: Role, questions: Vec<Question>) {
        if self.settings.auto && self.thread_of(self.seat).assumed_rounds < MOST_ASSUMED_ROUNDS {
            let answers = questions.iter().map(|question| question.recommended()).collect();
            self.record_answers(role, &questions, answers, Decider::Machine);
        } else {
            self.open_item(Need::Questions { role, concern: self.seat, questions });
        }
    }

    pub fn record_answers(&mut self, role: Role, questions: &[Question], answers: Vec<String>, by: Decider) {
        let answers = pair(role, questions, answers, by);
        self.emit(Fact::Answered { answers: answers.clone() });
        self.emit(Fact::Cued { cue: Cue::Answers { answers } });
    }

    pub fn offer_shortcut(&mut self) {
        if self.settings.auto {
            self.choose_shortcut(Question::shortcut().recommended(), Decider::Machine);
        } else {
            self.open_item(Need::Shortcut);
        }
    }

    /// Anything but the offer itself takes the longer way, where the planner reads the answer.
    pub fn choose_shortcut(&mut self, answer: String, by: Decider) {
        let question = Question::shortcut();
        self.emit(Fact::ShortcutChosen { taken: answer == question.recommended() });
        self.emit(Fact::Answered { answers: pair(Role::Inquire, &[question], vec![answer], by) });
    }

    pub fn on_permission_asked(&mut self, job: &Job, request: u32, permission: Permission) {
        let asker = Asker::Job { job: job.id, request };
        let answered = job.controls.iter().any(|control| {
            matches!(control, Control::Permit { request: one } | Control::Deny { request: one, .. } if *one == request)
        });
        if !answered && job.work.role() == Some(Role::Learn) {
            let reason = "Nobody is there to ask. Do without it.".to_owned();
            self.control(job.id, Control::Deny { request, reason });
        } else if !answered && !self.inbox.iter().any(|item| item.need.asker() == Some(&asker)) {
            self.open_item(Need::Permission { permission, asker });
        }
    }

    /// The conversation is cued even while its job lives, as the job may end before it hears.
    pub fn decide_permission(&mut self, permission: Permission, asker: Asker, denial: Option<String>) {
        if let Asker::Job { job, .. } = asker {
            self.seat = self.jobs.get(job).and_then(|job| job.work.concern());
        }
        match (asker, denial) {
            (Asker::Check { .. }, None) => self.emit(Fact::CheckApproved { command: permission.detail }),
            (Asker::Check { .. }, Some(_)) => self.replace_task_checks(&permission.detail, None),
            (Asker::Job { job, request }, None) => {
                self.emit(Fact::Granted { permission: permission.clone() });
                self.emit(Fact::Cued { cue: Cue::Permitted { permission } });
                self.control(job, Control::Permit { request });
            }
            (Asker::Job { job, request }, Some(reason)) => {
                self.emit(Fact::Cued { cue: Cue::Denied { permission, reason: reason.clone() } });
                self.control(job, Control::Deny { request, reason });
            }
        }
    }

    /// Replaces `command` wherever it is a task's check.
    pub fn replace_task_checks(&mut self, command: &str, check: Option<String>) {
        let owners = self.graph.iter().filter(|task| task.spec.check.as_deref() == Some(command));
        for task in owners.map(|task| task.spec.id.clone()).collect::<Vec<_>>() {
            self.emit(Fact::TaskCheckChanged { task, check: check.clone() });
        }
    }
}

fn pair(role: Role, questions: &[Question], answers: Vec<String>, by: Decider) -> Vec<Answer> {
    let assumed = by == Decider::Machine;
    let pairs = questions.iter().zip(answers);
    pairs
        .map(|(question, answer)| Answer {
            role,
            question: question.text.clone(),
            context: question.context.clone(),
            answer,
            assumed,
        })
        .collect()
}
