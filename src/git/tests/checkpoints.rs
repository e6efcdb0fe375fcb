//! Positions, checkpoints and restoring.

use super::*;

#[tokio::test]
async fn whatever_an_agent_does_is_saved_and_can_be_undone_and_redone() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    let (worktree, start) = (&feature.worktree, feature.start());
    let conflict = "echo x >a; git commit -qam x; git switch -qd HEAD^; echo y >a; git commit -qam y";
    let usual = ".gitignore a docs/guide src/lib";
    for (script, files) in [
        (
            "echo b >>a; rm docs/guide; echo n >'new *'; mkdir target; touch target/x",
            ".gitignore a new * src/lib",
        ),
        ("rm a; mkdir a; touch a/b; rm -r src; ln -s docs src", ".gitignore a/b docs/guide src"),
        ("git rm -q --cached a; chmod +x a", usual),
        ("git add -f target/x", ".gitignore a docs/guide src/lib target/x"),
        ("echo junk >>.gitignore; touch junk", usual),
        ("git switch -qc stray; git rm -q a; git commit -qm stray", ".gitignore docs/guide src/lib"),
        ("git checkout -q --orphan lonely; echo b >>a", usual),
        (&format!("{conflict}; ! git merge -q feature"), usual),
        (&format!("{conflict}; ! git rebase -q feature"), usual),
    ] {
        scratch.sh(&format!("cd wt; {script}"));
        let index = fs::read(scratch.root.join("repo/.git/worktrees/wt/index")).unwrap();
        let seen = worktree.position().await.unwrap();
        assert_eq!(scratch.files_in(&seen.tree), files, "{script}");
        assert_eq!(worktree.checkpoint().await.unwrap(), seen, "{script}");
        assert_eq!(fs::read(scratch.root.join("repo/.git/worktrees/wt/index")).unwrap(), index, "{script}");
        assert_eq!(scratch.oid("repo", "refs/cogway/1^{tree}"), seen.tree, "{script}");
        assert_eq!(scratch.sh("git -C wt branch --show-current"), "feature", "{script}");

        for to in [&start, &seen, &start] {
            worktree.restore(to).await.unwrap();
            assert_eq!(&worktree.position().await.unwrap(), to, "{script}");
        }
        assert_eq!(
            scratch.sh("git -C wt status"),
            "On branch feature\nnothing to commit, working tree clean"
        );
        scratch.sh(&format!("git -C repo merge-base --is-ancestor {} refs/cogway/1", seen.head));
    }
    assert_eq!(scratch.sh("git -C repo log -1 --format=%s stray"), "stray");
}

#[tokio::test]
async fn a_checkpoint_needs_no_identity_hook_or_key_and_is_not_repeated() {
    let scratch = Scratch::new();
    scratch.hook("reference-transaction", "exit 1");
    scratch.sh("printf '[commit]\\ngpgSign = true\\n[gpg]\\nprogram = false\\n' >.gitconfig");
    let feature = scratch.feature().await;
    scratch.sh("echo b >wt/a");
    for _ in 0..2 {
        feature.worktree.checkpoint().await.unwrap();
        assert_eq!(scratch.sh("git -C repo rev-list --count refs/cogway/1 ^main"), "2");
    }
}

#[tokio::test]
async fn copied_files_enter_no_checkpoint_or_commit_and_survive_restoring() {
    let scratch = Scratch::new();
    scratch.sh(
        "cd repo; echo secret >.env; mkdir -p local/deep; touch local/deep/key; ln -s ../.env local/link",
    );
    let feature = scratch.feature_copying(&[".env", "local", "missing/file"]).await;
    assert_eq!(scratch.sh("readlink wt/local/link"), "../.env");
    assert!(!scratch.has("wt/missing"));
    assert_eq!(feature.worktree.position().await.unwrap(), feature.start());

    for script in ["true", "git add -A", "git add -A; git commit -qm everything"] {
        let work = format!("cd wt; touch new; {script}");
        scratch.sh(&work);
        let saved = feature.worktree.checkpoint().await.unwrap();
        assert_eq!(scratch.files_in(&saved.tree), ".gitignore a docs/guide new src/lib", "{script}");
        feature.worktree.restore(&feature.start()).await.unwrap();
        scratch.sh(&work);
        assert_eq!(feature.commit().await.changed, ["new"], "{script}");
        feature.worktree.restore(&feature.start()).await.unwrap();
        assert_eq!(scratch.sh("cat wt/local/link wt/local/deep/key"), "secret", "{script}");
    }
}

#[tokio::test]
async fn an_excluded_path_that_the_project_tracks_is_not_deleted() {
    let scratch = Scratch::new();
    let feature = scratch.feature_copying(&["docs"]).await;
    scratch.sh("touch wt/docs/generated");
    assert_eq!(feature.worktree.position().await.unwrap(), feature.start());
}

#[tokio::test]
async fn untracked_names_what_set_up_made() {
    let scratch = Scratch::new();
    scratch.sh("mkdir repo/conf; touch repo/conf/.env");
    let feature = scratch.feature_copying(&["conf/.env"]).await;
    scratch.sh("cd wt; mkdir -p deps/x target empty; touch deps/x/y target/out src/generated");
    assert_eq!(feature.worktree.untracked().await.unwrap(), ["deps", "src/generated"]);
}

#[tokio::test]
async fn stale_locks_are_cleared_but_not_the_users() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh(
        "echo b >wt/a; cd repo/.git
         touch index.lock worktrees/wt/index.lock worktrees/wt/HEAD.lock refs/cogway/1.lock refs/heads/feature.lock",
    );
    assert!(!feature.try_commit().await.unwrap_err().is::<Refusal>());
    feature.worktree.clear_stale_locks().await.unwrap();
    assert_eq!(feature.commit().await.changed, ["a"]);
    assert!(scratch.has("repo/.git/index.lock"));
}
