//! Cleaning up after Ctrl-C, which reaches neither a daemon nor its agents, and drops no world.

use std::path::PathBuf;
use std::sync::Mutex;

use tokio::signal::unix::{SignalKind, signal};

use crate::support::World;

static ROOTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn watch_over(world: &World) {
    ROOTS.lock().unwrap().push(world.root.clone());
}

pub fn clean_up_when_interrupted() {
    std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            let [mut interrupt, mut terminate] =
                [SignalKind::interrupt(), SignalKind::terminate()].map(|kind| signal(kind).unwrap());
            tokio::select! { _ = interrupt.recv() => {} _ = terminate.recv() => {} }
        });
        // The lock keeps any further world from being used.
        let (roots, mut sweeper) = (ROOTS.lock().unwrap(), World::without_repository());
        for root in roots.iter().filter(|root| root.exists()) {
            sweeper.env.insert("SCRATCH".to_owned(), root.join("").into());
            sweeper.kill_everything();
            if let Err(error) = std::fs::remove_dir_all(root) {
                eprintln!("Cannot remove {}: {error}", root.display());
            }
        }
        drop(sweeper);
        std::process::exit(130);
    });
}
