//! What the `acp` adapter promises beyond the conformance suite, with the whole product and the real programs.

mod permissions;
mod turns;

use std::any::Any;

use crate::product::conformance::gemini::Gemini;
use crate::product::conformance::script::Script;
use crate::product::conformance::{Driver, scenarios};
use crate::world::World;

/// Gemini CLI as an agent of which cogway knows nothing but what the settings say.
struct Stranger;

impl Driver for Stranger {
    fn name(&self) -> &'static str {
        "stranger"
    }

    fn connect(&self, world: &mut World, script: Script) -> Box<dyn Any> {
        Gemini.connect(world, script)
    }

    fn settings(&self) -> String {
        r#"[agents.stranger]
           kind = "acp"
           command = ["env", "GEMINI_CLI_TRUST_WORKSPACE=true", "gemini", "--acp"]
           model = "gemini-2.5-pro""#
            .to_owned()
    }

    fn states_reset_time(&self) -> bool {
        false
    }

    fn hears_mid_turn(&self) -> bool {
        false
    }
}

#[test]
fn any_acp_agent_needs_only_settings() {
    scenarios::an_answer_resumes_the_conversation_that_asked(&Stranger);
}
