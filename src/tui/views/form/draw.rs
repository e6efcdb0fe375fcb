//! How the form looks.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::*;
use crate::tui::cache::Loading;
use crate::tui::paint::*;

const LABEL_WIDTH: usize = 14;

impl Form {
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        screen: Rect,
        cache: &Cache,
        billing: Option<&str>,
        sending: bool,
    ) {
        let width = (screen.width / 2).clamp(72, 100);
        let mut area =
            canvas.dialog(screen, "New feature", width, usize::from(screen.height / 2).clamp(18, 28));
        let mut state = self.state(cache, sending, area.width.into());
        state.extend(billing.map(|billing| span(billing, QUIET).into()));
        state.truncate(5);
        canvas.lines(take_bottom(&mut area, state.len()), state);
        canvas.rule(take_bottom(&mut area, 1), "");
        let mut rows = take_bottom(&mut area, Part::VARIANTS.len() - 1);
        let over_rows = rows;
        canvas.rule(take_bottom(&mut area, 1), "");
        let focused = self.at == Part::Request;
        self.request.draw(canvas, area, "What should be built? @ names a file of the repository.", focused);
        canvas.targets.push((area, Action::Point(Part::Request as usize)));

        let completions = self.completions(cache);
        if !completions.is_empty() {
            let line = |(index, path)| Line::from(vec![marker(index == self.completion), span(path, ACCENT)]);
            return canvas.lines(over_rows, completions.into_iter().enumerate().map(line));
        }
        for &part in &Part::VARIANTS[1..] {
            self.draw_part(canvas, take_top(&mut rows, 1), part, self.surveyed(cache));
        }
    }

    fn draw_part(&mut self, canvas: &mut Canvas, mut row: Rect, part: Part, survey: Option<&Survey>) {
        let focused = self.at == part;
        canvas.targets.push((row, Action::Point(part as usize)));
        let label = Span::styled(part.to_string(), if focused { ACCENT.bold() } else { PLAIN });
        canvas.line(take_left(&mut row, LABEL_WIDTH), vec![marker(focused), label]);
        let (choice, remark) = match part {
            Part::Request => return,
            Part::Attach => (None, "files and images: type their paths, or drop them here".to_owned()),
            Part::Repository => {
                (None, survey.map_or(&self.dir, |survey| &survey.checkout).display().to_string())
            }
            Part::Base => (None, "the default branch".to_owned()),
            Part::Budget => (None, survey.map(|survey| survey.budget_usd.to_string()).unwrap_or_default()),
            Part::Profile => (Some(self.profile(survey).to_string()), steps(self.profile(survey)).to_owned()),
            Part::Agent => {
                let agent = self.agent.as_ref().or(survey.and_then(|survey| survey.agents.first()));
                (Some(agent.map_or("none", String::as_str).to_owned()), String::new())
            }
            Part::Unattended if self.auto => (Some("yes".to_owned()), "no questions and no gates".to_owned()),
            Part::Unattended => (Some("no".to_owned()), "it asks you, and waits at gates".to_owned()),
        };
        match self.field_of(part) {
            Some(field) => field.draw(canvas, row, &remark, focused),
            None => {
                let choice =
                    span(format!("‹ {} ›", choice.unwrap_or_default()), if focused { STRONG } else { PLAIN });
                canvas.line(row, vec![choice, span(format!("  {remark}"), QUIET)]);
            }
        }
    }

    /// What is in the way, or else what will test the work.
    fn state(&self, cache: &Cache, sending: bool, width: usize) -> Vec<Line<'static>> {
        let survey = match (&self.refusal, cache.survey(&self.survey())) {
            _ if sending || self.waits_to_start => return paragraph("Starting…", QUIET, width),
            (Some(refusal), _) => return refused(refusal, width),
            (None, Loading::Failed(refusal)) => return refused(&refusal, width),
            (None, Loading::Waiting) => return paragraph("Looking at the repository…", QUIET, width),
            (None, Loading::Ready(survey)) => survey,
        };
        let (label, checks) = match (&survey.obstacle, &survey.proposal) {
            (Some(obstacle), _) => return refused(obstacle, width),
            (None, Some(proposal)) if !proposal.checks.is_empty() => ("Detected checks: ", &proposal.checks),
            _ if survey.checks.is_empty() => {
                return paragraph(
                    "No checks are set: only what the plan brings will test the work.",
                    CAUTION,
                    width,
                );
            }
            _ => ("Checks: ", &survey.checks),
        };
        let checks = dotted(checks.iter().map(|check| span(check, PLAIN)));
        vec![std::iter::once(Span::styled(label, QUIET)).chain(checks).collect()]
    }
}

fn steps(profile: Profile) -> &'static str {
    match profile {
        Profile::Quick => "the request is the only task",
        Profile::Planned => "plan, then implement",
        Profile::Standard => "inquire, research, plan, implement",
        Profile::Deep => "all that, with a design, critics, QA and a panel",
    }
}
