//! Questions, permission requests and stuck features: a text, and options to choose from.

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Outcome, Words, respond};
use crate::api::{Ask, Choice, ItemView};
use crate::lifecycle::payload::Question;
use crate::lifecycle::{Refusal, Remedy, Reply};
use crate::tui::app::{Command, Effect, Order, Source};
use crate::tui::keys::{Action, Motion};
use crate::tui::paint::*;
use crate::tui::views::{Confirm, Prompt, Purpose};

const PERMISSION_OPTIONS: [&str; 4] = [
    "Allow once",
    "Always allow this in the repository",
    "Deny, with a reason…",
    "Always deny this in the repository…",
];
const OWN_ANSWER: &str = "Something else…";
const MEASURE: usize = 100;

#[derive(Default)]
pub struct Menu {
    marked: usize,
    /// The answers so far, of an item with several questions.
    given: Vec<String>,
    /// The answers in the person's own words that they went back past, by question.
    withdrawn: BTreeMap<usize, String>,
    pub text: Pager,
    options: Pager,
}

impl Menu {
    pub fn offers(&self, action: Action) -> bool {
        action != Action::PreviousQuestion || !self.given.is_empty()
    }

    pub fn has_answers(&self) -> bool {
        !self.given.is_empty() || !self.withdrawn.is_empty()
    }

    pub fn mark(&mut self, option: usize, item: &ItemView) {
        if option < self.labels(item).len() {
            self.marked = option;
        }
    }

    pub fn act(&mut self, action: Action, item: &ItemView) -> Outcome {
        match action {
            Action::Choose => return self.choose(item),
            Action::Point(option) if option == self.marked => return self.choose(item),
            Action::Point(option) => self.mark(option, item),
            Action::Move(motion @ (Motion::Up | Motion::Down)) => {
                self.marked = motion.apply(self.marked, self.labels(item).len(), 1);
            }
            Action::Move(motion) => self.text.scroll(motion),
            Action::PreviousQuestion => {
                let answer = self.given.pop().unwrap_or_default();
                let labels = self.labels(item);
                let option = labels.iter().position(|label| *label == answer);
                self.marked = option.unwrap_or(labels.len() - 1);
                self.withdrawn.extend(option.is_none().then_some((self.given.len(), answer)));
            }
            _ => {}
        }
        Outcome::Nothing
    }

    pub fn take_answer(&mut self, index: usize, text: String, item: &ItemView) -> Result<Outcome, Refusal> {
        match &item.ask {
            Ask::Stuck { choices, .. } => {
                let name = choices.get(index).map(|choice| choice.name.to_string());
                let text = Some(text).filter(|text| !text.trim().is_empty());
                Ok(respond(item, Reply::Answer { texts: name.into_iter().chain(text).collect() }))
            }
            _ if text.trim().is_empty() => Err(Refusal::new("The answer is empty.")),
            _ => Ok(self.give(text, item)),
        }
    }

    fn choose(&mut self, item: &ItemView) -> Outcome {
        let purpose = |words| Purpose::Item(item.id, words);
        match &item.ask {
            Ask::Permission { permission, .. } => match self.marked {
                0 => respond(item, Reply::Approve),
                1 => respond(item, Reply::AllowAlways),
                option => {
                    let (words, title) = if option == 2 {
                        (Words::Denial, "Deny")
                    } else {
                        (Words::LastingDenial, "Always deny")
                    };
                    let about = format!("{}\nSay why, or what to do instead.", exact(&permission.detail));
                    Outcome::Ask(Prompt::new(purpose(words), title, about))
                }
            },
            Ask::Stuck { choices, .. } => match choices.get(self.marked) {
                Some(Choice { label, takes: Some(takes), .. }) => Outcome::Ask(Prompt::new(
                    purpose(Words::Answer(self.marked)),
                    format!("Your {takes}"),
                    label,
                )),
                Some(choice) => remedy(choice, item),
                None => Outcome::Nothing,
            },
            _ => match self.question(item).map(|question| (question, question.options.get(self.marked))) {
                Some((_, Some(option))) => self.give(option.clone(), item),
                Some((question, None)) => {
                    let mut prompt =
                        Prompt::new(purpose(Words::Answer(self.given.len())), "Your answer", &question.text);
                    prompt.field.paste(self.withdrawn.get(&self.given.len()).map_or("", String::as_str));
                    Outcome::Ask(prompt)
                }
                None => Outcome::Nothing,
            },
        }
    }

