//! Whether the implementer's prompt grows with the work that is done.

use crate::rig::counting_world;
use crate::support::{assert_has, eventually};
use crate::table::Row;

const LATE: usize = 200;

/// Each task leaves all that a later prompt could quote: a summary, advice, a decision and a lesson.
const IMPLEMENTER: &str = r#"
cat >"$SCRATCH/prompts/.new" && mv "$SCRATCH/prompts/.new" "$SCRATCH/prompts/$COGWAY_TASK"
echo "$COGWAY_TASK" >work.txt
"$COGWAY_BIN" tool submit <<END
{"status": "done",
 "summary": "Made the counter reach $COGWAY_TASK, and kept the file to a single line so that the check can read it.",
 "next": "The counter stands at $COGWAY_TASK. Read it before you write it.",
 "decisions": [{"what": "Step $COGWAY_TASK overwrites the counter.", "why": "Appending would make the file grow."}],
 "lessons": ["To count to $COGWAY_TASK, work.txt has to end with a line break."]}
END
"#;

pub fn measure() -> Vec<Row> {
    let world = counting_world();
    world.implementer(IMPLEMENTER);
    let feature = world.start_chain(LATE + 1);
    let prompt = |task: usize| {
        let path = world.root.join(format!("prompts/t{task}"));
        eventually(&format!("task {task} begins"), || std::fs::read_to_string(&path).ok())
    };
    // One by one, so that patience is for a task and not for all of them.
    let sizes = Vec::from_iter((1..=LATE).map(|task| prompt(task).len()));
    assert!(world.show(&feature)["tasks_finished"].as_u64() >= Some(LATE as u64 - 1));
    assert_has(&prompt(LATE), &format!("t{}", LATE - 1));

    let (early, late) = (sizes[1], sizes[LATE - 1]);
    let growth = late as f64 / early as f64;
    vec![Row {
        measure: format!("The implementer's prompt at task {LATE}"),
        cogway: format!("{late} bytes, {growth:.2}×"),
        baseline: format!("task 2: {early} bytes"),
        target: "within 1.5×",
        holds: Some(growth <= 1.5),
    }]
}
