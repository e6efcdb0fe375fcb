//! Requests and answers, as both mocks see them.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::server::{JSON, respond};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Decoded, and without the prefix of the API.
    pub path: Vec<String>,
    query: Vec<(String, String)>,
    /// Null unless it was declared to be JSON.
    pub body: Value,
    pub token: Option<String>,
}

pub struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Request {
    pub fn of(http: &tiny_http::Request, body: Value) -> Self {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8().unwrap().into_owned();
        let header = |name| {
            http.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
        };
        let (path, query) = http.url().split_once('?').unwrap_or((http.url(), ""));
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let credentials = header("Authorization").or(header("Private-Token"));
        Self {
            method: http.method().to_string(),
            path: path
                .split('/')
                .skip_while(|part| ["", "api", "v3", "v4"].contains(part))
                .map(decoded)
                .collect(),
            query: pairs.map(|(name, value)| (decoded(name), decoded(&value.replace('+', " ")))).collect(),
            body: if header("Content-Type").is_some_and(|kind| kind.contains("json")) {
                body
            } else {
                Value::Null
            },
            token: credentials
                .and_then(|words| words.rsplit(' ').next())
                .filter(|token| !token.is_empty())
                .map(str::to_owned),
        }
    }

    pub fn parts(&self) -> Vec<&str> {
        self.path.iter().map(String::as_str).collect()
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The page of `items` that is asked for, and the number of the next.
    pub fn page_of(&self, items: impl IntoIterator<Item = Value>) -> (Answer, Option<usize>) {
        let number = |name, usual| self.query(name).map_or(usual, |text| text.parse().unwrap());
        let (size, page) = (number("per_page", 20).min(100), number("page", 1));
        let mut rest = items.into_iter().skip((page - 1) * size);
        (Answer::json(200, rest.by_ref().take(size).collect()), rest.next().map(|_| page + 1))
    }
}

impl Answer {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: vec![(JSON.0, JSON.1.to_owned())], body: body.to_string() }
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self { status, headers: Vec::new(), body: body.to_owned() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"message": message}))
    }

    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        self.headers.push((header, value.to_string()));
        self
    }

    pub fn send(self, http: tiny_http::Request) {
        let headers = Vec::from_iter(self.headers.iter().map(|(name, value)| (*name, value.as_str())));
        respond(http, self.status, &headers, self.body);
    }
}
