//! A dashboard in a pseudo-terminal, with a stopwatch.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::pty::Pty;
use crate::support::World;

const PATIENCE: Duration = Duration::from_secs(40);
/// The resolution of every time that is taken here.
const BETWEEN_LOOKS: Duration = Duration::from_micros(100);
/// Long enough for the work of one key to be over before the next is timed.
const BREATH: Duration = Duration::from_millis(80);

pub struct Screen {
    pty: Pty,
    /// The start of the program, or the latest key.
    since: Instant,
    /// From then until the screen was as wanted.
    pub took: Duration,
}

impl Screen {
    pub fn of(command: &Command) -> Self {
        let since = Instant::now();
        Self { pty: Pty::spawn(command, 140, 36), since, took: Duration::ZERO }
    }

    /// Opens cogway's dashboard, and returns once it shows all of `texts`.
    #[track_caller]
    pub fn dashboard(world: &World, texts: &[&str]) -> Self {
        let mut screen = Self::of(&world.command(&world.program));
        screen.shows(texts);
        screen
    }

    pub fn pid(&self) -> u32 {
        self.pty.child.process_id().unwrap()
    }

    pub fn text(&self) -> String {
        self.pty.output().parser.screen().contents()
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.since = Instant::now();
        self.pty.send(keys);
        self
    }

    /// The time to open the tab of `key`, from another one. A tab that is left forgets what it had fetched.
    #[track_caller]
    pub fn open_tab(&mut self, key: &str, text: &str) -> Duration {
        self.press("V").until("the Review tab", |screen| !screen.contains(text));
        self.rest().press(key).shows(&[text])
    }

    /// For a tab that comes in two parts: the times until it shows `text`, and until the rest is there too.
    #[track_caller]
    pub fn load_tab(&mut self, key: &str, text: &str) -> [Duration; 2] {
        [self.open_tab(key, text), self.until("the rest", |screen| !screen.contains("loading more"))]
    }

    /// The time until `key` has selected another feature, and the screen shows all of `texts`.
    #[track_caller]
    pub fn select(&mut self, key: &str, texts: &[&str]) -> Duration {
        // The top edge of the panes names the selected feature.
        let edge = |screen: &str| screen.lines().nth(1).map(str::to_owned);
        let before = edge(&self.text());
        self.press(key).until("another feature", |screen| edge(screen) != before && has_all(screen, texts))
    }

    pub fn rest(&mut self) -> &mut Self {
        std::thread::sleep(BREATH);
        self
    }

    #[track_caller]
    pub fn shows(&mut self, texts: &[&str]) -> Duration {
        self.until(&format!("{texts:?}"), |screen| has_all(screen, texts))
    }

    #[track_caller]
    fn until(&mut self, what: &str, holds: impl Fn(&str) -> bool) -> Duration {
        let mut seen = 0;
        loop {
            let (written, now) = (self.pty.output().bytes.len(), self.since.elapsed());
            if std::mem::replace(&mut seen, written) != written && holds(&self.text()) {
                self.took = self.since.elapsed();
                return self.took;
            }
            assert!(now < PATIENCE, "gave up waiting for {what} in\n{}", self.text());
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        crate::support::kill(self.pid());
        self.pty.child.wait().unwrap();
    }
}

fn has_all(screen: &str, texts: &[&str]) -> bool {
    texts.iter().all(|text| screen.contains(text))
}
