//! From a person's request to a new feature. Everything is checked before anything is made.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::core::{Core, Handle};
use super::prompts;
use crate::agent;
use crate::api::{NewFeature, text};
use crate::config::{self, Flags, Home, UserSettings};
use crate::git::{self, Repository};
use crate::job::image_type;
use crate::lifecycle::payload::{MAX_REQUEST_BYTES, Plan};
use crate::lifecycle::{self, FeatureId, Origin, Refusal, Settings};
use crate::process::Environment;

const TITLE_COLUMNS: usize = 72;
const SLUG_CHARS: usize = 40;
const MAX_ATTACHMENT_BYTES: u64 = 50 << 20;
/// Once encoded, this is the most that model services take for one image.
const MAX_IMAGE_BYTES: u64 = 3_750_000;
/// Blocks of ten ports, below those that systems hand out by themselves.
const FIRST_PORT: u16 = 20_000;
const PORT_BLOCKS: u32 = 1_200;

/// Gives the new feature's id, and warnings for the person.
pub async fn create(handle: &Handle, new: NewFeature) -> Result<(FeatureId, Vec<String>)> {
    let after = new.after;
    let (home, env) = handle
        .ask(move |core| {
            after.map(|predecessor| core.ledger.feature(predecessor)).transpose()?;
            Ok((core.home.clone(), core.env.clone()))
        })
        .await?;
    let plan = new.plan.clone().map(Plan::checked).transpose().map_err(|why| {
        Refusal::new(format!("The plan cannot be used: {why}")).hint("Mend the plan, and try again.")
    })?;
    let request = request_of(&new, plan.as_ref())?;
    new.attachments.iter().try_for_each(|path| check_attachment(path))?;

    let user = UserSettings::load(&home)?;
    let env = user.job_environment(&env);
    let flags = Flags { profile: new.profile, agent: new.agent.clone(), auto: new.auto, budget: new.budget };
    let repository = if new.init {
        config::freeze(&user, &new.dir, &flags, &env)?;
        Repository::init(&new.dir, &env).await?
    } else {
        Repository::discover(&new.dir, &env).await?
    };
    let (settings, mut warnings) = settings_for(&repository, &user, &flags, &env).await?;
    let (base, base_warnings) = repository.choose_base(new.base.as_deref()).await?;
    warnings.extend(base_warnings);

    let title = title_of(new.title.as_deref(), &request);
    let (attached, attachments) = keep_attachments(&home, &new.attachments)?;
    let origin = move |id, worktree, port| Origin {
        id,
        slug: slug_of(&title),
        title,
        request,
        attachments,
        repo: repository.repo().clone(),
        base,
        worktree,
        port,
        after,
        not_before: new.not_before,
    };
    let id = handle.ask(move |core| core.create(origin, settings, plan)).await?;
    drop(attached.map(tempfile::TempDir::keep));
    Ok((id, warnings))
}

impl Core {
    fn create(
        &mut self,
        origin: impl FnOnce(FeatureId, PathBuf, u16) -> Origin,
        settings: Settings,
        plan: Option<Plan>,
    ) -> Result<FeatureId, Refusal> {
        let mut id = self.ledger.store.next_feature_id()?;
        // Folders may have outlived a database that was deleted or restored, and must not be taken for ours.
        while self.home.jobs_of(id).exists() || self.home.worktree(id).exists() {
            id.0 += 1;
        }
        let mut change = self.ledger.change(None)?;
        change.create(lifecycle::create(
            origin(id, self.home.worktree(id), self.free_port(id)),
            settings,
            plan,
            change.now,
        ));
        self.commit(change)?;
        Ok(id)
    }

    fn free_port(&self, id: FeatureId) -> u16 {
        let holders = self.ledger.summaries.values().filter(|other| other.worktree.is_some());
        let taken: BTreeSet<_> =
            holders.map(|other| other.port).chain(self.ledger.live().map(|it| it.origin.port)).collect();
        let port = |block: u32| FIRST_PORT + 10 * (block % PORT_BLOCKS) as u16;
        (id.0..id.0 + PORT_BLOCKS).map(port).find(|port| !taken.contains(port)).unwrap_or(port(id.0))
    }
}

/// The settings that a feature of `repository` would be frozen with.
pub async fn settings_for(
    repository: &Repository,
    user: &UserSettings,
    flags: &Flags,
    env: &Environment,
) -> Result<(Settings, Vec<String>)> {
    let (mut settings, mut warnings) = config::freeze(user, &repository.repo().checkout, flags, env)?;
    prompts::validate(&settings.prompts)?;
    if !git::is_valid_branch_name(&settings.branch.replace("{id}", "1").replace("{slug}", "slug")) {
        bail!(
            Refusal::new(format!("`branch = {:?}` does not make a name that git allows.", settings.branch))
                .hint("The default is \"cogway/{id}-{slug}\".")
        );
    }
    settings.limits.leave_shared_ones_to(&user.limits());

    for path in &settings.copy {
        if repository.repo().checkout.join(path).symlink_metadata().is_err() {
            warnings.push(format!("`copy` names {path}, which is not in your checkout."));
        }
    }
    let kinds: BTreeSet<_> = settings.agents().map(|agent| agent.kind).collect();
    let wanted =
        kinds.into_iter().flat_map(|kind| agent::traits(kind).local_files).map(|path| (*path).to_owned());
    let wanted: Vec<_> = wanted.chain(settings.copy).chain(repository.hooks_in_checkout().await?).collect();
    settings.copy = repository.untracked_among(&wanted).await?;
    Ok((settings, warnings))
}

