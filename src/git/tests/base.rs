//! Finding a repository, choosing a base, and reading from it.

use super::*;
use crate::git::is_valid_branch_name;
use crate::lifecycle::DiffStat;

#[tokio::test]
async fn discovery_works_from_subfolders_and_linked_worktrees() {
    let scratch = Scratch::new();
    scratch.sh("git -C repo worktree add -q ../linked; git init -q --bare bare");
    let discover = async |folder| Repository::discover(&scratch.root.join(folder), &scratch.env).await;
    for (folder, checkout) in [("repo/src", "repo"), ("linked/docs", "linked")] {
        let repo = discover(folder).await.unwrap().repo;
        assert_eq!(
            (repo.checkout, repo.git_dir),
            (scratch.root.join(checkout), scratch.root.join("repo/.git"))
        );
    }
    assert_refused(discover("").await, "not in a git repository");
    assert_refused(discover("bare").await, "not a checkout");
}

#[tokio::test]
async fn init_makes_one_empty_commit_and_leaves_the_index() {
    let scratch = Scratch::empty();
    scratch.sh("git init -q repo; echo a >repo/a; git -C repo add a");
    assert_refused(scratch.repository().await.choose_base(None).await, "--init");
    for folder in ["repo", "repo", "new/folder"] {
        let repository = Repository::init(&scratch.root.join(folder), &scratch.env).await.unwrap();
        assert_eq!(repository.choose_base(None).await.unwrap().0.branch.as_deref(), Some("main"));
        assert_eq!(scratch.sh(&format!("git -C {folder} rev-list --count HEAD")), "1");
    }
    assert_eq!(scratch.sh("git -C repo status --porcelain"), "A  a");
}

#[tokio::test]
async fn the_base_follows_the_remote_unless_the_local_branch_is_ahead() {
    let scratch = Scratch::cloned("");
    let repository = scratch.repository().await;
    let check = async |script: &str, requested, branch: Option<&str>, commit, warning: Option<&str>| {
        scratch.sh(&format!("cd repo; {script}"));
        let (base, warnings) = repository.choose_base(requested).await.unwrap();
        assert_eq!(base.branch.as_deref(), branch, "{script}");
        assert_eq!(base.revision.commit, scratch.oid("repo", commit), "{script}");
        assert_eq!(warnings.is_empty(), warning.is_none(), "{script}: {warnings:?}");
        assert!(warnings.concat().contains(warning.unwrap_or_default()), "{script}: {warnings:?}");
    };
    let (main, trunk) = (Some("main"), Some("trunk"));
    let ours = "git commit -q --allow-empty -m ours";
    let theirs = "cd ../colleague; git commit -q --allow-empty -m theirs; git push -q origin main main:next";
    check("true", None, main, "main", None).await;
    check(ours, None, main, "main", Some("is ahead")).await;
    check("true", Some("origin/main"), main, "origin/main", None).await;
    check(theirs, None, main, "origin/main", Some("has diverged")).await;
    check("git reset -q --hard HEAD^", None, main, "origin/main", Some("is behind")).await;
    check("true", Some("next"), Some("next"), "origin/next", None).await;
    check("true", Some("HEAD~1"), None, "HEAD~1", None).await;
    let rename = "git -C ../origin.git branch -m main trunk; git remote set-head origin -d; git switch -qd";
    check(rename, None, trunk, "origin/trunk", None).await;
    check(
        "git remote set-head origin trunk; rm -rf ../origin.git",
        None,
        trunk,
        "origin/trunk",
        Some("fetch"),
    )
    .await;
    check("git remote remove origin", None, None, "HEAD", None).await;
    check("git switch -qc mine; touch new", None, Some("mine"), "HEAD", Some("uncommitted")).await;
    for missing in ["nowhere", "--all"] {
        assert_refused(repository.choose_base(Some(missing)).await, "no branch or commit");
    }
}

#[tokio::test]
async fn paths_are_literal_and_stay_inside_the_checkout() {
    let scratch = Scratch::new();
    scratch.sh("cd repo; mkdir target; touch .env '*' src/local target/out");
    let repository = scratch.repository().await;
    let asked = strings(&["./.env", "a", "*", "missing", "src", "target/"]);
    assert_eq!(repository.untracked_among(&asked).await.unwrap(), [".env", "*", "src/local", "target"]);
    assert_eq!(repository.files().await.unwrap(), [".gitignore", "a", "docs/guide", "src/lib"]);
    for outside in ["../x", "/etc", ".git/config", "."] {
        assert_refused(repository.untracked_among(&strings(&[outside])).await, "inside the repository");
    }
}

#[tokio::test]
async fn diffs_are_counted_cut_and_written() {
    let scratch = Scratch::new();
    scratch.sh(
        "cd repo; echo ééé >a; printf '\\0' >binary; git mv src/lib moved; git add .; git commit -qm next",
    );
    let repository = scratch.repository().await;
    let (from, to) = (scratch.oid("repo", "HEAD^"), scratch.oid("repo", "HEAD^{tree}"));
    assert_eq!(repository.stat(&from, &to).await.unwrap(), DiffStat { files: 3, added: 1, removed: 1 });

    let (whole, cut) = repository.diff(&from, &to, usize::MAX).await.unwrap();
    assert!(!cut);
    assert_eq!(repository.diff(&from, &to, whole.len()).await.unwrap(), (whole.clone(), false));
    let letter = whole.find('é').unwrap();
    for limit in [letter, letter + 1] {
        assert_eq!(repository.diff(&from, &to, limit).await.unwrap(), (whole[..letter].to_owned(), true));
    }
    repository.write_diff(&from, &to, &scratch.root.join("patch")).await.unwrap();
    assert_eq!(fs::read_to_string(scratch.root.join("patch")).unwrap(), whole);
}

#[tokio::test]
async fn a_remote_is_known_by_its_rewritten_and_its_written_address() {
    let scratch = Scratch::new();
    scratch.sh("cd repo; git remote add origin short:o/r; git config url./mirror/.insteadOf short:");
    assert_eq!(scratch.repository().await.remote_urls("origin").await.unwrap(), ["/mirror/o/r", "short:o/r"]);
}

#[test]
fn branch_names_follow_gits_rules() {
    for valid in ["cogway/12-x", "限流", "🚀"] {
        assert!(is_valid_branch_name(valid), "{valid}");
    }
    for invalid in ["", "-x", "HEAD", "a b", "a..b", "a/", "a.lock", "a\0b", "a@{1}"] {
        assert!(!is_valid_branch_name(invalid), "{invalid}");
    }
}
