//! A task's commit: folding, hooks, identity and signing.

use super::*;

const BRIEF: Duration = Duration::from_millis(400);

async fn edited(scratch: &Scratch) -> Feature {
    let feature = scratch.feature().await;
    scratch.sh("echo edited >wt/a");
    feature
}

#[track_caller]
fn assert_rejected(committing: anyhow::Result<Committing>, words: &str) {
    let committing = committing.unwrap();
    assert!(
        matches!(&committing, Committing::Rejected { output } if output.contains(words)),
        "{committing:?}"
    );
}

#[tokio::test]
async fn an_agents_commits_fold_into_one_with_the_message_as_given() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("git -C wt commit -q --allow-empty -m nothing");
    assert_eq!(feature.commit().await, Commit { revision: feature.base.clone(), changed: Vec::new() });

    scratch.sh("cd wt; git mv a b; git commit -qm own; touch c");
    let first = feature.commit().await;
    assert_eq!(first.changed, ["a", "b", "c"]);
    let message = "Move a\n\n# Why\n$(it) was   `wrong`";
    feature.worktree.commit(&feature.base, message, PATIENT).await.unwrap();
    assert_eq!(scratch.sh("git -C repo log --format=%B main..feature"), message);
    scratch.sh(&format!("git -C repo merge-base --is-ancestor {} refs/cogway/1", first.revision.commit));
}

#[tokio::test]
async fn a_hook_that_rejects_is_quoted_and_the_work_is_kept() {
    for (hook, body, words) in [
        ("pre-commit", "git diff --cached --name-only -- 'a*' | sed 's/^/lint: /'; exit 128", "lint: a"),
        ("commit-msg", "grep -q ^feat: \"$1\" || { echo use feat: >&2; exit 1; }", "use feat:"),
        ("pre-commit", "echo more >>src/lib", "every time they run"),
    ] {
        let scratch = Scratch::new();
        scratch.hook(hook, body);
        let feature = edited(&scratch).await;
        assert_rejected(feature.try_commit().await, words);
        assert_eq!(scratch.oid("repo", "feature"), feature.base.commit);
        assert_eq!(scratch.sh("git -C repo show refs/cogway/1:a"), "edited");
    }
}

#[tokio::test]
async fn what_a_hook_reformats_is_what_is_committed() {
    for ending in ["git add a", "exit 0", "exit 1"] {
        let scratch = Scratch::new();
        scratch.hook("pre-commit", &format!("grep -q neat a || {{ echo neat >a; {ending}; }}"));
        edited(&scratch).await.commit().await;
        assert_eq!(scratch.sh("cd repo; git show feature:a; git rev-list --count main..feature"), "neat\n1");
    }
}

#[tokio::test]
async fn a_hook_cannot_smuggle_in_a_copied_file() {
    let scratch = Scratch::new();
    scratch.sh("touch repo/.env");
    scratch.hook("pre-commit", "git add -A");
    let feature = scratch.feature_copying(&[".env"]).await;
    scratch.sh("echo edited >wt/a");
    assert_rejected(feature.try_commit().await, "must stay untracked");
    assert_eq!(scratch.oid("repo", "feature"), feature.base.commit);
}

#[tokio::test]
async fn a_hooks_background_child_is_not_waited_for() {
    let scratch = Scratch::new();
    scratch.sh("mkfifo release");
    scratch.hook("post-commit", "cat \"$HOME/release\" &");
    edited(&scratch).await.commit().await;
    scratch.sh("echo >release");
}

#[tokio::test]
async fn a_hook_that_hangs_is_stopped() {
    let scratch = Scratch::new();
    scratch.hook("pre-commit", "exec sleep 600");
    let feature = edited(&scratch).await;
    assert_rejected(feature.worktree.commit(&feature.base, "Edit", BRIEF).await, "timed out");
    assert!(!scratch.has("repo/.git/worktrees/wt/index.lock"));
}

#[tokio::test]
async fn an_identity_is_never_guessed() {
    let scratch = Scratch::new();
    scratch.sh("git config --global --unset user.email");
    assert_refused(edited(&scratch).await.try_commit().await, "user.email");
}

#[tokio::test]
async fn signing_is_done_or_refused_but_never_skipped() {
    let scratch = Scratch::new();
    scratch.sh("git config --global commit.gpgSign true; git config --global gpg.program \"$HOME/signer\"");
    let feature = edited(&scratch).await;
    scratch.script("signer", "exit 2");
    assert_refused(feature.try_commit().await, "could not sign");

    scratch.script("signer", "exec sleep 600");
    assert_refused(feature.worktree.commit(&feature.base, "Edit", BRIEF).await, "passphrase");
    scratch.hook("pre-commit", "true");
    assert_refused(feature.worktree.commit(&feature.base, "Edit", BRIEF).await, "passphrase");
    assert_eq!(scratch.oid("repo", "feature"), feature.base.commit);

    scratch.script("signer", "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo stand-in");
    feature.commit().await;
    assert!(scratch.sh("git -C repo cat-file commit feature").contains("gpgsig stand-in"));
}
