//! What critics, reviewers and QA are told. None of it is an implementer's account of its own work, but
//! for the claim that nothing needed changing.

use super::briefing::{Briefing, DOCUMENT_BYTES};
use crate::job::Material;
use crate::lifecycle::markdown::{self, bullets, code, numbered};
use crate::lifecycle::payload::Review;
use crate::lifecycle::*;

impl<'a> Briefing<'a> {
    pub(super) fn criticising(&mut self) {
        let feature = self.feature;
        self.planning();
        self.document("plan", feature.document("plan").unwrap_or_default());
        let earlier = feature.documents.critiques.last().map(|critique| markdown::objections(critique, &[]));
        self.document("earlier_findings", earlier.unwrap_or_default());
    }

    pub(super) fn task_review(&mut self) {
        let Some(task) = self.feature.active_task() else { return };
        self.task(task);
        let conflict = self.feature.effort.as_ref().and_then(Effort::conflict);
        self.list(
            "conflicted",
            bullets(conflict.iter().flat_map(|(_, it)| &it.paths).map(|path| code(path))),
        );
        self.judging(Role::ReviewTask, &self.feature.head);
    }

    pub(super) fn final_review(&mut self) {
        self.whole_feature();
        self.judging(Role::Review, &self.feature.base);
    }

    pub(super) fn trial(&mut self) {
        let feature = self.feature;
        self.set("port", feature.port());
        self.set("served", feature.settings.serve.is_some());
        self.set("task", "");
        self.whole_feature();
        if let Some(task) = feature.active_task() {
            self.task(task);
        }
        self.judging(Role::Qa, if feature.effort.is_some() { &feature.head } else { &feature.base });
    }

    fn whole_feature(&mut self) {
        let feature = self.feature;
        self.request();
        self.document("criteria", numbered(&feature.documents.criteria()));
        let dropped = feature.graph.iter().filter(|task| task.state == TaskState::Dropped);
        self.list("dropped", bullets(dropped.map(|task| task.spec.title.clone())));
    }

    fn judging(&mut self, role: Role, parent: &Revision) {
        let feature = self.feature;
        self.background();
        self.change(parent);
        self.document("flags", markdown::flags(&feature.flags()));
        self.list("idle_checks", bullets(feature.idle_checks()));
        self.list("overruled", markdown::ledger(feature.findings.with(FindingState::Overruled)));

        let last = self.last_round(role);
        let open = feature.findings_before(role).filter(|entry| entry.finding.blocks());
        // The ledger has the findings. A round can also have objected to a criterion or a test.
        let rest = last.map(|(review, _)| Review { findings: vec![], ..review.clone() });
        let rest = rest
            .filter(Review::blocks)
            .map(|review| markdown::objections(&review, &feature.documents.criteria()));
        self.bounded(
            "earlier_findings",
            markdown::join([rest.unwrap_or_default(), markdown::ledger(open)]),
            DOCUMENT_BYTES / 2,
        );
        let since = last.map(|(_, reviewed)| {
            let (from, to) = (reviewed.commit.clone(), feature.tip().commit.clone());
            self.file("since-last-review.diff", Material::Diff { from, to })
        });
        self.set("changes_since", since.unwrap_or_default());

        // With no diff to read, the claim that none was needed is what there is to review.
        let unchanged = [parent]
            .into_iter()
            .chain(last.map(|(_, reviewed)| reviewed))
            .any(|it| it.tree == feature.tip().tree);
        let handoff = feature.last_handoff.as_ref().filter(|_| unchanged);
        self.document("claim", handoff.map(|handoff| handoff.summary.clone()).unwrap_or_default());
    }

    /// What `role` last said of this task, or of the feature on this base, and the commit that it read.
    fn last_round(&self, role: Role) -> Option<(&'a Review, &'a Revision)> {
        let feature = self.feature;
        match &feature.effort {
            Some(effort) => effort
                .rejections
                .iter()
                .rfind(|it| it.by == role)
                .map(|it| (&*it.review, &it.of.commit.revision)),
            None => {
                let last = feature
                    .evidence
                    .reviews
                    .iter()
                    .rfind(|it| it.by == role && it.base == feature.base.commit);
                last.map(|it| (&*it.review, &it.head))
            }
        }
    }
}
