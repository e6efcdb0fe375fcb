//! The small machine for what all features share: agents' holds, the day's spending, room on the
//! disk, how the checks stand on each base, what has been learned of each repository, and remembered
//! permissions. It has the same shape as a feature's, and a log of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    CommandResult, Edition, Event, Inbox, ItemNumber, JobId, Learning, Oid, Permission, Quota, Refusal,
    Remedy, Reply, Unavailable, Usd, markdown, raised_budget,
};

const FIRST_BACKOFF: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(32);
/// No provider's window is longer than a month, so a later reset time is a mistake.
const LONGEST_STATED_WAIT: SignedDuration = SignedDuration::from_hours(32 * 24);
/// Holds in a row, about twelve hours of backing off, after which a person is asked.
const MOST_HOLDS: u32 = 28;
/// A check that is red on a base may be red because of the machine, which people mend.
const RED_BASE_TRUSTED_FOR: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commons {
    pub holds: BTreeMap<String, Hold>,
    /// How often each agent has been held since it last did a job.
    strikes: BTreeMap<String, u32>,
    /// Kept by day, since a report or a reply can come after its day has ended.
    spent: BTreeMap<Date, Usd>,
    raised_budgets: BTreeMap<Date, Usd>,
    /// What each agent last said of its subscription.
    pub quotas: BTreeMap<String, Quota>,
    /// What people have decided for good, by the repository's git directory.
    pub rules: BTreeMap<PathBuf, BTreeMap<Permission, Stance>>,
    /// The latest run of each, when that was, and whether it was a second red one in a row.
    baselines: imbl::OrdMap<BaseCheck, (JobId, CommandResult, Timestamp, bool)>,
    /// By the repository's git directory.
    pub learning: imbl::OrdMap<PathBuf, Learning>,
    pub inbox: Inbox<Halt>,
}

/// A check on a base, which every feature that starts there has in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BaseCheck {
    pub repo: PathBuf,
    pub tree: Oid,
    pub command: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub why: Unavailable,
    /// `None` until a person says that it is mended.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stance {
    Allow,
    Deny,
}

/// Something that stops work across features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Halt {
    Agent { agent: String, why: Unavailable },
    DailyBudget { day: Date, budget: Usd },
    DiskFull { path: PathBuf },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Tick {
        today: Date,
    },
    AgentUnavailable {
        agent: String,
        why: Unavailable,
    },
    /// `keep` is the percentage that the user keeps for themselves.
    QuotaSeen {
        agent: String,
        quota: Quota,
        keep: u8,
    },
    AgentWorked {
        agent: String,
    },
    Spent {
        day: Date,
        amount: Usd,
    },
    BaseChecked {
        check: BaseCheck,
        job: JobId,
        result: CommandResult,
    },
    /// A feature's learner has had its last turn, and has delivered or not.
    LearningTried {
        repo: PathBuf,
        job: JobId,
        edition: Option<Edition>,
    },
    WantLearning {
        repo: PathBuf,
    },
    /// The halts for budget and disk that the scheduler now has jobs waiting on.
    Scheduled {
        halts: Vec<Halt>,
    },
    Reply {
        item: ItemNumber,
        reply: Reply,
    },
    Remember {
        repo: PathBuf,
        permission: Permission,
        stance: Stance,
    },
    Forget {
        repo: PathBuf,
        permission: Permission,
    },
}

/// A storage format, like a feature's facts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "fact", rename_all = "snake_case")]
pub enum Fact {
    Held { agent: String, hold: Hold },
    Released { agent: String },
    QuotaSeen { agent: String, quota: Quota },
    Recovered { agent: String },
    Spent { day: Date, amount: Usd },
    BudgetRaised { day: Date, budget: Usd },
    BaseChecked { check: BaseCheck, job: JobId, result: CommandResult },
    LearningTried { repo: PathBuf, job: JobId, edition: Option<Edition> },
    LearningWanted { repo: PathBuf },
    Remembered { repo: PathBuf, permission: Permission, stance: Stance },
    Forgotten { repo: PathBuf, permission: Permission },
    ItemOpened { item: ItemNumber, halt: Halt },
    ItemClosed { item: ItemNumber },
}

pub fn decide(commons: &Commons, input: Input, now: Timestamp) -> Result<Vec<Event<Fact>>, Refusal> {
    let facts = match input {
        Input::Tick { today } => commons.expire(today, now),
        Input::AgentUnavailable { agent, why } => commons.hold(agent, why, now),
        Input::AgentWorked { agent } if commons.strikes.contains_key(&agent) => {
            vec![Fact::Recovered { agent }]
        }
        Input::Spent { day, amount } if amount > Usd::ZERO => vec![Fact::Spent { day, amount }],
        Input::AgentWorked { .. } | Input::Spent { .. } => vec![],
        Input::QuotaSeen { agent, quota, keep } => commons.on_quota(agent, quota, keep, now),
        Input::BaseChecked { check, job, result } => vec![Fact::BaseChecked { check, job, result }],
        Input::LearningTried { repo, job, edition } => vec![Fact::LearningTried { repo, job, edition }],
        Input::WantLearning { repo } => vec![Fact::LearningWanted { repo }],
        Input::Scheduled { halts } => commons.mirror(halts),
        Input::Reply { item, reply } => commons.on_reply(item, reply)?,
        Input::Remember { repo, permission, stance } => vec![Fact::Remembered { repo, permission, stance }],
        Input::Forget { repo, permission } => vec![Fact::Forgotten { repo, permission }],
    };
    Ok(facts.into_iter().map(|fact| Event { at: now, fact }).collect())
}

