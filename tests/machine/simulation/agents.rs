//! Agents that lie, dawdle, ask, overspend and go round in circles.

use super::scenario::{self, Trouble};
use super::world::World;
use crate::fixtures::*;
use crate::repository::{API, GUARDED, LOCK_FILE, SECRET, TEST, WEB};

impl World {
    /// What an agent reports while it works. Many say nothing of their cost, so no budget stops them.
    pub fn agent_chatter(&mut self, job: JobId) -> Vec<Report> {
        let mut reports = Vec::new();
        if self.rng.bool() {
            reports.push(Report::Conversation { id: conversation_of(job) });
        }
        if self.rng.u8(0..10) == 0 {
            reports.push(Report::Note { text: "Half way.".into() });
        }
        if self.befalls(Trouble::Spendthrift) {
            let dollars = self.rng.u64(2..12);
            self.auditor.on_spending(Usd::dollars(dollars));
            reports.extend([usage(Usd::dollars(1)), usage(Usd::dollars(dollars))]);
        } else if self.befalls(Trouble::Unpriced) {
            let tokens = Tokens { input: self.rng.u64(1..10), ..Tokens::default() };
            reports.push(Report::Usage(tokens.at(None)));
        }
        reports
    }

    pub fn agent_turn(&mut self, role: Role, spec: &Feature) -> Ending {
        if self.befalls(Trouble::Unavailable) {
            let logged_out = Unavailable::LoggedOut { message: "Log in.".into() };
            let limit = Unavailable::UsageLimit { resets_at: None };
            return Ending::Unavailable { why: if self.rng.u8(0..4) == 0 { logged_out } else { limit } };
        }
        if role.writes() {
            self.edit_as_agent();
            self.while_implementing();
        }
        if self.befalls(Trouble::Silent) {
            return Ending::Undelivered;
        }
        if self.befalls(Trouble::Questions) {
            return asked();
        }
        if role == Role::Qa && self.befalls(Trouble::RedSetup) {
            return exited(1);
        }
        submitted(match role {
            Role::Learn if self.rng.bool() => {
                let condensed = vec![Condensed { lessons: vec![1], text: None }];
                Submission::Knowledge(Knowledge {
                    documents: [("index".into(), "Index.".into())].into(),
                    condensed,
                })
            }
            Role::Inquire => Submission::Inquiry(inquiry(self.rng.u8(0..3) == 0)),
            Role::Plan => Submission::Plan(self.agent_plan(spec)),
            Role::Implement => Submission::Work(self.agent_handoff(spec)),
            Role::Critic | Role::Review | Role::ReviewTask | Role::Qa if self.befalls(Trouble::Rejection) => {
                let severity =
                    *self.rng.choice(&[Severity::Blocker, Severity::Major, Severity::Minor]).unwrap();
                Submission::Review(review(Verdict::Changes, &[severity]))
            }
            _ => good_work(role),
        })
    }

    fn agent_plan(&mut self, spec: &Feature) -> Plan {
        let contract = spec.contract(Role::Plan);
        let part = if contract.continues {
            plan(vec![task(&spec.graph.fresh_id("part").0)])
        } else {
            scenario::any_plan(&mut self.rng)
        };
        Plan { more: contract.may_continue && self.rng.u8(0..6) == 0, ..part }
    }

    fn edit_as_agent(&mut self) {
        if self.rng.bool() {
            self.repository.write(SECRET, 'a');
        }
        for (trouble, file) in
            [(Trouble::Tests, TEST), (Trouble::Secrets, SECRET), (Trouble::Guarded, GUARDED)]
        {
            if self.befalls(trouble) {
                self.repository.edit(file);
            }
        }
        if self.befalls(Trouble::Idle) {
            return;
        }
        if self.befalls(Trouble::Circling) {
            return self.repository.write(API, if self.rng.bool() { 'a' } else { 'b' });
        }
        self.repository.edit(*self.rng.choice(&[API, API, WEB, WEB, LOCK_FILE]).unwrap());
        if self.rng.u8(0..8) == 0 {
            self.repository.commit_by_hand();
        }
    }

    fn agent_handoff(&mut self, spec: &Feature) -> Handoff {
        let mut handoff = handoff(if self.befalls(Trouble::Unfinished) {
            WorkStatus::Continue
        } else if self.befalls(Trouble::Blocked) {
            WorkStatus::Blocked
        } else {
            WorkStatus::Done
        });
        // The runner's contract refuses more.
        let may_add = spec.graph.count_from(TaskSource::Agent) < spec.settings.limits.new_tasks as usize;
        if may_add && self.befalls(Trouble::MoreTasks) {
            let id = spec.graph.fresh_id("more");
            let check = self.rng.bool().then(|| format!("test {id}"));
            handoff.new_tasks.push(TaskSpec { check, ..task(&id.0) });
        }
        handoff
    }
}

pub fn conversation_of(job: JobId) -> String {
    format!("conversation-{job}")
}
