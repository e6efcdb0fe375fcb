//! Sends requests to the daemon.

mod reaching;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::wire::{Connection, Envelope};
use super::{Request, Update};
use crate::config::Home;
use crate::lifecycle::Refusal;
use crate::process::{self, Environment};

/// How often a request that changes nothing is sent, when daemons die under it.
const MOST_TRIES: u32 = 5;

#[derive(Clone, Debug)]
pub struct Client {
    home: Home,
    /// The environment that a daemon started by this client gets.
    env: Environment,
    manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Manner {
    /// A person has just asked: start a daemon whatever was said before, and replace an older one.
    Asked,
    /// Nobody has just asked: start a daemon only if the user has not stopped it.
    Unasked,
}

pub struct Subscription(Connection);

impl Subscription {
    /// `None` once the daemon has gone. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Update> {
        self.0.receive().await.unwrap_or_else(|error| {
            tracing::debug!("The subscription broke: {error:#}");
            None
        })
    }
}

impl Client {
    pub fn new(home: Home, env: Environment) -> Self {
        Self { home, env, manner: Manner::Asked }
    }

    /// A client for what goes on in the background, which leaves a stopped daemon stopped.
    pub fn unasked(&self) -> Self {
        Self { manner: Manner::Unasked, ..self.clone() }
    }

    /// Whether an unasked client was refused because the user has stopped the daemon.
    pub fn is_stopped(refusal: &Refusal) -> bool {
        *refusal == stopped()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn env(&self) -> &Environment {
        &self.env
    }

    pub async fn subscribe(&self, watching: bool) -> Result<Subscription, Refusal> {
        let mut tries = 1;
        loop {
            let (mut connection, _) = self.connect().await?;
            match connection.send(&self.envelope(Request::Subscribe { watching })).await {
                Ok(()) => return Ok(Subscription(connection)),
                Err(error) if tries == MOST_TRIES => return Err(error.into()),
                Err(_) => tries += 1,
            }
        }
    }

    pub(super) async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, Refusal> {
        let tries = if request.steers() { 1 } else { MOST_TRIES };
        let envelope = self.envelope(request);
        let mut cause = String::new();
        for _ in 0..tries {
            let (mut connection, _) = self.connect().await?;
            match exchange(&mut connection, &envelope).await {
                Ok(reply) => return reply,
                Err(error) => cause = format!("{error:#}"),
            }
        }
        // The daemon may have died with the request committed, and no runner there to start another.
        self.connect().await?;
        Err(Refusal::new(format!("The daemon did not answer: {cause}.")).hint(format!(
            "The request may have been carried out: look with `cogway list`. The daemon's log is {}.",
            self.home.daemon_log().display()
        )))
    }

    fn is_inside_job(&self) -> bool {
        self.env
            .get(process::JOB_MARK)
            .is_some_and(|dir| std::path::Path::new(dir).starts_with(self.home.jobs()))
    }

    fn envelope(&self, request: Request) -> Envelope {
        let session = match self.manner {
            Manner::Asked if !self.is_inside_job() => self.env.session_variables(),
            _ => Default::default(),
        };
        Envelope { request, session }
    }
}

async fn exchange<T: DeserializeOwned>(
    connection: &mut Connection,
    envelope: &Envelope,
) -> Result<Result<T, Refusal>> {
    connection.send(envelope).await?;
    connection.receive().await?.context("it hung up")
}

fn stopped() -> Refusal {
    Refusal::new("The daemon is stopped.").hint("Run `cogway daemon start`.")
}
