//! What an open dashboard and its daemon cost while nothing happens.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::first_screen::LOADED;
use crate::rig::proc::{Threads, memory};
use crate::rig::{Peer, Screen, homes};
use crate::table::{NO_PEER, Row, megabytes};

const SETTLING: Duration = Duration::from_secs(3);
const WINDOW: Duration = Duration::from_secs(10);

struct Cost {
    resident: u64,
    /// With each shared page divided among those who map it.
    proportional: u64,
    cpu_percent: f64,
    wakings: u64,
}

pub fn measure() -> Vec<Row> {
    let world = homes::paused(1000);
    let mut screen = Screen::dashboard(&world, LOADED);
    let peer_world = Peer::find().map(|peer| peer.world(1000));
    let peer_screen = peer_world.as_ref().map(Peer::open);
    let mut contenders = vec![vec![screen.pid(), world.daemon_pid()]];
    contenders.extend(peer_screen.as_ref().map(|screen| vec![screen.pid()]));

    sleep(SETTLING);
    let (before, begun) = (Vec::from_iter(contenders.iter().map(|pids| Threads::of(pids))), Instant::now());
    sleep(WINDOW);
    let cost = |(pids, before): (&Vec<u32>, &Threads)| {
        let (cpu, wakings) = Threads::of(pids).since(before);
        let sum = |field| pids.iter().map(|&pid| memory(pid, "smaps_rollup", field)).sum();
        let cpu_percent = 100.0 * cpu.div_duration_f64(begun.elapsed());
        Cost { resident: sum("Rss"), proportional: sum("Pss"), cpu_percent, wakings }
    };
    let costs: Vec<_> = contenders.iter().zip(&before).map(cost).collect();
    // It was idle, and not hung.
    screen.press("\rT").shows(&["Count to 2"]);

    let (ours, peer) = (&costs[0], costs.get(1));
    let of_peer = |say: fn(&Cost) -> String| {
        peer.map_or(NO_PEER.to_owned(), |peer| format!("ralph-tui: {}", say(peer)))
    };
    vec![
        Row {
            measure: "Idle memory with 1,000 tasks, daemon plus dashboard".to_owned(),
            cogway: ours.memory(),
            baseline: of_peer(Cost::memory),
            target: "a fifth of the peer's",
            holds: peer.map(|peer| ours.resident * 5 <= peer.resident),
        },
        Row {
            measure: "Idle CPU".to_owned(),
            cogway: ours.cpu(),
            baseline: of_peer(Cost::cpu),
            target: "under 0.05%",
            holds: Some(ours.cpu_percent < 0.05),
        },
    ]
}

impl Cost {
    fn memory(&self) -> String {
        format!("{} (PSS {})", megabytes(self.resident), megabytes(self.proportional))
    }

    fn cpu(&self) -> String {
        format!("{:.3}% ({} wake-ups)", self.cpu_percent, self.wakings)
    }
}
