//! A page on loopback, and a model's moves in Playwright's browser.

use std::path::Path;

use serde_json::{Value, json};

use super::conformance::script::Move;
use crate::server::{Server, respond};

/// Its text is [`AFTER_CLICK`] only once a browser has run its script.
pub const PAGE: &str = r#"<!doctype html><title>Shed</title>
<button onclick="this.textContent = 'Coats of paint: ' + 6 * 7">Paint</button>"#;
pub const AFTER_CLICK: &str = "Coats of paint: 42";

/// Serves `html` at the address that is returned, for as long as the server lives.
pub fn serve(html: &'static str) -> (Server, String) {
    let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.server_addr());
    let headers = [("Content-Type", "text/html")];
    (Server::start(listener, move |http, _| respond(http, 200, &headers, html.to_owned())), url)
}

pub fn open(url: &str) -> Move {
    call("browser_navigate", json!({"url": url}))
}

pub fn click(selector: &str) -> Move {
    call("browser_click", json!({"target": selector}))
}

/// Shows the model the page's text.
pub fn read() -> Move {
    call("browser_snapshot", json!({}))
}

/// With no name the server chooses one, and shows the model the picture.
pub fn screenshot(name: Option<&str>) -> Move {
    let mut input = json!({"scale": "css"});
    if let Some(name) = name {
        input["filename"] = json!(name);
    }
    call("browser_take_screenshot", input)
}

/// The names of the files in `folder` that hold a PNG picture.
pub fn screenshots(folder: &Path) -> Vec<String> {
    let files = folder.read_dir().unwrap().map(Result::unwrap);
    let pictures =
        files.filter(|file| std::fs::read(file.path()).is_ok_and(|bytes| bytes.starts_with(b"\x89PNG")));
    pictures.map(|file| file.file_name().into_string().unwrap()).collect()
}

fn call(tool: &'static str, input: Value) -> Move {
    Move::Mcp { server: "playwright", tool, input }
}
