//! Making, naming and removing worktrees, with kills and accidents in between.

use futures_util::future::try_join_all;

use super::*;

#[tokio::test]
async fn eight_worktrees_are_made_and_removed_at_once() {
    let scratch = Scratch::new();
    let feature = scratch.planned(&[]).await;
    let lives = (1..=8).map(async |id| {
        let place = Place {
            path: scratch.root.join(format!("features/{id}/work")),
            checkpoint_ref: format!("refs/cogway/{id}"),
            branch: None,
            ..feature.place.clone()
        };
        let worktree = Worktree::new(&place, &scratch.env);
        worktree.create(&feature.start(), &[]).await?;
        worktree.create_branch(&format!("cogway/{id}")).await?;
        assert_eq!(worktree.position().await?, feature.start());
        worktree.remove().await
    });
    try_join_all(lives).await.unwrap();
    assert_eq!(scratch.sh("git -C repo worktree list").lines().count(), 1);
    assert_eq!(scratch.sh("git -C repo branch --list 'cogway/*'").lines().count(), 8);
}

#[tokio::test]
async fn a_damaged_worktree_is_never_read_and_is_rebuilt() {
    let scratch = Scratch::new();
    // An enclosing repository to fall back to, and a stale worktree of the user's to prune.
    scratch.sh("git init -q .; git -C repo worktree add -q ../theirs; rm -r theirs");
    let feature = scratch.feature().await;
    let worktree = &feature.worktree;
    scratch.sh("echo work >wt/a");
    let saved = worktree.checkpoint().await.unwrap();

    for (damage, is_kept) in [
        ("rm -r wt", false),
        ("touch wt.unfinished; rm -r wt/a wt/src", false),
        ("touch wt.unfinished; rm -r wt/* repo/.git/worktrees/wt/HEAD repo/.git/worktrees/wt/index", false),
        ("rm wt/.git", true),
        ("rm -r repo/.git/worktrees/wt", true),
        ("rm wt/.git; git init -q wt", true),
    ] {
        scratch.sh(&format!("rm -rf wt.saved-1; {damage}"));
        assert!(!worktree.is_intact().await.unwrap(), "{damage}");
        assert!(worktree.checkpoint().await.is_err(), "{damage}");
        if is_kept {
            assert_refused(worktree.remove().await, "cannot be saved");
        }
        worktree.create(&saved, &[]).await.unwrap();
        assert_eq!(worktree.position().await.unwrap(), saved, "{damage}");
        assert_eq!(scratch.has("wt.saved-1/a"), is_kept, "{damage}");
    }
    worktree.create(&feature.start(), &[]).await.unwrap();
    assert_eq!(scratch.sh("cat wt/a; ls repo/.git/worktrees"), "work\ntheirs\nwt");
}

#[tokio::test]
async fn rebuilding_keeps_commits_and_leaves_a_branch_that_the_user_took() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("git -C wt commit -q --allow-empty -m unsaved; rm -r wt; cd repo; git worktree prune; git switch -q feature");
    let unsaved = scratch.oid("repo", "feature");
    assert_refused(feature.worktree.create(&feature.start(), &[]).await, "is checked out in");
    assert_eq!(scratch.oid("repo", "feature"), unsaved);

    scratch.sh("git -C repo switch -q main");
    feature.worktree.create(&feature.start(), &[]).await.unwrap();
    scratch.sh(&format!("git -C repo merge-base --is-ancestor {unsaved} refs/cogway/1"));
}

#[tokio::test]
async fn removal_saves_the_work_or_refuses() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("cd wt; echo work >a; git clone -q ../repo deep/nested; git -C deep/nested commit -qm x --allow-empty");
    assert_refused(feature.worktree.remove().await, "nested git repository");
    scratch.sh("git -C wt add -A 2>/dev/null");
    assert_refused(feature.worktree.remove().await, "nested git repository");

    scratch.sh("rm -rf wt/deep");
    for _ in 0..2 {
        feature.worktree.remove().await.unwrap();
        assert_eq!(scratch.sh("ls; git -C repo show refs/cogway/1:a feature:a"), "repo\nwork\na");
    }
}

#[tokio::test]
async fn a_removal_that_was_killed_is_finished_without_a_checkpoint() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("touch wt.unfinished; rm -r wt/src");
    feature.worktree.remove().await.unwrap();
    assert_eq!(scratch.oid("repo", "refs/cogway/1^{tree}"), feature.base.tree);
    assert_eq!(scratch.sh("ls"), "repo");
}

#[tokio::test]
async fn a_taken_branch_name_gives_way_to_another_that_a_repeat_finds() {
    let scratch = Scratch::cloned("");
    scratch.sh("cd repo; git branch local; git branch local-2; git branch file; git branch folder/x
         git -C ../origin.git branch unfetched");
    let feature = scratch.planned(&[]).await;
    let worktree = Worktree::new(&Place { branch: None, ..feature.place.clone() }, &scratch.env);
    worktree.create(&feature.start(), &[]).await.unwrap();
    for (wanted, given) in [
        ("cogway/限流", "cogway/限流"),
        ("local", "local-3"),
        ("unfetched", "unfetched-2"),
        ("file/x", "file-x"),
        ("folder", "folder-2"),
    ] {
        for _ in 0..2 {
            assert_eq!(worktree.create_branch(wanted).await.unwrap(), given);
            assert_eq!(scratch.sh("git -C wt branch --show-current"), given);
            // Cleaning up after a kill detaches the worktree again.
            worktree.checkpoint().await.unwrap();
            assert_eq!(scratch.sh("git -C wt branch --show-current"), "");
        }
    }
    assert_refused(worktree.create_branch("a..b").await, "not a valid branch name");
}
