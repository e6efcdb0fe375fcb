//! Handing a stuck feature over: what happened, and the ways forward.

use super::*;

/// How many of the latest failures a handover lists.
const FAILURES_SHOWN: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    Attempts,
    NoProgress,
    ReviewRounds,
    Handoffs,
    /// The implementer says that it cannot go on.
    Blocked,
    /// A task was claimed, and has not been handed in.
    Claim,
    Faults,
    Budget,
    /// The budget of tokens whose cost is not known.
    Tokens,
    Obstructed {
        error: Refusal,
    },
    Setup {
        command: String,
        result: CommandResult,
    },
    Teardown {
        command: String,
        result: CommandResult,
    },
    /// Checks fail on the base.
    Baseline,
    Secret,
    /// CI is red, after as many fixes as are made unasked or after one that changed nothing.
    Ci,
    /// The pull request was merged without some of the work.
    LeftOut,
    NothingChanged,
    PredecessorCancelled {
        feature: FeatureId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Remedy {
    Retry,
    Mend,
    Waive,
    Check,
    Change,
    Raise,
    Accept,
    Skip,
    Drop,
    Leave,
    Cancel,
}

impl Remedy {
    pub fn label(self) -> &'static str {
        match self {
            Self::Retry => "Try once more, with advice if you have any",
            Self::Mend => "Have an agent mend it, as the first task",
            Self::Waive => "Go on all the same, which the pull request will state",
            Self::Check => "Run the checks on the worktree as it is now",
            Self::Change => "Change the failing command, for this feature",
            Self::Raise => "Raise the limit (it doubles unless you give a figure)",
            Self::Accept => "Accept the work over the reviewer's objections",
            Self::Skip => "Go on without it",
            Self::Drop => "Drop the task and go on with the rest",
            Self::Leave => "Leave things as they are",
            Self::Cancel => "Cancel the feature",
        }
    }

    /// What the text that may follow the remedy is.
    pub fn takes(self) -> Option<&'static str> {
        match self {
            Self::Retry => Some("advice"),
            Self::Change => Some("command"),
            Self::Raise => Some("limit"),
            _ => None,
        }
    }
}

impl Cause {
    /// The ways forward, the recommended one first.
    pub fn remedies(&self, feature: &Feature) -> Vec<Remedy> {
        use Remedy::*;
        let mut remedies = match self {
            Self::Attempts | Self::NoProgress | Self::Handoffs => vec![Retry, Check, Change, Raise, Drop],
            Self::Blocked => vec![Retry, Check, Change, Drop],
            Self::ReviewRounds => vec![Retry, Accept, Check, Raise, Drop],
            Self::Claim | Self::Faults | Self::Obstructed { .. } => vec![Retry, Drop],
            Self::Budget | Self::Tokens => vec![Raise],
            Self::Setup { .. } => vec![Retry, Change, Skip],
            Self::Teardown { .. } => vec![Retry, Skip],
            Self::LeftOut => vec![],
            Self::Baseline => vec![Mend, Waive, Retry, Change],
            Self::Secret => vec![Retry, Waive, Drop],
            Self::NothingChanged | Self::Ci => vec![Retry],
            Self::PredecessorCancelled { .. } => vec![Skip],
        };
        remedies.retain(|remedy| match remedy {
            Drop if feature.is_restoring_theirs() => false,
            Check | Drop => feature.effort.is_some() && !feature.is_over(),
            Change => self.failing_command(feature).is_some(),
            _ => true,
        });
        let broke_down = matches!(self, Self::Faults | Self::Obstructed { .. });
        let is_rebasing = feature.effort.is_none() && feature.next_rebase().is_some();
        let may_rest = (is_rebasing || feature.phase == Phase::Published) && !feature.is_restoring_theirs();
        let on_an_errand = broke_down && (feature.interruption.is_some() || may_rest);
        if feature.workspace.removal.is_some() || on_an_errand || matches!(self, Self::Ci | Self::LeftOut) {
            remedies.push(Leave);
        }
        if !feature.is_over() {
            remedies.push(Cancel);
        }
        remedies
    }

