//! The settings of one feature, frozen when it is created. `config` reads them from files.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{Agent, Sandbox, Usd};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The agent of every role that `roles` does not name.
    pub agent: Agent,
    pub roles: BTreeMap<Role, Agent>,
    /// How hard each role thinks, where that differs from its agent's own setting.
    pub effort: BTreeMap<Role, String>,
    /// Who takes a job, in this order, while its own agent is held.
    pub fallback: Vec<Agent>,
    pub profile: Profile,
    pub gates: BTreeSet<Gate>,
    /// Globs. An agent's change to such a path waits for a person, even under `auto`.
    pub gate_paths: Vec<String>,
    /// Pass every gate and take every recommended answer.
    pub auto: bool,
    pub permissions: PermissionMode,
    pub sandbox: Sandbox,
    pub review: ReviewScope,
    /// When an agent uses the running product. `None` leaves it to the profile.
    pub qa: Option<QaScope>,
    /// Whether the checks run on the base before the first task.
    pub baseline: bool,
    /// Whether the repository's knowledge base is kept, and shown to agents.
    #[serde(default)]
    pub learn: bool,
    /// How many tasks are worked on at once.
    #[serde(default = "one")]
    pub parallel_tasks: u8,
    /// The branch's name, with `{id}` and `{slug}` still to fill in.
    pub branch: String,
    /// The repository's own addition to what "done" means.
    pub done: Option<String>,
    pub setup: Option<String>,
    pub teardown: Option<String>,
    /// The command that runs the product, for `cogway try` and QA.
    pub serve: Option<String>,
    /// Untracked paths, relative to the checkout, that each worktree gets a copy of.
    pub copy: Vec<String>,
    pub checks: Vec<Check>,
    /// Words put before each agent and check command.
    pub wrap: Vec<String>,
    /// Whether the pull request is opened as a draft.
    pub draft: bool,
    /// `None` takes the first that the forge allows.
    pub merge_method: Option<MergeMethod>,
    /// Accounts on the forge whose review comments become tasks unasked.
    pub trusted: Vec<String>,
    pub limits: Limits,
    /// The repository's replacements for built-in prompt templates, by file name (`plan.md`).
    pub prompts: BTreeMap<String, String>,
}

fn one() -> u8 {
    1
}

impl Settings {
    /// The settings of a user who has written none.
    pub fn with_agent(agent: Agent) -> Self {
        Self {
            agent,
            roles: BTreeMap::new(),
            effort: BTreeMap::new(),
            fallback: Vec::new(),
            profile: Profile::Standard,
            gates: BTreeSet::from([Gate::Plan, Gate::Publish]),
            gate_paths: Vec::new(),
            auto: false,
            permissions: PermissionMode::Sandbox,
            sandbox: Sandbox::default(),
            review: ReviewScope::Task,
            qa: None,
            baseline: true,
            learn: true,
            parallel_tasks: 1,
            branch: "cogway/{id}-{slug}".to_owned(),
            done: None,
            setup: None,
            teardown: None,
            serve: None,
            copy: Vec::new(),
            checks: Vec::new(),
            wrap: Vec::new(),
            draft: false,
            merge_method: None,
            trusted: Vec::new(),
            limits: Limits::default(),
            prompts: BTreeMap::new(),
        }
    }

    pub fn stops_at(&self, gate: Gate) -> bool {
        gate == Gate::Paths || (!self.auto && self.gates.contains(&gate))
    }

    /// Outside `deep`, a design is written for whoever has asked to approve one.
    pub fn designs(&self) -> bool {
        self.profile == Profile::Deep || self.gates.contains(&Gate::Design)
    }

    pub fn qa_scope(&self) -> QaScope {
        self.qa.unwrap_or(if self.profile == Profile::Deep { QaScope::Final } else { QaScope::Off })
    }

    /// The role's agent, with the model and effort that it has in that role.
    pub fn agent_for(&self, role: Role) -> Agent {
        let own = self.roles.get(&role).unwrap_or(&self.agent).in_role(role);
        Agent { effort: self.effort.get(&role).or(own.effort.as_ref()).cloned(), ..own }
    }

    /// The role's agent and then its stand-ins. They keep their own effort, whose words are each vendor's.
    pub fn candidates_for(&self, role: Role) -> impl Iterator<Item = Agent> {
        [self.agent_for(role)].into_iter().chain(self.fallback.iter().map(move |agent| agent.in_role(role)))
    }

    /// Every agent that may be given a job. One may come more than once.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        [&self.agent].into_iter().chain(self.roles.values()).chain(&self.fallback)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub run: String,
    /// Globs; the check runs only when a changed path matches one. Empty means always.
    pub paths: Vec<String>,
    pub stage: CheckStage,
}

