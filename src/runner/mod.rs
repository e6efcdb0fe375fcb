//! Does one job, within its limits, and outlives the daemon.
//!
//! Whatever the job, the order is the same: sync the start, do the work, end every process, settle the
//! worktree, and only then write the outcome. A runner that finds another's start does just the last three.

mod abridge;
mod agent;
mod desk;
mod excerpt;
mod inbound;
mod lines;
mod material;
mod publishing;
mod reporter;
mod serve;
mod settle;
mod shell;
mod steps;

use anyhow::{Context, Result};

use self::inbound::Inbound;
pub use self::inbound::call_tool;
use self::reporter::Reporter;
use crate::config::{Home, UserSettings};
use crate::forge::Throttled;
use crate::git::Worktree;
use crate::job::{Action, Folder, Spec, delivered};
use crate::lifecycle::{Ending, Left, Outcome, Refusal, Report};
use crate::process::{self, Environment, crash_point};

pub async fn run(folder: Folder, home: Home) -> Result<()> {
    process::leave_terminal();
    process::adopt_orphans();
    let lock = folder.lock().context("Cannot take the job's lock")?;
    let (earlier, _) = folder.read_reports(0)?;
    if earlier.iter().any(|report| matches!(report, Report::Finished(_))) {
        return Ok(());
    }
    let spec = folder.read_spec()?;
    let reporter = Reporter::open(&folder, &lock, spec.job, &home)?;
    let inbound = Inbound::listen(&folder)?;
    let env = job_environment(&spec, &folder)?;
    let mut job = Job { spec, folder, env, user: None, reporter, inbound };

    let outcome = match job.add_users_variables(&home) {
        _ if earlier.contains(&Report::Started) => job.clean_up(earlier).await,
        Ok(()) => job.perform().await?,
        Err(error) => Outcome { ending: failure(error), worktree: Left::Unchanged },
    };
    job.reporter.finish(outcome).await?;
    drop(job.inbound);
    drop(lock);
    job.reporter.hand_over().await
}

struct Job {
    spec: Spec,
    folder: Folder,
    /// What every process of the job is given, the job's mark included.
    env: Environment,
    /// `None` if the file cannot be read, which keeps nobody from cleaning up.
    user: Option<UserSettings>,
    reporter: Reporter,
    inbound: Inbound,
}

impl Job {
    /// `[env]` is read here and now, so that its secrets are never stored.
    fn add_users_variables(&mut self, home: &Home) -> Result<()> {
        self.env = self.user.insert(UserSettings::load(home)?).job_environment(&self.env);
        Ok(())
    }

    async fn perform(&mut self) -> Result<Outcome> {
        match self.obstacle().await {
            Ok(None) => {}
            Ok(Some(outcome)) => return Ok(outcome),
            Err(error) => return Ok(Outcome { ending: failure(error), worktree: Left::Unchanged }),
        }
        self.reporter.start(&self.folder)?;
        let ending = self.work().await.unwrap_or_else(failure);
        crash_point("before sweep");
        let swept = self.sweep().await;
        Ok(self.conclude(ending, swept).await)
    }

    /// A reason not to begin. This comes before the start is recorded, so that a runner that cleans up
    /// never takes a person's edits for the job's and undoes them.
    async fn obstacle(&mut self) -> Result<Option<Outcome>> {
        let preempted = |worktree| Ok(Some(Outcome { ending: Ending::Preempted, worktree }));
        if self.inbound.stop_is_waiting()? {
            return Ok(Some(Outcome { ending: Ending::Stopped, worktree: Left::Unchanged }));
        }
        if matches!(self.spec.action, Action::Prepare { .. } | Action::Remove) {
            return Ok(None);
        }
        let worktree = self.worktree();
        if !worktree.is_intact().await? {
            return preempted(Left::Missing);
        }
        if self.spec.needs_known_position && worktree.position().await? != self.spec.position {
            return preempted(Left::At(worktree.checkpoint().await?));
        }
        Ok(None)
    }

