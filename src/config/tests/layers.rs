use jiff::SignedDuration;
use jiff::civil::time;

use super::*;
use crate::lifecycle::{Check, CheckStage, PermissionMode, Profile, ReviewScope, Role, Usd};

#[test]
fn neither_file_is_required() {
    let scratch = Scratch::new("", "");
    fs::remove_dir_all(scratch.path("home")).unwrap();
    fs::remove_file(scratch.path("repo/.cogway.toml")).unwrap();
    let settings = scratch.settings();
    assert_eq!(settings.agent.command, ["claude"]);
    let mut expected = Settings::with_agent(settings.agent.clone());
    let caches = [".cargo/registry", ".cargo/git", ".npm", ".cache/pip", ".cache/uv"];
    expected.sandbox.writable = caches.map(|cache| scratch.path(cache)).to_vec();
    assert_eq!(settings, expected);
}

#[test]
fn flags_override_the_repository_which_overrides_the_user() {
    let scratch = Scratch::new(
        "profile = 'quick'\nreview = 'final'\nsetup = 'mine'\n[roles]\nplan = 'claude:a'\nreview = 'absent'",
        "profile = 'planned'\nsetup = 'ours'\nroles.review = 'claude:b:1'",
    );
    let settings = scratch.settings();
    assert_eq!((settings.profile, settings.review), (Profile::Planned, ReviewScope::Final));
    assert_eq!(settings.setup.as_deref(), Some("ours"));
    let models = [Role::Plan, Role::Review, Role::Implement].map(|role| settings.agent_for(role).model);
    assert_eq!(models.each_ref().map(Option::as_deref), [Some("a"), Some("b:1"), None]);

    let budget = Usd::dollars(900);
    let flags = Flags {
        profile: Some(Profile::Standard),
        agent: Some("claude:c".into()),
        auto: true,
        budget: Some(budget),
    };
    let (settings, _) = scratch.freeze(&flags).unwrap();
    assert_eq!(
        (settings.profile, settings.auto, settings.limits.budget_usd),
        (Profile::Standard, true, budget)
    );
    assert_eq!(settings.agent_for(Role::Review).model.as_deref(), Some("c"));
}

#[test]
fn a_repository_may_only_tighten() {
    let scratch = Scratch::new(
        "permissions = 'ask'\n[limits]\nattempts = 20\nsilence = '2d'",
        "permissions = 'sandbox'\n[limits]\nattempts = 15\nbudget_usd = 51\nsilence = '3d'\nfree_disk_mb = 0",
    );
    let (Settings { limits, permissions, .. }, warnings) = scratch.freeze(&Flags::default()).unwrap();
    assert_eq!((permissions, limits.attempts, limits.free_disk_mb), (PermissionMode::Ask, 15, 200));
    assert_eq!((limits.budget_usd, limits.silence), (Usd::dollars(50), SignedDuration::from_hours(48)));
    assert_eq!(warnings.len(), 4);
    let expected = "line 4: A repository may only tighten `limits.budget_usd`, so it stays at $50.00.";
    assert!(warnings[0].contains(expected), "{warnings:?}");
}

#[test]
fn paths_are_given_one_spelling() {
    let repository =
        "copy = ['./a//b/', '.env', 'a/b']\nchecks = [{ run = 'x', paths = ['./api/'], stage = 'final' }]";
    let settings = Scratch::new("", repository).settings();
    assert_eq!(settings.copy, [".env", "a/b"]);
    assert_eq!(
        settings.checks,
        [Check { run: "x".into(), paths: vec!["api/**".into()], stage: CheckStage::Final }]
    );
}

#[test]
fn a_users_only_agent_is_the_default() {
    let scratch = Scratch::new("[agents.mine]\nkind = 'command'\ncommand = ['~/bin/mine', '~/x']", "");
    scratch.install("mine");
    assert_eq!(scratch.settings().agent.name, "claude");
    fs::remove_file(scratch.path("bin/claude")).unwrap();
    assert_eq!(scratch.settings().agent.command, [scratch.path("bin/mine").to_str().unwrap(), "~/x"]);
}

#[test]
fn prompts_are_frozen_and_variables_are_not() {
    let scratch = Scratch::new("env.TOKEN = 'hunter2'", "");
    scratch.write("repo/.cogway/prompts/plan.md", "\u{feff}Plan.\r\n");
    scratch.write("repo/.cogway/prompts/._plan.md", [0, 5, 22]);
    scratch.write("repo/.cogway/prompts/notes.txt", "");
    let settings = scratch.settings();
    assert_eq!(settings.prompts, [("plan.md".to_owned(), "Plan.\n".to_owned())].into());
    assert_eq!(scratch.user().unwrap().env()["TOKEN"], "hunter2");
    assert!(!serde_json::to_string(&settings).unwrap().contains("hunter2"));
}

#[test]
fn quiet_hours_may_span_midnight() {
    for (hours, expected) in
        [("22:00-7:00", [true, false, false, true]), ("07:00 - 22:00", [false, true, true, false])]
    {
        let user = Scratch::new(&format!("quiet_hours = '{hours}'"), "").user().unwrap();
        assert_eq!([3, 7, 12, 22].map(|hour| user.notify().is_quiet_at(time(hour, 0, 0, 0))), expected);
        assert!(user.notify().desktop);
    }
}

#[test]
fn a_second_vendor_is_an_agent_of_another_make() {
    let second = |user: &str| {
        let scratch = Scratch::new(user, "");
        scratch.user().unwrap().second_vendor(&scratch.env()).map(|agent| agent.name)
    };
    assert_eq!(second("agents.mine = { kind = 'command', command = ['claude'] }"), None);
    assert_eq!(second("agents.codex.command = ['claude']").as_deref(), Some("codex"));
    assert_eq!(second("agent = 'codex'\nagents.codex.command = ['claude']").as_deref(), Some("claude"));
}
