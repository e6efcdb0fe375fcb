//! What Linux says of a process in `/proc`.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

/// One of the sizes in the process's `status` or `smaps_rollup`, in bytes.
pub fn memory(pid: u32, file: &str, field: &str) -> u64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).expect("the process is alive");
    let value = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.strip_suffix("kB"));
    value.expect("the process is alive").trim().parse::<u64>().unwrap() * 1024
}

/// How long each thread has run, in nanoseconds, and how many times. The ticks in `stat` are too coarse.
pub struct Threads(BTreeMap<String, [u64; 2]>);

impl Threads {
    pub fn of(pids: &[u32]) -> Self {
        let threads = pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")).unwrap());
        let read = threads.map(Result::unwrap).filter_map(|thread| {
            // It may just have ended.
            let text = fs::read_to_string(thread.path().join("schedstat")).ok()?;
            let figures: Vec<u64> = text.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
            Some((thread.file_name().into_string().unwrap(), [figures[0], figures[2]]))
        });
        let threads = Self(read.collect());
        assert!(threads.0.values().any(|[ran, _]| *ran > 0), "this kernel keeps no `schedstat`");
        threads
    }

    /// The CPU time and the runs since `earlier`, of the threads that are still there.
    pub fn since(&self, earlier: &Self) -> (Duration, u64) {
        let sum = |index: usize| {
            let before = |thread| earlier.0.get(thread).map_or(0, |figures: &[u64; 2]| figures[index]);
            self.0.iter().map(|(thread, figures)| figures[index] - before(thread)).sum()
        };
        (Duration::from_nanos(sum(0)), sum(1))
    }
}
