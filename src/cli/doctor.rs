//! `cogway doctor`.

use std::process::ExitCode;

use anyhow::Result;

use super::{Context, current_dir};
use crate::api::{Diagnosis, Health};

pub async fn run(context: &Context) -> Result<ExitCode> {
    let found = context.client.doctor(current_dir()?).await?;
    context.output.show(found.as_slice(), |found| {
        let width = found.iter().map(|diagnosis| diagnosis.subject.len()).max().unwrap_or(0);
        let lines = found.iter().map(|Diagnosis { subject, health, detail, hint }| {
            let mark = match health {
                Health::Ok => "ok",
                Health::Warning => "warn",
                Health::Failed => "FAIL",
            };
            let text = [detail].into_iter().chain(hint).map(String::as_str).collect::<Vec<_>>().join("\n");
            format!(
                "{mark:<6}{subject:<width$}  {}\n",
                text.replace('\n', &format!("\n{:1$}", "", width + 8))
            )
        });
        lines.collect::<String>()
            + "\nThis is the daemon's environment. `cogway daemon restart` gives it yours."
    })?;
    Ok(if found.iter().any(|diagnosis| diagnosis.health == Health::Failed) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
