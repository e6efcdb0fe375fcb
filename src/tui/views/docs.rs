//! A feature's documents.

use ratatui::layout::Rect;

use super::picker::Picker;
use super::{Outcome, Scene, View};
use crate::api::FeatureView;
use crate::tui::app::{Effect, Paper};
use crate::tui::cache::Query;
use crate::tui::keys::{Action, Change};
use crate::tui::paint::*;

#[derive(Default)]
pub struct Docs {
    chosen: Option<String>,
    prose: Prose,
    picker: Picker,
}

impl Docs {
    /// The chosen document, or else the plan, or else the latest.
    fn shown(&self, feature: &FeatureView) -> Option<usize> {
        let wanted = self.chosen.as_deref().unwrap_or("plan");
        feature.documents.iter().position(|name| name == wanted).or(feature.documents.len().checked_sub(1))
    }
}

impl View for Docs {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        Some(Query::Document(feature.summary.id, feature.documents[self.shown(feature)?].clone()))
    }

    fn offers(&self, action: Action, feature: &FeatureView) -> bool {
        let name = self.shown(feature).map(|shown| feature.documents[shown].as_str());
        let has_an_author =
            name.is_some() && feature.summary.phases.iter().any(|phase| phase.document_name() == name);
        action != Action::Ask(Change::Edit) || has_an_author && !feature.summary.is_over()
    }

    fn change(&mut self, _: Change, feature: &FeatureView) -> Outcome {
        let Some(name) = self.shown(feature).map(|shown| feature.documents[shown].clone()) else {
            return Outcome::Nothing;
        };
        self.chosen = Some(name.clone());
        Outcome::Do(Effect::Draft(Paper::Document(feature.summary.id, name)))
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let Some(shown) = self.shown(scene.feature) else { return };
        let names = &scene.feature.documents;
        let picked = action.picks(shown, names.len());
        self.chosen = Some(names[picked.unwrap_or(shown)].clone());
        match action {
            Action::Move(motion) => self.prose.pager.scroll(motion),
            _ if picked.is_some() => self.prose = Prose::default(),
            _ => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let (Some(shown), Some(query)) = (self.shown(scene.feature), self.wants(scene.feature)) else {
            return canvas.remark(area, "There are no documents yet.");
        };
        let names = &scene.feature.documents;
        self.picker.draw(canvas, &mut area, (shown, names.len()), |_, index| {
            (vec![span(&names[index], PLAIN)], vec![])
        });
        if let Some(markdown) = canvas.loaded(area, scene.cache.text(&query)) {
            self.prose.draw(canvas, area, markdown);
        }
    }
}
