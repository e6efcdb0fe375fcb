//! What the inbox tab shows when nothing is asked: where the work went, and what stands behind it.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{Scene, View};
use crate::api::{FeatureSummary, FeatureView};
use crate::lifecycle::markdown::{NO_CHECKS, code, join};
use crate::lifecycle::{DiffStat, Phase, Publication, Status, Usd};
use crate::tui::cache::Query;
use crate::tui::keys::Action;
use crate::tui::paint::*;

const EVIDENCE: &str = "evidence";

#[derive(Default)]
pub struct Overview(Prose);

impl View for Overview {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        let exists = is_at_rest(&feature.summary) && feature.documents.iter().any(|name| name == EVIDENCE);
        exists.then(|| Query::Document(feature.summary.id, EVIDENCE.to_owned()))
    }

    fn act(&mut self, action: Action, _: &Scene) {
        if let Action::Move(motion) = action {
            self.0.pager.scroll(motion);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let feature = &scene.feature.summary;
        if !is_at_rest(feature) {
            return canvas.remark(area, "This feature needs nothing from you.");
        }
        let evidence = self.wants(scene.feature).and_then(|query| scene.cache.text(&query).ready());
        let unchecked = if feature.has_checks { "" } else { NO_CHECKS };
        let markdown = join([headline(feature), evidence.map_or(unchecked, String::as_str).to_owned()]);
        self.0.draw(canvas, area, &markdown);
    }
}

/// Whether nothing more happens to the feature unless a person asks for it.
pub fn is_at_rest(feature: &FeatureSummary) -> bool {
    let published = feature.phase == Phase::Published && feature.status == Status::Idle;
    published || feature.phase == Phase::Done || feature.status == Status::Cancelled
}

pub fn size_of_change(DiffStat { added, removed, .. }: DiffStat) -> Vec<Span<'static>> {
    vec![Span::styled(format!("+{added}"), GOOD), Span::styled(format!(" −{removed}"), BAD)]
}

/// What follows a cost, to set it against its budget.
pub fn out_of(budget: Usd) -> Span<'static> {
    Span::styled(format!(" of {}", budget.to_string().trim_end_matches(".00")), QUIET)
}

fn headline(feature: &FeatureSummary) -> String {
    let branch = code(feature.branch.as_deref().unwrap_or_default());
    let base = feature.base_branch.as_deref().map_or("its base".to_owned(), code);
    let merge = match feature.stacked_on {
        Some(below) => format!("It can be merged once feature {below} is."),
        None => format!("Press `m` to merge it into {base}."),
    };
    match (&feature.publication, feature.phase) {
        _ if feature.status == Status::Cancelled => "**Cancelled.**".to_owned(),
        (Some(Publication::PullRequest { number, url }), Phase::Done) if feature.was_closed() => {
            format!("**Closed** without a merge: pull request #{number} at {}.", code(url))
        }
        (_, Phase::Done) => format!("**Merged** into {base}."),
        (Some(Publication::PullRequest { number, url }), _) => {
            format!("**Pull request #{number}** is at {}. {merge}", code(url))
        }
        (Some(Publication::Remote { remote }), _) => format!("**Pushed** to {} as {branch}.", code(remote)),
        (Some(Publication::Local) | None, _) => {
            format!("**Ready** on {branch}. {merge}")
        }
    }
}