impl Commons {
    pub fn apply(&mut self, event: &Event<Fact>) {
        match event.fact.clone() {
            Fact::Held { agent, hold } => {
                *self.strikes.entry(agent.clone()).or_default() += 1;
                self.holds.insert(agent, hold);
            }
            Fact::Released { agent } => {
                self.holds.remove(&agent);
            }
            Fact::QuotaSeen { agent, quota } => {
                self.quotas.insert(agent, quota);
            }
            Fact::Recovered { agent } => {
                self.strikes.remove(&agent);
            }
            Fact::Spent { day, amount } => *self.spent.entry(day).or_default() += amount,
            Fact::BudgetRaised { day, budget } => {
                self.raised_budgets.insert(day, budget);
            }
            Fact::BaseChecked { check, job, result } => {
                let again = self.baselines.get(&check).is_some_and(|(_, earlier, ..)| !earlier.exit.passed());
                self.baselines.insert(check, (job, result, event.at, again));
            }
            Fact::LearningTried { repo, job, edition } => {
                self.learning.entry(repo).or_default().record_try(job, edition, event.at)
            }
            Fact::LearningWanted { repo } => self.learning.entry(repo).or_default().wanted = true,
            Fact::Remembered { repo, permission, stance } => {
                self.rules.entry(repo).or_default().insert(permission, stance);
            }
            Fact::Forgotten { repo, permission } => {
                self.rules.entry(repo).or_default().remove(&permission);
            }
            Fact::ItemOpened { item, halt } => self.inbox.open(item, halt, None, event.at),
            Fact::ItemClosed { item } => self.inbox.close(item),
        }
    }

    /// A result that no feature need run the check again for. One red run is not that.
    pub fn baseline(&self, check: &BaseCheck, now: Timestamp) -> Option<(JobId, CommandResult)> {
        let (job, result, at, again) = self.baselines.get(check)?;
        let is_sure = result.exit.passed() || (*again && now.duration_since(*at) < RED_BASE_TRUSTED_FOR);
        is_sure.then(|| (*job, result.clone()))
    }

    pub fn spent_on(&self, day: Date) -> Usd {
        self.spent.get(&day).copied().unwrap_or_default()
    }

    /// The day's budget: the configured one, unless a person has raised it for that day.
    pub fn budget_on(&self, day: Date, configured: Usd) -> Usd {
        self.raised_budgets.get(&day).map_or(configured, |&raised| raised.max(configured))
    }

    pub fn rules_of(&self, repo: &Path, wanted: Stance) -> impl Iterator<Item = &Permission> {
        self.rules
            .get(repo)
            .into_iter()
            .flatten()
            .filter(move |(_, stance)| **stance == wanted)
            .map(|(rule, _)| rule)
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.holds.values().filter_map(|hold| hold.until).min()
    }

    fn expire(&self, today: Date, now: Timestamp) -> Vec<Fact> {
        let expired = self.holds.iter().filter(|(_, hold)| hold.until.is_some_and(|until| until <= now));
        let yesterday = self
            .inbox
            .iter()
            .filter(|item| matches!(item.need, Halt::DailyBudget { day, .. } if day != today));
        let released = expired.map(|(agent, _)| Fact::Released { agent: agent.clone() });
        released.chain(yesterday.map(|item| Fact::ItemClosed { item: item.number })).collect()
    }

    fn on_quota(&self, agent: String, quota: Quota, keep: u8, now: Timestamp) -> Vec<Fact> {
        let is_news = self.quotas.get(&agent) != Some(&quota);
        let seen = is_news.then(|| Fact::QuotaSeen { agent: agent.clone(), quota });
        let current = quota.resets_at.is_none_or(|at| at > now);
        let rest_is_the_users = keep > 0 && current && quota.used_percent.saturating_add(keep) >= 100;
        let held = rest_is_the_users
            .then(|| self.hold(agent, Unavailable::QuotaKept { resets_at: quota.resets_at }, now));
        seen.into_iter().chain(held.unwrap_or_default()).collect()
    }

