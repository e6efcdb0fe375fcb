//! An agent's job: one turn of its program, or two if the conversation to resume is gone.

mod session;
mod watch;

use std::io::ErrorKind;
use std::process::Stdio;

use anyhow::{Context, Result};

use self::session::{Finish, Session};
use super::desk::Desk;
use super::{Job, material};
use crate::agent::{self, Turn, TurnEnd};
use crate::config::McpServer;
use crate::job::Assignment;
use crate::lifecycle::{Ending, Refusal, Report, Unavailable, Usage};
use crate::process::{self, Child};

impl Job {
    pub async fn run_agent(&mut self, assignment: &Assignment) -> Result<Ending> {
        let mut desk = Desk::new(assignment.contract.clone());
        let finish = self.converse(assignment, &mut desk).await;
        // An accepted result stands, however the agent or this runner fared afterwards.
        if let Some(delivery) = desk.delivery {
            if let Err(error) = finish {
                self.reporter.notice(format!("{error:#}"));
            }
            return Ok(Ending::Delivered { delivery });
        }
        let fault = |message: String| Ending::Fault { error: Refusal::new(message) };
        Ok(match finish? {
            Finish::CutShort(ending) => ending,
            Finish::Ended(TurnEnd::Completed) => Ending::Undelivered,
            Finish::Ended(TurnEnd::OutOfBudget) => Ending::OutOfBudget,
            Finish::Ended(TurnEnd::Unavailable(why)) => Ending::Unavailable { why },
            Finish::Ended(TurnEnd::Failed(why)) => fault(format!("The agent failed: {why}")),
            Finish::Ended(TurnEnd::Interrupted | TurnEnd::UnknownConversation) => {
                fault("The agent broke off its turn.".to_owned())
            }
            Finish::Exited { exit, .. } if exit.passed() => Ending::Undelivered,
            Finish::Exited { exit, complaints } => fault(
                format!("The agent ended without a result ({exit}).\n{complaints}").trim_end().to_owned(),
            ),
        })
    }

    async fn converse(&mut self, assignment: &Assignment, desk: &mut Desk) -> Result<Finish> {
        self.lay_out_material(assignment).await?;
        self.record_what_no_tree_holds().await?;
        if let Some(resume) = &assignment.resume {
            let turn = self.turn(assignment, &resume.message, Some(&resume.conversation))?;
            match self.take_turn(assignment, turn, desk).await? {
                Finish::Ended(TurnEnd::UnknownConversation) => {}
                finish => return Ok(finish),
            }
            self.reporter
                .notice("The agent no longer has the conversation. Starting afresh from the documents.");
        }
        self.take_turn(assignment, self.turn(assignment, &assignment.prompt, None)?, desk).await
    }

    fn turn(&self, assignment: &Assignment, message: &str, resume: Option<&str>) -> Result<Turn> {
        let images = assignment.images.iter().filter(|_| resume.is_none());
        let program = process::this_program()?.display().to_string();
        let (role, folder) = (assignment.contract.role.to_string(), self.folder.path().display().to_string());
        Ok(Turn {
            agent: assignment.agent.clone(),
            message: message.to_owned(),
            resume: resume.map(str::to_owned),
            images: images.map(|path| material::read_image(path)).collect::<Result<_>>()?,
            policy: assignment.policy.clone(),
            budget: assignment.budget,
            cogway: program.clone().into(),
            bridge: vec![program, "bridge".to_owned(), role, folder],
            servers: self.servers(assignment),
            sandbox: assignment.sandbox.clone(),
            env: self.env.clone(),
            scratch: self.folder.scratch(),
        })
    }

    /// The user's own for the role, and a browser for the product unless they have given one.
    fn servers(&self, assignment: &Assignment) -> Vec<McpServer> {
        let own = self.user.iter().flat_map(|user| user.servers_for(assignment.contract.role, &self.env));
        let mut servers: Vec<_> = own.collect();
        let browser =
            assignment.serve.as_ref().map(|_| agent::browser(&self.folder.screenshots(), &self.env));
        servers.extend(browser.filter(|browser| servers.iter().all(|own| own.name != browser.name)));
        servers
    }

    /// The agent was never started, so its cost is known to be nothing.
    fn report_no_cost(&mut self) -> Result<()> {
        self.reporter.report(&Report::Usage(Usage { complete: true, ..Usage::default() }))
    }

    async fn take_turn(&mut self, assignment: &Assignment, turn: Turn, desk: &mut Desk) -> Result<Finish> {
        std::fs::write(self.folder.prompt(), &turn.message).context("Cannot keep the prompt")?;
        if let Some(serve) = &assignment.serve {
            std::fs::create_dir_all(self.folder.screenshots())
                .context("Cannot make the screenshots' folder")?;
            if let Some(ending) = self.start_product(serve).await.transpose() {
                self.report_no_cost()?;
                return ending.map(Finish::CutShort);
            }
        }
        let adapter = agent::adapter(turn)?;
        let launch = adapter.launch();
        std::fs::create_dir_all(self.folder.scratch()).context("Cannot make the job's scratch folder")?;
        for (path, text) in &launch.files {
            std::fs::write(path, text).with_context(|| format!("Cannot write {}", path.display()))?;
        }
        let mut command = self.command(&launch.command)?;
        command.envs(launch.env).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.as_std().get_program().display().to_string();
        match Child::spawn(command) {
            Ok(child) => Session::new(self, assignment, desk, adapter).run(child).await,
            Err(error) => {
                self.report_no_cost()?;
                if error.kind() != ErrorKind::NotFound || !self.spec.place.path.exists() {
                    return Err(error).with_context(|| format!("Cannot start {program}"));
                }
                Ok(Finish::CutShort(Ending::Unavailable { why: Unavailable::MissingProgram { program } }))
            }
        }
    }
}
