//! What the `acp` adapter promises beyond the conformance suite, with the whole product and the real programs.

mod permissions;
mod turns;

use std::any::Any;

use cogway::lifecycle::Role::Implement;

use crate::product::conformance::Driver;
use crate::product::conformance::gemini::Gemini;
use crate::product::conformance::script::{Move, Script, WORK, opening};
use crate::product::conformance::stage::Stage;
use crate::support::assert_has;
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
    let moves = [Move::work(), Move::ask("Which colour?", &["Red", "Blue"])];
    let stage = Stage::casting(&Stranger, &[Implement], opening(Implement, moves));
    stage.configure("gates = []");
    let feature = stage.start(&["--profile", "quick", "Add a file"]);
    stage.reply("answer", &stage.item(&feature, "question"), &["Ochre"]);
    assert_eq!(stage.finish(&feature), [WORK.0]);
    let resumed = stage.resumption(Implement);
    assert_has(&resumed.latest, "Ochre");
    assert_has(&resumed.text, WORK.1);
}
