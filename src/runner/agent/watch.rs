//! The clocks on a live agent.
//!
//! They are monotonic, and so stand still while the machine sleeps: closing a laptop times nothing out.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use tokio::time::Instant;

use crate::lifecycle::Limits;

pub struct Watch {
    limits: Limits,
    begun: Instant,
    last_heard: Instant,
    /// Permission requests that wait for a person, and since when.
    asked: BTreeMap<u32, Instant>,
    /// Since when the agent has been expected to finish.
    finishing: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    GraceOver,
    Unanswered,
    Silent,
    TooLong,
}

impl Watch {
    pub fn new(limits: Limits, now: Instant) -> Self {
        Self { limits, begun: now, last_heard: now, asked: BTreeMap::new(), finishing: None }
    }

    /// The next alarm and its time.
    pub fn next(&self, tool_running: bool) -> (Instant, Alarm) {
        let after = |since: Instant, limit: SignedDuration| since + limit.unsigned_abs();
        if let Some(since) = self.finishing {
            return (after(since, self.limits.grace), Alarm::GraceOver);
        }
        let too_long = (after(self.begun, self.limits.turn_timeout), Alarm::TooLong);
        match self.asked.values().min() {
            Some(&since) => too_long.min((after(since, self.limits.permission_wait), Alarm::Unanswered)),
            None if tool_running => too_long,
            None => too_long.min((after(self.last_heard, self.limits.silence), Alarm::Silent)),
        }
    }

    pub fn heard(&mut self, now: Instant) {
        self.last_heard = now;
    }

    pub fn ask(&mut self, request: u32, now: Instant) {
        self.asked.insert(request, now);
    }

    /// Says whether the request was still waiting. The wait for a person was no silence of the agent's.
    pub fn answer(&mut self, request: u32, now: Instant) -> bool {
        self.last_heard = now;
        self.asked.remove(&request).is_some()
    }

    pub fn begin_grace(&mut self, now: Instant) {
        self.finishing = Some(now);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn silence_allows_for_a_running_tool_and_a_waiting_person() {
        let start = Instant::now();
        let minute = |minutes: u64| start + Duration::from_secs(60 * minutes);
        let limits = Limits { permission_wait: SignedDuration::from_mins(60), ..Limits::default() };
        let mut watch = Watch::new(limits, start);
        assert_eq!(watch.next(false), (minute(15), Alarm::Silent));
        assert_eq!(watch.next(true), (minute(240), Alarm::TooLong));

        watch.ask(1, minute(5));
        assert_eq!(watch.next(false), (minute(65), Alarm::Unanswered));
        assert!(watch.answer(1, minute(50)));
        assert_eq!(watch.next(false), (minute(65), Alarm::Silent));

        watch.begin_grace(minute(51));
        assert_eq!(watch.next(true), (minute(51) + Duration::from_secs(10), Alarm::GraceOver));
    }
}
