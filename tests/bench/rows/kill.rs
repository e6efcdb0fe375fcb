//! How many turns of an agent are paid for twice when the orchestrator is killed in the middle of them.

use std::time::{Duration, Instant};

use crate::rig::{Peer, counting_world};
use crate::support::{World, eventually, kill};
use crate::table::{NO_PEER, Row};

const TASKS: usize = 6;
const KILLED_IN: [usize; 3] = [1, 3, 5];
/// How long a restarted orchestrator has to start a second agent beside the held one.
const TEMPTATION: Duration = Duration::from_secs(2);

pub fn measure() -> Vec<Row> {
    let world = counting_world();
    let ours = repeated_turns(
        &world,
        || _ = world.start_chain(TASKS),
        || {
            let killed = world.daemon_pid();
            kill(killed);
            assert_ne!(world.json(&["daemon", "start"])["pid"].as_u64().unwrap(), u64::from(killed));
        },
    );
    assert_eq!(world.subjects_of(&world.published("1")).len(), TASKS);

    let peer = Peer::find().map(|peer| {
        let (world, pid) = (peer.world(TASKS), std::cell::Cell::new(0));
        let start = || pid.set(Peer::start(&world));
        repeated_turns(&world, start, || {
            kill(pid.get());
            start();
        })
    });
    let turns = |count: usize| format!("{count} turns in {} kills", KILLED_IN.len());
    vec![Row {
        measure: "Agent work repeated after `kill -9` of the daemon".to_owned(),
        cogway: turns(ours),
        baseline: peer.map_or(NO_PEER.to_owned(), |peer| format!("ralph-tui: {}", turns(peer))),
        target: "none",
        holds: Some(ours == 0),
    }]
}

fn repeated_turns(world: &World, start: impl Fn(), kill_and_restart: impl Fn()) -> usize {
    let turns = |number: usize| world.noted(&format!("turns/{number}")).len();
    KILLED_IN.iter().for_each(|&turn| world.hold_turn(turn));
    start();
    for turn in KILLED_IN {
        world.turn_began(turn);
        kill_and_restart();
        let begun = Instant::now();
        eventually("a second agent has had its chance", || {
            (turns(turn) > 1 || begun.elapsed() > TEMPTATION).then_some(())
        });
        world.release_turn(turn);
    }
    world.turn_began(TASKS);
    world.assert_nothing_is_left();
    // A turn that is repeated after its edit counts further than the last task.
    (1..=TASKS + KILLED_IN.len()).map(turns).sum::<usize>() - TASKS
}
