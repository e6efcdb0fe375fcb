//! `adopt`, of a branch.

use super::*;

#[test]
fn a_checked_out_branch_is_mended_and_published_with_its_commits_and_the_checkout_untouched() {
    let world = with_remote();
    world.agent(r#"review() { if [ "$TURN" = 1 ]; then object "No greeting"; else approve; fi; }"#);
    world.git(&["switch", "--quiet", "--create", "chat"]);
    world.commit("one.txt", "One.\n");
    world.commit("two.txt", "Two.\n");
    world.sh("echo Staged >one.txt; git add one.txt; echo Unstaged >two.txt; echo Loose >loose.txt");
    let checkout =
        || world.sh("git symbolic-ref HEAD; git rev-parse HEAD; git status --short; git diff HEAD");
    let (before, own) = (checkout(), world.git(&["rev-parse", "chat"]));

    let feature = world.json(&["adopt", "chat", "It should count to two", "--auto"])["id"].to_string();
    let published = world.published(&feature);

    assert_eq!(world.subjects_of(&published), ["Write one.txt", "Write two.txt", "Fix: No greeting"]);
    assert_eq!([on_remote(&world, "chat"), on_remote(&world, "chat~")], [text(&published, "head"), &own]);
    assert_has(&world.noted("checked"), &own);
    for part in ["It should count to two", "Write two.txt"] {
        assert_has(&world.prompts(&feature, "review")[0], part);
    }
    assert_refused(&world, &["adopt", "origin/chat"], "Feature 1 has the branch `chat` already");
    assert_refused(&world, &["rewind", &feature, "--to", "planning"], "adopted");

    // A moved base is merged in, since a rebase would rewrite the commits.
    world.sh("git branch -f main $(git commit-tree -p main -m Meanwhile 'main^{tree}')");
    world.run(&["rebase", &feature]).ok();
    world.published(&feature);
    assert_eq!(on_remote(&world, "chat^1"), published["head"]);
    assert_eq!(on_remote(&world, "chat^2"), world.git(&["rev-parse", "main"]));
    assert_eq!(checkout(), before);
}

#[test]
fn with_no_remote_a_checked_out_branch_is_adopted_for_main() {
    let world = World::new();
    world.git(&["switch", "--quiet", "--create", "chat"]);
    world.commit("one.txt", "One.\n");

    assert_eq!(world.json(&["adopt", "chat", "--auto"])["base_branch"], "main");
    world.published("1");
    world.run(&["merge", "1"]).ok();

    assert_eq!(world.git(&["rev-parse", "main"]), world.git(&["rev-parse", "chat"]));
    assert_eq!(world.git(&["branch", "--show-current"]), "chat");
}

#[test]
fn what_cannot_be_adopted_is_refused_and_makes_no_feature() {
    let world = with_remote();
    world.sh("git branch level
        git branch unrelated $(git commit-tree -m Unrelated 'main^{tree}')
        git branch behind $(git commit-tree -p main -m Mine 'main^{tree}')
        git push -q origin $(git commit-tree -p behind -m Theirs 'main^{tree}'):refs/heads/behind");
    for (name, words) in [
        ("absent", "no branch named `absent`"),
        ("a..b", "not a valid branch name"),
        ("", "not a valid branch name"),
        ("main", "is the base itself"),
        ("level", "no commits beyond the base"),
        ("unrelated", "shares no history"),
        ("behind", "has commits that your `behind` lacks"),
        ("12", "not a known forge"),
    ] {
        assert_refused(&world, &["adopt", name], words);
    }
    assert_refused(&world, &["new", "--issue", "12"], "not a known forge");
    assert_eq!(world.json(&["list"]), serde_json::json!([]));
}
