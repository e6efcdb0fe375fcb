//! Reaching the daemon, and starting, stopping or replacing it where that is called for.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::{Client, Manner, exchange, stopped};
use crate::api::Request;
use crate::api::wire::{Build, Connection, Greeting};
use crate::lifecycle::Refusal;
use crate::process;

/// How long a daemon may take to come up or go away. A migration of a large home is the slow case.
const PATIENCE: Duration = Duration::from_secs(60);
/// A daemon that has not even taken its lock by now has died on the way, and another is started.
const RETRY_START_AFTER: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

impl Client {
    /// The daemon that is running now, without starting one.
    pub async fn status(&self) -> Result<Option<Greeting>> {
        Ok(self.try_connect().await?.map(|(_, greeting)| greeting))
    }

    pub async fn start(&self) -> Result<Greeting> {
        Ok(self.connect().await?.1)
    }

    /// Ends the daemon, and keeps runners and open dashboards from starting another.
    pub async fn stop(&self) -> Result<()> {
        self.stop_unless(|_| false).await
    }

    async fn stop_unless(&self, may_stay: impl Fn(&Greeting) -> bool) -> Result<()> {
        self.refuse_inside_job()?;
        self.home.create()?;
        fs::write(self.home.stopped_marker(), "").context("Cannot mark the daemon as stopped")?;
        let begun = Instant::now();
        while self.daemon_lives()? {
            if let Some((mut connection, greeting)) = self.try_connect().await? {
                if may_stay(&greeting) {
                    break;
                }
                match exchange::<()>(&mut connection, &self.envelope(Request::Shutdown {})).await {
                    Ok(reply) => reply?,
                    Err(error) => tracing::debug!("The daemon went without a word: {error:#}"),
                }
            }
            if begun.elapsed() > PATIENCE {
                bail!(self.see_log("The daemon does not stop."));
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }

    pub(super) async fn connect(&self) -> Result<(Connection, Greeting)> {
        match self.try_connect().await? {
            // Another client may get there first, and its daemon is as good as ours would be.
            Some((_, older)) if self.may_replace(&older)? => {
                self.stop_unless(|found| found.build > older.build).await?
            }
            Some(connected) => return Ok(connected),
            None => {}
        }
        self.refuse_inside_job()?;
        self.home.create()?;
        let connected = self.start_daemon().await?;
        if self.manner == Manner::Asked {
            self.home.lift_stop()?;
        }
        Ok(connected)
    }

    fn may_replace(&self, greeting: &Greeting) -> Result<bool> {
        Ok(self.manner == Manner::Asked
            && !self.is_inside_job()
            && Build::of_this_program()? > greeting.build)
    }

    /// Several clients may do this at once: the daemon's lock lets one of their daemons live.
    async fn start_daemon(&self) -> Result<(Connection, Greeting)> {
        let begun = Instant::now();
        let mut spawned_at: Option<Instant> = None;
        let mut pause = Duration::from_millis(1);
        while begun.elapsed() < PATIENCE {
            if self.manner == Manner::Unasked && self.home.stopped_marker().exists() {
                bail!(stopped());
            }
            if spawned_at.is_none_or(|at| at.elapsed() > RETRY_START_AFTER) && !self.daemon_lives()? {
                self.spawn_daemon()?;
                spawned_at = Some(Instant::now());
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause + pause / 2);
            if let Some(connected) = self.try_connect().await? {
                return Ok(connected);
            }
            if spawned_at.is_some() && self.home.start_failure().exists() && !self.daemon_lives()? {
                self.start_failure()?;
            }
        }
        bail!(self.see_log("The daemon did not come up."))
    }

    fn spawn_daemon(&self) -> Result<()> {
        remove_if_there(&self.home.start_failure())?;
        let mut env = self.env.clone().without_parent_agent();
        self.home.export(&mut env);
        let log = File::options().create(true).append(true).open(self.home.daemon_log());
        let log = log.context("Cannot open the daemon's log")?;
        let mut command = env.blocking_command(process::this_program()?);
        command.args(["daemon", "run", "--on-demand"]).current_dir(self.home.root());
        if let (Manner::Asked, Some(at)) = (self.manner, self.home.stopped_at()) {
            command.arg(format!("--lifts={at}"));
        }
        process::start_detached_with_log(command, log).context("Cannot start the daemon")
    }

    /// Fails with the reason for which the last daemon gave up, unless another client is trying again.
    fn start_failure(&self) -> Result<(), Refusal> {
        let Ok(reason) = fs::read(self.home.start_failure()) else { return Ok(()) };
        Err(serde_json::from_slice(&reason).unwrap_or_else(|_| {
            Refusal::new("The daemon cannot start, and could not write down why.")
                .hint(format!("See whether the disk that holds {} is full.", self.home.root().display()))
        }))
    }

    async fn try_connect(&self) -> Result<Option<(Connection, Greeting)>> {
        let mut connection = match process::socket::connect(&self.home.socket()).await {
            Ok(stream) => Connection::new(stream),
            Err(error) if is_absence(error.kind()) => return Ok(None),
            Err(error) => return Err(error).context("Cannot reach the daemon's socket"),
        };
        match tokio::time::timeout(PATIENCE, connection.receive()).await {
            Ok(Ok(greeting)) => Ok(greeting.map(|greeting| (connection, greeting))),
            // A daemon that dies as it is reached is no daemon.
            Ok(Err(_)) => Ok(None),
            Err(_) => bail!(self.see_log("The daemon is there and does not answer.")),
        }
    }

    fn daemon_lives(&self) -> Result<bool> {
        let lock = match File::open(self.home.daemon_lock()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            lock => lock.context("Cannot open the daemon's lock")?,
        };
        match lock.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error).context("Cannot try the daemon's lock"),
        }
    }

    /// A daemon started from a job would inherit the job's environment.
    fn refuse_inside_job(&self) -> Result<()> {
        if self.is_inside_job() {
            bail!(Refusal::new("A job's own processes may not start or stop the daemon."));
        }
        Ok(())
    }

    fn see_log(&self, message: &str) -> Refusal {
        Refusal::new(message).hint(format!("Its log is {}.", self.home.daemon_log().display()))
    }
}

fn is_absence(error: ErrorKind) -> bool {
    matches!(error, ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset)
}

fn remove_if_there(path: &std::path::Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("Cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}
