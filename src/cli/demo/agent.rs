//! The demo's agent: a `command` agent like any other, which follows a script and makes real edits.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::project;
use super::stories::{ANY_OTHER, EXACT_CASE, STORIES, Step, Story};
use crate::cli::{Context, tool};
use crate::job::{Tool, ToolCall};
use crate::lifecycle::{Refusal, Role};
use crate::runner;

const RESEARCH: &str = "## How is a command found and run?\n\n`notes.sh:5` takes the first argument as the name of a \
    file in `commands/`, and sources it with `$NOTES` set (`notes.sh:12`).\n\n## How is one tested?\n\n`test.sh` \
    sources each file in `tests/` with an empty `$NOTES`. `tests/add.sh` is a good example.";

struct Actor<'a> {
    context: &'a Context,
    story: &'static Story,
    prompt: String,
    task: String,
    pace: Duration,
}

pub async fn play(context: &Context, pace: Duration) -> Result<()> {
    let variable =
        |name| context.client.env().get(name).map(|value| value.display().to_string()).unwrap_or_default();
    let number: usize = variable("COGWAY_FEATURE").parse().context("The demo's agent runs only in a job")?;
    let story = STORIES.get(number.wrapping_sub(1)).unwrap_or(&ANY_OTHER);
    let prompt = std::io::read_to_string(std::io::stdin())?;
    let actor = Actor { context, story, prompt, task: variable("COGWAY_TASK"), pace };
    let (tool, payload) = match variable("COGWAY_ROLE").parse()? {
        Role::Learn => (Tool::Submit, actor.learn().await?),
        Role::Inquire if number == 1 && !actor.prompt.contains("<answers>") => {
            (Tool::AskHuman, actor.ask().await?)
        }
        Role::Inquire => (Tool::Submit, actor.inquire().await?),
        Role::Research => (Tool::Submit, actor.research().await?),
        role @ (Role::Design | Role::Plan) => (Tool::Submit, actor.plan(role).await?),
        Role::Implement => (Tool::Submit, actor.implement().await?),
        role @ (Role::Critic | Role::ReviewTask | Role::Review | Role::Qa) => {
            (Tool::Submit, actor.review(role).await?)
        }
        Role::Describe => (Tool::Submit, actor.describe().await?),
    };
    runner::call_tool(&tool::own_job(context)?, &ToolCall { tool, payload }).await.map_err(Refusal::new)?;
    Ok(())
}

