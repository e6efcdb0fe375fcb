//! Moving commits onto a base that has gone ahead, through conflicts.

use super::*;
use crate::lifecycle::{Conflict, ReplayStep};

pub fn onto_main(keep_commits: bool) -> Goal {
    Goal::Base { remote: None, branch: "main".to_owned(), keep_commits }
}

impl Feature {
    pub(super) async fn head(&self) -> Revision {
        self.repository.git.revision("refs/heads/feature").await.unwrap()
    }

    pub(super) async fn plan(&self, goal: &Goal) -> Option<Replay> {
        self.worktree.plan_replay(&self.head().await, &self.base, goal).await.unwrap()
    }

    pub(super) async fn finish(&self, replay: &Replay, resolved: Option<&Conflict>) -> Replay {
        let outcome = self.worktree.replay(replay.clone(), resolved).await.unwrap();
        let Replaying::Done(done) = outcome else { panic!("{outcome:?}") };
        assert_eq!(self.worktree.position().await.unwrap(), (&done.head).into());
        assert_eq!((self.head().await, done.steps.len()), (done.head.clone(), 0));
        done
    }

    pub(super) async fn conflict(&self, replay: &Replay, resolved: Option<&Conflict>) -> (Replay, Conflict) {
        match self.worktree.replay(replay.clone(), resolved).await.unwrap() {
            Replaying::Conflicted(replay, conflict) => (replay, conflict),
            other => panic!("{other:?}"),
        }
    }
}

