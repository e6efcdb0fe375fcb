//! Tells the failures that need a person from those worth another try.

use std::process::ExitStatus;

use anyhow::anyhow;

use crate::lifecycle::Refusal;

/// The error for a git command that failed or, having no status, timed out.
pub fn explain(command: &str, status: Option<ExitStatus>, messages: &str) -> anyhow::Error {
    match (recognise(messages), status) {
        (Some(refusal), _) => refusal.into(),
        (None, Some(status)) => anyhow!("`git {command}` failed ({status}). {messages}"),
        (None, None) => anyhow!("`git {command}` took too long and was stopped. {messages}"),
    }
}

fn recognise(messages: &str) -> Option<Refusal> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| messages.contains(phrase));
    let lacks_lfs = |line: &str| {
        line.contains("git-lfs") && (line.contains("not found") || line.contains("No such file or directory"))
    };
    if messages.lines().any(lacks_lfs) {
        Some(
            Refusal::new("This repository uses Git LFS, but the `git-lfs` program was not found.")
                .hint("Install git-lfs, then run `cogway daemon restart` if your PATH has changed."),
        )
    } else if says(&["Please tell me who you are", "auto-detection is disabled", "empty ident name"]) {
        Some(Refusal::new("Git does not know whose name and address to put on a commit.").hint(
            "Set them with `git config --global user.name NAME` and `git config --global user.email ADDRESS`.",
        ))
    } else if says(&["failed to write commit object", "failed to sign", "user.signingkey", "user.signingKey"])
    {
        Some(signing_failed(messages))
    } else if says(&[
        "terminal prompts disabled",
        "Authentication failed",
        "Permission denied (",
        "Host key verification failed",
        "returned error: 403",
        "ERROR: Permission to",
        "Repository not found",
        "does not appear to be a git repository",
    ]) {
        Some(
            Refusal::new(format!("Git has no access to the remote. {messages}"))
                .hint("Check the remote's address, and that git can reach it without asking for a password."),
        )
    } else if says(&["transport 'file' not allowed"]) {
        Some(
            Refusal::new("Git's settings do not let it clone a submodule from a local path.")
                .hint("If you trust the path, run `git config --global protocol.file.allow always`."),
        )
    } else if says(&["dubious ownership"]) {
        Some(Refusal::new(messages).hint("Run cogway as the owner of the repository."))
    } else {
        None
    }
}

pub fn signing_failed(why: &str) -> Refusal {
    Refusal::new(format!("Git could not sign the commit. {why}"))
        .hint("Unlock your signing key in gpg-agent or ssh-agent, so that it signs without asking.")
}

pub fn signing_timed_out() -> Refusal {
    signing_failed("The signing program did not answer, and may be waiting for a passphrase.")
}

pub fn git_missing() -> Refusal {
    Refusal::new("The `git` program was not found.").hint("Install git and put it on your PATH.")
}
