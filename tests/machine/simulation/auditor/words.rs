//! What a person says reaches every agent's turn, until one of them has run to its end.

use std::collections::BTreeSet;

use crate::fixtures::*;
use crate::simulation::agents::conversation_of;

#[derive(Default)]
pub struct Words {
    owed: Vec<String>,
    /// How many of them the running turn was given.
    given: usize,
    /// Conversations, each with words that it has in its history.
    heard: BTreeSet<(String, String)>,
}

impl Words {
    pub fn owe(&mut self, words: String) {
        self.owed.push(words);
    }

    pub fn on_reply(&mut self, need: &Need, reply: &Reply, remedy: Option<Remedy>, feature: &Feature) {
        match (need, reply, remedy) {
            // The person has taken the task out of the implementer's hands.
            (_, _, Some(Remedy::Drop | Remedy::Check | Remedy::Change)) => *self = Self::default(),
            (_, Reply::Answer { texts }, Some(Remedy::Retry)) if !feature.is_over() => {
                self.owe(texts[1].clone())
            }
            (
                Need::Stuck { .. } | Need::Permission { .. } | Need::Questions { concern: Some(_), .. },
                _,
                _,
            ) => {}
            (_, Reply::Answer { texts }, _) => self.owe(texts[0].clone()),
            (_, Reply::Reject { text, .. }, _) => self.owe(text.clone()),
            _ => {}
        }
    }

    pub fn on_start(&mut self, job: JobId, work: &Work, spec: &Feature) {
        self.given = 0;
        let Work::Agent { role, agent, concern: None, .. } = work else { return };
        // The learner describes the repository, and is told nothing of the feature.
        if *role == Role::Learn {
            return;
        }
        let resumed = spec.thread.resumable_by(agent, *role);
        let new_name = conversation_of(job);
        for words in &self.owed {
            let remembers = resumed.is_some_and(|id| self.heard.contains(&(id.to_owned(), words.clone())));
            let knows = remembers || prompt(spec, resumed.is_some()).contains(words);
            assert!(knows, "Nothing lost: `{}` is not told {words}.", work.label());
            self.heard.insert((new_name.clone(), words.clone()));
        }
        self.given = self.owed.len();
    }

    pub fn on_ending(&mut self, work: &Work, ending: &Ending) {
        if work.concern().is_none() && matches!(ending, Ending::Delivered { .. } | Ending::Undelivered) {
            self.owed.drain(..self.given);
        }
    }
}

/// Everything from which a turn's prompt can take a person's words.
fn prompt(spec: &Feature, resumed: bool) -> String {
    let news = format!("{:?}{:?}", spec.thread.cues, spec.messages);
    if resumed {
        return news;
    }
    let setbacks = spec.effort.as_ref().map(|effort| &effort.setbacks);
    format!("{news}{:?}", (&spec.interview, &spec.documents.replies, spec.active_task(), setbacks))
}
