//! `cogway comments`.

use anyhow::Result;
use clap::Args;

use super::{Context, Target, output};
use crate::api::{CommentView, FeatureView, Steering};
use crate::lifecycle::Refusal;

#[derive(Args)]
pub struct CommentsArgs {
    #[command(flatten)]
    target: Target,
    /// Make a task of each of these comments, as they were last listed
    #[arg(long, value_name = "NUMBER", num_args = 1.., value_delimiter = ',')]
    take: Vec<usize>,
}

pub async fn run(context: &Context, args: CommentsArgs) -> Result<()> {
    let (client, id) = (&context.client, context.find(&args.target).await?);
    if args.take.is_empty() {
        let feature = client.refresh(id).await?;
        return context.output.show(feature.comments.as_slice(), |_| describe(&feature));
    }
    let comments = client.show(id).await?.comments;
    let mut picked = Vec::new();
    for number in &args.take {
        let comment = comments.iter().find(|comment| comment.number == *number).ok_or_else(|| {
            Refusal::new(format!("Feature {id} has no comment {number}."))
                .hint(format!("Run `cogway comments {id}`."))
        })?;
        picked.extend(comment.discussion.remarks.iter().map(|remark| remark.id.clone()));
    }
    client.steer(id, Steering::TakeRemarks(picked)).await?;
    let mut taken = client.show(id).await?.comments;
    taken.retain(|comment| args.take.contains(&comment.number));
    context.output.show(taken.as_slice(), |taken| taken.iter().map(comment).collect::<Vec<_>>().join("\n\n"))
}

fn describe(feature: &FeatureView) -> String {
    let ci = feature.ci.iter().map(|job| ["CI".to_owned(), job.state.to_string(), job.name.clone()]);
    let closing = match (
        feature.comments.is_empty(),
        feature.summary.pull.as_ref().map_or(0, |pull| pull.open_comments),
    ) {
        (true, _) => "There are no comments.".to_owned(),
        (false, open) if open == 0 || feature.summary.is_over() => String::new(),
        (false, _) => {
            format!("Make tasks of some with `cogway comments {} --take NUMBER…`.", feature.summary.id)
        }
    };
    let summary = &feature.summary;
    let heading = summary.pull_request.as_ref().zip(summary.pull.as_ref());
    let heading = heading.map(|(url, pull)| format!("{url} ({})", pull.standing)).unwrap_or_default();
    let parts =
        [heading, output::table(ci)].into_iter().chain(feature.comments.iter().map(comment)).chain([closing]);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn comment(CommentView { number, discussion, task }: &CommentView) -> String {
    let line = discussion.line.map(|line| format!(":{line}")).unwrap_or_default();
    let notes = [
        discussion.path.as_ref().map(|path| format!(" on {path}{line}")),
        task.as_ref().map(|task| format!(", task {task}")),
        discussion.resolved.then(|| ", resolved".to_owned()),
    ];
    // Indented, so that nobody's text can pass for another's heading.
    let remarks = discussion
        .remarks
        .iter()
        .map(|it| format!("\n  {}:\n    {}", it.author, it.body.trim().replace('\n', "\n    ")));
    format!("Comment {number}{}", notes.into_iter().flatten().chain(remarks).collect::<String>())
}
