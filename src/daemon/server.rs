//! The socket. Whatever is slow about a request happens here, outside the deciding loop.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::net::{UnixListener, UnixStream};

use super::core::{Core, Handle};
use super::foresight::Foresight;
use super::ledger::Versioned;
use super::{doctor, follower, intake, stats, survey};
use crate::api::wire::{Connection, Envelope, Greeting};
use crate::api::{Created, Diff, Extent, History, Request};
use crate::config::Home;
use crate::git::Repository;
use crate::job::Folder;
use crate::lifecycle::{FeatureId, JobId, Refusal, Repo, TaskId, commons};
use crate::process::{self, Environment};

const MAX_DIFF_BYTES: usize = 32 << 20;
const DIFF_BYTES_IN_A_GLANCE: usize = 64 << 10;
/// Accepting fails when there are no file descriptors left, and trying again at once would spin.
const AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Server {
    pub handle: Handle,
    pub home: Home,
    pub greeting: Greeting,
    pub foresight: Foresight,
}

type Reply = Result<Box<RawValue>, Refusal>;

impl Server {
    pub async fn accept(self, listener: UnixListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let server = self.clone();
                    tokio::spawn(async move {
                        if let Err(error) = server.serve(stream).await {
                            tracing::debug!("A connection broke: {error:#}");
                        }
                    });
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(AFTER_FAILED_ACCEPT).await;
                }
            }
        }
    }

    async fn serve(&self, stream: UnixStream) -> Result<()> {
        let caller = stream.peer_cred()?.pid().and_then(|pid| u32::try_from(pid).ok());
        let mut connection = Connection::new(stream);
        connection.send(&self.greeting).await?;
        let Envelope { request, session } = match connection.receive().await {
            Ok(Some(envelope)) => envelope,
            Ok(None) => return Ok(()),
            Err(error) => {
                let refusal = Refusal::new(format!("The daemon cannot read the request: {error}."));
                return connection.send(&Reply::Err(refusal.hint("Run `cogway daemon restart`."))).await;
            }
        };
        let asks_for_trust = request.steers() || !session.is_empty();
        let from_job =
            asks_for_trust && caller.is_some_and(|pid| process::belongs_to_job(pid, &self.home.jobs()));
        if from_job && request.steers() {
            let refusal = Refusal::new("A job's own processes may not steer cogway.");
            return connection
                .send(&Reply::Err(refusal.hint("An agent has `submit`, `ask_human` and `note`.")))
                .await;
        }
        if !from_job && !session.is_empty() {
            self.handle.tell(move |core| core.env.refresh_session(&session));
        }
        match request {
            Request::Subscribe { watching } => self.subscribe(connection, watching).await,
            Request::Shutdown {} => {
                let sent = connection.send(&reply(())).await;
                self.handle.tell(|core| core.leaving = true);
                sent
            }
            request => connection.send(&self.answer(request).await).await,
        }
    }

    async fn answer(&self, request: Request) -> Reply {
        match request {
            Request::Subscribe { .. } | Request::Shutdown {} => {
                Err(Refusal::new("That request has no one reply."))
            }
            Request::Overview {} => self.ask(|core| core.overview()).await,
            Request::Find { name } => self.ask(move |core| core.find(&name)).await,
            Request::Show { feature } => self.ask(move |core| core.show(feature)).await,
            Request::Glance { feature } => self.ask(move |core| core.view(feature, Extent::Glance)).await,
            Request::Tracked { feature } => {
                self.ask(move |core| Ok(core.ledger.feature(feature)?.feature.origin.tracked.clone())).await
            }
            Request::Document { feature, name } => self.ask(move |core| core.document(feature, &name)).await,
            Request::History { feature, extent } => reply(self.history(feature, extent).await?),
            Request::Editable { item } => self.ask(move |core| core.editable(item)).await,
            Request::EditableDocument { feature, name } => {
                self.ask(move |core| core.editable_document(feature, &name)).await
            }
            Request::Refresh { feature } => {
                follower::look(&self.handle, feature).await?;
                self.ask(move |core| core.show(feature)).await
            }
            Request::Foresee {} => reply(self.foresight.look().await?),
            Request::Workbench { feature } => self.ask(move |core| core.workbench(feature)).await,
            Request::Stats { query } => reply(stats::gather(&self.handle, query).await?),
            Request::Rules {} => self.ask(|core| Ok(core.rules())).await,
            Request::Knowledge { dir } => self.in_repo(&dir, |core, repo| core.knowledge(repo)).await,
            Request::Lessons { dir, about } => {
                self.in_repo(&dir, move |core, repo| core.lessons(repo, about.as_deref())).await
            }
            Request::Diff { feature, task, extent } => reply(self.diff(feature, task, extent).await?),
            Request::Transcript { job, window } => {
                reply(self.folder(job).read_transcript(window).context("Cannot read the transcript")?)
            }
            Request::Prompt { job } => {
                let prompt = std::fs::read_to_string(self.folder(job).prompt());
                reply(prompt.with_context(|| format!("Job {job} has no prompt on record"))?)
            }
            Request::Survey { dir } => reply(survey::survey(&self.home, &self.env().await?, &dir).await?),
            Request::Doctor { dir } => reply(doctor::examine(&self.home, &self.env().await?, &dir).await),

            Request::Create { new } => {
                let (id, warnings) = intake::create(&self.handle, *new).await?;
                self.ask(move |core| Ok(Created { feature: core.show(id)?, warnings })).await
            }
            Request::AdoptProposal { dir } => reply(survey::adopt_proposal(&self.env().await?, &dir).await?),
            Request::Respond { item, reply } => self.ask(move |core| core.respond(item, reply)).await,
            Request::Steer { feature, steering } => {
                self.change(feature, move |core| core.steer(feature, steering)).await
            }
            Request::Set { feature, key, value } => {
                self.change(feature, move |core| core.set(feature, &key, &value)).await
            }
            Request::Forget { repo, permission } => {
                self.ask(|core| core.decide_commons(commons::Input::Forget { repo, permission })).await
            }
            Request::EditMemory { dir, edit } => {
                self.in_repo(&dir, |core, repo| core.edit_memory(repo, edit)).await
            }
            Request::Poke { job, activity } => {
                self.ask(move |core| {
                    core.poked(job, activity);
                    Ok(())
                })
                .await
            }
        }
    }

    async fn history(&self, id: FeatureId, extent: Extent) -> Result<History> {
        let Versioned { feature, timeline, .. } =
            self.handle.ask(move |core| core.ledger.feature(id)).await?;
        Ok(tokio::task::spawn_blocking(move || timeline.history(&feature, extent, Timestamp::now())).await?)
    }

    async fn diff(&self, feature: FeatureId, task: Option<TaskId>, extent: Extent) -> Result<Diff> {
        let (repo, from, to) = self.handle.ask(move |core| core.diff_range(feature, task)).await?;
        let max_bytes = if extent == Extent::Whole { MAX_DIFF_BYTES } else { DIFF_BYTES_IN_A_GLANCE };
        let (diff, cut) = Repository::open(&repo, &self.env().await?).diff(&from, &to, max_bytes).await?;
        Ok(Diff { diff, cut })
    }

    /// Replies with the summary as it is once the change has had its effects.
    async fn change(
        &self,
        feature: FeatureId,
        errand: impl FnOnce(&mut Core) -> Result<(), Refusal> + Send + 'static,
    ) -> Reply {
        self.handle.ask(errand).await?;
        self.ask(move |core| core.current_summary(feature)).await
    }

    /// An errand about the repository around `dir`.
    async fn in_repo<T: Serialize + Send + 'static>(
        &self,
        dir: &Path,
        errand: impl FnOnce(&mut Core, &Repo) -> Result<T> + Send + 'static,
    ) -> Reply {
        let repo = Repository::discover(dir, &self.env().await?).await?.repo().clone();
        self.ask(move |core| Ok(errand(core, &repo)?)).await
    }

    async fn ask<T: Serialize + Send + 'static>(
        &self,
        errand: impl FnOnce(&mut Core) -> Result<T, Refusal> + Send + 'static,
    ) -> Reply {
        reply(self.handle.ask(errand).await?)
    }

    async fn env(&self) -> Result<Environment, Refusal> {
        self.handle.ask(|core| Ok(core.env.clone())).await
    }

    fn folder(&self, job: JobId) -> Folder {
        Folder::new(self.home.job(job))
    }
}

fn reply(value: impl Serialize) -> Reply {
    Ok(to_raw_value(&value).context("Cannot encode the reply")?)
}