/// With a plan, the plan's own document will do as the request.
fn request_of(new: &NewFeature, plan: Option<&Plan>) -> Result<String, Refusal> {
    let stand_ins =
        plan.into_iter().flat_map(|plan| [Some(&plan.document), plan.tasks.first().map(|task| &task.title)]);
    let Some(request) =
        [&new.request].into_iter().chain(stand_ins.flatten()).find(|text| !text.trim().is_empty())
    else {
        return Err(Refusal::new("The request is empty.")
            .hint("Describe the feature, as in: cogway new \"Add a --json flag to the export command\""));
    };
    if request.len() > MAX_REQUEST_BYTES {
        return Err(Refusal::new(format!(
            "The request is longer than the limit of {MAX_REQUEST_BYTES} bytes."
        ))
        .hint("Give long material with --attach."));
    }
    Ok(request.clone())
}

fn title_of(given: Option<&str>, request: &str) -> String {
    let first_words =
        request.lines().map(|line| line.trim_start_matches(['#', ' '])).find(|line| !line.trim().is_empty());
    let title = match given.filter(|title| !title.trim().is_empty()) {
        Some(title) => text::line(title, 4 * TITLE_COLUMNS),
        None => headline(first_words.unwrap_or(request)),
    };
    if title.is_empty() { "Untitled".to_owned() } else { title }
}

/// All of a line that fits, or else its first sentence.
fn headline(line: &str) -> String {
    let too_long = line.chars().count() > TITLE_COLUMNS;
    let sentence = line
        .split_once(". ")
        .map(|(first, _)| first)
        .filter(|first| too_long && first.len() > TITLE_COLUMNS / 4);
    text::line(sentence.unwrap_or(line), TITLE_COLUMNS)
}

/// Lower-case ASCII words, whatever script the title is in.
fn slug_of(title: &str) -> String {
    let ascii = deunicode::deunicode_with_tofu(title, " ").to_lowercase().replace(['\'', '`'], "");
    let mut slug = String::new();
    for word in ascii.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !slug.is_empty() && slug.len() + 1 + word.len() > SLUG_CHARS {
            break;
        }
        slug.extend((!slug.is_empty()).then_some('-').into_iter().chain(word.chars().take(SLUG_CHARS)));
    }
    if slug.is_empty() { "feature".to_owned() } else { slug }
}

fn check_attachment(path: &Path) -> Result<(), Refusal> {
    let refuse = |why: String| Refusal::new(format!("Cannot attach {}: {why}.", path.display()));
    let file = path.metadata().map_err(|error| refuse(error.to_string()).hint("Check the path."))?;
    let most = if image_type(path).is_some() { MAX_IMAGE_BYTES } else { MAX_ATTACHMENT_BYTES };
    if !file.is_file() {
        return Err(refuse("it is not a file".to_owned()).hint("Attach files one by one."));
    }
    if file.len() > most {
        return Err(
            refuse(format!("it is larger than the limit of {most} bytes")).hint("Attach a smaller one.")
        );
    }
    Ok(())
}

/// Copies the files into the home. The copies go again unless the folder is kept.
fn keep_attachments(home: &Home, paths: &[PathBuf]) -> Result<(Option<tempfile::TempDir>, Vec<PathBuf>)> {
    if paths.is_empty() {
        return Ok((None, vec![]));
    }
    let folder = tempfile::Builder::new().prefix("").tempdir_in(home.attachments())?;
    let copy = |(index, path): (usize, &PathBuf)| {
        let kept =
            folder.path().join(format!("{}-{}", index + 1, path.file_name().unwrap_or_default().display()));
        fs::copy(path, &kept).with_context(|| format!("Cannot attach {}", path.display()))?;
        Ok(kept)
    };
    let kept = paths.iter().enumerate().map(copy).collect::<Result<_>>()?;
    Ok((Some(folder), kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_makes_a_usable_slug() {
        for (title, slug) in [
            ("Don't rate-limit /health!", "dont-rate-limit-health"),
            ("导出报表", "dao-chu-bao-biao"),
            ("🚀", "rocket"),
            ("…?!", "feature"),
            ("Add a flag to the export command that prints JSON", "add-a-flag-to-the-export-command-that"),
        ] {
            assert_eq!(slug_of(title), slug);
        }
        assert!(git::is_valid_branch_name(&slug_of("إضافة تصدير")));
    }

    #[test]
    fn the_title_is_the_first_line_with_words_in_it() {
        assert_eq!(title_of(None, "\n# CSV export\n\nDetails."), "CSV export");
        let long = "Let the export command print JSON. It only prints tables now, which scripts cannot read.";
        assert_eq!(title_of(None, long), "Let the export command print JSON");
        assert_eq!(title_of(Some("导出\x1b[2J报表"), "anything"), "导出报表");
    }
}
