//! What a person gives reaches the model whole, and Claude Code's turn is not taken for its job.

use base64::prelude::*;
use cogway::lifecycle::Role::{Implement, Inquire, Learn, Research};
use serde_json::json;

use super::conformance::claude::Claude;
use super::conformance::script::{Move, WORK, opening};
use super::conformance::stage::{HOLD, Stage};
use crate::support::{assert_has, eventually};
use crate::world::write;

#[test]
fn requests_arrive_as_typed() {
    let stage = Stage::casting(&Claude, &[Implement], |_| None);
    stage.commit("some/file", "Not for the prompt");
    let odd = "/usage and @some/file and {{ x }}, {% if y %}, $HOME and !`ls` <b>&amp;</b>";
    let long = "A line of a long request: größe, 中文, \"quoted\", \\n.\n".repeat(6000) + "The end.";
    assert!(long.len() > 300_000);
    for request in [odd, &long] {
        let (file, earlier) = (stage.root.join("request"), stage.seen().len());
        write(&file, request);
        stage.finish(&stage.start(&["--auto", "--profile", "quick", "--file", file.to_str().unwrap()]));
        let first = &stage.seen()[earlier];
        assert!(first.has(request), "{}", first.text.chars().take(20_000).collect::<String>());
    }
    assert!(stage.seen().iter().all(|seen| !seen.has("Not for the prompt")));
}

#[test]
fn an_attached_image_is_shown_to_all_but_the_learner_and_the_researcher() {
    const PIXEL: &str =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    let stage = Stage::new(&[&Claude], |_| None);
    let image = stage.root.join("a sketch.png");
    std::fs::write(&image, BASE64_STANDARD.decode(PIXEL).unwrap()).unwrap();
    let feature = stage.start(&["--auto", "--attach", image.to_str().unwrap(), "Make it look like this"]);
    std::fs::remove_file(image).unwrap();
    stage.finish(&feature);

    assert!([Learn, Inquire, Research].iter().all(|&role| !stage.seen_by(role).is_empty()));
    for seen in stage.seen() {
        let is_blind = matches!(seen.role(), Learn | Research);
        assert_eq!(seen.body.to_string().contains(PIXEL), !is_blind, "{}", seen.role());
    }
}

#[test]
fn a_job_lasts_while_a_background_task_runs() {
    let input = json!({"command": format!("{HOLD}; touch late"), "run_in_background": true});
    let moves = [Move::Native { tool: "Bash", input }, Move::Say("I will wait.".to_owned())];
    let stage = Stage::casting(&Claude, &[Implement], opening(Implement, moves));
    let feature = stage.start_quick();
    stage.holding();
    // Claude Code states its tokens only when a turn of its own has ended.
    eventually("the turn has ended", || {
        (stage.jobs(&feature, Implement)[0]["output_tokens"].as_u64() > Some(0)).then_some(())
    });

    stage.release("hold");
    assert_eq!(stage.finish(&feature), [WORK.0, "late"]);
    assert_eq!(stage.jobs(&feature, Implement).len(), 1);
    assert_has(&stage.seen_by(Implement)[2].text, "I will wait.");
}
