//! Choosing where a feature goes back to. It says what that costs, and so is its own confirmation.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::api::{FeatureSummary, Steering, TaskView};
use crate::lifecycle::{FeatureId, Phase, Status, Waypoint};
use crate::tui::app::Command;
use crate::tui::keys::Action;
use crate::tui::paint::*;

const WIDTH: u16 = 68;
const CONSEQUENCE: &str = "Its agents are stopped, and all that came after is done again. The work as it is \
                           now is saved first, so the rewind can be undone. Money spent stays spent.";

pub struct Rewind {
    feature: FeatureId,
    title: String,
    /// Where it can go, and what each place is called.
    stops: Vec<(Waypoint, String)>,
    marked: usize,
    pause: bool,
    /// A rewind does not resume a feature, so then there is no choice.
    is_paused: bool,
}

impl Rewind {
    pub fn to_a_phase(feature: &FeatureSummary) -> Self {
        let reached = feature.phases.iter().filter(|phase| **phase <= feature.phase.min(Phase::Publishing));
        let stop = |&phase: &Phase| (Waypoint::Phase(phase), format!("The start of {phase}"));
        Self::new(feature, reached.map(stop).collect())
    }

    pub fn to_task(feature: &FeatureSummary, task: &TaskView) -> Self {
        let name = format!("Just before task {}: {}", task.id, task.title);
        Self::new(feature, vec![(Waypoint::Task(task.id.clone()), name)])
    }

    fn new(feature: &FeatureSummary, stops: Vec<(Waypoint, String)>) -> Self {
        let (title, is_paused) =
            (format!("Rewind {} {}?", feature.id, feature.title), feature.status == Status::Paused);
        Self {
            feature: feature.id,
            title,
            marked: stops.len().saturating_sub(1),
            stops,
            pause: is_paused,
            is_paused,
        }
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => self.marked = motion.apply(self.marked, self.stops.len(), 1),
            Action::Point(row) if row < self.stops.len() => self.marked = row,
            Action::Toggle => self.pause = self.is_paused || !self.pause,
            _ => {}
        }
    }

    pub fn command(&self) -> Option<Command> {
        let (to, _) = self.stops.get(self.marked)?;
        Some(Command::Steer(self.feature, Steering::Rewind { to: to.clone(), pause: self.pause }))
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let consequence = paragraph(CONSEQUENCE, PLAIN, WIDTH.min(screen.width.saturating_sub(4)).into());
        let mut area = canvas.dialog(screen, &self.title, WIDTH, self.stops.len() + consequence.len() + 3);
        for (index, (_, name)) in self.stops.iter().enumerate() {
            let (row, marked) = (take_top(&mut area, 1), index == self.marked);
            canvas.line(row, vec![marker(marked), span(name, if marked { STRONG } else { PLAIN })]);
            canvas.targets.push((row, Action::Point(index)));
        }
        take_top(&mut area, 1);
        let words = match self.is_paused {
            true => "Stay paused there",
            false => "Pause there, to edit documents and tasks first",
        };
        let row = take_top(&mut area, 1);
        canvas.line(row, Line::from(vec![marker(false), checkbox(self.pause), Span::raw(words)]));
        canvas.targets.push((row, Action::Toggle));
        canvas.rule(take_top(&mut area, 1), "");
        canvas.lines(area, consequence);
    }
}
