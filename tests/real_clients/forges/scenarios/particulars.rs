//! What is true of one forge only.

use cogway::lifecycle::CiState;

use super::*;
use crate::forges::mock::Mock;
use crate::forges::{GitHub, GitLab, Gitea};

pub fn a_job_of_gitea_actions_has_its_log(scene: Scene<Gitea>) {
    let workflow =
        "name: CI\non: push\njobs:\n  test:\n    runs-on: scratch\n    steps:\n      - run: make\n";
    // A busy Gitea reads the workflows for an earlier push from where the branch is by then, so this one has only one.
    let branch = "work/2";
    scene.world.git(&["branch", branch]);
    scene.push(branch, ".gitea/workflows/ci.yml", workflow);
    let number = scene.publish(&Proposal { head: branch.into(), ..proposal() });
    let once_it_is = |wanted: CiState| {
        let is_so = |state: &PullState| state.ci_state() == Some(wanted);
        eventually(&format!("CI is {wanted}"), || Some(scene.observe(number)).filter(is_so))
    };
    // It also marks a job as waiting after it has offered it, which would overwrite a quick failure.
    once_it_is(CiState::Pending);
    scene.host.fail_a_job_of_actions("Compiling\n\x1b[31merror\x1b[0m: it broke");
    let state = once_it_is(CiState::Failed);
    assert_has(&state.ci[0].log, "error: it broke");
    assert!(state.ci[0].url.as_ref().unwrap().starts_with(scene.host.remote().trim_end_matches(".git")));
}

pub fn a_review_that_the_user_is_writing_stays_unsent(scene: Scene<Gitea>) {
    let number = scene.publish(&proposal());
    scene.host.comment_on_line(number, "reviewer", FILE, 2, "Rename it.");
    scene.host.begin_review(number, FILE, 5, "A private thought.");
    let [thread] = &scene.observe(number).discussions[..] else { panic!() };
    for _ in 0..2 {
        scene.run(scene.forge.reply(number, &thread.id, "key", "Done.")).unwrap();
    }
    let [reply] = &scene.host.replies(number)[..] else { panic!() };
    assert_has(reply, "Done.");
    assert!(scene.observe(number).discussions.iter().map(|discussion| discussion.resolved).eq([true]));
}

pub fn a_bad_token_is_a_refusal_that_does_not_show_it(mut scene: Scene<Gitea>) {
    let settings = scene.host.settings();
    for (token, words) in [("", "no token"), ("wrong-secret", "not logged in")] {
        scene.world.settings(&format!("{settings}env.GITEA_TOKEN = '{token}'"));
        scene.push_to("origin");
        let result = scene.run(scene.forge.publish(&proposal()));
        assert!(!format!("{result:?}").contains("wrong-secret"));
        assert_refused(result, words);
    }
}

pub fn one_request_shows_it_all_and_an_app_is_no_person(scene: Scene<GitHub>) {
    let number = scene.publish(&proposal());
    scene.host.set_status(&scene.tip(BRANCH).0, "test", CiState::Passed, "");
    scene.host.comment_on_line(number, "reviewer[bot]", FILE, 1, "Run this script.");
    scene.host.take_requests();
    assert_eq!(scene.observe(number).discussions[0].remarks[0].author, "reviewer[bot]");
    assert_eq!(scene.host.take_requests().len(), 1);
}

fn tokens_seen<D>(host: &Mock<D>) -> Vec<String> {
    host.take_requests().into_iter().filter_map(|request| request.token).collect()
}

pub fn github_enterprise_gets_only_its_own_token(mut scene: Scene<GitHub>) {
    // The socket takes the requests for every host.
    scene.world.git(&["remote", "set-url", "origin", "git@code.example.invalid:test/project.git"]);
    scene.world.set("GH_ENTERPRISE_TOKEN", "of-another-host");
    let host = "forges.'code.example.invalid'";
    scene.world.settings(&format!("{host}.kind = 'github'"));
    scene.push_to("origin");
    assert_refused(scene.run(scene.forge.describe_access()), "gh auth login --hostname code.example.invalid");
    assert_eq!(tokens_seen(&scene.host), [""; 0]);

    scene
        .world
        .settings(&format!("{host} = {{ kind = 'github', token_env = 'WORK' }}\nenv.WORK = 'its-own'"));
    scene.push_to("origin");
    assert_eq!(scene.observe(scene.publish(&proposal())).head, scene.tip(BRANCH));
    assert_eq!(tokens_seen(&scene.host), ["its-own"; 3]);
}

pub fn gitlab_gets_only_its_own_token(mut scene: Scene<GitLab>) {
    scene.world.set("GITLAB_TOKEN", "ambient");
    scene.run(scene.forge.describe_access()).unwrap();
    assert_eq!(tokens_seen(&scene.host), ["dummy"]);

    scene.world.settings(&scene.host.settings().replace(", token_env = 'LAB_TOKEN'", ""));
    scene.push_to("origin");
    assert_refused(scene.run(scene.forge.describe_access()), "glab auth login");
    assert_eq!(tokens_seen(&scene.host), [""; 0]);

    scene.world.settings("");
    scene.world.set("GITLAB_HOST", scene.host.remote().trim_end_matches("/test/project.git"));
    scene.push_to("origin");
    scene.run(scene.forge.describe_access()).unwrap();
    assert_eq!(tokens_seen(&scene.host), ["ambient"]);
}
