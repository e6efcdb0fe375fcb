//! Pushing and landing.

use super::*;
use crate::git::Landing;

async fn committed(scratch: &Scratch) -> (Feature, Revision) {
    let feature = scratch.feature().await;
    scratch.sh("echo feature >wt/a; echo new >wt/new");
    let head = feature.commit().await.revision;
    (feature, head)
}

#[tokio::test]
async fn a_push_is_adopted_when_done_and_keeps_a_colleagues_commits() {
    let scratch = Scratch::cloned("");
    scratch.sh("mv origin.git repo/target; git -C repo remote set-url origin ./target");
    let (feature, head) = committed(&scratch).await;
    let push = async |commit| feature.worktree.push("origin", "feature", commit, None).await;
    scratch.hook("pre-push", "echo \"tests fail on $(cat a)\"; exit 1");
    assert_refused(push(&head.commit).await, "tests fail on feature");

    scratch.hook("pre-push", "echo ran >>\"$HOME/pushes\"");
    scratch.sh("git -C wt commit -q --allow-empty -m later");
    for _ in 0..2 {
        push(&head.commit).await.unwrap();
        assert_eq!(scratch.oid("repo/target", "feature"), head.commit);
    }
    assert_eq!(scratch.sh("cat pushes"), "ran");

    scratch.sh("cd colleague; git pull -q ../repo/target feature
         git commit -q --allow-empty -m theirs; git push -q ../repo/target HEAD:feature");
    push(&head.commit).await.unwrap();
    let later = scratch.oid("wt", "HEAD");
    assert_refused(push(&later).await, "will not overwrite");
    assert_eq!(scratch.oid("repo/target", "feature"), scratch.oid("colleague", "HEAD"));
}

#[tokio::test]
async fn landing_never_disturbs_uncommitted_work() {
    let scratch = Scratch::new();
    scratch.sh("cd repo; git config merge.autoStash true; git config branch.main.mergeOptions --no-ff");
    let (feature, head) = committed(&scratch).await;
    let land = async || feature.repository.fast_forward("main", &head.commit).await;
    for obstacle in ["echo mine >a", "git checkout -q a; echo new >>.gitignore; echo mine >new"] {
        scratch.sh(&format!("cd repo; {obstacle}"));
        assert_refused(land().await, "in the way");
        assert_eq!(scratch.sh("cd repo; cat a new 2>&1 | grep mine; git stash list"), "mine");
    }
    scratch.sh("cd repo; rm new; echo mine >src/lib");
    for _ in 0..2 {
        assert_eq!(land().await.unwrap(), Landing::Landed);
        assert_eq!(scratch.oid("repo", "main"), head.commit);
        assert_eq!(scratch.sh("cat repo/a repo/src/lib"), "feature\nmine");
    }
}

#[tokio::test]
async fn landing_finds_the_branch_wherever_it_is() {
    let scratch = Scratch::new();
    scratch.sh(
        "cd repo; git branch idle; git worktree add -q ../linked; git worktree add -q ../busy
         GIT_SEQUENCE_EDITOR='echo break >' git -C ../busy rebase -qi HEAD; git commit -q --allow-empty -m moved",
    );
    let mut feature = scratch.planned(&[]).await;
    feature.base = feature.repository.git.revision("refs/heads/idle").await.unwrap();
    feature.worktree.create(&feature.start(), &[]).await.unwrap();
    scratch.sh("echo feature >wt/a");
    let head = feature.commit().await.revision.commit;
    let land = async |branch| feature.repository.fast_forward(branch, &head).await;

    assert_eq!(land("main").await.unwrap(), Landing::BaseMoved);
    assert_refused(land("busy").await, "middle of a rebase");
    for branch in ["idle", "linked"] {
        assert_eq!(land(branch).await.unwrap(), Landing::Landed);
        assert_eq!(scratch.oid("repo", branch), head);
    }
    assert_eq!(scratch.sh("cat repo/a linked/a"), "a\nfeature");
}