    /// The last answer is not kept, so that a refusal leaves the last question open.
    fn give(&mut self, answer: String, item: &ItemView) -> Outcome {
        let given: Vec<_> = self.given.iter().cloned().chain([answer]).collect();
        if given.len() >= questions(item).len() {
            return respond(item, Reply::Answer { texts: given });
        }
        *self = Self { given, withdrawn: std::mem::take(&mut self.withdrawn), ..Self::default() };
        Outcome::Nothing
    }

    fn question<'a>(&self, item: &'a ItemView) -> Option<&'a Question> {
        questions(item).get(self.given.len())
    }

    fn labels<'a>(&self, item: &'a ItemView) -> Vec<&'a str> {
        match &item.ask {
            Ask::Permission { .. } => PERMISSION_OPTIONS.to_vec(),
            Ask::Stuck { choices, .. } => choices.iter().map(|choice| choice.label.as_str()).collect(),
            _ => {
                let options = self.question(item).into_iter().flat_map(|question| &question.options);
                options.map(String::as_str).chain([OWN_ANSWER]).collect()
            }
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, item: &ItemView, opened: bool) {
        let width = usize::from(area.width).min(MEASURE);
        let labels = self.labels(item);
        let recommends = !matches!(item.ask, Ask::Permission { .. }) && labels.len() > 1;
        let option = |(index, label): (usize, &&str)| {
            let marked = opened && index == self.marked;
            let mut words = vec![span(label, if marked { STRONG } else { PLAIN })];
            words.extend((recommends && index == 0).then(|| Span::styled(" (recommended)", QUIET)));
            let number = Span::styled(format!("{} ", index + 1), if marked { ACCENT.bold() } else { QUIET });
            hang(vec![marker(marked), number], wrap(words, width.saturating_sub(4)))
        };
        let options: Vec<_> = labels.iter().enumerate().map(option).collect();
        let text = self.lines(item, width);
        let height = usize::from(area.height);
        let for_options = options
            .iter()
            .map(Vec::len)
            .sum::<usize>()
            .min((height / 2).max(height.saturating_sub(text.len() + 1)));
        let for_text = text.len().min(height.saturating_sub(for_options + 1));
        self.text.draw_lines(canvas, take_top(&mut area, for_text), &text);
        let gap = take_top(&mut area, 1);
        if for_text < text.len() {
            canvas.rule(gap, Span::styled("There is more: pgup and pgdn scroll", CAUTION));
        }
        self.options.reveal(self.marked);
        let rows = self.options.draw(canvas, area, options.len(), |_, index| options[index].clone());
        canvas.targets.extend(rows.into_iter().map(|(row, index)| (row, Action::Point(index))));
    }

    fn lines(&self, item: &ItemView, width: usize) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        let context = match &item.ask {
            Ask::Permission { permission, context } => {
                lines.extend(paragraph(&format!("Permission: {}", permission.tool), ATTENTION, width));
                lines.push(Line::default());
                let parts = permission.detail.split('\n').map(|line| vec![Span::styled(exact(line), STRONG)]);
                let folded = parts.flat_map(|line| fold(line, width.saturating_sub(2)));
                lines.extend(folded.flat_map(|line| hang(vec![Span::styled("▏ ", ACCENT)], vec![line])));
                Some(context)
            }
            Ask::Stuck { account, .. } => {
                lines.extend(paragraph(&item.title, ATTENTION, width));
                Some(account)
            }
            _ => {
                let count = questions(item).len();
                let place =
                    if count > 1 { format!(" {} of {count}", self.given.len() + 1) } else { String::new() };
                lines.push(Line::styled(format!("Question{place}"), ATTENTION));
                let question = self.question(item);
                lines.extend(
                    question.into_iter().flat_map(|question| paragraph(&question.text, STRONG, width)),
                );
                question.and_then(|question| question.context.as_ref())
            }
        };
        if let Some(context) = context {
            lines.push(Line::default());
            lines.extend(Prose::render(context, width));
        }
        lines
    }
}

fn questions(item: &ItemView) -> &[Question] {
    if let Ask::Question { questions } = &item.ask { questions } else { &[] }
}

fn remedy(choice: &Choice, item: &ItemView) -> Outcome {
    let reply = Reply::Answer { texts: vec![choice.name.to_string()] };
    if !matches!(choice.name, Remedy::Cancel | Remedy::Drop | Remedy::Accept) {
        return respond(item, reply);
    }
    let order = Order { command: Command::Respond(item.id, reply), source: Source::Key };
    let consequence = format!("{}. This cannot be undone.", item.title);
    Outcome::Confirm(Confirm::new(format!("{}?", choice.label), consequence, Effect::Send(order)))
}
