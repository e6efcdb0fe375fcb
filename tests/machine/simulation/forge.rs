//! The forge and other features: CI, commenters, colleagues and a predecessor.

use std::sync::Arc;

use super::scenario::Trouble;
use super::world::World;
use crate::fixtures::*;
use crate::repository::WEB;

#[derive(Default)]
pub struct Forge {
    pub has_news: bool,
    pub discussions: Vec<Discussion>,
    red: Option<Oid>,
    ended: Option<PullStanding>,
}

impl World {
    pub fn after_push(&mut self) {
        self.forge.has_news = true;
        if self.befalls(Trouble::RedCi) {
            self.forge.red = self.repository.remote.as_ref().map(|tip| tip.commit.clone());
        }
        if self.befalls(Trouble::Comments) {
            self.comment();
        }
        if self.befalls(Trouble::Colleagues) {
            self.repository.push_as_colleague();
        }
    }

    pub fn while_implementing(&mut self) {
        if self.feature.pull_number().is_some() && self.befalls(Trouble::Merged) {
            (self.forge.ended, self.forge.has_news) = (Some(PullStanding::Merged), true);
        }
    }

    /// Someone does something there, whatever the feature is in the middle of.
    pub fn stir_the_forge(&mut self) {
        self.forge.has_news = true;
        match self.rng.u8(0..12) {
            0 if self.feature.pull_number().is_some() => {
                self.forge.ended = self.rng.choice([PullStanding::Merged, PullStanding::Closed]);
            }
            1..4 => self.repository.push_as_colleague(),
            4 if self.feature.following.stack.is_some() => {
                let merged = self.rng.bool();
                self.must(Input::StackEnded { merged });
            }
            _ => self.comment(),
        }
    }

    pub fn look_at_the_forge(&mut self) {
        self.forge.has_news = false;
        let Some(tip) = &self.repository.remote else { return };
        let is_red = self.forge.red.as_ref() == Some(&tip.commit);
        self.must(Input::PullSeen(Arc::new(PullState {
            standing: self.forge.ended.unwrap_or(PullStanding::Open),
            ci: ci(if is_red { CiState::Failed } else { CiState::Passed }),
            discussions: self.forge.discussions.clone(),
            ..pull(&tip.commit)
        })));
    }

    pub fn end_predecessor(&mut self) {
        let published = self.rng.bool();
        if !(published && self.feature.origin.stack) {
            return self.must(Input::PredecessorEnded { published });
        }
        let on = Stack { feature: FeatureId(6), branch: "below".into(), remote_branch: "below".into() };
        let head = self.repository.change(&self.repository.trunk.clone(), WEB);
        self.must(Input::StackReady { on, head });
    }

    fn comment(&mut self) {
        let authors = self.rng.choice([&["friend"][..], &["stranger"], &["friend", "stranger"]]).unwrap();
        self.forge.discussions.push(discussion(&format!("d{}", self.forge.discussions.len()), authors));
    }
}
