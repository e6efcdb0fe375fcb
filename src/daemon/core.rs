//! The deciding loop. It owns all of the daemon's state, and does nothing slow.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use tokio::sync::{mpsc, oneshot};

use super::board::Board;
use super::ledger::{Change, Ledger};
use super::preferences::Preferences;
use super::reconcile::Run;
use super::scheduler::{Conditions, Schedule};
use crate::api::Clash;
use crate::config::Home;
use crate::lifecycle::commons::{self, Halt};
use crate::lifecycle::{Feature, FeatureId, Input, JobId, Phase, Refusal, Stack};
use crate::process::{self, Environment, KeepAwake};

/// How soon to look again at a full disk or a database that cannot be written.
const RETRY: SignedDuration = SignedDuration::from_secs(3);
/// Timers stand still while the machine sleeps, so a wait for a time of day is cut into pieces.
const LONGEST_NAP: Duration = Duration::from_secs(60);

pub struct Core {
    pub home: Home,
    /// What jobs inherit.
    pub env: Environment,
    pub preferences: Preferences,
    pub ledger: Ledger,
    /// What is known of each open job's runner.
    pub runs: BTreeMap<JobId, Run>,
    pub schedule: Schedule,
    pub board: Board,
    /// What each feature would conflict with, when that was last looked into.
    pub clashes: BTreeMap<FeatureId, Vec<Clash>>,
    /// Why a pull request could not be looked at, when that was last tried.
    pub unreachable: BTreeMap<FeatureId, String>,
    /// Why Linear does not show a feature as it is, when that was last tried.
    pub unmirrored: BTreeMap<FeatureId, String>,
    pub handle: Handle,
    /// Why the last attempt to get on failed, and when to try again.
    pub trouble: Option<(String, Timestamp)>,
    /// Whether anything has happened that could let a job start.
    pub stirred: bool,
    /// The features whose summaries subscribers may need again.
    pub touched: BTreeSet<FeatureId>,
    pub leaving: bool,
    awake: Option<Option<KeepAwake>>,
}

/// Does its work, and gives back the sending of its reply.
type Errand = Box<dyn FnOnce(&mut Core) -> Box<dyn FnOnce() + Send> + Send>;

/// How everything outside the loop gets at the core.
#[derive(Clone)]
pub struct Handle(mpsc::UnboundedSender<Errand>);

pub struct Errands(mpsc::UnboundedReceiver<Errand>);

impl Handle {
    pub fn new() -> (Self, Errands) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Errands(receiver))
    }

    /// Replies only once all that follows from the errand has been committed and started. A runner's last
    /// poke relies on that: until it is answered, the runner is there to start another daemon.
    pub async fn ask<T: Send + 'static>(
        &self,
        errand: impl FnOnce(&mut Core) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, reply) = oneshot::channel();
        self.send(Box::new(move |core| {
            let result = errand(core);
            // Whoever asked may have hung up, and the errand stands all the same.
            Box::new(move || drop(sender.send(result)))
        }));
        reply.await.map_err(|_| Refusal::new("The daemon is stopping."))?
    }

    pub fn tell(&self, errand: impl FnOnce(&mut Core) + Send + 'static) {
        self.send(Box::new(move |core| {
            errand(core);
            Box::new(|| ())
        }));
    }

    fn send(&self, errand: Errand) {
        if self.0.send(errand).is_err() {
            tracing::debug!("an errand came after the loop had ended");
        }
    }
}

impl Core {
    pub fn new(home: Home, env: Environment, ledger: Ledger, handle: Handle) -> Self {
        Self {
            preferences: Preferences::load(&home, &env),
            touched: ledger.live().map(|feature| feature.id()).collect(),
            runs: BTreeMap::new(),
            schedule: Schedule::default(),
            board: Board::default(),
            clashes: BTreeMap::new(),
            unreachable: BTreeMap::new(),
            unmirrored: BTreeMap::new(),
            trouble: None,
            stirred: true,
            leaving: false,
            awake: None,
            home,
            env,
            ledger,
            handle,
        }
    }

    pub async fn run(mut self, Errands(mut errands): Errands) {
        self.settle();
        while !self.leaving {
            let nap = self.nap();
            tokio::select! {
                Some(errand) = errands.recv() => {
                    let reply = errand(&mut self);
                    self.settle();
                    reply();
                }
                () = tokio::time::sleep(nap) => {
                    self.stirred = true;
                    self.settle();
                }
            }
        }
    }

    /// The one way in which state changes.
    pub fn commit(&mut self, change: Change) -> Result<(), Refusal> {
        if change.is_empty() {
            return Ok(());
        }
        let feature = change.feature().map(|feature| feature.id());
        self.ledger.commit(change).map_err(|error| {
            Refusal::new(format!("Cannot write to the database: {error:#}."))
                .hint("Nothing was changed. If the disk is full, work goes on by itself once there is room.")
        })?;
        self.touched.extend(feature);
        self.stirred = true;
        Ok(())
    }

