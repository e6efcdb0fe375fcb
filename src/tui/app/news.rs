//! Taking in the daemon's updates, and telling the person of those that matter.

use jiff::SignedDuration;

use super::*;
use crate::api::{Overview, Shared, text};
use crate::lifecycle::Phase;
use crate::tui::board::Group;

/// News that comes within this time of other news shares its ring.
const BATCH: SignedDuration = SignedDuration::from_secs(2);
const MOST_NEWS_LINES: usize = 6;

/// A remark in the corner. The next key dismisses it, and still does what it would have done.
pub enum Toast {
    Note(String),
    Refused(Refusal),
    Away(Vec<String>),
}

#[derive(Default)]
pub struct Bell {
    pub due: Option<Timestamp>,
    news: Vec<News>,
    /// What was there when the dashboard opened is no news.
    armed: bool,
}

enum News {
    Item(ItemId),
    Published(FeatureId),
}

impl App {
    pub(super) fn on_update(&mut self, update: Update) {
        match update {
            Update::Transcript(job) => return self.cache.outdate(&Query::Transcript(job)),
            Update::Feature(feature) => self.on_feature(*feature),
            Update::Archive(features) => features.into_iter().for_each(|feature| self.on_feature(feature)),
            Update::Shared(shared) => self.on_shared(shared),
            Update::Everything(Overview { features, shared, last_watched }) => {
                self.link = Link::Up;
                self.cache.outdate_all();
                features.into_iter().for_each(|feature| self.on_feature(feature));
                self.on_shared(shared);
                if !std::mem::replace(&mut self.bell.armed, true) {
                    self.toast = last_watched.and_then(|since| self.while_away(since));
                }
            }
        }
        self.board.arrange();
        self.selected = self.selected.or(self.board.first());
    }

    fn on_feature(&mut self, feature: FeatureSummary) {
        let (id, published) = (feature.id, feature.phase == Phase::Published);
        let before = self.board.features.insert(id, feature);
        if published && before.is_some_and(|before| before.phase != Phase::Published) {
            self.note(News::Published(id));
        }
    }

    fn on_shared(&mut self, shared: Shared) {
        for item in &shared.inbox {
            if self.board.item(item.id).is_none() {
                self.note(News::Item(item.id));
            }
        }
        self.board.shared = shared;
    }

    fn note(&mut self, news: News) {
        if self.bell.armed {
            self.bell.news.push(news);
            self.bell.due.get_or_insert(self.now + BATCH);
        }
    }

    pub(super) fn ring_if_due(&mut self) {
        if self.bell.due.take_if(|due| *due <= self.now).is_none() {
            return;
        }
        let news = std::mem::take(&mut self.bell.news);
        let headline = |news: &News| match news {
            News::Item(id) => self.board.item(*id).map(|item| format!("Needs you: {}", item.title)),
            News::Published(id) => self.board.features.get(id).map(|one| format!("Published: {}", one.title)),
        };
        let headlines: Vec<_> = news.iter().filter_map(headline).collect();
        if let Some(first) = headlines.first().filter(|_| !self.board.shared.quiet) {
            let more = (headlines.len() > 1).then(|| format!(" (and {} more)", headlines.len() - 1));
            self.effects.push(Effect::Ring(format!(
                "{}{}",
                text::line(first, 100),
                more.unwrap_or_default()
            )));
        }
    }

    fn while_away(&self, since: Timestamp) -> Option<Toast> {
        let mut news = Vec::new();
        for feature in self.board.features.values().filter(|feature| feature.updated_at > since) {
            let (group, what) = match self.board.items_of(Subject::Feature(feature.id)).next() {
                Some(_) => (Group::NeedsYou, "needs you".to_owned()),
                None => (Group::of(feature), views::standing(feature)),
            };
            let at_work = matches!(group, Group::Running | Group::Waiting);
            news.push((at_work, group, format!("{} {}: {what}", feature.id, text::line(&feature.title, 36))));
        }
        news.sort_by_key(|(at_work, group, _)| (*at_work, *group));
        let more =
            (news.len() > MOST_NEWS_LINES).then(|| format!("and {} more", news.len() - MOST_NEWS_LINES));
        let lines: Vec<_> =
            news.into_iter().take(MOST_NEWS_LINES).map(|(_, _, line)| line).chain(more).collect();
        (!lines.is_empty()).then_some(Toast::Away(lines))
    }
}
