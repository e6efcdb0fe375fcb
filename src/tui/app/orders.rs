//! Dialogs' results, the requests that change something, and what follows from their replies.

use super::*;
use crate::api::{NewFeature, Steering};
use crate::lifecycle::payload::TaskSpec;
use crate::lifecycle::{Reply, TaskEdit, TaskId};
use crate::tui::cache::Loading;
use crate::tui::views::{Confirm, Outcome, Prompt};

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub command: Command,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Respond(ItemId, Reply),
    Steer(FeatureId, Steering),
    Set(FeatureId, &'static str, String),
    Refresh(FeatureId),
    Create { new: Box<NewFeature>, adopt_proposal: bool },
}

/// Where an order's text is kept until the daemon has accepted it.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Key,
    Draft(Purpose),
    Form,
    File(PathBuf),
}

impl App {
    /// The dialog has been taken out, and stays closed unless it is put back.
    pub(super) fn act_in_dialog(&mut self, dialog: Dialog, action: Action) {
        match (dialog, action) {
            (Dialog::Prompt(prompt), Action::Close) => self.keep_draft(&prompt),
            (Dialog::Prompt(prompt), Action::Submit) => self.submit(prompt),
            (Dialog::Filter(_), Action::Close) => self.filter(String::new()),
            (Dialog::Filter(field), Action::Move(motion)) => {
                self.move_selection(motion);
                self.dialog = Some(Dialog::Filter(field));
            }
            (Dialog::Search(field), Action::Submit) => self.tabs.live.reader.search(&field.text()),
            (Dialog::Palette(palette), Action::Submit) => {
                palette.marked().into_iter().for_each(|one| self.act(one))
            }
            (Dialog::Palette(palette), Action::Point(index)) => {
                palette.at(index).into_iter().for_each(|action| self.act(action));
            }
            (Dialog::Switches(switches), Action::Submit) => {
                if let Some(command) = switches.command(&self.cache) {
                    self.send(command, Source::Key);
                }
            }
            (Dialog::Rewind(rewind), Action::Submit) => {
                rewind.command().into_iter().for_each(|command| self.send(command, Source::Key))
            }
            (Dialog::Confirm(confirm), Action::Submit) => self.carry_out(*confirm.yes),
            (Dialog::Confirm(confirm), Action::Decline) => {
                confirm.no.into_iter().for_each(|no| self.carry_out(*no))
            }
            (Dialog::Form, Action::Close) => self.form.waits_to_start = false,
            (Dialog::Form, action) => {
                self.dialog = Some(Dialog::Form);
                if self.form.act(action, &self.cache) {
                    self.start_feature();
                }
            }
            (Dialog::Filter(_), Action::Submit) | (_, Action::Close) => {}
            (mut dialog, action) => {
                dialog.act(action);
                self.dialog = Some(dialog);
            }
        }
    }

    fn keep_draft(&mut self, prompt: &Prompt) {
        match prompt.field.is_blank() {
            true => self.drafts.remove(&prompt.purpose),
            false => self.drafts.insert(prompt.purpose.clone(), prompt.field.text()),
        };
    }

    fn submit(&mut self, mut prompt: Box<Prompt>) {
        let (text, source) = (prompt.field.text(), Source::Draft(prompt.purpose.clone()));
        let outcome = match &prompt.purpose {
            _ if self.is_sending(&source) => return self.dialog = Some(Dialog::Prompt(prompt)),
            Purpose::Tell(id) => Ok(Outcome::Send(Command::Steer(*id, Steering::Tell(text)))),
            Purpose::Budget(id) => Ok(Outcome::Send(Command::Set(*id, "budget", text))),
            Purpose::Tweak(id) => Ok(Outcome::Send(Command::Steer(*id, Steering::Tweak(text)))),
            Purpose::Refactor(id) => Ok(Outcome::Send(Command::Steer(*id, Steering::Refactor(text)))),
            Purpose::NewTask(id) => Ok(Outcome::Send(Command::Steer(*id, new_task(&text)))),
            Purpose::Item(id, words) => match self.board.item(*id) {
                Some(item) => self.answering.entry(*id).or_default().take_words(*words, text, item),
                None => Err(Refusal::new(views::ANSWERED_ALREADY)),
            },
        };
        prompt.refusal = outcome.as_ref().err().cloned();
        if matches!(outcome, Ok(Outcome::Nothing)) {
            self.drafts.remove(&prompt.purpose);
            return;
        }
        self.keep_draft(&prompt);
        self.dialog = Some(Dialog::Prompt(prompt));
        outcome.into_iter().for_each(|outcome| self.follow(outcome, source.clone()));
    }

    /// Starts what the form describes, once the repository's survey has shown what there is to offer.
    pub(super) fn start_feature(&mut self) {
        let survey = self.cache.survey(&self.form.survey());
        self.form.waits_to_start = false;
        let new = match self.form.describe() {
            _ if self.is_sending(&Source::Form) => return,
            Ok(new) => Box::new(new),
            Err(refusal) => return self.form.refusal = Some(refusal),
        };
        let create = |adopt_proposal| {
            let command = Command::Create { new: new.clone(), adopt_proposal };
            Effect::Send(Order { command, source: Source::Form })
        };
        match survey {
            // With no daemon there will be no survey, and the order is what starts one.
            Loading::Waiting if matches!(self.link, Link::Down(_)) => self.carry_out(create(false)),
            Loading::Waiting => self.form.waits_to_start = true,
            Loading::Ready(crate::api::Survey { proposal: Some(proposal), obstacle: None, .. }) => {
                self.dialog = Some(Dialog::Confirm(Confirm::proposal(proposal, create(true), create(false))));
            }
            Loading::Ready(_) | Loading::Failed(_) => self.carry_out(create(false)),
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Send(Order { command, source }) => self.send(command, source),
            effect => self.effects.push(effect),
        }
    }

