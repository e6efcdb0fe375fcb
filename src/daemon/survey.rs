//! What a new feature would get in a repository, and settings for a repository that has none.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::intake;
use crate::api::{Proposal, Survey};
use crate::config::{self, Flags, Home, REPOSITORY_FILE, UserSettings};
use crate::git::Repository;
use crate::lifecycle::{Limits, Profile};
use crate::process::Environment;

pub async fn survey(home: &Home, env: &Environment, dir: &Path) -> Result<Survey> {
    let repository = Repository::discover(dir, env).await?;
    let checkout = repository.repo().checkout.clone();
    let config::Proposal { setup, checks, .. } = config::propose(&checkout);
    let is_news = !checkout.join(REPOSITORY_FILE).exists() && (setup.is_some() || !checks.is_empty());
    let mut survey = Survey {
        files: repository.files().await?,
        agents: vec![],
        profile: Profile::Standard,
        budget_usd: Limits::default().budget_usd,
        checks: vec![],
        obstacle: None,
        proposal: is_news.then_some(Proposal { setup, checks }),
        checkout,
    };
    if let Err(error) = add_settings(&mut survey, &repository, home, env).await {
        survey.obstacle = Some(error.into());
    }
    Ok(survey)
}

async fn add_settings(
    survey: &mut Survey,
    repository: &Repository,
    home: &Home,
    env: &Environment,
) -> Result<()> {
    let user = UserSettings::load(home)?;
    let env = user.job_environment(env);
    survey.agents = user.agents(&env).into_iter().map(|agent| agent.name).collect();
    let (settings, _) = intake::settings_for(repository, &user, &Flags::default(), &env).await?;
    survey.agents.sort_by_key(|name| *name != settings.agent.name);
    survey.profile = settings.profile;
    survey.budget_usd = settings.limits.budget_usd;
    survey.checks = settings.checks.into_iter().map(|check| check.run).collect();
    Ok(())
}

pub async fn adopt_proposal(env: &Environment, dir: &Path) -> Result<PathBuf> {
    let checkout = Repository::discover(dir, env).await?.repo().checkout.clone();
    config::propose(&checkout).write_to(&checkout)
}
