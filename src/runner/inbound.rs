//! What reaches a running job: the daemon's control messages, and its agent's tool calls.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::job::{Folder, ToolCall};
use crate::lifecycle::Control;
use crate::lifecycle::payload::MAX_PAYLOAD_BYTES;
use crate::process;

/// Room for the tool's name and the JSON around a payload.
const LONGEST_CALL_BYTES: usize = MAX_PAYLOAD_BYTES + 64;

/// What the agent is told: that its call was accepted, or what to mend.
pub type ToolReply = Result<String, String>;

pub enum Message {
    Control(Control),
    Tool(ToolCall, oneshot::Sender<ToolReply>),
}

pub struct Inbound {
    folder: Folder,
    position: u64,
    controls: VecDeque<Control>,
    /// `None` is a knock: the control file has grown.
    calls: mpsc::Receiver<Option<(ToolCall, oneshot::Sender<ToolReply>)>>,
    accepting: JoinHandle<()>,
}

impl Inbound {
    /// Listens before it first reads the control file, so that no message falls between the two.
    pub fn listen(folder: &Folder) -> Result<Self> {
        let listener =
            process::socket::bind(&folder.socket()).context("Cannot listen on the job's socket")?;
        let (sender, calls) = mpsc::channel(1);
        let accepting = tokio::spawn(accept(listener, sender));
        let mut inbound =
            Self { folder: folder.clone(), position: 0, controls: VecDeque::new(), calls, accepting };
        inbound.read_controls()?;
        Ok(inbound)
    }

    pub fn stop_is_waiting(&mut self) -> Result<bool> {
        self.read_controls()?;
        Ok(self.controls.contains(&Control::Stop))
    }

    /// Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Message> {
        loop {
            if let Some(control) = self.controls.pop_front() {
                return Ok(Message::Control(control));
            }
            match self.calls.recv().await.context("The job's socket has stopped listening")? {
                Some((call, reply)) => return Ok(Message::Tool(call, reply)),
                None => self.read_controls()?,
            }
        }
    }

    /// For a job with no agent: waits for a stop, and turns tool calls away.
    pub async fn stopped(&mut self) -> Result<()> {
        loop {
            match self.next().await? {
                Message::Control(Control::Stop) => return Ok(()),
                Message::Control(_) => {}
                Message::Tool(_, reply) => answer(reply, Err("Only an agent's job has tools.".to_owned())),
            }
        }
    }

    fn read_controls(&mut self) -> Result<()> {
        let (controls, position) =
            self.folder.read_controls(self.position).context("Cannot read the job's controls")?;
        self.controls.extend(controls);
        self.position = position;
        Ok(())
    }
}

impl Drop for Inbound {
    fn drop(&mut self) {
        self.accepting.abort();
        if let Err(error) = std::fs::remove_file(self.folder.socket()) {
            tracing::debug!(%error, "could not remove the job's socket");
        }
    }
}

pub fn answer(caller: oneshot::Sender<ToolReply>, reply: ToolReply) {
    if caller.send(reply).is_err() {
        tracing::debug!("the caller of a tool went before its reply");
    }
}

type Calls = mpsc::Sender<Option<(ToolCall, oneshot::Sender<ToolReply>)>>;

async fn accept(listener: UnixListener, calls: Calls) {
    loop {
        let (stream, calls) = match listener.accept().await {
            Ok((stream, _)) => (stream, calls.clone()),
            Err(error) => return tracing::warn!(%error, "cannot accept on the job's socket"),
        };
        tokio::spawn(async move {
            if let Err(error) = serve(stream, calls).await {
                tracing::debug!("a call to the runner broke off: {error:#}");
            }
        });
    }
}

async fn serve(mut stream: UnixStream, calls: Calls) -> Result<()> {
    let mut bytes = Vec::new();
    (&mut stream).take(LONGEST_CALL_BYTES as u64).read_to_end(&mut bytes).await?;
    if bytes.is_empty() {
        return Ok(calls.send(None).await?);
    }
    let reply = match serde_json::from_slice(&bytes) {
        Ok(call) => {
            let (sender, reply) = oneshot::channel();
            calls.send(Some((call, sender))).await?;
            reply.await?
        }
        Err(error) => Err(format!("The call cannot be read: {error}.")),
    };
    Ok(stream.write_all(&serde_json::to_vec(&reply)?).await?)
}

/// The agent's end of a tool call.
pub async fn call_tool(folder: &Folder, call: &ToolCall) -> ToolReply {
    let bytes = serde_json::to_vec(call).map_err(|error| error.to_string())?;
    if bytes.len() > LONGEST_CALL_BYTES {
        return Err(format!(
            "A payload may be {MAX_PAYLOAD_BYTES} bytes long, and this one is {}.",
            bytes.len()
        ));
    }
    let exchange = async {
        let mut stream = process::socket::connect(&folder.socket()).await?;
        stream.write_all(&bytes).await?;
        stream.shutdown().await?;
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).await?;
        anyhow::Ok(serde_json::from_slice(&reply)?)
    };
    exchange.await.unwrap_or_else(|error| Err(format!("This job is over, so end your turn ({error}).")))
}
