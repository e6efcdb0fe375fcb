//! A morning's work, as the daemon would report it.

use std::collections::BTreeSet;

use super::*;
use crate::lifecycle::payload::{Finding, Question, Severity};
use crate::tui::cache::{Data, Query};
use crate::tui::patch::{Patch, Rest};

const PAGE_ENTRIES: usize = 200;

const PLAN: &str = "# Rate limits

Count requests in a **token bucket** for each key, in `src/limit.rs`. A request over the limit gets status 429 and is told when to come back.

| Plan | Requests a minute |
|---|---|
| free | 60 |
| paid | 600 |

## Tasks

1. Add the bucket
   - refill by the clock
2. Wire it in

```rust
let wait = bucket.take(now)?;
```
";

const DIFF: &str = "diff --git a/src/limit.rs b/src/limit.rs
index 1111111..2222222 100644
--- a/src/limit.rs
+++ b/src/limit.rs
@@ -10,4 +10,5 @@ impl Bucket {
     pub fn take(&mut self, now: Instant) -> bool {
-        true
+        self.refill(now);
+        self.tokens.checked_sub(1).inspect(|left| self.tokens = *left).is_some()
     }
diff --git a/docs/limits.md b/docs/limits.md
new file mode 100644
--- /dev/null
+++ b/docs/limits.md
@@ -0,0 +1 @@
+# Limits
";

pub struct World {
    pub overview: Overview,
    pub transcript: Vec<Entry>,
    pub diff: String,
    pub proposal: Option<Proposal>,
    /// Changes every feature's view before it is shown.
    pub retouch: fn(&mut FeatureView),
}

pub fn ago(seconds: i64) -> Timestamp {
    "2030-03-04T12:00:00Z".parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

impl World {
    pub fn empty() -> Self {
        let text = |text: &str| text.to_owned();
        let transcript = vec![
            Entry::Text { text: text("I will read how themes are **loaded** first.") },
            Entry::ToolCall { tool: text("Read"), detail: text("src/theme.rs") },
            Entry::ToolResult { text: text("pub struct Theme {\n    accent: Colour,\n}"), failed: false },
            Entry::ToolCall { tool: text("Bash"), detail: text("cargo test theme") },
            Entry::ToolResult { text: text("error: no field `dark`"), failed: true },
            Entry::Notice { text: text("The person said: keep the old default.") },
            Entry::Output { text: text("test theme::dark ... \x1b[32mok\x1b[0m") },
        ];
        let shared = Shared { daily_budget_usd: Usd::dollars(200), ..Shared::default() };
        Self {
            overview: Overview { shared, ..Overview::default() },
            transcript,
            diff: text(DIFF),
            proposal: None,
            retouch: |_| {},
        }
    }

    /// Feature 12 asks two questions, and 11 comes next in the list.
    pub fn busy() -> Self {
        let mut world = Self::empty();
        let (since, label) = (ago(38), "implement t2".to_owned());
        let activity =
            Activity { job: job(11, 3), label, detail: Some("cargo test theme".to_owned()), since };
        let wait =
            Wait { reason: "usage limit".to_owned(), until: Some(ago(-8 * 3600)), needs_person: false };
        let publication =
            Publication::PullRequest { number: 41, url: "https://example.invalid/pull/41".to_owned() };
        world.overview.features = vec![
            feature(7, "Fix the footer", Phase::Done, Status::Idle),
            FeatureSummary {
                publication: Some(publication),
                has_checks: false,
                cost_complete: false,
                ..feature(9, "CSV export", Phase::Published, Status::Idle)
            },
            FeatureSummary { wait: Some(wait), ..feature(10, "Audit log", Phase::Researching, Status::Held) },
            FeatureSummary {
                activity: Some(activity),
                ..feature(11, "Dark mode", Phase::Implementing, Status::Running)
            },
            feature(12, "Rate-limit the public API", Phase::Planning, Status::NeedsYou),
        ];
        world.overview.shared.spent_today_usd = Usd::cents(1420);
        world.overview.shared.inbox = vec![item(40, Some(12), "Two questions", questions())];
        world
    }

    /// As [`World::busy`], with something else asked.
    pub fn asking(title: &str, ask: Ask) -> Self {
        let mut world = Self::busy();
        world.overview.shared.inbox = vec![item(40, Some(12), title, ask)];
        world
    }

    /// As [`World::busy`] with nothing asked, and with trouble on the pull request of feature 9, which is last but one.
    pub fn following() -> Self {
        let mut world = Self::busy();
        world.overview.features.retain(|feature| feature.id.0 != 12);
        world.overview.shared.inbox.clear();
        let pull =
            |standing, ci, open_comments| Some(PullSummary { standing, ci, conflicts: false, open_comments });
        let clash = |with: Option<u32>| {
            vec![Clash { with: with.map(FeatureId), paths: vec!["src/csv.rs".to_owned()] }]
        };
        world.feature(7).pull = pull(PullStanding::Closed, None, 0);
        world.feature(10).stacked_on = Some(FeatureId(9));
        world.feature(11).clashes = clash(Some(9));
        world.feature(11).saved_before_rewind = Some("refs/cogway/rewind".to_owned());
        let published = world.feature(9);
        (published.pull, published.clashes) =
            (pull(PullStanding::Draft, Some(CiState::Failed), 2), clash(None));
        (published.has_checks, published.pull_request) =
            (true, Some("https://example.invalid/pull/41".to_owned()));
        Self { retouch: reviewed, ..world }
    }

    /// As [`World::busy`], with everything that can be known of tasks and their checks.
    pub fn proving() -> Self {
        Self { retouch: proven, ..Self::busy() }
    }

    /// As [`World::busy`], with three reviewers at once, of whom the last has finished.
    pub fn panel() -> Self {
        let retouch = |view: &mut FeatureView| {
            view.jobs.truncate(1);
            for (number, concern, closed) in
                [(3, "correctness", None), (4, "security", None), (5, "tests", Some(5))]
            {
                view.jobs.push(agent_job(
                    job(view.summary.id.0, number),
                    &format!("review ({concern})"),
                    closed,
                ));
            }
        };
        Self { retouch, ..Self::busy() }
    }

    pub fn feature(&mut self, id: u32) -> &mut FeatureSummary {
        self.overview.features.iter_mut().find(|feature| feature.id.0 == id).unwrap()
    }

    pub fn answer(&self, fetch: Fetch) -> Event {
        let data = match &fetch.query {
            Query::Feature(id) | Query::WholeFeature(id) => {
                let mut view = self.view(*id);
                (self.retouch)(&mut view);
                Data::Feature(Box::new(view))
            }
            Query::Document(_, name) if name == "plan" => Data::Text(PLAN.to_owned()),
            Query::Document(_, name) => Data::Text(format!("The {name}.")),
            Query::Prompt(job) => Data::Text(format!("# The prompt of {job}")),
            Query::Diff { .. } => Data::Diff(Patch::parse(self.diff.clone(), Rest::Nothing)),
            Query::History(_) => Data::History(history()),
            Query::Transcript(_) => Data::Transcript(self.page(fetch.window)),
            Query::Survey(dir) => Data::Survey(Box::new(Survey {
                checkout: dir.clone(),
                files: ["README.md", "src/limit.rs", "src/theme.rs"].map(str::to_owned).into(),
                agents: vec!["claude".to_owned(), "mine".to_owned()],
                profile: Profile::Standard,
                budget_usd: Usd::dollars(50),
                checks: vec!["cargo test".to_owned()],
                obstacle: None,
                proposal: self.proposal.clone(),
            })),
        };
        Event::Fetched(fetch, Ok(data))
    }

    fn page(&self, window: Window) -> Page {
        let length = self.transcript.len();
        let (start, end) = match window {
            Window::Last => (length.saturating_sub(PAGE_ENTRIES), length),
            Window::From(start) => (start as usize, length.min(start as usize + PAGE_ENTRIES)),
            Window::Before(end) => ((end as usize).saturating_sub(PAGE_ENTRIES), end as usize),
        };
        Page {
            entries: self.transcript[start..end].to_vec(),
            start: start as u64,
            end: end as u64,
            more: end < length,
        }
    }

    fn view(&self, id: FeatureId) -> FeatureView {
        let run = |number, code, current| CheckRunView {
            job: job(id.0, number),
            command: "cargo test".to_owned(),
            task: Some("t1".into()),
            on: Subject::Work,
            exit: Exit::Code(code),
            flaky: false,
            current,
        };
        let member = |task: TaskView| TaskView { parent: Some("e1".into()), ..task };
        FeatureView {
            partial: false,
            summary: self.overview.features.iter().find(|feature| feature.id == id).unwrap().clone(),
            profile: Profile::Standard,
            agent: "claude".to_owned(),
            auto: false,
            gates: BTreeSet::from([Gate::Plan, Gate::Publish]),
            permissions: PermissionMode::Sandbox,
            checks: vec!["cargo test".to_owned()],
            scaffolding: false,
            documents: ["request", "plan", "evidence"].map(str::to_owned).into(),
            tasks: vec![
                task("e1", "Themes", TaskStatus::Waiting),
                member(TaskView {
                    commit: Some(Oid("a".repeat(40))),
                    ..task("t1", "Load a theme", TaskStatus::Done)
                }),
                member(TaskView { failed_attempts: 1, ..task("t2", "Add the dark one", TaskStatus::Active) }),
                TaskView { blockers: vec!["t2".into()], ..task("t3", "Add a switch", TaskStatus::Waiting) },
            ],
            jobs: vec![
                agent_job(job(id.0, 1), "plan", Some(400)),
                agent_job(job(id.0, 3), "implement t2", None),
            ],
            check_runs: vec![run(2, 101, false), run(4, 0, true)],
            ready: vec![],
            findings: vec![],
            flags: vec![],
            ci: vec![],
            comments: vec![],
        }
    }
}

fn proven(view: &mut FeatureView) {
    (view.tasks[1].red_before, view.tasks[2].red_before, view.tasks[2].reopened) =
        (Some(true), Some(false), true);
    view.tasks.push(TaskView { priority: 1, ..task("t4", "Name the colours", TaskStatus::Ready) });
    let run = |number, command: &str, on, code, flaky| CheckRunView {
        job: job(view.summary.id.0, number),
        command: command.to_owned(),
        task: Some("t2".into()),
        on,
        exit: Exit::Code(code),
        flaky,
        current: on == Subject::Work,
    };
    view.check_runs = vec![
        run(4, "cargo test theme", Subject::Before, 0, false),
        run(5, "cargo test", Subject::OldCode, 101, false),
        run(6, "cargo test", Subject::Work, 0, true),
    ];
    view.flags = vec![
        Flag { path: "Makefile".to_owned(), why: Suspicion::ChecksChanged },
        Flag { path: "tests/theme.rs".to_owned(), why: Suspicion::LinesLost { lines: 4 } },
    ];
}

pub fn reviewed(view: &mut FeatureView) {
    let ci = |name: &str, state, log: &str| CiJob {
        name: name.to_owned(),
        state,
        url: Some(format!("https://example.invalid/jobs/{name}")),
        log: log.to_owned(),
    };
    view.ci = vec![
        ci("lint", CiState::Passed, ""),
        ci("test", CiState::Failed, "test quoting ... \x1b[31mFAILED\x1b[0m"),
    ];
    let comment = |number: usize, task: Option<&str>, remarks| CommentView {
        number,
        task: task.map(TaskId::from),
        discussion: Discussion {
            id: format!("d{number}"),
            path: Some("src/csv.rs".to_owned()),
            line: Some(12),
            url: None,
            resolved: task.is_some(),
            remarks,
        },
    };
    view.comments = vec![
        comment(1, Some("c1"), vec![remark("a", "Add a header row.")]),
        comment(
            2,
            None,
            vec![remark("b", "A comma in a name breaks the row."), remark("c", "So does a line break.")],
        ),
        comment(3, None, vec![remark("d", "Stream the rows.")]),
    ];
    let raised = |number, state, title: &str| Raised {
        number,
        state,
        by: Some(Role::Review),
        task: None,
        finding: Finding {
            severity: Severity::Major,
            title: title.to_owned(),
            detail: "A reader in another zone gets the wrong day.".to_owned(),
            path: Some("src/csv.rs".to_owned()),
            line: Some(30),
            repeats: None,
        },
    };
    view.findings = vec![
        raised(1, FindingState::Fixed, "No test of an empty table"),
        raised(2, FindingState::Open, "Dates have no zone"),
    ];
}

pub fn remark(id: &str, body: &str) -> Remark {
    Remark { id: id.to_owned(), author: "maintainer".to_owned(), body: body.to_owned() }
}

pub fn feature(id: u32, title: &str, phase: Phase, status: Status) -> FeatureSummary {
    use Phase::*;
    FeatureSummary {
        id: FeatureId(id),
        title: title.to_owned(),
        slug: "slug".to_owned(),
        lanes: vec![],
        phase,
        status,
        repo: "/code/shop".into(),
        worktree: Some("/worktree".into()),
        branch: Some(format!("cogway/{id}")),
        base_branch: Some("main".to_owned()),
        base: Oid("b".repeat(40)),
        head: Oid("a".repeat(40)),
        remote: None,
        remote_branch: None,
        rewinding: false,
        saved_before_rewind: None,
        stacked_on: None,
        pull: None,
        clashes: vec![],
        pull_request: None,
        publication: None,
        published_at: None,
        cost_usd: Usd::cents(u64::from(id) * 31),
        cost_complete: true,
        budget_usd: Usd::dollars(50),
        phases: vec![Inquiring, Researching, Planning, Implementing, Reviewing, Publishing],
        tasks_finished: 1,
        tasks_total: 3,
        stat: DiffStat { files: 2, added: 3, removed: 1 },
        has_checks: true,
        busy: status == Status::Running,
        activity: None,
        wait: None,
        port: 4000,
        created_at: ago(3600),
        updated_at: ago(240),
        version: 1,
    }
}

pub fn item(id: u32, feature: Option<u32>, title: &str, ask: Ask) -> ItemView {
    ItemView {
        id: ItemId(id),
        feature: feature.map(FeatureId),
        title: title.to_owned(),
        opened_at: ago(240),
        ask,
    }
}

pub fn questions() -> Ask {
    let question = |text: &str, context: Option<&str>, options: [&str; 2]| Question {
        text: text.to_owned(),
        context: context.map(str::to_owned),
        options: options.map(str::to_owned).into(),
    };
    let context = "Keys exist only for paid plans (`src/auth/key.rs:41`).";
    let questions = vec![
        question(
            "What is the limit counted against?",
            Some(context),
            ["The key, else the address", "The address only"],
        ),
        question("How many a minute?", None, ["60", "600"]),
    ];
    Ask::Question { questions }
}

pub fn permission(command: &str) -> Ask {
    Ask::Permission {
        permission: Permission::command(command),
        context: "The implementer waits for this.".to_owned(),
    }
}

pub fn stuck() -> Ask {
    let choice = |name: Remedy| Choice {
        name,
        label: name.label().to_owned(),
        takes: name.takes().map(str::to_owned),
    };
    let account = "## Last failure\n\n`cargo test` failed.\n\n```\nassertion failed\n```".to_owned();
    Ask::Stuck { account, choices: [Remedy::Retry, Remedy::Check, Remedy::Cancel].map(choice).into() }
}

pub fn gate(gate: Gate) -> Ask {
    let document = match gate {
        Gate::Plan => PLAN,
        Gate::Paths => "These changed while an agent worked.\n\n## Guarded files\n\n- `src/limit.rs`",
        _ => "Buckets now refill by the clock.",
    }
    .to_owned();
    Ask::Gate {
        gate,
        document,
        changes: None,
        task: (gate == Gate::Task).then(|| "t1".into()),
        forecast: None,
    }
}

pub fn job(feature: u32, number: u32) -> JobId {
    JobId { feature: FeatureId(feature), number }
}

fn task(id: &str, title: &str, status: TaskStatus) -> TaskView {
    TaskView {
        id: id.into(),
        worktree: None,
        claim: None,
        title: title.to_owned(),
        status,
        body: format!("{title}, in `src/theme.rs`."),
        check: Some("cargo test theme".to_owned()),
        after: vec![],
        parent: None,
        blockers: vec![],
        priority: 2,
        source: TaskSource::Plan,
        passes: status == TaskStatus::Done,
        red_before: None,
        reopened: false,
        failed_attempts: 0,
        commit: None,
        summary: None,
    }
}

fn agent_job(id: JobId, label: &str, closed: Option<i64>) -> JobView {
    JobView {
        id,
        kind: JobKind::Agent,
        role: Some(Role::Implement),
        status: if closed.is_some() { JobStatus::Finished } else { JobStatus::Running },
        label: label.to_owned(),
        task: None,
        phase: Phase::Implementing,
        agent: Some("claude".to_owned()),
        summary: closed.map(|_| "delivered".to_owned()),
        started_at: Some(ago(closed.map_or(38, |closed| closed + 200))),
        closed_at: closed.map(ago),
        cost_usd: Some(Usd::cents(85)),
        cost_complete: closed.is_some(),
        input_tokens: None,
        output_tokens: None,
    }
}

fn history() -> History {
    let total = |phase, working_seconds, cents, cost_complete| PhaseTotal {
        phase,
        working_seconds,
        elapsed_seconds: working_seconds + 60,
        cost_usd: Usd::cents(cents),
        cost_complete,
    };
    let moment = |at, text: &str, seconds: Option<u64>| Moment {
        at: ago(at),
        phase: Phase::Planning,
        text: text.to_owned(),
        job: None,
        seconds,
        cost_usd: seconds.map(Usd::cents),
    };
    History {
        moments: vec![moment(3600, "Created", None), moment(400, "plan: delivered", Some(200))],
        phases: vec![total(Phase::Planning, 200, 200, true), total(Phase::Implementing, 900, 141, false)],
        partial: false,
    }
}
