//! The command line: a file for each command, or for a few that are alike.

mod amend;
mod claim;
mod comments;
mod completions;
mod daemon;
mod demo;
mod diff;
mod doc;
mod doctor;
mod findings;
mod gc;
mod history;
mod inbox;
mod init;
mod internal;
mod knowledge;
mod list;
mod log;
mod man;
mod mcp;
mod new;
mod output;
mod reply;
mod rewind;
mod rules;
mod show;
mod stats;
mod steer;
mod take;
mod task;
mod tool;
mod wait;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Parser, Subcommand};

use self::output::Output;
use crate::api::{Client, Steering};
use crate::config::Home;
use crate::lifecycle::{FeatureId, Refusal};
use crate::process::{self, Environment};
use crate::tui;

const AFTERWORD: &str = "\
Exit codes: 0 is fine, 1 is refused or failed, and 2 is wrong usage. `wait` has further ones.

Settings are read from ~/.config/cogway/config.toml, and then from .cogway.toml in the repository. State is kept in \
~/.local/share/cogway. If COGWAY_HOME is set, that folder holds both the state and your config.toml.";

/// Takes feature requests to reviewed pull requests by driving coding agents.
///
/// With no command, it opens the dashboard. Agents go on working when you leave it.
#[derive(Parser)]
#[command(name = "cogway", version, max_term_width = 100, after_long_help = AFTERWORD)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON value and nothing else
    #[arg(long, global = true, display_order = 1000)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Try cogway on a scratch repository, with a scripted agent
    Demo,
    /// Write a .cogway.toml with the set-up and checks that this repository seems to use
    Init(init::InitArgs),
    /// Check git, agents, logins, the sandbox, the forge and the disk
    Doctor,
    /// Start a feature
    New(Box<new::NewArgs>),
    /// Take a branch or pull request that was begun elsewhere through checks, review and publishing
    Adopt(new::AdoptArgs),

    /// List the features
    List,
    /// Show how a feature stands
    Show(Target),
    /// List a feature's tasks
    Tasks(Target),
    /// Show a feature's timeline, with time and cost by phase
    History(Target),
    /// Print a feature's change
    Diff(diff::DiffArgs),
    /// Print what a feature's jobs have said and done
    Log(log::LogArgs),
    /// Print one of a feature's documents
    Doc(doc::DocArgs),
    /// Print the path of a feature's worktree
    Path(Target),
    /// Show cost, time, first-pass approval and how good the forecasts were
    Stats(stats::StatsArgs),
    /// Wait until a feature is published or done (exit 0), needs you (3), the time is up (4), or it is
    /// paused or cancelled (5)
    Wait(wait::WaitArgs),

    /// Show what needs you
    Inbox(inbox::InboxArgs),
    /// Answer questions, pick a way forward, or reply to a document's author
    Answer(reply::AnswerArgs),
    /// Pass a gate, allow a command, or take what is recommended
    Approve(reply::ApproveArgs),
    /// Send work back, or deny a command
    Reject(reply::RejectArgs),

    /// Stop a feature's jobs, keeping their work
    Pause(Target),
    /// Go on with a paused feature
    Resume(Target),
    /// End a feature for good, keeping its branch and worktree
    Cancel(Target),
    /// Say something to a feature's agents, now and in later jobs
    Tell(steer::TellArgs),
    /// Pause a feature and work in its worktree yourself
    Take(take::TakeArgs),
    /// Run the repository's `serve` command in a feature's worktree
    Try(Target),
    /// Change a setting of one feature
    Set(steer::SetArgs),
    /// Add, edit, drop, claim or export a feature's tasks
    #[command(subcommand)]
    Task(TaskCommand),
    /// List what reviewers have found, or overrule a finding
    Findings(findings::FindingsArgs),
    /// Read and edit what has been learned of this repository: its pages and lessons
    Knowledge(knowledge::KnowledgeArgs),

    /// Ask for one small change, before publishing or after
    Tweak(amend::AmendArgs),
    /// Ask for a change that leaves behaviour as it is. It is planned first
    Refactor(amend::AmendArgs),
    /// List the pull request's comments, or make tasks of some
    Comments(comments::CommentsArgs),
    /// Move a feature onto what its base branch has become
    Rebase(Target),
    /// Take a feature back to a phase or a task, keeping the present in a ref
    Rewind(rewind::RewindArgs),
    /// Merge a published feature: on its forge, or else into the local base branch
    Merge(Target),
    /// Show what each feature takes on disk, and remove the worktrees of finished ones
    Gc(gc::GcArgs),
    /// List or forget what you have allowed or denied for good
    Rules(rules::RulesArgs),

    /// Control the daemon, which starts by itself when it is needed
    #[command(subcommand)]
    Daemon(daemon::DaemonCommand),
    /// For agents: call a tool, with its JSON payload on standard input
    Tool(tool::ToolArgs),
    /// For your own agent: serve features and tasks over MCP, on standard input and output
    Mcp,
    /// Print a completion script for a shell
    Completions(completions::CompletionsArgs),
    /// Print the manual page
    Man(man::ManArgs),
    #[command(flatten)]
    Internal(internal::InternalCommand),
}

#[derive(Subcommand)]
enum TaskCommand {
    #[command(flatten)]
    Graph(Box<task::TaskCommand>),
    #[command(flatten)]
    Claim(claim::ClaimCommand),
}

#[derive(Args)]
struct Target {
    /// The feature's id, or a unique prefix of its slug
    feature: String,
}

/// What every command is given.
struct Context {
    client: Client,
    output: Output,
}