#[tokio::test]
async fn a_rebase_moves_only_our_branch_and_keeps_authors_and_messages() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("cd wt; echo feature >a
         git commit -qa --cleanup=verbatim -m Edit -m '# Why' --author 'Author <author@example.invalid>' \
             --date '2001-02-03T04:05:06+07:00'
         echo moved >src/lib; git commit -qam same");
    assert_eq!(feature.plan(&onto_main(false)).await, None);
    let old = feature.head().await.commit;
    scratch.sh("cd repo; git config rebase.updateRefs true; git branch bookmark feature
         echo moved >src/lib; git commit -qam moved");
    for hook in ["pre-commit", "prepare-commit-msg", "post-commit", "reference-transaction"] {
        scratch.hook(hook, "touch \"$HOME/hooked\"");
    }
    let before = scratch.users_things();
    let plan = feature.plan(&onto_main(false)).await.unwrap();
    for _ in 0..2 {
        let done = feature.finish(&plan, None).await;
        assert_eq!(done.base.commit, scratch.oid("repo", "main"));
        let picked = ["bookmark^", "bookmark"].map(|name| (scratch.oid("repo", name), done.head.clone()));
        assert_eq!(done.rewritten, picked);
        let log = scratch.sh("git -C repo log --format='%an %aI %cn %B' main..feature");
        assert_eq!(log, "Author 2001-02-03T04:05:06+07:00 Test Edit\n\n# Why");
        assert_eq!(scratch.sh("cat wt/a wt/src/lib"), "feature\nmoved");
    }
    assert_eq!(scratch.sh("git -C wt status"), "On branch feature\nnothing to commit, working tree clean");
    scratch.sh(&format!("git -C repo merge-base --is-ancestor {old} refs/cogway/1"));
    assert!(!scratch.has("hooked"));
    assert_eq!(scratch.users_things(), before);

    let gone = Goal::Base { remote: None, branch: "gone".to_owned(), keep_commits: false };
    assert_refused(
        feature.worktree.plan_replay(&feature.base, &feature.base, &gone).await,
        "no branch `gone`",
    );
}

#[tokio::test]
async fn a_conflict_is_plain_files_that_outlive_the_folder_and_a_resolution_can_be_repeated() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("cd wt; echo ours >a; echo '<<<<<<< sample' >sample; git add .; git commit -qm one
         echo ours >src/lib; git commit -qam two; echo new >new; git add .; git commit -qm three
         cd ../repo; git config rerere.enabled true; echo theirs >a; git commit -qam why
         echo theirs >src/lib; git commit -qam other");
    let conflicts =
        feature.repository.would_conflict(&feature.head().await.commit, &scratch.oid("repo", "main")).await;
    assert_eq!(conflicts.unwrap(), ["a", "src/lib"]);
    let plan = feature.plan(&onto_main(false)).await.unwrap();
    let (first, conflict) = feature.conflict(&plan, None).await;
    assert_eq!(feature.conflict(&plan, None).await, (first.clone(), conflict.clone()));
    assert_eq!(first, plan);
    assert_eq!(
        conflict,
        Conflict { paths: strings(&["a"]), incoming: "one".to_owned(), present: strings(&["why"]) }
    );
    assert_eq!(
        scratch.sh("cd wt; git status -s; ls ../repo/.git/worktrees/wt | grep _HEAD | grep -v ORIG || true"),
        "M  a\nA  sample"
    );

    let saved = feature.worktree.checkpoint().await.unwrap();
    scratch.sh("rm -rf wt");
    feature.worktree.create(&saved, &[]).await.unwrap();
    assert_eq!(scratch.sh("cut -c1-7 wt/a"), "<<<<<<<\ntheirs\n|||||||\na\n=======\nours\n>>>>>>>");
    for (edit, path) in [("true", "a"), ("mv a b", "b"), ("rm b; echo ======= >a", "a")] {
        scratch.sh(&format!("cd wt; {edit}"));
        let outcome = feature.worktree.replay(first.clone(), Some(&conflict)).await.unwrap();
        assert_eq!(outcome, Replaying::MarkersRemain(strings(&[path])));
    }

    scratch.sh("cd wt; echo both >a; git commit -qam 'by the agent'");
    feature.conflict(&first, Some(&conflict)).await;
    let (second, conflict) = feature.conflict(&first, Some(&conflict)).await;
    assert_eq!((conflict.paths.concat().as_str(), second.steps.len()), ("src/lib", 2));
    scratch.sh("echo both >wt/src/lib");
    for _ in 0..2 {
        assert_eq!(feature.finish(&second, Some(&conflict)).await.rewritten.len(), 3);
        let log = scratch.sh("git -C wt log --reverse --format=%s --name-only main.. | xargs");
        assert_eq!(log, "one a sample two src/lib three new");
    }

    // Starting over forgets what was resolved.
    feature.conflict(&second, None).await;
    scratch.sh("echo otherwise >wt/src/lib");
    feature.finish(&second, Some(&conflict)).await;
    assert_eq!(scratch.sh("cat wt/src/lib"), "otherwise");
}

#[tokio::test]
async fn conflicts_without_markers_are_workable() {
    for keep_commits in [false, true] {
        let scratch = Scratch::new();
        scratch.sh(r"cd repo; printf '\0' >binary; git add .; git commit -qm binary");
        let feature = scratch.feature().await;
        scratch.sh(r"cd wt; printf '\0ours' >binary; echo ours >a; git mv src/lib ours; echo file >both
             git add .; git commit -qm ours
             cd ../repo; printf '\0theirs' >binary; rm a; git mv src/lib theirs; mkdir both; echo inner >both/inner
             git add .; git commit -qm theirs");
        let plan = feature.plan(&onto_main(keep_commits)).await.unwrap();
        let (replay, conflict) = feature.conflict(&plan, None).await;
        for path in ["a", "binary", "ours", "theirs"] {
            assert!(
                conflict.paths.iter().any(|it| it == path) && scratch.has(format!("wt/{path}")),
                "{conflict:?}"
            );
        }
        scratch.sh("cd wt; rm a theirs both~*");
        let done = feature.finish(&replay, Some(&conflict)).await;
        assert_eq!(scratch.files_in(&done.head.tree), ".gitignore binary both/inner docs/guide ours");
    }
}

#[tokio::test]
async fn commits_that_must_stay_are_merged_with_the_base() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh(
        "cd wt; echo ours >a; git commit -qam ours; cd ../repo; echo theirs >src/lib; git commit -qam one",
    );
    for keep_commits in [true, false] {
        let (old, tip) = (feature.head().await.commit, scratch.oid("repo", "main"));
        let plan = feature.plan(&onto_main(keep_commits)).await.unwrap();
        assert_eq!(plan.steps, [ReplayStep::Merge(tip.clone())]);
        let done = feature.finish(&plan, None).await;
        assert_eq!(scratch.sh("git -C wt log -1 --format=%P"), format!("{old} {tip}"));
        assert_eq!((&done.base.commit, done.rewritten.len()), (&tip, 0));
        assert!(feature.plan(&onto_main(keep_commits)).await.unwrap().steps.is_empty());
        scratch.sh("git -C repo commit -q --allow-empty -m more");
    }
}

#[tokio::test]
async fn a_stacked_feature_survives_the_squash_of_its_predecessor() {
    for keep_commits in [false, true] {
        let scratch = Scratch::new();
        scratch.sh("cd repo; git switch -qc earlier; echo one >a; git commit -qam one
             echo two >a; echo draft >draft; git add .; git commit -qm two");
        let feature = scratch.feature().await;
        scratch.sh("cd wt; echo three >a; rm draft; git commit -qam three");
        assert_eq!(feature.plan(&onto_main(keep_commits)).await, None);
        scratch.sh("cd repo; git switch -q main; git merge -q --squash earlier; git commit -qm squashed");
        let old = feature.head().await;
        let done = feature.finish(&feature.plan(&onto_main(keep_commits)).await.unwrap(), None).await;
        assert_eq!(done.head.tree, old.tree);
        let parents = scratch.sh("git -C wt log -1 --format=%P");
        let tip = scratch.oid("repo", "main");
        assert_eq!(parents, if keep_commits { format!("{} {tip}", old.commit) } else { tip.0 });
    }
}

#[tokio::test]
async fn replayed_commits_are_signed_or_refused() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("cd wt; echo ours >a; git commit -qam ours; cd ../repo; git commit -q --allow-empty -m moved
         git config commit.gpgSign true; git config gpg.program \"$HOME/signer\"");
    let plan = feature.plan(&onto_main(false)).await.unwrap();
    scratch.script("signer", "exit 1");
    assert_refused(feature.worktree.replay(plan.clone(), None).await, "could not sign");
    scratch.script("signer", "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature");
    feature.finish(&plan, None).await;
    assert!(scratch.sh("git -C wt cat-file commit HEAD").contains("gpgsig signature"));
}

#[tokio::test]
async fn preserved_work_can_be_picked_again_after_a_rewind() {
    let scratch = Scratch::new();
    let feature = scratch.feature().await;
    scratch.sh("cd wt; echo one >a; git commit -qam one; echo draft >draft; git init -q nested");
    let (worktree, name) = (&feature.worktree, "refs/cogway/saved/1");
    assert_refused(worktree.preserve(name).await, "nested git repository");
    scratch.sh("rm -rf wt/nested");
    let saved = worktree.preserve(name).await.unwrap();
    let commit = scratch.oid("repo", name);
    assert_eq!(worktree.preserve(name).await.unwrap(), saved);
    assert_eq!(
        scratch.sh(&format!("cd repo; git rev-parse {name} {name}^; git show {name}:draft")),
        format!("{commit}\n{}\ndraft", saved.head)
    );

    worktree.restore(&feature.start()).await.unwrap();
    worktree.preserve(name).await.unwrap();
    assert_eq!(scratch.oid("repo", &format!("{name}^2")), commit);
    let plan = feature.plan(&Goal::Picks { commits: vec![saved.head.clone()] }).await.unwrap();
    assert_eq!(feature.finish(&plan, None).await.head.commit, saved.head);
}
