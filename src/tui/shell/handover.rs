//! What runs while the dashboard has given up the terminal.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rustix::process::{Signal, kill_current_process_group};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::api::Client;
use crate::lifecycle::{FeatureId, Refusal};
use crate::tui::app::{Draft, Event, Toast};

/// Opens a gate's document in the person's editor. An edit that was refused is still in its file,
/// and is what they get to go on with.
pub async fn edit(client: &Client, Draft { item, editable }: Draft) -> Result<Event> {
    let folder = client.home().root().join("drafts");
    let file = folder.join(format!("{item}-{}", editable.file_name));
    if !file.exists() {
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, &editable.text));
        written.with_context(|| format!("Cannot write {}", file.display()))?;
    }
    let env = client.env();
    let editor =
        ["VISUAL", "EDITOR"].iter().filter_map(|name| env.get(name)).find(|editor| !editor.is_empty());
    let editor = editor.map_or("vi".into(), |editor| editor.to_string_lossy());
    // As in git, the variable is a shell command and may carry arguments.
    let status = env.command("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&file).status().await;
    let status = status.context("Cannot start the editor")?;
    if !status.success() {
        bail!(
            Refusal::new(format!("The editor `{editor}` failed ({status}), so nothing was sent."))
                .hint("Set VISUAL or EDITOR to choose another.")
        );
    }
    let text = fs::read_to_string(&file).with_context(|| format!("Cannot read {}", file.display()))?;
    if text == editable.text || text.trim().is_empty() {
        fs::remove_file(&file).with_context(|| format!("Cannot remove {}", file.display()))?;
        return Ok(Event::Said(Toast::Note("Nothing was changed.".to_owned())));
    }
    Ok(Event::Edited { item, text, file })
}

/// Runs `cogway take` or `cogway try`.
pub async fn run(client: &Client, program: &Path, command: &str, feature: FeatureId) -> Result<Event> {
    let mut env = client.env().clone();
    client.home().export(&mut env);
    let status = env.command(program).args([command, &feature.to_string()]).status().await;
    let status = status.with_context(|| format!("Cannot run {}", program.display()))?;
    // What it said of its failure would vanish behind the dashboard. Being interrupted is no failure.
    if status.code().is_some_and(|code| (1..128).contains(&code)) {
        println!("\nPress Enter to go back to the dashboard.");
        BufReader::new(tokio::io::stdin()).read_line(&mut String::new()).await?;
    }
    Ok(Event::Tick)
}

/// Does what Ctrl-Z does outside raw mode, and returns when the shell brings the dashboard back.
pub fn suspend() -> Result<Event> {
    kill_current_process_group(Signal::TSTP).context("Cannot suspend the dashboard")?;
    Ok(Event::Tick)
}
