//! Branches that other people push to, or made.

use super::*;

/// A feature with the commit `pushed` on the remote, which the colleague has checked out.
async fn shared() -> (Scratch, Feature, Oid) {
    let scratch = Scratch::cloned("");
    let feature = scratch.feature().await;
    scratch.script("add", "for name; do echo $name >$name; git add $name; git commit -qm $name; done");
    scratch.sh("cd wt; ../add pushed; git push -q origin feature; cd ../colleague; git fetch -q; git switch -q feature");
    let seen = feature.head().await.commit;
    (scratch, feature, seen)
}

fn colleagues(seen: &Oid) -> Goal {
    let base_branch = Some(("origin".to_owned(), "main".to_owned()));
    Goal::Colleagues {
        remote: "origin".to_owned(),
        branch: "feature".to_owned(),
        seen: seen.clone(),
        base_branch,
    }
}

#[tokio::test]
async fn colleagues_commits_are_taken_in_whatever_either_side_did() {
    let advance = "git switch -q main; ../add base; git push -q origin main; git switch -q feature";
    let (merge, rebase) = (format!("{advance}; git merge -q main"), format!("{advance}; git rebase -q main"));
    let amend = "git commit -q --amend -m amended";
    // What we did, what they did, then: the first parents, whether their ids stay, and whether the base moves.
    for (ours, theirs, log, keeps_ids, base_moves) in [
        ("true", "true", "pushed theirs", true, false),
        ("../add ours", "true", "pushed theirs ours", true, false),
        ("../add ours", &merge, "pushed Merge theirs ours", true, true),
        ("../add ours", &rebase, "pushed theirs ours", true, true),
        ("../add ours", "git reset -q --hard main", "theirs ours", true, false),
        (amend, "true", "amended theirs", false, false),
        (amend, &merge, "amended theirs", false, false),
        (amend, &rebase, "amended theirs", false, false),
        ("git reset -q --hard main", "true", "theirs", false, false),
    ] {
        let (scratch, feature, seen) = shared().await;
        scratch.sh(&format!(
            "cd wt; {ours}; cd ../colleague; {theirs}; ../add theirs; git push -qf origin feature"
        ));
        let case = format!("{ours} / {theirs}");
        let push = async |seen| {
            let head = feature.head().await.commit;
            feature.worktree.push("origin", "feature", &head, Some(seen)).await.unwrap()
        };
        assert_eq!(push(&seen).await, Pushed::Moved, "{case}");

        let done = feature.finish(&feature.plan(&colleagues(&seen)).await.unwrap(), None).await;
        let tip = scratch.oid("colleague", "HEAD");
        assert_eq!(done.theirs, Some(Theirs { tip: tip.clone(), commits: vec![tip.clone()] }), "{case}");
        let base = if base_moves { scratch.oid("colleague", "main") } else { feature.base.commit.clone() };
        assert_eq!(done.base.commit, base, "{case}");
        let subjects =
            format!("git -C wt log --reverse --first-parent --format=%s {base}.. | cut -d' ' -f1 | xargs");
        assert_eq!(scratch.sh(&subjects), log, "{case}");
        assert_eq!(
            feature.repository.git.contains(&done.head.commit, &tip).await.unwrap(),
            keeps_ids,
            "{case}"
        );

        assert_eq!(push(&tip).await, Pushed::Done, "{case}");
        assert_eq!(scratch.oid("origin.git", "feature"), done.head.commit, "{case}");
        assert_eq!(feature.plan(&colleagues(&seen)).await, None, "{case}");
    }
}

#[tokio::test]
async fn a_lease_forces_only_over_what_was_seen() {
    let (scratch, feature, seen) = shared().await;
    assert_eq!(feature.plan(&colleagues(&seen)).await, None);
    scratch.sh("git -C wt commit -q --amend -m amended");
    let head = feature.head().await.commit;
    let push = async |seen| feature.worktree.push("origin", "feature", &head, seen).await;
    assert_refused(push(None).await, "will not overwrite");

    // The colleague gets in between the look and the push.
    scratch.sh("cd colleague; ../add theirs; git push -q origin HEAD:racing");
    scratch.hook("pre-push", "git --git-dir \"$HOME/origin.git\" branch -f feature racing");
    assert_eq!(push(Some(&seen)).await.unwrap(), Pushed::Moved);
    let theirs = scratch.oid("colleague", "HEAD");
    assert_eq!(scratch.oid("origin.git", "feature"), theirs);

    scratch.sh("rm repo/.git/hooks/pre-push; git -C origin.git config receive.denyNonFastForwards true");
    assert_refused(push(Some(&theirs)).await, "was rejected");
    scratch.sh("git -C origin.git branch -qD feature");
    assert_eq!(feature.plan(&colleagues(&seen)).await, None);
    for _ in 0..2 {
        assert_eq!(push(Some(&seen)).await.unwrap(), Pushed::Done);
    }
    assert_eq!(scratch.oid("origin.git", "feature"), head);
}