    pub fn decide(&mut self, feature: FeatureId, input: Input) -> Result<(), Refusal> {
        let mut change = self.ledger.change(Some(feature))?;
        change.decide(input)?;
        self.commit(change)
    }

    pub fn decide_commons(&mut self, input: commons::Input) -> Result<(), Refusal> {
        let mut change = self.ledger.change(None)?;
        change.decide_commons(input)?;
        self.commit(change)
    }

    /// Does whatever has become due, until nothing more has. Start-up is no different from any other time.
    fn settle(&mut self) {
        self.stirred |= self.preferences.refresh(&self.home, &self.env);
        let stirred = self.stirred;
        while std::mem::take(&mut self.stirred) && !self.leaving {
            self.trouble = None;
            if let Err(error) = self.get_on() {
                self.note_trouble(&error);
                break;
            }
        }
        let working = self.runs.values().any(|run| run.watched);
        let mut awake = self.awake.take().filter(|_| working);
        if working {
            awake.get_or_insert_with(|| KeepAwake::start(&self.env));
        }
        self.awake = awake;
        self.show_changes(stirred);
    }

    pub fn note_trouble(&mut self, error: &Refusal) {
        tracing::warn!("{error}");
        self.stirred = false;
        self.trouble =
            Some((error.message.clone(), Timestamp::now().checked_add(RETRY).unwrap_or(Timestamp::MAX)));
    }

    fn get_on(&mut self) -> Result<(), Refusal> {
        let now = Timestamp::now();
        self.decide_commons(commons::Input::Tick { today: self.conditions(now).today })?;
        let due = self.ledger.live().filter_map(|feature| {
            let woken = feature.next_deadline().is_some_and(|at| at <= now).then_some(Input::Tick);
            Some((feature.id(), woken.or_else(|| self.fate_of_predecessor(feature))?))
        });
        let due = due.chain(self.ledger.stacked.iter().filter_map(|(&id, &below)| {
            let below = self.ledger.summaries.get(&below).filter(|below| below.is_over())?;
            Some((id, Input::StackEnded { merged: below.phase == Phase::Done && !below.was_closed() }))
        }));
        for (feature, input) in due.collect::<Vec<_>>() {
            self.decide(feature, input)?;
        }
        self.reconcile(now)
    }

    /// How a feature that another comes after has ended, if it has.
    fn fate_of_predecessor(&self, feature: &Feature) -> Option<Input> {
        let predecessor = feature.waits_for?;
        let summary = self.ledger.summaries.get(&predecessor);
        let published = summary.is_some_and(|summary| summary.publication.is_some());
        if published && feature.origin.stack {
            let below = self.ledger.feature(predecessor).ok()?.feature;
            let (branch, remote_branch) = (below.workspace.branch.clone()?, below.remote_branch()?.clone());
            let on = Stack { feature: predecessor, branch, remote_branch };
            return (below.phase >= Phase::Published || below.is_over())
                .then_some(Input::StackReady { on, head: below.head });
        }
        let ended = published || summary.is_none_or(|summary| summary.is_over());
        ended.then_some(Input::PredecessorEnded { published })
    }

    pub fn conditions(&self, now: Timestamp) -> Conditions<'_> {
        let local = now.to_zoned_datetime(TimeZone::system());
        let midnight = local.tomorrow().and_then(|tomorrow| tomorrow.start_of_day());
        Conditions {
            commons: &self.ledger.commons,
            limits: &self.preferences.limits,
            today: local.date(),
            midnight: midnight.map_or(Timestamp::MAX, |midnight| midnight.timestamp()),
            home: self.home.root(),
            free_bytes: process::free_bytes(self.home.root()),
        }
    }

    /// With nothing due, the daemon sleeps until midnight, when the day's spending starts again.
    fn nap(&self) -> Duration {
        let now = Timestamp::now();
        let until = |at: Timestamp| Duration::try_from(at.duration_since(now)).unwrap_or_default();
        if let Some((_, retry_at)) = &self.trouble {
            return until(*retry_at);
        }
        let disk_full = self.schedule.halts.iter().any(|halt| matches!(halt, Halt::DiskFull { .. }));
        let deadlines = (self.ledger.live().filter_map(Feature::next_deadline))
            .chain(self.schedule.waits.values().filter_map(|(_, wait)| wait.until))
            .chain(self.ledger.commons.next_deadline())
            .chain(self.runs.values().filter_map(|run| run.retry_at))
            .chain(now.checked_add(RETRY).ok().filter(|_| disk_full));
        match deadlines.min() {
            Some(deadline) => until(deadline).min(LONGEST_NAP),
            None => until(self.conditions(now).midnight),
        }
    }
}
