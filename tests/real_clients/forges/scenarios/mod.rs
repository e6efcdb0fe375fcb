//! The same scenarios on each forge, through the interface that the rest of cogway uses.

mod following;
mod merging;
mod mishaps;
mod particulars;
mod publishing;

use anyhow::Result;
use cogway::config::{Home, UserSettings};
use cogway::forge::{Forge, Merged, Proposal};
use cogway::git::Repository;
use cogway::lifecycle::{MergeMethod, Oid, Publication, PullState, Refusal};
use cogway::process::Environment;
use tokio::runtime::Runtime;

use super::Host;
use crate::support::{assert_has, eventually};
use crate::world::World;

/// Makes a test of each scenario for the host.
macro_rules! run_on {
    ($host:ident: $($file:ident::$scenario:ident),* $(,)?) => {$(
        #[test]
        fn $scenario() {
            super::$file::$scenario(super::Scene::<crate::forges::$host>::new());
        }
    )*};
}

macro_rules! common_scenarios {
    ($host:ident) => {
        run_on! { $host:
            publishing::there_is_one_pull_request_and_peoples_edits_stay,
            publishing::a_persons_pull_request_is_adopted_and_retargeted,
            publishing::a_draft_is_cut_to_fit_and_stays_text,
            publishing::a_fork_proposes_to_its_origin,
            publishing::an_issue_is_read_and_linked,
            following::ci_is_the_latest_run_of_each_job_on_the_head,
            following::each_kind_of_discussion_gets_one_reply,
            following::long_lists_are_read_to_their_ends,
            merging::only_the_very_commit_is_merged,
            merging::a_conflict_is_seen_and_is_behind,
            merging::a_required_update_is_behind,
            merging::the_forges_rules_are_obeyed,
            merging::what_people_merge_or_close_is_seen,
        }
    };
}

macro_rules! mock_scenarios {
    ($host:ident) => {
        run_on! { $host:
            mishaps::being_throttled_says_until_when,
            mishaps::a_lost_answer_doubles_nothing,
            mishaps::a_log_is_fetched_once,
        }
    };
}

mod on_gitea {
    common_scenarios!(Gitea);
    run_on! { Gitea:
        particulars::a_job_of_gitea_actions_has_its_log,
        particulars::a_review_that_the_user_is_writing_stays_unsent,
        particulars::a_bad_token_is_a_refusal_that_does_not_show_it,
    }
}

mod on_github {
    common_scenarios!(GitHub);
    mock_scenarios!(GitHub);
    run_on! { GitHub:
        particulars::one_request_shows_it_all_and_an_app_is_no_person,
        particulars::github_enterprise_gets_only_its_own_token,
    }
}

mod on_gitlab {
    common_scenarios!(GitLab);
    mock_scenarios!(GitLab);
    run_on! { GitLab: particulars::gitlab_gets_only_its_own_token }
}

/// A checkout of the host's repository, on the branch `work/1`, which is pushed and has one commit.
pub struct Scene<H> {
    host: H,
    forge: Forge,
    runtime: Runtime,
    world: World,
}

const BRANCH: &str = "work/1";
const FILE: &str = "src/new file.txt";

impl<H: Host> Scene<H> {
    fn new() -> Self {
        let mut world = World::with_real_clients();
        let host = H::as_origin(&mut world);
        world.settings(&host.settings());
        world.git(&["switch", "--quiet", "--create", BRANCH]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let forge = runtime.block_on(forge_of(&world, "origin"));
        let scene = Self { host, forge, runtime, world };
        scene.push(BRANCH, FILE, &"A line.\n".repeat(200));
        scene
    }

    fn run<T>(&self, call: impl Future<Output = T>) -> T {
        self.runtime.block_on(call)
    }

    /// Chooses the forge again, after a change of the world.
    fn push_to(&mut self, remote: &str) {
        self.forge = self.run(forge_of(&self.world, remote));
    }

    fn push(&self, branch: &str, path: &str, text: &str) -> Oid {
        self.world.git(&["switch", "--quiet", branch]);
        self.world.commit(path, text);
        self.world.git(&["push", "--quiet", "origin", branch]);
        self.tip(branch)
    }

    fn tip(&self, branch: &str) -> Oid {
        Oid(self.world.git(&["rev-parse", branch]))
    }

    #[track_caller]
    fn publish(&self, proposal: &Proposal) -> u64 {
        match self.run(self.forge.publish(proposal)).unwrap() {
            Publication::PullRequest { number, .. } => number,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn observe(&self, number: u64) -> PullState {
        self.run(self.forge.observe(number, None)).unwrap()
    }

    /// Tries again while the forge is making up its mind, as the machine does.
    #[track_caller]
    fn merge(&self, number: u64, head: &Oid, method: Option<MergeMethod>) -> Result<Merged> {
        let is_early = |error: &anyhow::Error| error.to_string().contains("still working out");
        eventually("the forge has decided", || {
            Some(self.run(self.forge.merge(number, head, method)))
                .filter(|merged| !merged.as_ref().is_err_and(is_early))
        })
    }
}

async fn forge_of(world: &World, push_remote: &str) -> Forge {
    let env = Environment::from_iter(world.env.clone());
    let repository = Repository::discover(&world.repo, &env).await.unwrap();
    let user = UserSettings::load(&Home::at(&world.home)).unwrap();
    Forge::of(&repository, "origin", push_remote, &user, &env).await.unwrap().unwrap()
}

fn proposal() -> Proposal {
    let [head, base, title, body, evidence] =
        [BRANCH, "main", "Add it", "Why.", "Proof one."].map(str::to_owned);
    Proposal { head, base, title, body, evidence, ..Proposal::default() }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    let refusal = error.downcast_ref::<Refusal>().unwrap_or_else(|| panic!("no refusal: {error:#}"));
    assert_has(&format!("{} {}", refusal.message, refusal.hint.as_ref().unwrap()), words);
}
