//! The user's settings that span features, which the daemon follows as the file changes.

use std::time::SystemTime;

use crate::config::{Home, Notify, UserSettings};
use crate::lifecycle::Limits;
use crate::process::Environment;

#[derive(Default)]
pub struct Preferences {
    pub limits: Limits,
    pub notify: Option<Notify>,
    /// What an agent's process would be given.
    pub job_environment: Environment,
    /// What is wrong with the file. The last good settings stay in force meanwhile.
    pub mistake: Option<String>,
    read_at: Option<(SystemTime, u64)>,
}

impl Preferences {
    pub fn load(home: &Home, env: &Environment) -> Self {
        let mut preferences = Self::default();
        preferences.read(home, env);
        preferences
    }

    /// Says whether the file had changed.
    pub fn refresh(&mut self, home: &Home, env: &Environment) -> bool {
        let changed = stamp(home) != self.read_at;
        if changed {
            self.read(home, env);
        }
        changed
    }

    fn read(&mut self, home: &Home, env: &Environment) {
        self.read_at = stamp(home);
        match UserSettings::load(home) {
            Ok(user) => {
                self.job_environment = user.job_environment(env);
                (self.limits, self.notify, self.mistake) = (user.limits(), Some(user.notify().clone()), None);
            }
            Err(error) => self.mistake = Some(format!("{error:#}")),
        }
    }
}

fn stamp(home: &Home) -> Option<(SystemTime, u64)> {
    let file = home.settings_file().metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}
