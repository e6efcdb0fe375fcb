//! Stand-ins for GitHub and GitLab. Both keep the same records, and each shows them in its own dialect.
//!
//! They were written from the forges' documentation, so they prove what `gh` and `glab` send and print, and
//! not what the real forges answer.

mod github;
mod github_graph;
mod gitlab;
mod records;
mod wire;

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard};

use cogway::lifecycle::{CiState, PullStanding};

use self::records::{Issue, Note, Place, Records, Run};
use self::wire::{Answer, Request};
use super::{Host, PullRecord, Rule};
use crate::server::Server;
use crate::world::World;

pub type GitHub = Mock<github::GitHubDialect>;
pub type GitLab = Mock<gitlab::GitLabDialect>;

const PROJECT: &str = "test/project";
const FORK: &str = "fork/project";
/// The account of whoever has a token.
const VIEWER: &str = "viewer";

pub trait Dialect: 'static {
    /// Points the world's program at a new listener. Also gives the address of the forge's pages.
    fn listen(world: &mut World) -> (tiny_http::Server, String);
    fn settings(site: &str) -> String;
    fn pull_page(site: &str, number: u64) -> String;
    fn issue_page(site: &str, number: u64) -> String;
    fn answer(records: &mut Records, request: &Request) -> Answer;
    fn throttled(request: &Request, until: i64) -> Answer;
}

pub struct Mock<D> {
    _server: Server,
    state: Arc<Mutex<State>>,
    dialect: PhantomData<D>,
}

struct State {
    records: Records,
    requests: Vec<Request>,
    /// How many requests pass before the mishap.
    mishap: Option<(usize, Mishap)>,
}

#[derive(Clone, Copy)]
pub enum Mishap {
    /// The quota is used up, and is renewed at this second since 1970.
    Throttled(i64),
    /// The request takes effect and its answer is lost, as when the client is killed.
    AnswerLost,
}

impl State {
    fn answer<D: Dialect>(&mut self, request: Request) -> Answer {
        let mishap = self.mishap.take_if(|(passing, _)| *passing == 0);
        self.mishap.iter_mut().for_each(|(passing, _)| *passing -= 1);
        self.requests.push(request.clone());
        match mishap {
            Some((_, Mishap::Throttled(until))) => D::throttled(&request, until),
            Some((_, Mishap::AnswerLost)) => {
                D::answer(&mut self.records, &request);
                Answer::text(502, "<html>Bad Gateway</html>")
            }
            None => D::answer(&mut self.records, &request),
        }
    }
}

impl<D> Mock<D> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Those made since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state().requests)
    }

    /// Lets `passing` requests pass, and has the mishap befall the next.
    pub fn after(&self, passing: usize, mishap: Mishap) {
        self.state().mishap = Some((passing, mishap));
    }

    /// Whether the mishap had yet to happen.
    pub fn call_off_mishap(&self) -> bool {
        self.state().mishap.take().is_some()
    }
}

impl<D: Dialect> Host for Mock<D> {
    const PAGE: usize = 100;

    fn start(world: &mut World) -> Self {
        let (listener, site) = D::listen(world);
        let records = Records::new(world, site);
        let state = Arc::new(Mutex::new(State { records, requests: Vec::new(), mishap: None }));
        let shared = state.clone();
        let server = Server::start(listener, move |http, body| {
            let answer = shared.lock().unwrap().answer::<D>(Request::of(&http, body));
            answer.send(http);
        });
        Self { _server: server, state, dialect: PhantomData }
    }

    fn remote(&self) -> String {
        format!("{}/{PROJECT}.git", self.state().records.site)
    }

    fn settings(&self) -> String {
        D::settings(&self.state().records.site)
    }

    fn fork(&self) -> String {
        format!("{}/{FORK}.git", self.state().records.site)
    }

    fn pulls(&self) -> Vec<PullRecord> {
        let records = &self.state().records;
        let shown = records.pulls.iter().map(|pull| PullRecord {
            number: pull.number,
            url: D::pull_page(&records.site, pull.number),
            title: pull.title.clone(),
            body: pull.body.clone(),
            head: pull.head.clone(),
            base: pull.base.clone(),
            standing: pull.standing,
        });
        shown.collect()
    }

    fn replies(&self, number: u64) -> Vec<String> {
        let records = &self.state().records;
        let notes = records.threads_of(number).flat_map(|thread| &thread.notes);
        notes.filter(|note| note.author == VIEWER).map(|note| note.body.clone()).collect()
    }

    fn set_status(&self, commit: &str, job: &str, state: CiState, log: &str) {
        let records = &mut self.state().records;
        let id = records.next_id();
        records.runs.push(Run { id, commit: commit.into(), name: job.into(), state, log: log.into() });
    }

    fn comment_on_line(&self, number: u64, author: &str, path: &str, line: u32, text: &str) {
        self.state().records.say(number, Place::Line(path.to_owned(), line), author, text);
    }

    fn comment(&self, number: u64, author: &str, text: &str) {
        self.state().records.say(number, Place::Comment, author, text);
    }

    fn review(&self, number: u64, author: &str, text: &str) {
        self.state().records.say(number, Place::Review, author, text);
    }

    fn edit_body(&self, number: u64, body: &str) {
        self.state().records.pull_mut(number).body = body.to_owned();
    }

    fn merge(&self, number: u64) {
        self.state().records.merge(number, false);
    }

    fn close(&self, number: u64) {
        self.state().records.pull_mut(number).standing = PullStanding::Closed;
    }

    fn open_issue(&self, title: &str, body: &str, comments: &[(&str, &str)]) -> (u64, String) {
        let records = &mut self.state().records;
        let notes: Vec<Note> = comments.iter().map(|(author, text)| records.note(author, text)).collect();
        let number = records.next_number();
        records.issues.push(Issue { number, title: title.into(), body: body.into(), notes });
        (number, D::issue_page(&records.site, number))
    }

    fn protect_main(&self, rule: Rule) {
        self.state().records.rule = Some(rule);
    }
}
