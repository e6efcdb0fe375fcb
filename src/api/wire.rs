//! The socket's framing: one JSON value a line, and one request a connection.
//!
//! The daemon speaks first, with a [`Greeting`]. That, the [`Envelope`], `Shutdown` and `Poke` cross
//! between versions, so they may only gain optional fields.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio_util::codec::{FramedRead, LinesCodec};

use super::Request;
use crate::process;

const LONGEST_MESSAGE_BYTES: usize = 512 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub pid: u32,
    pub build: Build,
}

/// Ordered from older to newer. The file's time tells two builds of one version apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    pub version: semver::Version,
    pub installed: SystemTime,
}

impl Build {
    pub fn of_this_program() -> Result<Self> {
        let installed = process::this_program()?.metadata().and_then(|file| file.modified());
        let installed = installed.context("Cannot look at cogway's own program file")?;
        Ok(Self { version: env!("CARGO_PKG_VERSION").parse()?, installed })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub request: Request,
    /// The caller's `SSH_AUTH_SOCK` and kin, which go stale in a daemon that outlives a login.
    pub session: BTreeMap<String, String>,
}

pub struct Connection {
    reader: FramedRead<OwnedReadHalf, LinesCodec>,
    writer: OwnedWriteHalf,
}

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        let (reader, writer) = stream.into_split();
        Self {
            reader: FramedRead::new(reader, LinesCodec::new_with_max_length(LONGEST_MESSAGE_BYTES)),
            writer,
        }
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        Ok(self.writer.write_all(&line).await?)
    }

    /// `None` once the other side has hung up. Nothing is lost if the future is dropped.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        match self.reader.next().await {
            Some(line) => Ok(Some(serde_json::from_str(&line?)?)),
            None => Ok(None),
        }
    }
}
