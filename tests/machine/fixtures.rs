//! Small, valid values of everything that the machine is given.

pub use cogway::lifecycle::payload::*;
pub use cogway::lifecycle::*;
use jiff::Timestamp;

pub const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

pub fn origin(base: Revision) -> Origin {
    Origin {
        id: FeatureId(7),
        title: "Export as CSV".into(),
        slug: "export-as-csv".into(),
        request: "Add a CSV export.".into(),
        attachments: vec![],
        repo: Repo { checkout: "/repo".into(), git_dir: "/repo/.git".into() },
        base: Base { branch: Some("main".into()), revision: base, remote: None },
        worktree: "/worktrees/7".into(),
        port: 20_000,
        after: None,
        stack: false,
        not_before: None,
        push_remote: None,
        has_forge: false,
        from_nothing: false,
        issue: None,
        pull_template: None,
        adopted: None,
        tracked: None,
        learning: None,
    }
}

pub fn on_a_forge(origin: &mut Origin) {
    (origin.base.remote, origin.has_forge) = (Some("origin".into()), true);
}

/// An open pull request on which nothing has happened.
pub fn pull(head: &Oid) -> PullState {
    PullState {
        standing: PullStanding::Open,
        head: head.clone(),
        conflicts: false,
        ci: vec![],
        discussions: vec![],
    }
}

pub fn ci(state: CiState) -> Vec<CiJob> {
    vec![CiJob { name: "build".into(), state, url: None, log: "no such module".into() }]
}

/// Each remark is by the given author, and says who that is.
pub fn discussion(id: &str, authors: &[&str]) -> Discussion {
    let remark = |(author, number): (&&str, u32)| Remark {
        id: format!("{id}.{number}"),
        author: (*author).into(),
        body: format!("<said by {author}>"),
    };
    Discussion {
        id: id.into(),
        path: None,
        line: None,
        url: None,
        resolved: false,
        remarks: authors.iter().zip(1..).map(remark).collect(),
    }
}

pub fn agent(name: &str) -> Agent {
    Agent::new(name, AgentKind::Command, vec![name.into()])
}

pub fn check(run: &str, paths: &[&str], stage: CheckStage) -> Check {
    Check { run: run.into(), paths: paths.iter().map(|&path| path.into()).collect(), stage }
}

pub fn task(id: &str) -> TaskSpec {
    TaskSpec::new(id.into(), format!("Do {id}"), "As planned.".into())
}

pub fn plan(tasks: Vec<TaskSpec>) -> Plan {
    Plan { document: "The approach.".into(), criteria: vec!["It exports.".into()], tasks, more: false }
}

pub fn handoff(status: WorkStatus) -> Handoff {
    Handoff {
        status,
        summary: "Worked on it.".into(),
        next: None,
        commit_message: None,
        new_tasks: vec![],
        lessons: vec![],
        decisions: vec![],
    }
}

pub fn review(verdict: Verdict, severities: &[Severity]) -> Review {
    let findings = severities.iter().map(|&severity| Finding {
        severity,
        title: "Commas are not quoted".into(),
        detail: "A comma splits the field.".into(),
        path: None,
        line: None,
        repeats: None,
    });
    let summary = "Read it all.".into();
    Review { verdict, summary, findings: findings.collect(), criteria: vec![], test_changes: vec![] }
}

pub fn inquiry(small: bool) -> Inquiry {
    Inquiry { brief: "An export.".into(), research_questions: vec!["How are rows read?".into()], small }
}

/// What a diligent agent hands in.
pub fn good_work(role: Role) -> Submission {
    match role {
        Role::Learn => Submission::Knowledge(Knowledge {
            documents: [("index".into(), "A map.".into())].into(),
            condensed: vec![],
        }),
        Role::Inquire => Submission::Inquiry(inquiry(false)),
        Role::Research => Submission::Research(Research { document: "One at a time.".into() }),
        Role::Design => Submission::Design(Design { document: "Stream them.".into(), criteria: vec![] }),
        Role::Plan => Submission::Plan(plan(vec![task("t1"), task("t2")])),
        Role::Implement => Submission::Work(handoff(WorkStatus::Done)),
        Role::Critic | Role::ReviewTask | Role::Review | Role::Qa => {
            Submission::Review(review(Verdict::Approve, &[]))
        }
        Role::Describe => {
            Submission::Description(Description { title: "Export".into(), body: "CSV.".into() })
        }
    }
}

pub fn submitted(submission: Submission) -> Ending {
    Ending::Delivered { delivery: Delivery::Submission(submission) }
}

pub fn handed_off(status: WorkStatus) -> Ending {
    submitted(Submission::Work(handoff(status)))
}

pub fn rejected() -> Ending {
    submitted(Submission::Review(review(Verdict::Changes, &[Severity::Major])))
}

pub fn asked() -> Ending {
    let options = vec!["Commas".into(), "Tabs".into()];
    let question = Question { text: "Which separator?".into(), context: None, options };
    Ending::Delivered { delivery: Delivery::Questions(vec![question]) }
}

pub fn exited(code: i32) -> Ending {
    Ending::Ran(CommandResult { exit: Exit::Code(code), excerpt: "expected 2, found 3".into() })
}

pub fn fault() -> Ending {
    Ending::Fault { error: Refusal::new("It crashed.") }
}

pub fn obstructed() -> Ending {
    Ending::Obstructed { error: Refusal::new("Signing needs a passphrase.") }
}

pub fn usage(cost: Usd) -> Report {
    Report::Usage(Usage { cost, complete: true, ..Usage::default() })
}

pub fn answer(texts: &[&str]) -> Reply {
    Reply::Answer { texts: texts.iter().map(|&text| text.into()).collect() }
}

/// The value as it comes back from storage.
pub fn stored<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    let json = serde_json::to_string(value).unwrap();
    serde_json::from_str(&json).unwrap_or_else(|error| panic!("{json} cannot be read back: {error}"))
}
