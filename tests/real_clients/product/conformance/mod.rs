//! One suite that every agent program has to pass.
//!
//! A scenario scripts the model in neutral terms, and a [`Driver`] turns them into one program's wire
//! format. To add a program, write its driver and add a `conform!` line.

pub mod claude;
pub mod codex;
pub mod gemini;
pub mod opencode;
pub mod scenarios;
pub mod script;
pub mod stage;

use std::any::Any;

use self::script::Script;
use crate::world::World;

pub trait Driver {
    /// The agent's name in cogway's settings.
    fn name(&self) -> &'static str;

    /// Starts a mock model that follows `script`, and points the world's copy of the program at it with a
    /// dummy key. The mock lives as long as what is returned.
    ///
    /// Calls that are no part of a job's conversation, such as for a title, are the driver's to answer.
    fn connect(&self, world: &mut World, script: Script) -> Box<dyn Any>;

    /// Tables for the user's settings file, such as `[agents.NAME]`.
    fn settings(&self) -> String {
        String::new()
    }

    /// Whether the program passes on the time at which a usage limit ends.
    fn states_reset_time(&self) -> bool;

    /// Whether `tell` reaches a turn that is running.
    fn hears_mid_turn(&self) -> bool;
}

/// Makes a module of tests that runs every scenario with one driver.
macro_rules! conform {
    ($module:ident, $driver:expr) => {
        conform!(
            $module,
            $driver,
            a_feature_goes_from_request_to_branch,
            an_answer_resumes_the_conversation_that_asked,
            a_command_runs_only_if_it_is_allowed,
            a_reviewer_changes_nothing,
            what_a_person_tells_is_heard,
            a_pause_ends_the_agent_and_keeps_its_conversation,
            an_agent_that_is_killed_mid_tool_is_resumed,
            a_lost_login_is_one_item_and_costs_no_attempt,
            a_usage_limit_holds_every_feature,
            a_users_server_goes_to_the_chosen_roles,
            a_reader_drives_a_browser_unasked,
            a_denial_holds_in_every_mode,
            cancelling_leaves_no_process
        );
    };
    ($module:ident, $driver:expr, $($scenario:ident),+) => {
        mod $module {
            use super::*;
            $(
                #[test]
                fn $scenario() {
                    scenarios::$scenario(&$driver);
                }
            )+
        }
    };
}

conform!(with_claude, claude::Claude);
conform!(with_codex, codex::Codex);
conform!(with_gemini, gemini::Gemini);
conform!(with_opencode, opencode::Opencode);
