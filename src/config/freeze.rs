//! A new feature's settings: flags over the repository's file over the user's.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::file::SettingsFile;
use super::layer::NOT_OF_A_FEATURE;
use super::text::{read_file, unreadable};
use super::user::spell_out_home;
use super::{REPOSITORY_FILE, UserSettings, values};
use crate::lifecycle::{Agent, PermissionMode, Profile, Refusal, Role, Settings, Usd};
use crate::process::Environment;

const PROMPTS_FOLDER: &str = ".cogway/prompts";
/// Where cargo, npm, pip and uv keep what they download. No program or setting of the user's is in these.
const PACKAGE_CACHES: [&str; 5] =
    ["~/.cargo/registry", "~/.cargo/git", "~/.npm", "~/.cache/pip", "~/.cache/uv"];
const MAX_PROMPT_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub profile: Option<Profile>,
    pub agent: Option<String>,
    pub auto: bool,
    pub budget: Option<Usd>,
}

/// The settings for a feature of `checkout`, and warnings about what its file asked for in vain.
pub fn freeze(
    user: &UserSettings,
    checkout: &Path,
    flags: &Flags,
    env: &Environment,
) -> Result<(Settings, Vec<String>)> {
    let mut repository = SettingsFile::read(&checkout.join(REPOSITORY_FILE))?;
    refuse_what_is_the_users(&repository, user)?;

    let (agent, roles) = match &flags.agent {
        Some(spec) => (user.agent(spec, env)?, BTreeMap::new()),
        None => pick_agents([&repository, &user.file], user, env)?,
    };
    let mut settings =
        Settings { roles, auto: flags.auto, prompts: read_prompts(checkout)?, ..Settings::with_agent(agent) };
    if let Some((file, specs)) =
        [&repository, &user.file].iter().find_map(|file| Some((file, file.layer.fallback.as_ref()?)))
    {
        let picked = specs.iter().map(|spec| user.pick(&spec.0, user.wraps(), env));
        settings.fallback =
            picked.collect::<Result<_, _>>().map_err(|refusal| file.at("fallback", refusal))?;
    }
    settings.sandbox.writable = PACKAGE_CACHES.map(PathBuf::from).to_vec();
    user.file.layer.apply(&mut settings);
    settings.sandbox.writable.iter_mut().for_each(|path| *path = spell_out_home(path, env));
    let warnings = drop_what_loosens(&mut repository, &settings, user);
    let added_paths = repository.layer.gate_paths.take().unwrap_or_default();
    repository.layer.apply(&mut settings);
    for glob in added_paths {
        if !settings.gate_paths.contains(&glob.0) {
            settings.gate_paths.push(glob.0);
        }
    }

    settings.profile = flags.profile.unwrap_or(settings.profile);
    if let Some(budget) = flags.budget {
        settings.limits.budget_usd = values::budget(budget).map_err(|why| {
            Refusal::new(format!("The budget cannot be used: {why}."))
                .hint("Give it in dollars, as in --budget 20.")
        })?;
    }
    Ok((settings, warnings))
}

fn refuse_what_is_the_users(repository: &SettingsFile, user: &UserSettings) -> Result<(), Refusal> {
    let refuse = |key: &str, what: &str| {
        let refusal =
            Refusal::new(format!("A repository may not set `{what}`: that is for each user to decide."));
        Err(repository.at(key, refusal.hint(format!("It belongs in {}.", user.file.path.display()))))
    };
    if let Some(key) =
        NOT_OF_A_FEATURE.into_iter().chain(["wrap", "sandbox", "trusted"]).find(|key| repository.has(key))
    {
        return refuse(key, key);
    }
    if repository.layer.permissions == Some(PermissionMode::Allow) {
        return refuse("permissions", r#"permissions = "allow""#);
    }
    Ok(())
}

/// The first of `files` to make a choice has it. One that is overridden need not be installed.
fn pick_agents(
    files: [&SettingsFile; 2],
    user: &UserSettings,
    env: &Environment,
) -> Result<(Agent, BTreeMap<Role, Agent>), Refusal> {
    let pick = |file: &SettingsFile, key: &str, spec: &str| {
        user.pick(spec, user.wraps(), env).map_err(|refusal| file.at(key, refusal))
    };
    let agent = match files.iter().find_map(|file| Some((file, file.layer.agent.as_ref()?))) {
        Some((file, spec)) => pick(file, "agent", &spec.0)?,
        None => user.default_agent(env)?,
    };
    let mut roles = BTreeMap::new();
    for file in files {
        for (role, spec) in &file.layer.roles {
            if !roles.contains_key(role) {
                roles.insert(*role, pick(file, &format!("roles.{role}"), &spec.0)?);
            }
        }
    }
    Ok((agent, roles))
}

/// Leaves in the repository's layer only what is at least as strict as the user's `settings`.
fn drop_what_loosens(repository: &mut SettingsFile, settings: &Settings, user: &UserSettings) -> Vec<String> {
    let limits = repository.layer.limits.drop_looser_than(&settings.limits);
    let mut dropped: Vec<_> =
        limits.into_iter().map(|(name, kept)| (format!("limits.{name}"), kept)).collect();
    if repository.layer.permissions.take_if(|mode| *mode > settings.permissions).is_some() {
        dropped.push(("permissions".to_owned(), format!("`{}`", settings.permissions)));
    }
    let own_file = user.file.path.display();
    let warn = |(key, kept): (String, String)| {
        let warning = format!(
            "A repository may only tighten `{key}`, so it stays at {kept}. You can loosen it in {own_file}."
        );
        repository.at(&key, Refusal::new(warning)).message
    };
    dropped.into_iter().map(warn).collect()
}

fn read_prompts(checkout: &Path) -> Result<BTreeMap<String, String>> {
    let folder = checkout.join(PROMPTS_FOLDER);
    let entries = match fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(entries) => entries,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
        Err(error) => return Err(unreadable(&folder.display().to_string(), &error).into()),
    };
    let mut prompts = BTreeMap::new();
    for entry in entries {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        // Editors and macOS leave hidden files beside the real ones.
        if name.ends_with(".md") && !name.starts_with('.') && path.is_file() {
            prompts.extend(read_file(&path, MAX_PROMPT_BYTES)?.map(|text| (name, text)));
        }
    }
    Ok(prompts)
}
