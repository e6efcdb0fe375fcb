//! What lies over the panes and takes all the keys.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::inbox::Words;
use super::{Outcome, Palette, Rewind, Switches, help};
use crate::api::{Proposal, Steering};
use crate::lifecycle::{FeatureId, ItemId, Refusal};
use crate::tui::app::{App, Command, Effect, Order, Source};
use crate::tui::keys::{Action, Scope};
use crate::tui::paint::*;

const WIDTH: u16 = 68;
const FIELD_ROWS: usize = 5;

pub enum Dialog {
    Prompt(Box<Prompt>),
    Confirm(Confirm),
    Form,
    Filter(Field),
    Search(Field),
    Palette(Palette),
    Switches(Switches),
    Rewind(Rewind),
    Help(Pager),
}

/// Asks for a text, and stays until that has been accepted.
pub struct Prompt {
    pub purpose: Purpose,
    title: String,
    about: String,
    pub field: Field,
    pub refusal: Option<Refusal>,
}

/// What a text is for, which is also the name that its draft is kept under.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Tell(FeatureId),
    Budget(FeatureId),
    Tweak(FeatureId),
    Refactor(FeatureId),
    NewTask(FeatureId),
    Item(ItemId, Words),
}

/// It holds what it will do, so that nothing which happens meanwhile can change that.
pub struct Confirm {
    question: String,
    consequence: String,
    pub yes: Box<Effect>,
    pub no: Option<Box<Effect>>,
}

impl Dialog {
    pub fn scopes(&self) -> Vec<Scope> {
        let own: &[Scope] = match self {
            Self::Prompt(_) => &[Scope::Writing],
            Self::Confirm(_) => &[Scope::Confirming],
            Self::Form => &[Scope::Form],
            Self::Filter(_) | Self::Search(_) | Self::Palette(_) => &[Scope::Finding],
            Self::Switches(_) => &[Scope::Switches, Scope::Moving],
            Self::Rewind(_) => &[Scope::Rewinding, Scope::Moving],
            Self::Help(_) => &[Scope::Moving, Scope::Help],
        };
        [own, &[Scope::Dialog]].concat()
    }

    pub fn field(&mut self) -> Option<&mut Field> {
        match self {
            Self::Prompt(prompt) => Some(&mut prompt.field),
            Self::Filter(field) | Self::Search(field) | Self::Palette(Palette { field, .. }) => Some(field),
            Self::Confirm(_) | Self::Form | Self::Switches(_) | Self::Rewind(_) | Self::Help(_) => None,
        }
    }

    /// Takes an action that leaves the dialog open.
    pub fn act(&mut self, action: Action) {
        match (self, action) {
            (Self::Prompt(prompt), Action::NewLine) => prompt.field.paste("\n"),
            (Self::Palette(palette), Action::Move(motion)) => palette.step(motion),
            (Self::Help(pager), Action::Move(motion)) => pager.scroll(motion),
            (Self::Switches(switches), action) => switches.act(action),
            (Self::Rewind(rewind), action) => rewind.act(action),
            _ => {}
        }
    }
}

pub fn draw(app: &mut App, canvas: &mut Canvas, body: Rect, footer: Rect) {
    let sending = match &app.dialog {
        Some(Dialog::Prompt(prompt)) => app.is_sending(&Source::Draft(prompt.purpose.clone())),
        _ => app.is_sending(&Source::Form),
    };
    match &mut app.dialog {
        Some(Dialog::Prompt(prompt)) => prompt.draw(canvas, body, sending),
        Some(Dialog::Confirm(confirm)) => confirm.draw(canvas, body),
        Some(Dialog::Form) => {
            app.form.draw(canvas, body, &app.cache, app.board.shared.billing.as_deref(), sending)
        }
        Some(Dialog::Filter(field)) => {
            draw_inline(canvas, footer, field, "filter by id, title or repository")
        }
        Some(Dialog::Search(field)) => draw_inline(canvas, footer, field, "search the transcript"),
        Some(Dialog::Palette(palette)) => palette.draw(canvas, body),
        Some(Dialog::Switches(switches)) => switches.draw(canvas, body, &app.cache),
        Some(Dialog::Rewind(rewind)) => rewind.draw(canvas, body),
        Some(Dialog::Help(pager)) => help::draw(canvas, body, pager),
        None => {}
    }
}

fn draw_inline(canvas: &mut Canvas, mut row: Rect, field: &mut Field, placeholder: &str) {
    canvas.clear(row);
    canvas.targets.clear();
    canvas.line(take_left(&mut row, 3), Span::styled(" /", ACCENT.bold()));
    field.draw(canvas, row, placeholder, true);
}

fn room(screen: Rect) -> usize {
    WIDTH.min(screen.width.saturating_sub(4)).into()
}

impl Prompt {
    pub fn new(purpose: Purpose, title: impl Into<String>, about: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            purpose,
            title: title.into(),
            about: about.into(),
            field: Field::lines(""),
            refusal: None,
        })
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, sending: bool) {
        let mut about = paragraph(&self.about, PLAIN, room(screen));
        about.truncate(FIELD_ROWS);
        let state = match &self.refusal {
            _ if sending => vec![Line::styled("Sending…", QUIET)],
            Some(refusal) => refused(refusal, room(screen)),
            None => vec![],
        };
        let mut area = canvas.dialog(screen, &self.title, WIDTH, about.len() + 1 + FIELD_ROWS + state.len());
        canvas.lines(take_top(&mut area, about.len()), about);
        canvas.rule(take_top(&mut area, 1), "");
        canvas.lines(take_bottom(&mut area, state.len()), state);
        self.field.draw(canvas, area, "", true);
    }
}

impl Confirm {
    pub fn new(question: String, consequence: String, yes: Effect) -> Self {
        Self { question, consequence, yes: Box::new(yes), no: None }
    }

    pub fn steering(
        question: String,
        consequence: impl Into<String>,
        feature: FeatureId,
        steering: Steering,
    ) -> Outcome {
        let order = Order { command: Command::Steer(feature, steering), source: Source::Key };
        Outcome::Confirm(Self::new(question, consequence.into(), Effect::Send(order)))
    }

    /// Offers the settings that were detected in a repository which has none.
    pub fn proposal(proposal: &Proposal, with: Effect, without: Effect) -> Self {
        let setup = proposal.setup.iter().map(|setup| format!("  set-up  {}\n", exact(setup)));
        let checks = proposal.checks.iter().map(|check| format!("  check   {}\n", exact(check)));
        let consequence = format!(
            "This repository has no settings yet. From its files, these would prove that a task is done:\n\n{}\n\
             Yes writes them to .cogway.toml. No starts without them.",
            setup.chain(checks).collect::<String>()
        );
        Self {
            no: Some(Box::new(without)),
            ..Self::new("Use the detected checks?".to_owned(), consequence, with)
        }
    }

    fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let mut lines = paragraph(&self.question, STRONG, room(screen));
        lines.push(Line::default());
        lines.extend(paragraph(&self.consequence, PLAIN, room(screen)));
        let mut area = canvas.dialog(screen, "", WIDTH, lines.len() + 2);
        let button = |key, word, action| {
            [
                (Span::styled(key, ACCENT.bold()), Some(action)),
                (Span::raw(word), Some(action)),
                (Span::raw("   "), None),
            ]
        };
        let buttons = [button("y", " yes", Action::Submit), button("n", " no", Action::Decline)];
        canvas.buttons(take_bottom(&mut area, 1), buttons.concat());
        canvas.lines(area, lines);
    }
}
