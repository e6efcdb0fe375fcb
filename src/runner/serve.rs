//! The product, running for as long as an agent tries it. The job's sweep ends it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::net::TcpStream;

use super::Job;
use super::excerpt::Excerpt;
use super::lines::Lines;
use super::reporter::LONGEST_ENTRY_BYTES;
use crate::job::Serve;
use crate::lifecycle::{CommandResult, Ending, Exit, Refusal};

const KNOCK_EVERY: Duration = Duration::from_millis(50);

impl Job {
    /// Gives `None` once the product answers, or else how the job ends.
    pub async fn start_product(&mut self, Serve { command, port }: &Serve) -> Result<Option<Ending>> {
        ensure!(
            !answers(*port).await,
            Refusal::new(format!("Port {port} is in use, so QA would try the wrong program."))
                .hint("Stop what listens there, such as `cogway try`, and retry.")
        );
        self.reporter.notice(format!("Starting the product on port {port}: {command}"));
        let (mut child, output) = self.spawn_shell(command)?;
        let (mut output, mut excerpt) = (Lines::new(output, LONGEST_ENTRY_BYTES), Excerpt::default());
        let deadline = tokio::time::sleep(self.spec.limits.serve_timeout.unsigned_abs());
        tokio::pin!(deadline);
        let (mut knocks, mut running) = (tokio::time::interval(KNOCK_EVERY), true);
        let exit = loop {
            tokio::select! {
                biased;
                stopped = self.inbound.stopped() => return stopped.map(|()| Some(Ending::Stopped)),
                () = &mut deadline => break Exit::TimedOut,
                _ = knocks.tick() => if answers(*port).await {
                    // A server whose output nobody reads would stop once the pipe is full.
                    tokio::spawn(async move {
                        while output.is_open() && output.next().await.is_ok() {}
                        child.wait().await
                    });
                    return Ok(None);
                },
                lines = output.next(), if output.is_open() => self.take_output(lines?, &mut excerpt),
                exit = child.wait(), if running => match exit? {
                    // It may have left the server in the background.
                    exit if exit.passed() => running = false,
                    exit => break exit,
                },
            }
        };
        Ok(Some(Ending::Ran(CommandResult { exit, excerpt: excerpt.text() })))
    }
}

async fn answers(port: u16) -> bool {
    let knock = async |host: IpAddr| TcpStream::connect((host, port)).await.is_ok();
    knock(Ipv4Addr::LOCALHOST.into()).await || knock(Ipv6Addr::LOCALHOST.into()).await
}
