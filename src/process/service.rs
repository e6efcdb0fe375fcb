//! The file that has the system start the daemon at login.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Environment;
use super::desktop::escape_markup;
use crate::lifecycle::Refusal;

/// What the daemon needs to find programs, its home and its settings. Any other variable may be a secret.
const CARRIED: [&str; 6] =
    ["PATH", "COGWAY_HOME", "COGWAY_DATA_DIR", "COGWAY_CONFIG_FILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
const LAUNCHD_LABEL: &str = "cogway.daemon";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    pub path: PathBuf,
    pub text: String,
    /// The shell command with which the user turns it on.
    pub enable: String,
}

/// A service that runs `<program> daemon run`, starts it again if it fails, and leaves its runners
/// alone when it stops.
pub fn describe(program: &Path, env: &Environment) -> Result<Service> {
    if cfg!(target_os = "macos") { launchd(program, env) } else { systemd(program, env) }
}

pub(super) fn systemd(program: &Path, env: &Environment) -> Result<Service> {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"));
    let program = plain_text("The program's path", program.as_os_str())?;
    if program.contains(['"', '\'', '\\']) {
        let refusal =
            Refusal::new(format!("systemd runs no program with a quote or backslash in its path: {program}"));
        return Err(refusal.hint("Install cogway in another folder.").into());
    }
    let program = quoted(program);
    let line = |(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    let variables: String = carried(env)?.into_iter().map(line).collect();
    let settings = match env.get("XDG_CONFIG_HOME").map(Path::new).filter(|folder| folder.is_absolute()) {
        Some(folder) => folder.to_owned(),
        None => user_folder(env)?.join(".config"),
    };
    Ok(Service {
        path: settings.join("systemd/user/cogway.service"),
        text: format!(
            "[Unit]
Description=cogway daemon

[Service]
ExecStart={program} daemon run
{variables}Restart=on-failure
RestartSec=5
# Running jobs outlive the daemon, and one that runs out of memory does not take it along.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"
        ),
        enable: "systemctl --user daemon-reload && systemctl --user enable --now cogway.service".to_owned(),
    })
}

pub(super) fn launchd(program: &Path, env: &Environment) -> Result<Service> {
    let program = escape_markup(plain_text("The program's path", program.as_os_str())?);
    let line = |(name, value)| format!("    <key>{name}</key><string>{}</string>\n", escape_markup(value));
    let variables: String = carried(env)?.into_iter().map(line).collect();
    let path = user_folder(env)?.join(format!("Library/LaunchAgents/{LAUNCHD_LABEL}.plist"));
    let quoted_path = shlex::try_quote(plain_text("HOME", path.as_os_str())?)?;
    Ok(Service {
        enable: format!("launchctl bootstrap \"gui/$(id -u)\" {quoted_path}"),
        text: format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{LAUNCHD_LABEL}</string>
  <key>ProgramArguments</key>
  <array><string>{program}</string><string>daemon</string><string>run</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#
        ),
        path,
    })
}

fn carried(env: &Environment) -> Result<Vec<(&'static str, &str)>> {
    let set = CARRIED.into_iter().filter_map(|name| Some((name, env.get(name)?)));
    set.map(|(name, value)| Ok((name, plain_text(name, value)?))).collect()
}

fn plain_text<'a>(what: &str, value: &'a OsStr) -> Result<&'a str> {
    let text = value.to_str().filter(|text| !text.contains(char::is_control));
    text.ok_or_else(|| {
        Refusal::new(format!("{what} holds characters that a service file cannot: {value:?}.")).into()
    })
}

fn user_folder(env: &Environment) -> Result<&Path> {
    let folder = env.get("HOME").map(Path::new).filter(|folder| folder.is_absolute());
    folder.ok_or_else(|| Refusal::new("HOME is not set, so the service has no place to go.").into())
}
