//! The form for a new feature.

mod draw;

use std::path::{Path, PathBuf};

use crossterm::event::{KeyCode, KeyEvent};
use strum::VariantArray;

use crate::api::{NewFeature, Survey};
use crate::lifecycle::{Profile, Refusal};
use crate::tui::app::Setting;
use crate::tui::cache::{Cache, Query};
use crate::tui::fuzzy::fuzzy;
use crate::tui::keys::{Action, Motion};
use crate::tui::paint::Field;

const MOST_COMPLETIONS: usize = 6;

pub struct Form {
    at: Part,
    request: Field,
    attach: Field,
    repository: Field,
    base: Field,
    /// `None` leaves it to the settings, as an empty field does.
    profile: Option<Profile>,
    agent: Option<String>,
    budget: Field,
    auto: bool,
    /// Which of the files that an `@` could mean is marked.
    completion: usize,
    dir: PathBuf,
    user_home: Option<PathBuf>,
    pub refusal: Option<Refusal>,
    /// The person has asked to start it, and the survey is not in yet.
    pub waits_to_start: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, VariantArray)]
enum Part {
    Request,
    Attach,
    Repository,
    Base,
    Profile,
    Agent,
    Budget,
    Unattended,
}

impl Form {
    pub fn new(setting: &Setting) -> Self {
        Self {
            at: Part::Request,
            request: Field::lines(""),
            attach: Field::line(""),
            repository: Field::line(""),
            base: Field::line(""),
            profile: None,
            agent: None,
            budget: Field::line(""),
            auto: false,
            completion: 0,
            dir: setting.dir.clone(),
            user_home: setting.user_home.clone(),
            refusal: None,
            waits_to_start: false,
        }
    }

    pub fn has_request(&self) -> bool {
        !self.request.is_blank()
    }

    pub fn survey(&self) -> Query {
        Query::Survey(self.resolve(self.repository.text().trim()))
    }

    pub fn describe(&self) -> Result<NewFeature, Refusal> {
        if !self.has_request() {
            return Err(Refusal::new("The request is empty.").hint("Say what you want built."));
        }
        let given = |field: &Field| Some(field.text().trim().to_owned()).filter(|text| !text.is_empty());
        // A terminal quotes a file that is dropped on it as a shell would.
        let attachments = shlex::split(&self.attach.text())
            .ok_or_else(|| Refusal::new("A quotation mark among the attachments is not closed."))?;
        Ok(NewFeature {
            request: self.request.text(),
            dir: self.resolve(self.repository.text().trim()),
            base: given(&self.base),
            profile: self.profile,
            agent: self.agent.clone(),
            auto: self.auto,
            budget: given(&self.budget).map(|text| text.parse()).transpose().map_err(Refusal::new)?,
            attachments: attachments.iter().map(|path| self.resolve(path)).collect(),
            ..NewFeature::default()
        })
    }

    /// Says whether the person has asked to start the feature.
    pub fn act(&mut self, action: Action, cache: &Cache) -> bool {
        let completion = self.completions(cache).get(self.completion).copied();
        let (index, count) = (self.at as usize, Part::VARIANTS.len());
        match (action, completion) {
            (Action::Submit, _) => return true,
            (Action::NextField | Action::Enter, Some(path)) => {
                self.request.replace_word(&format!("@{path} "))
            }
            (Action::Enter, None) if self.at == Part::Request => self.request.paste("\n"),
            (Action::Enter, None) => return true,
            (Action::NextField, None) => self.at = Part::VARIANTS[(index + 1) % count],
            (Action::PreviousField, _) => self.at = Part::VARIANTS[(index + count - 1) % count],
            (Action::Point(part), _) => self.at = Part::VARIANTS.get(part).copied().unwrap_or(self.at),
            _ => {}
        }
        false
    }

    pub fn key(&mut self, key: KeyEvent, cache: &Cache) {
        let completions = self.completions(cache).len();
        let motion = if matches!(key.code, KeyCode::Up | KeyCode::Left) { Motion::Up } else { Motion::Down };
        self.refusal = None;
        match (key.code, self.at) {
            (KeyCode::Up | KeyCode::Down, _) if completions > 0 => {
                self.completion = motion.apply(self.completion, completions, 1);
            }
            (KeyCode::Up | KeyCode::Down, at) if at != Part::Request => {
                self.at = Part::VARIANTS[motion.apply(at as usize, Part::VARIANTS.len(), 1)];
            }
            (
                KeyCode::Left | KeyCode::Right | KeyCode::Char(' '),
                Part::Profile | Part::Agent | Part::Unattended,
            ) => {
                self.turn(motion, self.surveyed(cache));
            }
            _ => {
                self.completion = 0;
                self.field().into_iter().for_each(|field| field.key(key));
            }
        }
    }

    pub fn field(&mut self) -> Option<&mut Field> {
        self.field_of(self.at)
    }

    fn field_of(&mut self, part: Part) -> Option<&mut Field> {
        match part {
            Part::Request => Some(&mut self.request),
            Part::Attach => Some(&mut self.attach),
            Part::Repository => Some(&mut self.repository),
            Part::Base => Some(&mut self.base),
            Part::Budget => Some(&mut self.budget),
            Part::Profile | Part::Agent | Part::Unattended => None,
        }
    }

    /// Goes to the next or the previous choice of the present part.
    fn turn(&mut self, motion: Motion, survey: Option<&Survey>) {
        fn turned<T: Clone + PartialEq>(choices: &[T], present: Option<&T>, motion: Motion) -> Option<T> {
            let index = choices.iter().position(|choice| Some(choice) == present).unwrap_or(0);
            let step = if motion == Motion::Up { choices.len().checked_sub(1)? } else { 1 };
            choices.iter().cycle().nth(index + step).cloned()
        }
        match self.at {
            Part::Profile => self.profile = turned(Profile::VARIANTS, Some(&self.profile(survey)), motion),
            Part::Agent => {
                self.agent = survey.and_then(|survey| turned(&survey.agents, self.agent.as_ref(), motion))
            }
            _ => self.auto = !self.auto,
        }
    }

    fn profile(&self, survey: Option<&Survey>) -> Profile {
        self.profile.or(survey.map(|survey| survey.profile)).unwrap_or(Profile::Standard)
    }

    fn surveyed<'a>(&self, cache: &'a Cache) -> Option<&'a Survey> {
        cache.survey(&self.survey()).ready()
    }

    /// The tracked files that the `@` before the cursor could mean.
    fn completions<'a>(&self, cache: &'a Cache) -> Vec<&'a str> {
        let word = self.request.word();
        let (Some(typed), Some(survey), Part::Request) =
            (word.strip_prefix('@'), self.surveyed(cache), self.at)
        else {
            return vec![];
        };
        let found = fuzzy(typed, &survey.files).into_iter().take(MOST_COMPLETIONS);
        found.map(|index| survey.files[index].as_str()).collect()
    }

    fn resolve(&self, typed: &str) -> PathBuf {
        match (Path::new(typed).strip_prefix("~"), &self.user_home) {
            _ if typed.is_empty() => self.dir.clone(),
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.dir.join(typed),
        }
    }
}