pub fn main() -> ExitCode {
    // Fail points are compiled in for tests only, and otherwise this does nothing that matters.
    let _fail_points = fail::FailScenario::setup();
    let cli = Cli::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.context("Cannot start").and_then(|runtime| {
        let result = runtime.block_on(run(cli));
        // A read of standard input cannot be cancelled, and must not keep the program from ending.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(output::report)
}

async fn run(Cli { command, json }: Cli) -> Result<ExitCode> {
    let client = Client::new(Home::locate()?, Environment::of_this_process());
    let context = &Context { client, output: Output { json } };
    let Some(command) = command else { return dashboard(context).await.map(|()| ExitCode::SUCCESS) };
    match command {
        Command::Wait(args) => return wait::run(context, args).await,
        Command::Doctor => return doctor::run(context).await,
        Command::Demo => demo::run(context).await,
        Command::Init(args) => init::run(context, args).await,
        Command::New(args) => new::run(context, *args).await,
        Command::Adopt(args) => new::adopt(context, args).await,
        Command::List => list::run(context).await,
        Command::Show(target) => show::run(context, &target).await,
        Command::Tasks(target) => show::tasks(context, &target).await,
        Command::Path(target) => show::path(context, &target).await,
        Command::History(target) => history::run(context, &target).await,
        Command::Diff(args) => diff::run(context, args).await,
        Command::Log(args) => log::run(context, args).await,
        Command::Doc(args) => doc::run(context, args).await,
        Command::Inbox(args) => inbox::run(context, args).await,
        Command::Answer(args) => reply::answer(context, args).await,
        Command::Approve(args) => reply::approve(context, args).await,
        Command::Reject(args) => reply::reject(context, args).await,
        Command::Pause(target) => steer::run(context, &target, Steering::Pause).await,
        Command::Resume(target) => steer::run(context, &target, Steering::Resume).await,
        Command::Cancel(target) => steer::run(context, &target, Steering::Cancel).await,
        Command::Tell(args) => steer::tell(context, args).await,
        Command::Set(args) => steer::set(context, args).await,
        Command::Task(TaskCommand::Graph(command)) => task::run(context, *command).await,
        Command::Task(TaskCommand::Claim(command)) => return claim::run(context, command).await,
        Command::Findings(args) => findings::run(context, args).await,
        Command::Knowledge(args) => knowledge::run(context, args).await,
        Command::Tweak(args) => amend::run(context, args, Steering::Tweak).await,
        Command::Refactor(args) => amend::run(context, args, Steering::Refactor).await,
        Command::Comments(args) => comments::run(context, args).await,
        Command::Rebase(target) => steer::rebase(context, &target).await,
        Command::Rewind(args) => rewind::run(context, args).await,
        Command::Merge(target) => steer::merge(context, &target).await,
        Command::Take(args) => take::run(context, args).await,
        Command::Try(target) => take::try_it(context, &target).await,
        Command::Gc(args) => gc::run(context, args).await,
        Command::Rules(args) => rules::run(context, args).await,
        Command::Daemon(command) => daemon::run(context, command).await,
        Command::Tool(args) => tool::run(context, args).await,
        Command::Stats(args) => stats::run(context, args).await,
        Command::Mcp => mcp::run(context).await,
        Command::Completions(args) => completions::run(context, &args),
        Command::Man(args) => man::run(context, args),
        Command::Internal(command) => internal::run(context, command).await,
    }
    .map(|()| ExitCode::SUCCESS)
}

async fn dashboard(context: &Context) -> Result<()> {
    if !has_terminal() {
        bail!(
            Refusal::new("The dashboard needs a terminal.")
                .hint("Scripts can use `cogway list`; see `cogway --help`.")
        );
    }
    context.client.start().await?;
    let (client, program) = (context.client.clone(), process::this_program()?);
    tui::run(tui::Options { client, dir: current_dir()?, program, banner: None }).await
}

impl Context {
    async fn find(&self, target: &Target) -> Result<FeatureId> {
        Ok(self.client.find(target.feature.clone()).await?)
    }
}

fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().context("Cannot tell which folder this is")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_command_line_is_well_formed() {
        super::Cli::command().debug_assert();
    }

    const REFERENCE: &str = include_str!("../../docs/commands.md");

    /// Each command that `--help` shows, as it is typed, with its flags.
    fn commands(command: &clap::Command, path: String) -> Vec<(String, Vec<String>)> {
        let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
        let flags = arguments.filter_map(clap::Arg::get_long).map(str::to_owned).collect();
        let inner = command.get_subcommands().filter(|inner| !inner.is_hide_set());
        let mut all =
            Vec::from_iter(inner.flat_map(|inner| commands(inner, format!("{path} {}", inner.get_name()))));
        all.push((path, flags));
        all
    }

    fn found<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
        let pattern = regex::Regex::new(pattern).unwrap();
        pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
    }

    #[test]
    fn the_reference_has_a_section_with_each_command_and_all_of_its_flags() {
        for (path, flags) in commands(&super::Cli::command(), "cogway".to_owned()) {
            let describes = |section: &str| {
                let named = found("`--([a-z-]+)", section);
                section.contains(&format!("`{path}"))
                    && flags.iter().all(|flag| named.contains(&flag.as_str()))
            };
            assert!(REFERENCE.split("\n## ").any(describes), "{path} with {flags:?}");
        }
    }

    #[test]
    fn the_reference_names_no_command_or_flag_that_is_gone() {
        let (paths, flags): (Vec<_>, Vec<_>) =
            commands(&super::Cli::command(), "cogway".to_owned()).into_iter().unzip();
        for path in found("`(cogway(?: [a-z][a-z-]*)*)", REFERENCE) {
            assert!(paths.iter().any(|known| known == path), "{path}");
        }
        for flag in found("[` ]--([a-z][a-z-]*)", REFERENCE) {
            assert!(flag == "help" || flags.iter().flatten().any(|known| known == flag), "--{flag}");
        }
    }
}