    pub fn title(&self, feature: &Feature) -> String {
        let limits = &feature.settings.limits;
        let effort = feature.effort.as_ref();
        let subject = effort.map_or("The feature".to_owned(), |effort| format!("Task {}", effort.task));
        let count = |of: fn(&Effort) -> u32| effort.map_or(0, of);
        match self {
            Self::Attempts => match count(|effort| effort.attempts) {
                1 => format!("{subject} has failed its one attempt"),
                attempts => format!("{subject} has failed {attempts} attempts"),
            },
            Self::NoProgress => format!("{subject} is making no progress"),
            Self::ReviewRounds => format!("{subject} keeps being sent back by its reviewer"),
            Self::Handoffs => {
                format!("{subject} is unfinished after {} turns", count(|effort| effort.handoffs))
            }
            Self::Blocked => format!("{subject} is blocked"),
            Self::Claim => format!("{subject} was claimed, and has not been handed in"),
            Self::Faults => format!("{} jobs in a row have broken down", feature.faults.len()),
            Self::Budget => format!("The budget of {} is spent", limits.budget_usd),
            Self::Tokens => format!("The budget of {} unpriced tokens is spent", limits.budget_tokens),
            Self::Obstructed { error } => error.message.lines().next().unwrap_or_default().to_owned(),
            Self::Setup { .. } => "The set-up command failed".to_owned(),
            Self::Teardown { .. } => "The teardown command failed".to_owned(),
            Self::Baseline => "The checks fail before any work is done".to_owned(),
            Self::LeftOut => "It was merged on the forge without its latest work".to_owned(),
            Self::Secret => "The change holds what looks like a secret".to_owned(),
            Self::Ci => format!("CI is red, after {} tries at mending it", feature.following.ci_fixes),
            Self::NothingChanged => "Nothing was changed, so there is nothing to publish".to_owned(),
            Self::PredecessorCancelled { feature } => {
                format!("It was to follow feature {feature}, which was cancelled")
            }
        }
    }

    /// What was tried, the last failure and the money spent, in Markdown.
    pub fn account(&self, feature: &Feature) -> String {
        let mut parts = Vec::new();
        if let Some(task) = feature.active_task() {
            parts.push(format!("Task {}: {}", task.spec.id, task.spec.title));
        }
        match self {
            Self::Faults => {
                parts.push(tried(feature.faults.iter().map(|fault| first_line(&fault.message)).collect()));
                parts.extend(
                    feature.faults.last().map(|fault| format!("## Last failure\n\n{}", explain(fault))),
                );
            }
            Self::Obstructed { error } => parts.push(explain(error)),
            Self::Setup { command, result } | Self::Teardown { command, result } => {
                parts.push(markdown::failed_command(command, result));
            }
            Self::Claim => parts.push(format!(
                "It can still be handed in. If you retry, an implementer takes over in {}, and keeps what is there.",
                markdown::code(&feature.worktree().display().to_string())
            )),
            Self::Baseline => parts.push(feature.red_baseline()),
            Self::Secret if feature.effort.is_some() => parts.push(markdown::secrets(&feature.secrets())),
            Self::Secret => parts.push(format!(
                "{}\n\nA push carries every commit, so a later one that removes it is not enough. Rewind to before \
                 the commit that added it, or revoke the secret and waive this.",
                markdown::secrets(&feature.secrets())
            )),
            Self::Ci => parts.extend([markdown::ci_failures(feature.red_ci())].into_iter().chain(last_word(feature))),
            Self::LeftOut => parts.push(format!(
                "The worktree is kept, and so is the branch {}. `cogway tasks {}` shows what was not finished. To go \
                 on with it, start another feature.",
                markdown::code(feature.workspace.branch.as_deref().unwrap_or_default()),
                feature.id()
            )),
            Self::NothingChanged => parts.extend(last_word(feature)),
            Self::Tokens => parts.push(format!(
                "Agents that report no cost have used {} tokens. With `prices` in an agent's settings, later features count them in dollars.",
                feature.jobs.unpriced_tokens()
            )),
            Self::Budget | Self::PredecessorCancelled { .. } => {}
            _ => parts.extend(struggle(feature)),
        }
        let spent = markdown::cost(feature.jobs.spent(), feature.jobs.cost_complete());
        parts.push(format!("Spent so far: {spent}, of a budget of {}.", feature.settings.limits.budget_usd));
        parts.join("\n\n")
    }

    /// The set-up command or check that last failed, of those that have not been replaced since.
    pub(crate) fn failing_command(&self, feature: &Feature) -> Option<String> {
        if let Self::Setup { command, .. } = self {
            return Some(command.clone());
        }
        if *self == Self::Baseline {
            return feature.evidence.baseline.red.keys().next().cloned();
        }
        let (task, settings) = (feature.active_task()?, &feature.settings);
        let own = feature.graph.lineage(task).filter_map(|task| task.spec.check.as_ref());
        let in_use: Vec<_> = own
            .chain(feature.checks_of_done_tasks())
            .chain(settings.checks.iter().map(|check| &check.run))
            .chain(&settings.setup)
            .collect();
        let last_red = feature.effort.as_ref()?.setbacks.iter().rev().find_map(|setback| match setback {
            Setback::Check { command, .. } if in_use.contains(&command) => Some(command.clone()),
            _ => None,
        });
        last_red.or_else(|| task.spec.check.clone())
    }