/// A limit that is missing from a stored feature takes its default, so that limits can be added.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// Agents at once, over all features.
    pub agents: u32,
    /// Checks and set-up commands at once, over all features.
    pub checks: u32,
    pub budget_usd: Usd,
    pub daily_budget_usd: Usd,
    /// Tokens for one feature, counting only jobs whose cost in dollars is not known.
    pub budget_tokens: u64,
    /// Failed attempts at one task.
    pub attempts: u32,
    /// Turns in a row that leave a task at a tree it has had before.
    pub no_progress: u32,
    /// Rejections of one task, or of the whole feature.
    pub review_rounds: u32,
    /// Handoffs (`continue`) within one task.
    pub handoffs: u32,
    /// Tasks that agents may add to a feature's plan.
    pub new_tasks: u32,
    /// Red CI runs of one pull request that become tasks unasked.
    pub ci_fixes: u32,
    /// Jobs in a row that crash, hang or are lost.
    pub faults: u32,
    /// How long an agent may say nothing while it runs no tool.
    pub silence: SignedDuration,
    /// How long one agent job may take in all.
    pub turn_timeout: SignedDuration,
    /// How long a check, a set-up command or a commit with hooks may take.
    pub check_timeout: SignedDuration,
    /// How long the `serve` command has to answer before QA.
    pub serve_timeout: SignedDuration,
    /// How long a live agent waits for a permission before its job is ended.
    pub permission_wait: SignedDuration,
    /// How long a process has to end by itself before it is made to.
    pub grace: SignedDuration,
    /// No job starts with less room than this on the home's disk.
    pub free_disk_mb: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            agents: 4,
            checks: 2,
            budget_usd: Usd::dollars(50),
            daily_budget_usd: Usd::dollars(200),
            budget_tokens: 50_000_000,
            attempts: 10,
            no_progress: 3,
            review_rounds: 3,
            handoffs: 30,
            new_tasks: 50,
            ci_fixes: 3,
            faults: 5,
            silence: SignedDuration::from_mins(15),
            turn_timeout: SignedDuration::from_hours(4),
            check_timeout: SignedDuration::from_mins(30),
            serve_timeout: SignedDuration::from_mins(2),
            permission_wait: SignedDuration::from_mins(10),
            grace: SignedDuration::from_secs(10),
            free_disk_mb: 200,
        }
    }
}

impl Limits {
    /// Lifts the limits that span features, unless a repository has tightened them. The scheduler applies
    /// the user's as they are at the time, and a frozen copy would keep them from ever being raised.
    pub fn leave_shared_ones_to(&mut self, user: &Self) {
        for (own, users) in [(&mut self.agents, user.agents), (&mut self.checks, user.checks)] {
            *own = if *own < users { *own } else { u32::MAX };
        }
        if self.daily_budget_usd >= user.daily_budget_usd {
            self.daily_budget_usd = Usd::MAX;
        }
        if self.free_disk_mb <= user.free_disk_mb {
            self.free_disk_mb = 0;
        }
    }
}

/// Declares an enum whose variants are spelled the same in files, flags and messages.
macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($variants:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Display, EnumString, VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($variants)* }
    )*};
}

keywords! {
    /// The one narrow job that an agent is given.
    Role { Learn, Inquire, Research, Design, Plan, Critic, Implement, ReviewTask, Review, Qa, Describe }
    /// What one member of a panel of critics or reviewers looks at hardest.
    Concern { Structure, Scope, Behaviour, Testing, Security }
    /// The protocol that an agent program speaks. `Opencode` and `Gemini` speak ACP, in ways of their own.
    AgentKind { Claude, Codex, Acp, Opencode, Gemini, Command }
    /// Whether an implementer starts each turn with an empty context, or goes on in one conversation.
    ContextMode { Fresh, Continue }
    Profile { Quick, Planned, Standard, Deep }
    /// A point at which work waits for a person's approval. `Paths` cannot be switched off.
    Gate { Inquiry, Research, Design, Plan, Task, Publish, Paths }
    /// From the strictest to the loosest.
    PermissionMode { Ask, Sandbox, Allow }
    /// Whether each task is reviewed, or only the whole feature.
    ReviewScope { Task, Final }
    /// Whether the product is tried never, once it is finished, or after each task too.
    QaScope { Off, Final, Task }
    MergeMethod { Merge, Squash, Rebase }
    /// Whether a check runs after each task, or only before the final review.
    CheckStage { Task, Final }
    Phase {
        Learning, Inquiring, Researching, Designing, Planning, Implementing, Reviewing, Publishing, Published,
        Done
    }
    Status { Queued, Running, NeedsYou, Held, Paused, Idle, Cancelled }
}

impl Gate {
    pub const SWITCHABLE: [Self; 6] =
        [Self::Inquiry, Self::Research, Self::Design, Self::Plan, Self::Task, Self::Publish];
}

impl Role {
    /// Whether the role's changes to the worktree are kept.
    pub fn writes(self) -> bool {
        self == Self::Implement
    }

    /// Whether the role passes judgement on an implementer's work, and so must not hear its account.
    pub fn judges(self) -> bool {
        matches!(self, Self::ReviewTask | Self::Review | Self::Qa)
    }

    /// Whether the role describes the code as it is, and so must not hear of the change that is wanted.
    pub fn is_blind(self) -> bool {
        matches!(self, Self::Learn | Self::Research)
    }

    /// Whether a cheaper model will do.
    pub fn is_small(self) -> bool {
        self == Self::Describe
    }
}
