//! `cogway inbox`.

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;

use super::Context;
use crate::api::{Ask, ItemView, text};
use crate::lifecycle::payload::Question;
use crate::lifecycle::{Gate, ItemId, Refusal};

#[derive(Args)]
pub struct InboxArgs {
    /// Show this item in full, with its document
    item: Option<u32>,
}

pub async fn run(context: &Context, args: InboxArgs) -> Result<()> {
    let inbox = context.client.overview().await?.shared.inbox;
    let Some(id) = args.item.map(ItemId) else {
        return context.output.show(inbox.as_slice(), |inbox| match inbox {
            [] => "Nothing needs you.".to_owned(),
            items => items.iter().map(|item| describe(item, false)).collect::<Vec<_>>().join("\n\n"),
        });
    };
    let gone = || Refusal::new(format!("Item {id} is not open.")).hint("Run `cogway inbox` to see what is.");
    context
        .output
        .show(inbox.iter().find(|item| item.id == id).ok_or_else(gone)?, |item| describe(item, true))
}

fn describe(item: &ItemView, in_full: bool) -> String {
    let ItemView { id, title, ask, .. } = item;
    let owner = item.feature.map(|feature| format!(", feature {feature}")).unwrap_or_default();
    let age = text::span(Timestamp::now().duration_since(item.opened_at));
    let long = |text: &str| {
        if in_full {
            format!("{title}\n\n{text}\n")
        } else {
            format!("{title}\nRead it with `cogway inbox {id}`.")
        }
    };
    let body = match ask {
        Ask::Question { questions } => {
            let texts = vec!["TEXT"; questions.len()].join(" ");
            let questions: Vec<_> = questions.iter().map(question).collect();
            format!(
                "{}\n`cogway answer {id} {texts}`, with an option's number or your own words.",
                questions.join("\n")
            )
        }
        Ask::Gate { gate, document, changes, task, forecast } => {
            let changes = changes
                .as_ref()
                .map(|changes| format!("\n\nWhat has changed since the last version:\n\n{changes}"));
            let task = task.as_ref().map(|task| format!(" --task {task}")).unwrap_or_default();
            let diff = item.feature.filter(|_| matches!(gate, Gate::Task | Gate::Publish | Gate::Paths));
            let diff = diff
                .map(|feature| format!("The change is in `cogway diff {feature}{task}`.\n"))
                .unwrap_or_default();
            let document = format!("{document}{}", changes.unwrap_or_default());
            let document = match forecast {
                Some(forecast) if in_full => long(&forecast.above(&document)),
                Some(forecast) => format!("{}\n{}", long(&document), forecast.brief()),
                None => long(&document),
            };
            format!("{document}\n{diff}`cogway approve {id}`, or `cogway reject {id} TEXT`.")
        }
        Ask::Permission { permission, context } => {
            let (tool, detail) = (&permission.tool, text::spelled_out(&permission.detail));
            format!(
                "{context}\n  {tool}: {detail}\n`cogway approve {id} [--always]`, or `cogway reject {id} REASON`."
            )
        }
        Ask::Stuck { account, choices } => {
            let choices = choices.iter().map(|choice| {
                let takes = choice
                    .takes
                    .as_ref()
                    .map(|takes| format!(" [{}]", takes.to_uppercase()))
                    .unwrap_or_default();
                format!("\n  {:<18}{}", format!("{}{takes}", choice.name), choice.label)
            });
            format!(
                "{}\n`cogway answer {id} CHOICE`, with one of:{}",
                long(account),
                choices.collect::<String>()
            )
        }
    };
    format!("Item {id} ({ask}{owner}, {age} ago)\n  {}", body.replace('\n', "\n  "))
}

fn question(Question { text, context, options }: &Question) -> String {
    let options = options.iter().enumerate().map(|(index, option)| {
        format!("  {} {option}{}", index + 1, if index == 0 { " (recommended)" } else { "" })
    });
    [text.clone()].into_iter().chain(context.clone()).chain(options).collect::<Vec<_>>().join("\n")
}
