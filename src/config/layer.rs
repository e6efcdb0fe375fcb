//! What one source of settings says. Whatever it leaves out comes from the layer below.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::forges::ForgeTable;
use super::linear::LinearAccount;
use super::values::*;
use crate::lifecycle::{
    AgentKind, ContextMode, Gate, Limits, MergeMethod, PermissionMode, Prices, Profile, QaScope, ReviewScope,
    Role, Settings,
};

/// The keys that set up cogway itself, and are no part of a feature's settings.
pub const NOT_OF_A_FEATURE: [&str; 8] =
    ["agents", "env", "forges", "linear", "mcp", "notify", "desktop_notifications", "quiet_hours"];

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    pub agent: Option<Filled>,
    pub roles: BTreeMap<Role, Filled>,
    effort: BTreeMap<Role, Filled>,
    pub fallback: Option<Vec<Filled>>,
    profile: Option<Profile>,
    gates: Option<BTreeSet<Gate>>,
    pub gate_paths: Option<Vec<Glob>>,
    pub permissions: Option<PermissionMode>,
    review: Option<ReviewScope>,
    qa: Option<QaScope>,
    baseline: Option<bool>,
    learn: Option<bool>,
    parallel_tasks: Option<LaneCount>,
    branch: Option<BranchTemplate>,
    done: Option<Filled>,
    setup: Option<Filled>,
    teardown: Option<Filled>,
    serve: Option<Filled>,
    copy: Option<BTreeSet<CopyPath>>,
    checks: Option<Vec<CheckEntry>>,
    draft: Option<bool>,
    merge_method: Option<MergeMethod>,
    trusted: Option<Vec<Account>>,
    pub wrap: Option<Vec<Filled>>,
    pub sandbox: SandboxTable,
    pub limits: LimitsLayer,

    pub agents: BTreeMap<AgentName, AgentTable>,
    pub env: BTreeMap<VariableName, VariableValue>,
    pub forges: BTreeMap<HostName, ForgeTable>,
    pub linear: LinearAccount,
    pub mcp: BTreeMap<ServerName, ServerTable>,
    pub notify: Option<Filled>,
    pub desktop_notifications: Option<bool>,
    pub quiet_hours: Option<QuietHours>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct AgentTable {
    pub kind: Option<AgentKind>,
    pub command: Option<Program>,
    pub model: Option<Filled>,
    pub small_model: Option<Filled>,
    pub effort: Option<Filled>,
    pub context: Option<ContextMode>,
    pub prices: Option<Prices>,
    pub keep_quota: Option<Percent>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct SandboxTable {
    pub writable: Option<Vec<Folder>>,
    network: Option<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct ServerTable {
    pub command: Program,
    pub roles: BTreeSet<Role>,
    #[serde(default)]
    pub env: BTreeMap<VariableName, VariableValue>,
}

impl Layer {
    /// Lays everything over `settings` but the choice of agents, which has to be looked up.
    pub fn apply(&self, settings: &mut Settings) {
        let layer = self.clone();
        overlay(&mut settings.profile, layer.profile);
        overlay(&mut settings.gates, layer.gates);
        overlay(
            &mut settings.gate_paths,
            layer.gate_paths.map(|all| all.into_iter().map(|glob| glob.0).collect()),
        );
        overlay(&mut settings.permissions, layer.permissions);
        overlay(&mut settings.review, layer.review);
        overlay(&mut settings.qa, layer.qa.map(Some));
        overlay(&mut settings.baseline, layer.baseline);
        overlay(&mut settings.learn, layer.learn);
        overlay(&mut settings.parallel_tasks, layer.parallel_tasks.map(|count| count.0));
        overlay(&mut settings.branch, layer.branch.map(|template| template.0));
        overlay(&mut settings.done, layer.done.map(|text| Some(text.0)));
        overlay(&mut settings.setup, layer.setup.map(|command| Some(command.0)));
        overlay(&mut settings.teardown, layer.teardown.map(|command| Some(command.0)));
        overlay(&mut settings.serve, layer.serve.map(|command| Some(command.0)));
        overlay(&mut settings.copy, layer.copy.map(|all| all.into_iter().map(|path| path.0).collect()));
        overlay(&mut settings.checks, layer.checks.map(|all| all.into_iter().map(|check| check.0).collect()));
        overlay(&mut settings.draft, layer.draft);
        overlay(&mut settings.merge_method, layer.merge_method.map(Some));
        overlay(&mut settings.trusted, layer.trusted.map(|all| all.into_iter().map(|name| name.0).collect()));
        overlay(&mut settings.wrap, layer.wrap.map(|all| all.into_iter().map(|word| word.0).collect()));
        overlay(
            &mut settings.sandbox.writable,
            layer.sandbox.writable.map(|all| all.into_iter().map(|path| path.0.into()).collect()),
        );
        overlay(&mut settings.sandbox.network, layer.sandbox.network);
        settings.effort.extend(layer.effort.into_iter().map(|(role, effort)| (role, effort.0)));
        layer.limits.apply(&mut settings.limits);
    }
}

fn overlay<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}

/// Declares each limit with its type, and the comparison that holds when a value is looser than another.
macro_rules! limits {
    ($($name:ident: $kind:ty, $looser:tt;)*) => {
        #[derive(Clone, Default, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "a table")]
        pub struct LimitsLayer {
            $($name: Option<$kind>,)*
        }

        impl LimitsLayer {
            pub fn apply(&self, limits: &mut Limits) {
                // Naming every field makes a new limit without a key a compile error.
                *limits = Limits { $($name: self.$name.as_ref().map_or(limits.$name, |value| value.0),)* };
            }

            /// Forgets what would loosen `limits`. Gives each such key, with the value that stands.
            pub fn drop_looser_than(&mut self, limits: &Limits) -> Vec<(&'static str, String)> {
                let mut dropped = Vec::new();
                $(if self.$name.take_if(|value| value.0 $looser limits.$name).is_some() {
                    dropped.push((stringify!($name), format!("{:#}", limits.$name)));
                })*
                dropped
            }
        }
    };
}

limits! {
    agents: Count, >;
    checks: Count, >;
    budget_usd: Budget, >;
    daily_budget_usd: Budget, >;
    budget_tokens: LargeCount, >;
    attempts: Count, >;
    no_progress: Count, >;
    review_rounds: Count, >;
    handoffs: Count, >;
    new_tasks: Count, >;
    ci_fixes: Count, >;
    faults: Count, >;
    silence: Duration, >;
    turn_timeout: Duration, >;
    check_timeout: Duration, >;
    serve_timeout: Duration, >;
    permission_wait: Duration, >;
    grace: Duration, >;
    free_disk_mb: Megabytes, <;
}