    /// The feature's settings, with the limit that was met raised to `figure`, or doubled.
    pub(crate) fn raise_limit(&self, feature: &Feature, figure: Option<&str>) -> Result<Settings, Refusal> {
        let mut settings = Settings::clone(&feature.settings);
        let limits = &mut settings.limits;
        match self {
            Self::Attempts => limits.attempts = raised_count(limits.attempts, figure)?,
            Self::NoProgress => limits.no_progress = raised_count(limits.no_progress, figure)?,
            Self::ReviewRounds => limits.review_rounds = raised_count(limits.review_rounds, figure)?,
            Self::Handoffs => limits.handoffs = raised_count(limits.handoffs, figure)?,
            Self::Tokens => {
                limits.budget_tokens =
                    raised_count(limits.budget_tokens.max(feature.jobs.unpriced_tokens()), figure)?;
            }
            _ => limits.budget_usd = raised_budget(limits.budget_usd.max(feature.jobs.spent()), figure)?,
        }
        Ok(settings)
    }
}

impl Feature {
    /// The budget that leaves nothing for another agent, if one does.
    pub(crate) fn spent_budget(&self) -> Option<Cause> {
        let limits = &self.settings.limits;
        let dollars = (self.jobs.spent() >= limits.budget_usd).then_some(Cause::Budget);
        dollars.or((self.jobs.unpriced_tokens() >= limits.budget_tokens).then_some(Cause::Tokens))
    }
}

/// A count above `reached`: the given figure, or twice as many.
fn raised_count<N: Copy + Into<u64> + TryFrom<u64>>(reached: N, figure: Option<&str>) -> Result<N, Refusal> {
    let reached: u64 = reached.into();
    let raised = figure.map_or(Some(reached.saturating_mul(2)), |figure| figure.trim().parse().ok());
    raised.filter(|&raised| raised > reached).and_then(|raised| raised.try_into().ok()).ok_or_else(|| {
        Refusal::new(format!("The new limit has to be a whole number above the present limit of {reached}."))
    })
}

/// A budget above `reached`: the given figure, or twice as much.
pub(crate) fn raised_budget(reached: Usd, figure: Option<&str>) -> Result<Usd, Refusal> {
    let raised = figure.map_or(Ok(reached + reached), str::parse).map_err(Refusal::new)?;
    if raised <= reached {
        return Err(Refusal::new(format!("A budget of {raised} would leave nothing to spend."))
            .hint(format!("Give a figure above {reached}.")));
    }
    Ok(raised)
}

/// The attempts at the active task, or else the rounds of the final review.
fn struggle(feature: &Feature) -> Vec<String> {
    let (failures, last): (Vec<_>, _) = match &feature.effort {
        Some(effort) => {
            (effort.setbacks.iter().map(Setback::headline).collect(), markdown::last_setback(effort))
        }
        None => {
            let rounds = feature.evidence.rejections().map(|round| first_line(&round.review.summary));
            let last = feature.evidence.rejections().next_back();
            (
                rounds.collect(),
                last.map(|round| markdown::objections(&round.review, &feature.documents.criteria())),
            )
        }
    };
    let tried = (!failures.is_empty()).then(|| tried(failures));
    let last = last.map(|last| format!("## Last failure\n\n{last}"));
    tried.into_iter().chain(last).chain(last_word(feature)).collect()
}

fn tried(failures: Vec<String>) -> String {
    let numbered = failures.iter().enumerate().skip(failures.len().saturating_sub(FAILURES_SHOWN));
    let lines: Vec<_> = numbered.map(|(index, failure)| format!("{}. {failure}", index + 1)).collect();
    format!("## What was tried\n\n{}", lines.join("\n"))
}

fn last_word(feature: &Feature) -> Option<String> {
    let handoff = feature.effort.as_ref().map_or(&feature.last_handoff, |effort| &effort.handoff).as_ref()?;
    Some(format!("## The agent's last word\n\n{}", markdown::handoff(handoff)))
}

fn explain(error: &Refusal) -> String {
    let hint = error.hint.as_ref().map(|hint| format!("\n\n{hint}")).unwrap_or_default();
    format!("{}{hint}", markdown::fenced(&error.message))
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().to_owned()
}
