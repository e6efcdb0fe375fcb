//! A seeded simulation of one feature in a hostile world.
//!
//! A run has three parts. By day, things go wrong and a person meddles. By night, things go wrong and
//! nobody is there, so the work must come to rest by itself. Then the troubles end, and the recommended
//! replies must take the feature to its end. [`Auditor`](auditor::Auditor) watches every step.
//!
//! `COGWAY_SIM_SEEDS=N` runs the first N seeds, and `COGWAY_SIM_SEED=N` runs that one alone
//! and shows its whole log if it fails.

mod agents;
mod auditor;
mod forge;
mod person;
mod runner;
mod scenario;
mod world;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use cogway::lifecycle::{Cause, Fact};
use strum::VariantNames;
use world::World;

const USUAL_SEEDS: u64 = 2_000;
const EVENTS_SHOWN: usize = 40;

#[test]
fn every_promise_holds_for_every_seed() {
    if let Some(seed) = number_from("COGWAY_SIM_SEED") {
        println!("Seed {seed} reached {:?}.", simulate(seed).unwrap_or_else(|failure| panic!("{failure}")));
        return;
    }
    let seeds = number_from("COGWAY_SIM_SEEDS").unwrap_or(USUAL_SEEDS);
    let next = AtomicU64::new(0);
    let work = || {
        let mut reached = BTreeSet::new();
        for seed in
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&seed| seed < seeds)
        {
            reached.extend(simulate(seed).inspect_err(|_| next.store(seeds, Ordering::Relaxed))?);
        }
        Ok::<_, String>(reached)
    };
    let results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> =
            (0..thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    let reached: BTreeSet<_> =
        results.into_iter().flat_map(|result| result.unwrap_or_else(|failure| panic!("{failure}"))).collect();
    // Runs that never got anywhere would pass too.
    let wanted = Fact::VARIANTS.iter().chain(Cause::VARIANTS).chain(&[
        "merged",
        "hand edit",
        "held",
        "conflict between lanes",
    ]);
    let missed: Vec<_> = wanted.filter(|&state| !reached.contains(state)).collect();
    assert!(missed.is_empty() || seeds < USUAL_SEEDS, "No run reached {missed:?}.");
}

#[test]
fn a_seed_always_gives_the_same_log() {
    let log = || {
        let mut world = World::new(1);
        world.run();
        world.log
    };
    assert_eq!(log(), log());
}

/// The kinds of fact, causes and other states that the run reached, or an account of its failure.
fn simulate(seed: u64) -> Result<BTreeSet<&'static str>, String> {
    let mut world = World::new(seed);
    let Err(panic) = catch_unwind(AssertUnwindSafe(|| world.run())) else { return Ok(world.auditor.reached) };
    let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let shown = if number_from("COGWAY_SIM_SEED").is_some() { usize::MAX } else { EVENTS_SHOWN };
    let tail = &world.log[world.log.len().saturating_sub(shown)..];
    let tail: Vec<_> =
        tail.iter().map(|event| format!("{:.240}", serde_json::json!(event.fact).to_string())).collect();
    Err(format!(
        "Seed {seed} failed: {}\nRun it again with COGWAY_SIM_SEED={seed}. Its log ends:\n{}",
        reason.unwrap_or_default(),
        tail.join("\n")
    ))
}

fn number_from(variable: &str) -> Option<u64> {
    let text = std::env::var_os(variable)?;
    Some(text.to_string_lossy().parse().unwrap_or_else(|_| panic!("{variable} must be a whole number.")))
}
