//! One suite that every agent program has to pass.
//!
//! A scenario scripts the model in neutral terms, and a [`Driver`] turns them into one program's wire
//! format. To add a program, write its driver and add a `conform!` line. `--ignored` runs the rest.

pub mod claude;
pub mod codex;
mod essentials;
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

/// Makes a module of tests that runs every scenario with one driver. Any attribute goes on those beyond
/// the essentials.
macro_rules! conform {
    ($module:ident, $driver:expr $(, #[$further:meta])?) => {
        mod $module {
            use super::*;
            conform!(@ $driver, essentials::a_whole_feature_with_permissions_and_a_reviewer_that_writes);
            conform!(@ $driver, essentials::one_conversation_outlasts_a_question_a_pause_and_a_kill_and_is_told);
            conform!(@ $driver, essentials::a_lost_login_and_then_a_usage_limit_cost_no_attempt);
            conform!(@ $driver, scenarios::the_researcher_is_not_shown_the_request $(, $further)?);
            conform!(@ $driver, scenarios::a_lost_login_is_one_item_and_costs_no_attempt $(, $further)?);
            conform!(@ $driver, scenarios::a_usage_limit_holds_every_feature $(, $further)?);
            conform!(@ $driver, scenarios::a_denial_holds_in_every_mode $(, $further)?);
            conform!(@ $driver, scenarios::cancelling_leaves_no_process $(, $further)?);
            // The test of `deep` has Claude Code drive the browser on every run.
            conform!(@ $driver, scenarios::a_reader_drives_a_browser_unasked, ignore = "on demand");
        }
    };
    (@ $driver:expr, $file:ident::$scenario:ident $(, $attribute:meta)?) => {
        #[test]
        $(#[$attribute])?
        fn $scenario() {
            $file::$scenario(&$driver);
        }
    };
}

conform!(with_claude, claude::Claude);
conform!(with_codex, codex::Codex);
conform!(with_gemini, gemini::Gemini, #[ignore = "on demand"]);
conform!(with_opencode, opencode::Opencode, #[ignore = "on demand"]);
