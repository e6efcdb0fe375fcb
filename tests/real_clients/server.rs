//! An HTTP server that lives as long as its handle.

use std::sync::Arc;
use std::thread::JoinHandle;

use serde_json::Value;
use tiny_http::{Header, Request, Response};

pub struct Server {
    listener: Arc<tiny_http::Server>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Each request gets a thread, so that one handler may wait without holding up the rest.
    pub fn start(
        listener: tiny_http::Server,
        handle: impl Fn(Request, Value) + Send + Sync + 'static,
    ) -> Self {
        let (listener, handle) = (Arc::new(listener), Arc::new(handle));
        let accepting = listener.clone();
        let thread = std::thread::spawn(move || {
            for mut request in accepting.incoming_requests() {
                let handle = handle.clone();
                std::thread::spawn(move || {
                    let body = serde_json::from_reader(request.as_reader()).unwrap_or(Value::Null);
                    handle(request, body);
                });
            }
        });
        Self { listener, thread: Some(thread) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
        self.thread.take().unwrap().join().unwrap();
    }
}

pub fn respond(request: Request, status: u16, headers: &[(&str, &str)], body: String) {
    let mut response = Response::from_string(body).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(*name, *value).unwrap());
    }
    if let Err(error) = request.respond(response) {
        eprintln!("the client left before its response: {error}");
    }
}

pub const JSON: (&str, &str) = ("Content-Type", "application/json");