    async fn work(&mut self) -> Result<Ending> {
        match self.spec.action.clone() {
            Action::Agent(assignment) => self.run_agent(&assignment).await,
            Action::Setup { command } => self.set_up(&command).await,
            Action::Shell { command, policy, on_old_code } => {
                self.check(&command, policy.as_ref(), on_old_code).await
            }
            Action::Prepare { copy } => self.prepare(&copy).await,
            Action::Branch { wanted } => self.branch(&wanted).await,
            Action::Commit { parent, base, message, commands, resolved } => {
                match self.markers_left(&parent, resolved).await? {
                    paths if paths.is_empty() => self.commit(&parent, &base, &message, &commands).await,
                    paths => Ok(Ending::MarkersRemain { paths }),
                }
            }
            Action::Inspect { base, head, commands } => self.inspect(&base, &head, &commands).await,
            Action::Revert { paths, to } => self.worktree().revert(&paths, &to).await.map(|()| Ending::Done),
            Action::Preserve { name } => self.worktree().preserve(&name).await.map(|_| Ending::Done),
            Action::PlanRebase { head, base, goal } => self.plan_rebase(&head, &base, &goal).await,
            Action::Rebase { replay, resolved } => self.rebase(*replay, resolved.as_ref()).await,
            Action::Merge { into } => self.merge(&into).await,
            Action::Publish { route, branch, seen, proposal } => {
                self.publish(route, &branch, seen, proposal).await
            }
            Action::Reply { route, number, discussion, key, text } => {
                self.reply(&route, number, &discussion, &key, &text).await
            }
            Action::MergePull { route, number, method } => self.merge_pull(&route, number, method).await,
            Action::Remove => self.worktree().remove().await.map(|()| Ending::Done),
            Action::Settle => Ok(Ending::Done),
            Action::CleanUp => Ok(Ending::Lost),
        }
    }

    async fn clean_up(&mut self, earlier: Vec<Report>) -> Outcome {
        self.reporter.notice("The job's runner died. Ending what it left behind.");
        crash_point("before sweep");
        let swept = self.sweep_lost().await;
        self.conclude(delivered(earlier).unwrap_or(Ending::Lost), swept).await
    }

    async fn conclude(&mut self, ending: Ending, swept: Result<usize>) -> Outcome {
        let left = match (swept, &ending) {
            (Err(error), _) => {
                let worktree = Left::Unsettled { error: format!("{error:#}") };
                return Outcome { ending: failure(error), worktree };
            }
            // A commit ends with a checkpoint, and its hooks have left nothing running.
            (Ok(0), Ending::Committed { commit, .. }) => Ok(Left::At((&commit.revision).into())),
            (Ok(_), _) => self.settle(&ending).await,
        };
        Outcome {
            ending,
            worktree: left.unwrap_or_else(|error| Left::Unsettled { error: format!("{error:#}") }),
        }
    }

    async fn sweep(&self) -> Result<usize> {
        process::sweep(self.folder.path(), self.spec.limits.grace.unsigned_abs()).await
    }

    async fn sweep_lost(&self) -> Result<usize> {
        let (folder, grace) = (self.folder.path(), self.spec.limits.grace.unsigned_abs());
        // No settling could mend a step that was cut off, such as a merge into the user's checkout.
        if self.spec.settling.is_none() {
            process::wait_for_lost(folder, grace).await?;
        }
        process::sweep_lost(folder, grace).await
    }

    fn worktree(&self) -> Worktree {
        Worktree::new(&self.spec.place, &self.env)
    }

    /// A command that runs in the worktree, behind the user's `wrap`.
    fn command(&self, words: &[String]) -> Result<tokio::process::Command> {
        let mut words = self.spec.wrap.iter().chain(words);
        let mut command = self.env.command(words.next().context("The command is empty")?);
        command.args(words).current_dir(&self.spec.place.path).env("PWD", &self.spec.place.path);
        Ok(command)
    }
}

fn job_environment(spec: &Spec, folder: &Folder) -> Result<Environment> {
    let mut env = Environment::of_this_process();
    for (name, value) in &spec.variables {
        env.set(name, value);
    }
    env.set("COGWAY_BIN", process::this_program()?);
    env.set(process::JOB_MARK, folder.path());
    Ok(env)
}

/// A refusal is something that only a person can mend. Anything else is worth another try.
fn failure(error: anyhow::Error) -> Ending {
    if let Some(&Throttled { until }) = error.downcast_ref() {
        Ending::Throttled { until }
    } else if error.downcast_ref::<Refusal>().is_some() {
        Ending::Obstructed { error: error.into() }
    } else {
        Ending::Fault { error: error.into() }
    }
}
