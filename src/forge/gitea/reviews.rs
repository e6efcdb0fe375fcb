//! Discussions on Gitea, which has no threads: it shows together the comments that are on the same line.

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Gitea;
use crate::forge::backend::{Account, Thread, name_of};
use crate::forge::body;
use crate::forge::rest::Comment;
use crate::lifecycle::{Discussion, Remark};

#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<Account>,
    state: String,
    body: String,
    html_url: String,
    submitted_at: Timestamp,
    comments_count: u64,
    dismissed: bool,
}

#[derive(Deserialize)]
struct CodeComment {
    #[serde(flatten)]
    comment: Comment,
    path: String,
    /// The line after the change, or 0.
    position: u32,
    /// The line before the change, or 0.
    original_position: u32,
    /// The commit that had last changed the line.
    commit_id: String,
    resolver: Option<IgnoredAny>,
}

impl Gitea<'_> {
    async fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        self.0.api().list(&self.path(&format!("/pulls/{number}/reviews"))).await
    }

    async fn comments_of(&self, number: u64, review: &Review) -> Result<Vec<CodeComment>> {
        if review.comments_count == 0 {
            return Ok(Vec::new());
        }
        self.0.api().get(&self.path(&format!("/pulls/{number}/reviews/{}/comments", review.id))).await
    }

    pub(super) async fn all_threads(&self, number: u64) -> Result<Vec<Thread>> {
        let (mut threads, mut on_code) = (Vec::new(), Vec::new());
        for review in self.reviews(number).await?.into_iter().filter(|review| review.state != "PENDING") {
            on_code.extend(self.comments_of(number, &review).await?);
            let remark = Remark {
                id: format!("review:{}", review.id),
                author: name_of(review.user),
                body: review.body,
            };
            threads.push(Thread::lone(remark, Some(review.html_url), review.submitted_at, review.dismissed));
        }
        on_code.sort_by_key(|found| found.comment.id);
        let mut settled = Vec::new();
        for CodeComment { comment, path, position, original_position, commit_id, resolver } in on_code {
            let id = format!("line:{position}:{original_position}:{path}");
            // Only one comment bears the mark, and it says nothing of other code that comes to stand there.
            let code = (id.clone(), commit_id);
            settled.extend(resolver.map(|_| code.clone()));
            let (url, begun, resolved) =
                (comment.html_url.clone(), comment.created_at, settled.contains(&code));
            let remark = comment.into_remark();
            if let Some(thread) = threads.iter_mut().find(|thread| thread.discussion.id == id) {
                if !body::is_reply(&remark.body) {
                    thread.discussion.resolved = resolved;
                }
                thread.discussion.remarks.push(remark);
                continue;
            }
            let discussion = Discussion {
                id,
                path: Some(path),
                line: [position, original_position].into_iter().find(|&line| line > 0),
                url,
                resolved,
                remarks: vec![remark],
            };
            threads.push(Thread { discussion, begun, resolvable: false });
        }
        for comment in self.0.api().list::<Comment>(&self.path(&format!("/issues/{number}/comments"))).await?
        {
            let (url, begun) = (comment.html_url.clone(), comment.created_at);
            threads.push(Thread::lone(comment.into_remark(), url, begun, false));
        }
        Ok(threads)
    }

    /// Answers on the thread's line, by a review of one comment. Says whether it could.
    pub(super) async fn post_beside_the_code(
        &self,
        number: u64,
        thread: &Thread,
        text: &str,
    ) -> Result<bool> {
        let Some((new, old, path)) = place(&thread.discussion.id) else { return Ok(false) };
        let reviews = self.path(&format!("/pulls/{number}/reviews"));
        // Ours would take along a review that is pending. That may be the user's, or a try that was cut short.
        for pending in self.reviews(number).await?.iter().filter(|review| review.state == "PENDING") {
            let comments = self.comments_of(number, pending).await?;
            let mut remarks = comments.into_iter().map(|found| found.comment.into_remark()).peekable();
            if remarks.peek().is_none() && pending.body.is_empty() {
                continue;
            }
            if !pending.body.is_empty() || !remarks.all(|remark| body::is_reply(&remark.body)) {
                return Ok(false);
            }
            self.0.api().send("DELETE", &format!("{reviews}/{}", pending.id), None).await?.accepted()?;
        }
        let comment = json!({"path": path, "new_position": new, "old_position": old, "body": text});
        let fields = json!({"event": "COMMENT", "comments": [comment]});
        let response = self.0.api().send("POST", &reviews, Some(&fields)).await?;
        response.accepted().map(|_| true)
    }
}

/// The two lines and the path in the id of a discussion of code.
fn place(id: &str) -> Option<(u32, u32, &str)> {
    let mut parts = id.strip_prefix("line:")?.splitn(3, ':');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?))
}