#[tokio::test]
async fn a_remote_base_is_fetched_for_a_plan_and_not_for_a_look() {
    let (scratch, feature, _) = shared().await;
    scratch.sh("cd colleague; git switch -q main; ../add base; git push -q origin main");
    let look = async || feature.repository.tip_of(Some("origin"), "main").await.unwrap().unwrap();
    assert_eq!(look().await, feature.base);
    let goal =
        Goal::Base { remote: Some("origin".to_owned()), branch: "main".to_owned(), keep_commits: false };
    let plan = feature.plan(&goal).await.unwrap();
    assert_eq!((&plan.base, &plan.base.commit), (&look().await, &scratch.oid("colleague", "main")));
    assert_eq!(feature.repository.tip_of(None, "main").await.unwrap(), Some(feature.base));
}

#[tokio::test]
async fn a_branch_is_adopted_from_where_it_is() {
    let scratch = Scratch::cloned("");
    scratch.sh(
        "cd colleague; git switch -qc topic/x; echo one >a; git commit -qam one; git push -q origin topic/x
         cd ../repo; git branch idle; git branch alien $(git commit-tree -m alien HEAD^{tree})
         git commit -q --allow-empty -m moved",
    );
    let (repository, tip) = (scratch.repository().await, scratch.oid("repo", "main"));
    let adopt =
        async |branch, prefer_remote| repository.adopt(branch, Some("origin"), prefer_remote, &tip).await;
    let remote = adopt("topic/x", false).await.unwrap();
    assert_eq!((&remote.base.commit, remote.stat.files), (&scratch.oid("repo", "main^"), 1));
    assert_eq!((remote.pushed.as_ref(), &remote.changed), (Some(&remote.head.commit), &strings(&["a"])));

    scratch.sh("cd repo; git switch -q topic/x; echo two >a; git commit -qam two");
    let local = adopt("topic/x", false).await.unwrap();
    assert_eq!((local.messages, &local.pushed), (strings(&["one", "two"]), &remote.pushed));
    assert_eq!(adopt("topic/x", true).await.unwrap(), remote);
    assert_eq!(adopt("origin/topic/x", false).await.unwrap(), remote);

    scratch.sh("cd colleague; git commit -q --allow-empty -m ahead; git push -q origin topic/x");
    for (branch, words) in [
        ("topic/x", "has commits that your"),
        ("nowhere", "no branch"),
        ("--all", "not a valid"),
        ("idle", "no commits beyond"),
        ("alien", "no history"),
    ] {
        assert_refused(adopt(branch, false).await, words);
    }
}

#[tokio::test]
async fn a_fork_starts_from_upstream_and_pushes_to_origin() {
    let scratch = Scratch::cloned("");
    scratch.sh(
        "git -C colleague commit -q --allow-empty -m newer; git -C repo remote add upstream ../colleague",
    );
    let repository = scratch.repository().await;
    let (base, warnings) = repository.choose_base(None).await.unwrap();
    assert_eq!(
        (base.remote.as_deref(), base.revision.commit),
        (Some("upstream"), scratch.oid("colleague", "HEAD"))
    );
    assert!(warnings.concat().contains("--base origin/main"), "{warnings:?}");
    assert_eq!(repository.push_remote("upstream").await.unwrap(), "origin");
    assert_eq!(repository.push_remote("origin").await.unwrap(), "origin");

    scratch.sh("cd repo; git remote add mine ../mine; git config remote.pushDefault mine
         git config remote.origin.gh-resolved base");
    assert_eq!(repository.push_remote("upstream").await.unwrap(), "mine");
    assert_eq!(repository.choose_base(None).await.unwrap().0.remote.as_deref(), Some("origin"));
}

#[tokio::test]
async fn the_template_is_found_where_forges_look() {
    let scratch = Scratch::new();
    let repository = scratch.repository().await;
    let after = async |script: &str| {
        scratch.sh(&format!("cd repo; {script}; git add .; git commit -qm template"));
        repository.pull_request_template(&scratch.oid("repo", "HEAD")).await.unwrap()
    };
    assert_eq!(after("ln -s ../a docs/pull_request_template.txt").await, None);
    for path in [
        ".gitlab/merge_request_templates/Default.md",
        ".github/PULL_REQUEST_TEMPLATE/sole.md",
        ".gitea/pull_request_template.md",
        "PULL_REQUEST_TEMPLATE.md",
        ".github/Pull_Request_Template.md",
    ] {
        let found = after(&format!("mkdir -p $(dirname {path}); echo {path} >{path}")).await;
        assert_eq!(found, Some(format!("{path}\n")));
    }
    assert_eq!(after("seq 20000 >.github/Pull_Request_Template.md").await.unwrap().len(), 32 * 1024);
}
