//! Switching the gates of a running feature.

use std::collections::BTreeSet;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::lifecycle::{FeatureId, Gate};
use crate::tui::app::Command;
use crate::tui::cache::{Cache, Query};
use crate::tui::keys::Action;
use crate::tui::paint::*;

pub struct Switches {
    feature: FeatureId,
    switched: BTreeSet<Gate>,
    marked: usize,
}

impl Switches {
    pub fn new(feature: FeatureId) -> Self {
        Self { feature, switched: BTreeSet::new(), marked: 0 }
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => self.marked = motion.apply(self.marked, Gate::SWITCHABLE.len(), 1),
            Action::Toggle => {
                self.switched = &self.switched ^ &BTreeSet::from([Gate::SWITCHABLE[self.marked]])
            }
            Action::Point(row) if row < Gate::SWITCHABLE.len() => {
                self.marked = row;
                self.act(Action::Toggle);
            }
            _ => {}
        }
    }

    pub fn command(&self, cache: &Cache) -> Option<Command> {
        let gates = &cache.feature(&Query::Feature(self.feature)).ready()?.gates ^ &self.switched;
        let names: Vec<_> = gates.iter().map(Gate::to_string).collect();
        Some(Command::Set(self.feature, "gates", names.join(",")))
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect, cache: &Cache) {
        let title = format!("Where feature {} waits for you", self.feature);
        let mut area = canvas.dialog(screen, &title, 60, Gate::SWITCHABLE.len() + 2);
        let Some(feature) = canvas.loaded(area, cache.feature(&Query::Feature(self.feature))) else { return };
        let note = match feature.auto {
            true => Span::styled("It runs unattended, so it passes even those that are on.", CAUTION),
            false => Span::styled("Switching off a gate that it waits at lets it go on.", QUIET),
        };
        canvas.line(take_bottom(&mut area, 1), note);
        let gates = &feature.gates ^ &self.switched;
        for (index, (row, gate)) in area.rows().zip(Gate::SWITCHABLE).enumerate() {
            let name = Span::raw(format!("{:10}", gate.to_string()));
            canvas.line(
                row,
                Line::from(vec![
                    marker(index == self.marked),
                    checkbox(gates.contains(&gate)),
                    name,
                    Span::styled(moment(gate), QUIET),
                ]),
            );
            canvas.targets.push((row, Action::Point(index)));
        }
    }
}

fn moment(gate: Gate) -> &'static str {
    match gate {
        Gate::Inquiry => "after the brief",
        Gate::Research => "after the research",
        Gate::Design => "after the design",
        Gate::Plan => "before any code is written",
        Gate::Task => "after each task",
        Gate::Publish => "before the branch is published",
        Gate::Paths => "when an agent changes a guarded path",
    }
}
