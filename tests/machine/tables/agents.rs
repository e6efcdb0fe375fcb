//! Which agent takes a job, in which conversation, and what its tokens count for.

use super::*;

fn agent_of(script: &Script) -> Agent {
    script.job().work.agent().unwrap().clone()
}

fn hold(script: &mut Script, agents: &[&str]) -> String {
    let (job, held) = (script.job().id, agents.iter().map(|&name| name.to_owned()).collect());
    agent_of(script.input(Input::AgentHeld { job, held })).name
}

fn with_fallbacks(settings: &mut Settings) {
    settings.agent = agent("first");
    settings.fallback = vec![agent("second"), agent("third")];
}

#[test]
fn a_waiting_job_goes_to_the_first_agent_that_is_free() {
    let mut script = Script::quick(with_fallbacks);
    script.reach("implement t1");
    assert_eq!(hold(&mut script, &["second"]), "first");
    assert_eq!(hold(&mut script, &["first", "second", "third"]), "first");
    assert_eq!(hold(&mut script, &["first", "second"]), "third");
    assert_eq!(hold(&mut script, &["third"]), "first");
}

#[test]
fn a_job_that_has_begun_keeps_its_agent_and_the_next_goes_back_to_the_roles_own() {
    let mut script = Script::quick(with_fallbacks);
    assert_eq!(hold(script.reach("implement t1"), &["first"]), "second");
    assert_eq!(hold(script.report(Report::Started), &["second"]), "second");
    assert_eq!(agent_of(script.reach("review")).name, "first");
}

#[test]
fn a_role_has_its_own_effort_and_a_small_one_a_cheaper_model_unless_one_was_chosen() {
    let base = Agent { small_model: Some("cheap".into()), effort: Some("low".into()), ..agent("first") };
    let mut settings = Settings::with_agent(base);
    settings.effort.insert(Role::Plan, "high".into());
    let chosen = |settings: &Settings, role| {
        let agent = settings.agent_for(role);
        format!("{} {}", agent.model.unwrap_or_default(), agent.effort.unwrap_or_default())
    };
    assert_eq!(
        [Role::Plan, Role::Review, Role::Describe].map(|role| chosen(&settings, role)),
        [" high", " low", "cheap low"]
    );
    settings.agent.model = Some("mine".into());
    assert_eq!(chosen(&settings, Role::Describe), "mine low");
}

#[test]
fn only_an_implementer_that_keeps_its_context_goes_on_in_its_conversation() {
    let mut script = Script::two_tasks(|_| {});
    script.reach("implement t1").report(Report::Conversation { id: "long".into() });
    let fresh = agent_of(script.reach("implement t2"));
    let keeps = Agent { context: ContextMode::Continue, ..fresh.clone() };
    let other = Agent { name: "other".into(), ..keeps.clone() };
    let continued = |agent, role| script.feature.continued_by(agent, role);
    assert_eq!(continued(&keeps, Role::Implement), Some("long"));
    assert_eq!(
        [
            continued(&fresh, Role::Implement),
            continued(&other, Role::Implement),
            continued(&keeps, Role::Review)
        ],
        [None; 3]
    );
}

#[test]
fn tokens_with_no_price_have_a_budget_of_their_own() {
    let tokens = Tokens { input: 900, cached_input: 400, output: 100, complete: true };
    let spend = |prices| {
        let mut script = Script::quick(|settings| settings.limits.budget_tokens = 1000);
        script.reach("implement t1").report(Report::Usage(tokens.at(prices))).run();
        script
    };
    let mut unpriced = spend(None);
    assert_eq!((unpriced.cause(), unpriced.feature.jobs.cost_complete()), (&Cause::Tokens, false));
    assert_eq!(unpriced.reply(answer(&["raise", "5000"])).next_job(), "review");

    let prices = Prices {
        input: Usd::dollars(2000),
        cached_input: Some(Usd::dollars(500)),
        output: Usd::dollars(8000),
    };
    let priced = spend(Some(prices));
    assert_eq!((priced.feature.phase, priced.feature.jobs.spent()), (Phase::Published, Usd::dollars(2)));
}
