//! Talking to the daemon. Each of these runs as a task, and ends in an event.

use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use crate::api::{Client, Created, Extent};
use crate::lifecycle::{Editable, Refusal};
use crate::tui::app::{Command, Draft, Event, Order, Paper, Source, Toast};
use crate::tui::cache::{Data, Fetch, Query};
use crate::tui::patch::{Patch, Rest};

const RECONNECT_AFTER: Duration = Duration::from_millis(500);

/// Passes on updates for ever. Only its first try starts a daemon that the user has stopped.
pub async fn listen(mut client: Client, sender: UnboundedSender<Event>) {
    let mut told = None;
    loop {
        let why = match client.subscribe(true).await {
            Ok(mut subscription) => {
                let pass_on = async {
                    while let Some(update) = subscription.next().await {
                        told = None;
                        deliver(&sender, Event::Update(update));
                    }
                };
                // A base may have moved while nobody was looking. What is found comes as updates.
                let unasked = client.unasked();
                if let ((), Err(refusal)) = tokio::join!(pass_on, unasked.foresee()) {
                    tracing::debug!("Cannot look for conflicts: {}", refusal.message);
                }
                None
            }
            Err(refusal) => Some(refusal),
        };
        if told.replace(why.clone()).as_ref() != Some(&why) {
            deliver(&sender, Event::Disconnected(why));
        }
        client = client.unasked();
        tokio::time::sleep(RECONNECT_AFTER).await;
    }
}

pub fn deliver(sender: &UnboundedSender<Event>, event: Event) {
    if sender.send(event).is_err() {
        tracing::debug!("An event came after the dashboard had closed.");
    }
}

pub async fn fetch(client: Client, fetch: Fetch) -> Event {
    let reply = match fetch.query.clone() {
        Query::Feature(feature) => client.glance(feature).await.map(Box::new).map(Data::Feature),
        Query::WholeFeature(feature) => client.show(feature).await.map(Box::new).map(Data::Feature),
        Query::Document(feature, name) => client.document(feature, name).await.map(Data::Text),
        Query::Diff { feature, task, .. } => client.diff(feature, task, fetch.extent).await.map(|diff| {
            let rest = match fetch.extent {
                _ if !diff.cut => Rest::Nothing,
                Extent::Glance => Rest::Coming,
                Extent::Whole => Rest::TooLong,
            };
            Data::Diff(Patch::parse(diff.diff, rest))
        }),
        Query::History(feature) => client.history(feature, fetch.extent).await.map(Data::History),
        Query::Transcript(job) => client.transcript(job, fetch.window).await.map(Data::Transcript),
        Query::Prompt(job) => client.prompt(job).await.map(Data::Text),
        Query::Survey(dir) => client.survey(dir).await.map(Box::new).map(Data::Survey),
    };
    Event::Fetched(fetch, reply)
}

pub async fn send(client: Client, order: Order) -> Event {
    let result = command(&client, order.command.clone()).await;
    if let (Ok(_), Source::File(file)) = (&result, &order.source)
        && let Err(error) = std::fs::remove_file(file)
    {
        tracing::debug!("Cannot remove {}: {error}", file.display());
    }
    Event::Done(order, result)
}

async fn command(client: &Client, command: Command) -> Result<Option<Box<Created>>, Refusal> {
    match command {
        Command::Respond(item, reply) => client.respond(item, reply).await.map(|()| None),
        Command::Steer(feature, steering) => client.steer(feature, steering).await.map(|_| None),
        Command::Set(feature, key, value) => client.set(feature, key.to_owned(), value).await.map(|_| None),
        Command::Refresh(feature) => client.refresh(feature).await.map(|_| None),
        Command::Create { new, adopt_proposal } => {
            if adopt_proposal {
                client.adopt_proposal(new.dir.clone()).await?;
            }
            Ok(Some(Box::new(client.create(new).await?)))
        }
    }
}

pub async fn draft(client: Client, paper: Paper) -> Event {
    let editable = match &paper {
        Paper::Gate(item) => client.editable(*item).await,
        Paper::Document(feature, name) => client.editable_document(*feature, name.clone()).await,
        Paper::Task(feature, id) => client.show(*feature).await.and_then(|feature| {
            let task = feature.tasks.iter().find(|task| task.id == *id);
            Editable::of_task(&task.ok_or_else(|| Refusal::new(format!("Task `{id}` is gone.")))?.spec())
        }),
    };
    match editable {
        Ok(editable) => Event::Drafted(Draft { paper, editable }),
        Err(refusal) => Event::Said(Toast::Refused(refusal)),
    }
}
