//! The only writer of the database, one per home. It decides, and leaves everything slow to runners.

mod board;
mod core;
mod doctor;
mod follower;
mod foresight;
mod intake;
mod ledger;
mod memory;
mod mirror;
mod notifications;
mod preferences;
mod prompts;
mod queries;
mod reconcile;
mod runners;
mod scheduler;
mod server;
mod specs;
mod stats;
mod steering;
mod subscription;
mod survey;
mod views;

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};

use self::core::{Core, Handle};
use self::foresight::Foresight;
use self::ledger::Ledger;
use self::server::Server;
use crate::api::wire::{Build, Greeting};
use crate::config::Home;
use crate::lifecycle::Refusal;
use crate::process::{self, Environment};
use crate::store::Store;

/// A client that looks whether a daemon lives holds the lock for an instant.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);
/// A log that has grown past this is set aside when a daemon starts.
const MAX_LOG_BYTES: u64 = 8 << 20;

/// Who has started the daemon.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// A client that found none, and is waiting to hear how it went. It may lift the stop that was asked
    /// for at the given time, and no later one.
    OnDemand { lifts: Option<Timestamp> },
    /// A person or a service manager.
    Deliberate,
}

/// Runs until it is told to stop. If another daemon has the home, it leaves that one to it.
pub async fn run(home: Home, start: Start) -> Result<()> {
    process::leave_terminal();
    home.create()?;
    let Some(_lock) = take_lock(&home).await? else {
        tracing::debug!("another daemon is running");
        return Ok(());
    };
    // A stop is lifted only under the lock, or a runner could slip in a daemon with the old environment.
    match (start, home.stopped_at()) {
        (_, None) => {}
        (Start::OnDemand { lifts }, stopped_at) if lifts != stopped_at => return Ok(()),
        _ => home.lift_stop()?,
    }
    let served = serve(&home).await.map_err(Refusal::from);
    if let Err(refusal) = &served {
        fs::write(home.start_failure(), serde_json::to_vec(refusal)?).with_context(|| refusal.clone())?;
    }
    Ok(served?)
}

async fn serve(home: &Home) -> Result<()> {
    if home.daemon_log().metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        fs::copy(home.daemon_log(), home.daemon_log().with_extension("log.old"))?;
        File::create(home.daemon_log())?;
    }
    let store = Store::open(&home.database())?;
    // A client that can connect waits for the greeting, and does not have to keep trying while logs are folded.
    let listener = process::socket::bind(&home.socket()).context("Cannot listen on the daemon's socket")?;
    let ledger = Ledger::open(store)?;
    let mut env = Environment::of_this_process().without_parent_agent();
    home.export(&mut env);
    let (handle, errands) = Handle::new();
    let core = Core::new(home.clone(), env, ledger, handle.clone());

    let greeting = Greeting { pid: std::process::id(), build: Build::of_this_program()? };
    let (mut terminated, mut interrupted) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tracing::info!(version = %greeting.build.version, pid = greeting.pid, "started");
    let foresight = Foresight::new(handle.clone());
    let server =
        Server { handle: handle.clone(), home: home.clone(), greeting, foresight: foresight.clone() };
    in_the_background("notifying", notifications::announce_for_ever(handle.clone()));
    in_the_background("mirroring to trackers", mirror::mirror_for_ever(handle.clone()));
    in_the_background("recording older features", stats::catch_up(handle.clone()));
    in_the_background("following pull requests", follower::follow_for_ever(handle));
    in_the_background("looking for conflicts", foresight.look_for_ever());
    // Every change is committed before anything follows from it, so there is nothing to wind down.
    tokio::select! {
        biased;
        () = core.run(errands) => {}
        () = server.accept(listener) => {}
        _ = terminated.recv() => {}
        _ = interrupted.recv() => {}
    }
    fs::remove_file(home.socket()).context("Cannot remove the daemon's socket")
}

/// For work that only ends when the deciding loop has.
fn in_the_background<E: Display>(
    what: &'static str,
    work: impl Future<Output = Result<(), E>> + Send + 'static,
) {
    tokio::spawn(async move {
        if let Err(error) = work.await {
            tracing::debug!(%error, "no longer {what}");
        }
    });
}

async fn take_lock(home: &Home) -> Result<Option<File>> {
    let lock = File::options()
        .create(true)
        .append(true)
        .open(home.daemon_lock())
        .context("Cannot open the daemon's lock")?;
    let begun = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::WouldBlock) if begun.elapsed() > LOCK_PATIENCE => return Ok(None),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(2)).await,
            Err(TryLockError::Error(error)) => return Err(error).context("Cannot take the daemon's lock"),
        }
    }
}