    pub(super) fn send(&mut self, command: Command, source: Source) {
        if source == Source::Form {
            (self.dialog, self.form.refusal) = (Some(Dialog::Form), None);
        }
        let order = Order { command, source };
        self.underway.push(order.clone());
        self.effects.push(Effect::Send(order));
    }

    pub fn is_sending(&self, source: &Source) -> bool {
        self.underway.iter().any(|order| order.source == *source)
    }

    pub fn is_answering(&self, item: ItemId) -> bool {
        self.underway.iter().any(|order| matches!(order.command, Command::Respond(id, _) if id == item))
    }

    pub(super) fn on_done(&mut self, order: Order, result: Result<Option<Box<Created>>, Refusal>) {
        self.underway.retain(|one| *one != order);
        let created = match result {
            Ok(created) => created,
            Err(refusal) => return self.on_refused(order.source, refusal),
        };
        if let Source::Draft(purpose) = &order.source {
            self.drafts.remove(purpose);
            self.dialog
                .take_if(|dialog| matches!(dialog, Dialog::Prompt(prompt) if prompt.purpose == *purpose));
        }
        match (order.command, created) {
            (_, Some(created)) => self.on_created(*created),
            (Command::Respond(item, reply), _) => {
                self.on_answered(item);
                if matches!(reply, Reply::Edit { .. }) {
                    self.toast =
                        Some(Toast::Note("Your edit was accepted. It still needs your approval.".to_owned()));
                }
            }
            (Command::Steer(_, steering), _) => {
                self.toast =
                    receipt(&steering).map(|note| Toast::Note(note.to_owned())).or(self.toast.take());
            }
            (Command::Refresh(id), _) => {
                self.cache.outdate(&Query::Feature(id));
                self.toast = Some(Toast::Note("Up to date with the forge.".to_owned()));
            }
            (Command::Set(_, key, _), _) => self.toast = Some(Toast::Note(format!("Changed the {key}."))),
            _ => {}
        }
    }

    pub(super) fn on_refused(&mut self, source: Source, refusal: Refusal) {
        match (source, &mut self.dialog) {
            (Source::Draft(purpose), Some(Dialog::Prompt(prompt))) if prompt.purpose == purpose => {
                prompt.refusal = Some(refusal);
            }
            (Source::Form, Some(Dialog::Form)) => {
                self.form.refusal = Some(refusal);
                self.cache.outdate(&self.form.survey());
            }
            (Source::File(file), _) => {
                let hint = format!("Press e to go on with your text. It is kept in {}.", file.display());
                self.toast = Some(Toast::Refused(refusal.hint(hint)));
            }
            _ => self.toast = Some(Toast::Refused(refusal)),
        }
    }

    fn on_created(&mut self, Created { feature, warnings }: Created) {
        let id = feature.summary.id;
        self.form = Form::new(&self.setting);
        self.board.features.entry(id).or_insert(feature.summary);
        if self.dialog.take_if(|dialog| matches!(dialog, Dialog::Form)).is_some() {
            self.filter(String::new());
            self.select(Subject::Feature(id));
            self.chosen_tab = None;
        }
        self.board.arrange();
        let lines = std::iter::once(format!("Started feature {id}.")).chain(warnings);
        self.toast = Some(Toast::Note(lines.collect::<Vec<_>>().join("\n")));
    }

    fn on_answered(&mut self, item: ItemId) {
        self.drafts.retain(|purpose, _| !matches!(purpose, Purpose::Item(id, _) if *id == item));
        self.answering.remove(&item);
        self.board.shared.inbox.retain(|one| one.id != item);
        self.board.arrange();
        if self.opened == Some(item) {
            self.leave();
        }
        if self.selected == Some(Subject::Item(item)) {
            self.selected = self.board.first();
        }
    }
}

/// The first line is the title. The daemon gives it an id.
fn new_task(text: &str) -> Steering {
    let (title, body) = text.trim().split_once('\n').unwrap_or((text, ""));
    let spec = TaskSpec::new(TaskId(String::new()), title.trim().to_owned(), body.trim().to_owned());
    Steering::Tasks(vec![TaskEdit::Add(spec)])
}

/// What to say of a request whose effect may not be on the screen.
fn receipt(steering: &Steering) -> Option<&'static str> {
    match steering {
        Steering::Tell(_) => Some("Told."),
        Steering::Tweak(_) | Steering::Refactor(_) | Steering::TakeRemarks(_) => {
            Some("It takes that up after its other tasks.")
        }
        Steering::Rebase => Some("It is rebased as soon as no task is under way."),
        Steering::EditDocument { .. } => Some("Your edit was accepted."),
        _ => None,
    }
}
