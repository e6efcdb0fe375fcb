//! Adding the records up, by repository, role and model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use super::record::{Record, Spent, Stretch, Worker};
use crate::api::{Accuracy, Figures, Forecast, Ranges, Stats, StatsRow};
use crate::lifecycle::{Repo, Role};
use crate::store::Store;

/// The row among the roles for every job that is no agent's.
const NO_ROLE: &str = "checks_and_git";

/// Whose features count.
pub enum Place {
    Anywhere,
    /// By its git directory, which all of its worktrees share.
    Repository(PathBuf),
    Checkout(PathBuf),
}

#[derive(Default)]
struct Sums {
    total: Figures,
    /// By git directory, each with its first feature's checkout for a name.
    repositories: BTreeMap<PathBuf, StatsRow>,
    roles: BTreeMap<Role, Figures>,
    no_role: Figures,
    models: BTreeMap<String, Figures>,
}

pub fn add_up(store: &Store, place: &Place, since: Option<Timestamp>) -> Result<Stats> {
    let (mut sums, mut at_hand) = (Sums::default(), None);
    store.each_record(|feature, at, record| {
        match (record, &at_hand) {
            (Record::Created { repo }, _) => at_hand = place.holds(&repo).then_some((feature, repo)),
            (record, Some((id, repo))) if *id == feature && since.is_none_or(|since| at >= since) => {
                let plan = match &record {
                    Record::Published { stretch: Some(stretch) } => stretch.plan,
                    _ => None,
                };
                let forecast = plan.map(|plan| store.forecast(feature, plan)).transpose()?.flatten();
                sums.add(repo, &record, forecast);
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(sums.into_stats())
}

impl Place {
    fn holds(&self, repo: &Repo) -> bool {
        match self {
            Self::Anywhere => true,
            Self::Repository(git_dir) => repo.git_dir == *git_dir,
            Self::Checkout(checkout) => repo.checkout == *checkout,
        }
    }
}

impl Sums {
    fn add(&mut self, repo: &Repo, record: &Record, forecast: Option<Forecast>) {
        match record {
            Record::Created { .. } => {}
            Record::Job { by, spent } => {
                self.in_every_table(repo, by.as_ref(), |figures| count_job(figures, *spent));
                if by.is_none() {
                    count_job(&mut self.no_role, *spent);
                }
            }
            Record::Task { by } => self.in_every_table(repo, by.as_ref(), |figures| figures.tasks += 1),
            Record::Verdict { on, approved, count } => {
                let add = |figures: &mut Figures| {
                    figures.first_pass.judged += u64::from(*count);
                    figures.first_pass.approved += u64::from(if *approved { *count } else { 0 });
                };
                // Elsewhere the figure is of tasks alone, so that rows can be compared.
                match on.role {
                    Role::Implement => self.in_every_table(repo, Some(on), add),
                    author => add(self.roles.entry(author).or_default()),
                }
            }
            Record::Published { stretch: None } => self.in_every_table(repo, None, |it| it.published += 1),
            Record::Published { stretch: Some(stretch) } => {
                self.add_stretch(repo, stretch, &forecast.unwrap_or_default())
            }
        }
    }

    fn add_stretch(&mut self, repo: &Repo, stretch: &Stretch, forecast: &Forecast) {
        let add = |figures: &mut Figures| {
            figures.published += 1;
            judge(figures, &forecast.whole, stretch.whole.total());
        };
        self.in_every_table(repo, None, add);
        add(self.models.entry(stretch.agent.clone()).or_default());
        for (role, shares) in &stretch.roles {
            let figures = self.roles.entry(*role).or_default();
            figures.published += 1;
            forecast.roles.get(role).into_iter().for_each(|ranges| judge(figures, ranges, shares.total()));
        }
    }

    fn in_every_table(&mut self, repo: &Repo, by: Option<&Worker>, add: impl Fn(&mut Figures)) {
        let unseen = || StatsRow { name: repo.checkout.display().to_string(), figures: Figures::default() };
        add(&mut self.total);
        add(&mut self.repositories.entry(repo.git_dir.clone()).or_insert_with(unseen).figures);
        if let Some(Worker { role, agent }) = by {
            add(self.roles.entry(*role).or_default());
            add(self.models.entry(agent.clone()).or_default());
        }
    }

    fn into_stats(self) -> Stats {
        let row = |(name, figures)| StatsRow { name, figures };
        let no_role = (self.no_role.jobs > 0).then(|| (NO_ROLE.to_owned(), self.no_role));
        let roles = self.roles.into_iter().map(|(role, figures)| (role.to_string(), figures));
        Stats {
            total: self.total,
            repositories: self.repositories.into_values().collect(),
            roles: roles.chain(no_role).map(row).collect(),
            models: self.models.into_iter().map(row).collect(),
        }
    }
}

fn count_job(figures: &mut Figures, spent: Spent) {
    figures.jobs += 1;
    figures.cost_usd += spent.cost;
    figures.cost_complete &= !spent.incomplete;
    figures.working_seconds = ((figures.working_seconds + spent.seconds()) * 1000.0).round() / 1000.0;
}

fn judge(figures: &mut Figures, ranges: &Ranges, spent: Spent) {
    if let (Some(range), Some(cost)) = (ranges.cost_usd, spent.known_cost()) {
        place(&mut figures.cost_forecasts, range.low, cost, range.high);
    }
    if let Some(range) = ranges.working_seconds {
        place(&mut figures.time_forecasts, range.low as f64, spent.seconds(), range.high as f64);
    }
}

fn place<T: PartialOrd>(accuracy: &mut Accuracy, low: T, outcome: T, high: T) {
    if outcome < low {
        accuracy.below += 1;
    } else if outcome > high {
        accuracy.above += 1;
    } else {
        accuracy.within += 1;
    }
}
