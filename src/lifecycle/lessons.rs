//! What one feature's events teach that the next one in the repository could use.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::Question;
use super::*;

pub const MAX_LESSON_BYTES: usize = 600;
const MOST_FROM_ONE_HANDOFF: usize = 5;
/// Words that say nothing of what a text is about.
const FILLER: &str = "a about add after all also an and any are as at be been before but by can do does each for from \
                      has have how if in into is it its make must new of on one or should so than that the their them \
                      then there these they this to use was we what when where which who why will with you your";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub id: u32,
    pub kind: LessonKind,
    /// The first line is what makes two lessons the same one.
    pub text: String,
    /// Where it was last met, in words.
    pub source: String,
    /// The feature that last taught it.
    pub feature: Option<FeatureId>,
    /// In how many places it has been met.
    pub times: u32,
    /// A person wrote or reworded it, so no agent's words replace it.
    pub pinned: bool,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LessonKind {
    /// What an implementer found out, or a person has added.
    Fact,
    /// What a review found and had mended.
    Finding,
    /// A person's own answer to a question.
    Answer,
}

/// A lesson as it is met, before it is known to be new.
#[derive(Clone, Debug, PartialEq)]
pub struct Teaching {
    pub kind: LessonKind,
    pub text: String,
    /// Further words to find it by.
    pub topic: String,
    pub source: String,
}

impl Feature {
    /// `self` is the feature some time after `fact`.
    pub fn teachings(&self, fact: &Fact) -> Vec<Teaching> {
        let teach = |kind, lines: &[&str], task: Option<&TaskId>, topic: &str| {
            let place = task.map(|task| format!(", task {task}")).unwrap_or_default();
            let title =
                task.and_then(|task| self.graph.get(task)).map_or(&self.origin.title, |it| &it.spec.title);
            let source = format!("feature {} ({}){place}", self.id(), abridged(&[&self.origin.title], 80));
            Teaching {
                kind,
                text: abridged(lines, MAX_LESSON_BYTES),
                topic: format!("{title} {topic}"),
                source,
            }
        };
        let (lane, fact) = fact.by_lane();
        match fact {
            Fact::AtSeat { what, .. } => self.teachings(what),
            Fact::HandedOff { handoff } => {
                let turn = self
                    .jobs
                    .iter()
                    .rfind(|job| job.lane == lane && job.work.role() == Some(Role::Implement));
                let texts = handoff.lessons.iter().filter(|text| !text.trim().is_empty());
                (texts.take(MOST_FROM_ONE_HANDOFF))
                    .map(|text| teach(LessonKind::Fact, &[text], turn.and_then(|job| job.work.task()), ""))
                    .collect()
            }
            // Only now is it known that the finding was right, or at least not overruled.
            Fact::FindingsClosed { numbers, state: FindingState::Fixed } => (self.findings.iter())
                .filter(|raised| numbers.contains(&raised.number) && raised.finding.blocks())
                .map(|Raised { finding, task, .. }| {
                    let path = finding.path.as_deref().unwrap_or_default();
                    teach(LessonKind::Finding, &[&finding.title, &finding.detail], task.as_ref(), path)
                })
                .collect(),
            Fact::Answered { answers } => (answers.iter())
                .filter(|answer| !answer.assumed && answer.question != Question::shortcut().text)
                .map(|it| teach(LessonKind::Answer, &[&it.question, &it.answer], None, ""))
                .collect(),
            _ => vec![],
        }
    }
}

impl Lesson {
    pub fn unknown(id: u32) -> Refusal {
        Refusal::new(format!("This repository has no lesson {id}.")).hint("Run `cogway knowledge lessons`.")
    }

    /// Whether `text` says the same again. Reviewers word one fault in many ways, so findings need share only
    /// half of their keywords. Elsewhere one word may be all that matters, as in "before" and "after".
    pub fn is_repeated_by(&self, text: &str) -> bool {
        let [ours, theirs] = [&self.text, text].map(|text| text.lines().next().unwrap_or_default());
        if self.kind != LessonKind::Finding {
            return words(ours).eq(words(theirs));
        }
        let [ours, theirs] = [ours, theirs].map(keywords);
        let (shared, all) = (ours.intersection(&theirs).count(), ours.union(&theirs).count());
        self.text == text || (shared > 0 && shared * 2 >= all)
    }

    /// Whether a learner may condense it.
    pub fn is_an_agents(&self) -> bool {
        !self.pinned && self.kind != LessonKind::Answer
    }

    /// Whether it has earned a place in prompts whose words it does not share.
    pub fn is_standing(&self) -> bool {
        self.pinned || (self.times > 1 && self.kind != LessonKind::Answer)
    }
}

/// The words that a text is about, in lower case.
pub fn keywords(text: &str) -> BTreeSet<String> {
    words(text).filter(|word| FILLER.split(' ').all(|filler| filler != word)).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// A line for each part, each cut to its share of `most_bytes`.
pub fn abridged(parts: &[&str], most_bytes: usize) -> String {
    let share = most_bytes / parts.len().max(1) - '…'.len_utf8() - 1;
    let lines = parts.iter().map(|part| {
        let line = part.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() > share { format!("{}…", &line[..line.floor_char_boundary(share)]) } else { line }
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
