//! Critics and reviewers that work side by side, each with a concern of its own.

use super::*;

const CRITICS: &[Concern] = &[Concern::Structure, Concern::Scope, Concern::Testing, Concern::Security];
const REVIEWERS: &[Concern] = &[Concern::Behaviour, Concern::Testing, Concern::Security];

impl Draft {
    /// Calls whichever members have yet to give a verdict, or gives the panel's once all have.
    pub fn convene(&mut self, role: Role) -> Option<Review> {
        let concerns = if role == Role::Critic { CRITICS } else { REVIEWERS };
        let verdict = |concern: &Concern| Some((*concern, self.seats.get(concern)?.verdict.clone()?));
        if let Some(verdicts) = concerns.iter().map(verdict).collect::<Option<Vec<_>>>() {
            return Some(combined(&verdicts));
        }
        let absent: Vec<_> = concerns.iter().copied().filter(|concern| verdict(concern).is_none()).collect();
        // No member can tell a person's edits from another member's, so those are looked for beforehand.
        if !self.has_just_saved() {
            self.emit(Fact::WorktreeUnsettled { needs: Settling::Save });
            return None;
        }
        absent.into_iter().for_each(|concern| self.seat_agent(role, Some(concern)));
        None
    }

    /// This happens even in a pause, or the edits that people pause to make would be undone with the panel's.
    pub fn on_member_ended(&mut self) {
        if !self.is_busy() && self.workspace.exists() {
            self.emit(Fact::WorktreeUnsettled { needs: Settling::Restore });
            self.open_job(Work::Settle { how: Settling::Restore });
        }
    }

    /// After any wait, such as for a larger budget, there may be new edits.
    fn has_just_saved(&self) -> bool {
        self.has_emitted(&Fact::WorktreeSettled)
            && self
                .jobs
                .iter()
                .rfind(|job| job.lane.is_none())
                .is_some_and(|job| job.work == Work::Settle { how: Settling::Save })
    }
}

/// One objection is enough, and one member's doubt about a criterion or a test outweighs the others.
fn combined(verdicts: &[(Concern, Arc<Review>)]) -> Review {
    let objects = verdicts.iter().any(|(_, review)| review.blocks());
    let summaries = verdicts.iter().map(|(concern, review)| format!("**{concern}:** {}", review.summary));
    let mut all = Review {
        verdict: if objects { Verdict::Changes } else { Verdict::Approve },
        summary: markdown::join(summaries),
        findings: vec![],
        criteria: vec![],
        test_changes: vec![],
    };
    for (concern, review) in verdicts {
        // Beside another's minor findings, an objection in the summary alone would count for nothing.
        let bare = (review.blocks() && review.findings.is_empty()).then(|| Finding {
            severity: Severity::Major,
            title: format!("An objection about {concern}"),
            detail: review.summary.clone(),
            path: None,
            line: None,
            repeats: None,
        });
        let same = |one: &Finding, other: &Finding| (&one.title, &one.path) == (&other.title, &other.path);
        gather(&mut all.findings, review.findings.iter().chain(&bare), same, Finding::blocks);
        gather(&mut all.criteria, &review.criteria, |one, other| one.number == other.number, |it| !it.met);
        gather(
            &mut all.test_changes,
            &review.test_changes,
            |one, other| one.path == other.path,
            |it| !it.justified,
        );
    }
    all
}

/// Adds `more` to `all`. Of two that are the `same`, the first stands unless only the second `objects`.
fn gather<'a, T: Clone + 'a>(
    all: &mut Vec<T>,
    more: impl IntoIterator<Item = &'a T>,
    same: impl Fn(&T, &T) -> bool,
    objects: impl Fn(&T) -> bool,
) {
    for new in more {
        match all.iter_mut().find(|known| same(known, new)) {
            Some(known) if objects(new) && !objects(known) => *known = new.clone(),
            Some(_) => {}
            None => all.push(new.clone()),
        }
    }
}