    /// Jobs that ran side by side all meet the same wall, and only the first one counts.
    fn hold(&self, agent: String, why: Unavailable, now: Timestamp) -> Vec<Fact> {
        if self.holds.contains_key(&agent) {
            return vec![];
        }
        let strikes = self.strikes.get(&agent).copied().unwrap_or(0);
        let backoff = FIRST_BACKOFF.saturating_mul(1 << strikes.min(16)).min(LONGEST_BACKOFF);
        let wait = match why {
            _ if strikes >= MOST_HOLDS => None,
            Unavailable::UsageLimit { resets_at: Some(at) }
            | Unavailable::QuotaKept { resets_at: Some(at) }
                if at > now =>
            {
                Some(at.duration_since(now).min(LONGEST_STATED_WAIT))
            }
            Unavailable::UsageLimit { .. } | Unavailable::QuotaKept { .. } | Unavailable::Outage { .. } => {
                Some(backoff)
            }
            Unavailable::LoggedOut { .. }
            | Unavailable::Billing { .. }
            | Unavailable::MissingProgram { .. } => None,
        };
        let until = wait.and_then(|wait| now.checked_add(wait).ok());
        let mut facts = vec![Fact::Held { agent: agent.clone(), hold: Hold { why: why.clone(), until } }];
        if until.is_none() {
            facts.push(Fact::ItemOpened { item: self.inbox.next_number(), halt: Halt::Agent { agent, why } });
        }
        facts
    }

    /// Keeps one item for each halt that the scheduler has met, and none for those that are past.
    fn mirror(&self, halts: Vec<Halt>) -> Vec<Fact> {
        let past = self
            .inbox
            .iter()
            .filter(|item| !matches!(item.need, Halt::Agent { .. }) && !halts.contains(&item.need));
        let mut facts: Vec<_> = past.map(|item| Fact::ItemClosed { item: item.number }).collect();
        let is_new = |&(index, halt): &(usize, &Halt)| {
            !halts[..index].contains(halt) && !self.inbox.iter().any(|item| item.need == *halt)
        };
        let new = halts.iter().enumerate().filter(is_new).map(|(_, halt)| halt.clone());
        let numbers = (self.inbox.next_number().0..).map(ItemNumber);
        facts.extend(new.zip(numbers).map(|(halt, item)| Fact::ItemOpened { item, halt }));
        facts
    }

    fn on_reply(&self, item: ItemNumber, reply: Reply) -> Result<Vec<Fact>, Refusal> {
        let halt = &self.inbox.get(item)?.need;
        let (_, text) = reply.remedy_among(&[halt.remedy()])?;
        let mut facts = vec![Fact::ItemClosed { item }];
        match halt.clone() {
            Halt::Agent { agent, .. } => {
                facts.extend([Fact::Released { agent: agent.clone() }, Fact::Recovered { agent }])
            }
            Halt::DailyBudget { day, budget } => {
                let budget = raised_budget(budget.max(self.spent_on(day)), text.as_deref())?;
                facts.push(Fact::BudgetRaised { day, budget });
            }
            Halt::DiskFull { .. } => {}
        }
        Ok(facts)
    }
}

impl Halt {
    pub fn remedy(&self) -> Remedy {
        match self {
            Self::DailyBudget { .. } => Remedy::Raise,
            Self::Agent { .. } | Self::DiskFull { .. } => Remedy::Retry,
        }
    }

    pub fn title(&self) -> String {
        match self {
            Self::Agent { agent, why } => format!("The agent {agent} cannot work: {why}"),
            Self::DailyBudget { budget, .. } => format!("Today's budget of {budget} is spent"),
            Self::DiskFull { .. } => "The disk is nearly full".to_owned(),
        }
    }

    /// What happened and what to do, in Markdown.
    pub fn account(&self) -> String {
        let (said, advice) = match self {
            Self::DailyBudget { .. } => {
                return "No agent starts until midnight, when work goes on by itself. Raising the budget lasts for \
                        today; `limits.daily_budget_usd` in your settings changes it for good."
                    .to_owned();
            }
            Self::DiskFull { path } => {
                return format!(
                    "No job starts while the disk that holds {} has less room than `limits.free_disk_mb`. Work goes \
                     on by itself once there is room. `cogway gc` removes finished features' worktrees.",
                    markdown::code(&path.display().to_string())
                );
            }
            Self::Agent { why, .. } => match why {
                Unavailable::LoggedOut { message } => (
                    message.as_str(),
                    "Log in with the agent's own program. If you change a key in your environment, \
                                        run `cogway daemon restart` there. Then retry.",
                ),
                Unavailable::Billing { message } => {
                    (message.as_str(), "Add credit to the account, and retry.")
                }
                Unavailable::MissingProgram { program } => (
                    program.as_str(),
                    "Install this program, or run `cogway daemon restart` in a shell that has it \
                                        on PATH. Then retry.",
                ),
                Unavailable::Outage { message } => {
                    (message.as_str(), "It has failed for many hours. Retry when it is back.")
                }
                Unavailable::UsageLimit { .. } | Unavailable::QuotaKept { .. } => {
                    ("usage limit", "It has lasted for many hours. Retry when it is over.")
                }
            },
        };
        format!(
            "{}\n\n{advice}\n\nIts features wait, and have lost no work and no attempts.",
            markdown::fenced(said)
        )
    }
}