impl Actor<'_> {
    async fn learn(&self) -> Result<Value> {
        self.say(&["Reading notes.sh", "Writing the index"]).await?;
        let index = "`notes.sh` runs the script in `commands/` that its first argument names. `sh test.sh` tests them.";
        Ok(json!({"documents": {"index": index}}))
    }

    async fn ask(&self) -> Result<Value> {
        self.say(&[
            "Reading the request",
            "Reading commands/add.sh",
            "One thing is not clear, so I will ask.",
        ])
        .await?;
        Ok(json!({"questions": [{
            "text": "Should a search for \"milk\" also find \"Milk\"?",
            "context": "Notes are stored as they were typed (commands/add.sh:1).",
            "options": ["Yes, ignore case", EXACT_CASE],
        }]}))
    }

    async fn inquire(&self) -> Result<Value> {
        self.say(&["Reading the request", "Writing the brief"]).await?;
        let questions = ["How is a command found and run?", "How is one tested?"];
        Ok(json!({"brief": self.story.request, "research_questions": questions}))
    }

    async fn research(&self) -> Result<Value> {
        self.say(&[
            "Reading notes.sh",
            "Reading commands/list.sh",
            "Reading test.sh",
            "Writing up what I found",
        ])
        .await?;
        Ok(json!({"document": RESEARCH}))
    }

    async fn plan(&self, role: Role) -> Result<Value> {
        self.say(&["Reading notes.sh", "Cutting the work into tasks"]).await?;
        let remark = if self.prompt.contains("<replies>") {
            "\n\nA real agent would act on your reply. A script cannot."
        } else {
            ""
        };
        let criteria: Vec<_> = self.story.tasks.iter().map(|step| step.criterion).collect();
        let mut plan = json!({"document": format!("{}{remark}", self.story.approach), "criteria": criteria});
        if role == Role::Plan {
            let tasks = self.story.tasks.iter().zip(1..).map(|(step, number)| {
                json!({
                    "id": format!("t{number}"),
                    "title": step.title,
                    "body": format!("Add `{}`, with a test in `{}`. Leave `notes.sh` alone.", step.path(), step.test_path()),
                    "after": (1..number).map(|earlier| format!("t{earlier}")).collect::<Vec<_>>(),
                })
            });
            plan["tasks"] = tasks.collect();
        }
        Ok(plan)
    }

    async fn implement(&self) -> Result<Value> {
        let Some(step) = self.step() else {
            self.say(&["A real agent would make these changes. A script can only note them."]).await?;
            project::write(Path::new("TODO.md"), &format!("Deal with the comments of {}.\n", self.task))?;
            return Ok(json!({"status": "done", "summary": "Noted the comments in TODO.md."}));
        };
        let again = Path::new(&step.path()).exists();
        let mistake = step.mistake.as_ref().filter(|_| !again);
        let code = mistake.map_or(step.code, |mistake| mistake.code);
        let code = if self.prompt.contains(EXACT_CASE) { code.replace(" -i", "") } else { code.to_owned() };
        let test =
            mistake.and_then(|mistake| mistake.missed.as_ref()).map_or(step.test, |missed| missed.test);

        self.say(&[if again { "Reading why the last attempt failed" } else { "Reading commands/list.sh" }])
            .await?;
        for (path, text) in [(step.test_path(), test), (step.path(), &code)] {
            self.say(&[&format!("Writing {path}")]).await?;
            project::write(Path::new(&path), text)?;
            self.say(&text.lines().collect::<Vec<_>>()).await?;
        }
        self.say(&["That should do it."]).await?;
        Ok(json!({"status": "done", "summary": step.criterion}))
    }

    async fn review(&self, role: Role) -> Result<Value> {
        self.say(&["Reading the diff", "Reading the tests", "Trying some odd input"]).await?;
        let findings = self.story.tasks.iter().filter_map(|step| {
            let mistake = step.mistake.as_ref().filter(|mistake| fs::read_to_string(step.path()).is_ok_and(|code| code == mistake.code))?;
            let missed = mistake.missed.as_ref()?;
            Some(json!({"severity": "major", "title": missed.finding, "detail": missed.detail, "path": step.path(), "line": 1}))
        });
        let findings: Vec<_> = findings.collect();
        let planned =
            self.story.tasks.iter().filter(|_| role == Role::Review && self.prompt.contains("<criteria>"));
        let criteria = planned
            .zip(1..)
            .map(|(step, number)| json!({"number": number, "met": true, "evidence": step.test_path()}));
        let (verdict, summary) = match findings.first() {
            Some(finding) => ("changes", finding["title"].clone()),
            None => ("approve", json!("It does what was asked, and its test would fail without it.")),
        };
        Ok(
            json!({"verdict": verdict, "summary": summary, "findings": findings, "criteria": criteria.collect::<Vec<_>>()}),
        )
    }

    async fn describe(&self) -> Result<Value> {
        self.say(&["Reading the diff", "Writing the description"]).await?;
        let body: Vec<_> = self.story.tasks.iter().map(|step| step.criterion).collect();
        Ok(json!({"title": self.story.request.lines().next(), "body": body.join("\n\n")}))
    }

    fn step(&self) -> Option<&'static Step> {
        self.story.tasks.get(self.task.strip_prefix('t')?.parse::<usize>().ok()?.checked_sub(1)?)
    }

    async fn say(&self, lines: &[&str]) -> Result<()> {
        for line in lines {
            self.context.output.say(line)?;
            tokio::time::sleep(self.pace).await;
        }
        Ok(())
    }
}

impl Step {
    fn path(&self) -> String {
        format!("commands/{}.sh", self.command)
    }

    fn test_path(&self) -> String {
        format!("tests/{}.sh", self.command)
    }
}
