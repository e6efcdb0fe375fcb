//! Values that check themselves as they are read, so that a complaint comes with its line.

use std::fmt;
use std::path::{Component, Path};

use jiff::civil::Time;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::lifecycle::{Check, CheckStage, MOST_LANES, Usd};

const LONGEST_DURATION: SignedDuration = SignedDuration::from_hours(365 * 24);

/// Declares a wrapper that is read as `$raw` and passed through `$check`.
macro_rules! checked {
    ($($name:ident($inner:ty) from $raw:ty, by $check:path;)*) => {$(
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub $inner);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $check(<$raw>::deserialize(deserializer)?).map(Self).map_err(Error::custom)
            }
        }
    )*};
}

checked! {
    Filled(String) from String, by filled;
    Count(u32) from i64, by count;
    LargeCount(u64) from i64, by large_count;
    LaneCount(u8) from i64, by lane_count;
    Percent(u8) from i64, by percent;
    Folder(String) from String, by folder;
    ServerName(String) from String, by server_name;
    Megabytes(u32) from u32, by Ok::<_, String>;
    Budget(Usd) from Usd, by budget;
    Duration(SignedDuration) from String, by duration;
    Glob(String) from String, by glob;
    CopyPath(String) from String, by copy_path;
    BranchTemplate(String) from String, by branch_template;
    Program(Vec<String>) from Vec<String>, by program;
    AgentName(String) from String, by agent_name;
    Account(String) from String, by account;
    HostName(String) from String, by host_name;
    WebAddress(String) from String, by web_address;
    VariableName(String) from String, by variable_name;
    VariableValue(String) from String, by without_nul;
    QuietHours((Time, Time)) from String, by quiet_hours;
}

fn without_nul(text: String) -> Result<String, String> {
    if text.contains('\0') { Err("it holds a NUL character".to_owned()) } else { Ok(text) }
}

fn filled(text: String) -> Result<String, String> {
    if text.trim().is_empty() { Err("it is empty".to_owned()) } else { without_nul(text) }
}

fn count(number: i64) -> Result<u32, String> {
    match u32::try_from(number) {
        _ if number < 1 => Err(format!("it must be at least 1, not {number}")),
        fitting => fitting.map_err(|_| format!("it may be at most {}", u32::MAX)),
    }
}

fn large_count(number: i64) -> Result<u64, String> {
    u64::try_from(number)
        .ok()
        .filter(|&number| number > 0)
        .ok_or(format!("it must be at least 1, not {number}"))
}

fn lane_count(number: i64) -> Result<u8, String> {
    let fitting = u8::try_from(number).ok().filter(|count| (1..=MOST_LANES).contains(count));
    fitting.ok_or(format!("it must be from 1 to {MOST_LANES}, not {number}"))
}

fn percent(number: i64) -> Result<u8, String> {
    u8::try_from(number)
        .ok()
        .filter(|&share| share < 100)
        .ok_or(format!("{number} is not a percentage from 0 to 99"))
}

fn folder(path: String) -> Result<String, String> {
    if path.starts_with('/') || path.starts_with("~/") {
        filled(path)
    } else {
        Err(format!("`{path}` must start with `/` or `~/`"))
    }
}

/// Agents build tools' names from it, each in a way of its own.
fn server_name(name: String) -> Result<String, String> {
    if name == "cogway" || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') {
        return Err("a server's name is made of letters, digits and `-`, and is not `cogway`".to_owned());
    }
    filled(name)
}

pub fn budget(amount: Usd) -> Result<Usd, String> {
    if amount == Usd::ZERO { Err("it must be more than $0".to_owned()) } else { Ok(amount) }
}

fn duration(text: String) -> Result<SignedDuration, String> {
    let span = text.trim().parse::<Span>();
    match span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())) {
        Err(_) => Err(format!(r#"{text:?} is not a duration such as "90s", "15m", "1h 30m" or "2d""#)),
        Ok(duration) if !duration.is_positive() => Err("it must be longer than zero".to_owned()),
        Ok(duration) if duration > LONGEST_DURATION => Err("it may be at most 365 days".to_owned()),
        Ok(duration) => Ok(duration),
    }
}

fn glob(text: String) -> Result<String, String> {
    globset::Glob::new(&text).map_err(|error| format!("`{text}` is not a glob: {}", error.kind()))?;
    // Changed paths are files, named from the repository's root. As written, these would match none.
    let rooted = filled(text.trim_start_matches("./").trim_start_matches('/').to_owned())?;
    Ok(if rooted.ends_with('/') { rooted + "**" } else { rooted })
}

fn copy_path(text: String) -> Result<String, String> {
    let text = filled(text)?;
    let outside = || format!("`{text}` must be a relative path inside the repository, with no `..`");
    let mut names = Vec::new();
    for component in Path::new(&text).components() {
        match component {
            Component::CurDir => {}
            Component::Normal(name) if name.eq_ignore_ascii_case(".git") => {
                return Err(format!("`{text}` is git's own, and cannot be copied"));
            }
            Component::Normal(name) => names.push(name.to_string_lossy()),
            _ => return Err(outside()),
        }
    }
    if names.first().is_none_or(|first| first == "~") { Err(outside()) } else { Ok(names.join("/")) }
}

fn branch_template(template: String) -> Result<String, String> {
    let example = template.replace("{id}", "1").replace("{slug}", "slug");
    if example.contains(['{', '}']) {
        return Err(format!("`{template}` has a placeholder other than `{{id}}` and `{{slug}}`"));
    }
    match git2::Branch::name_is_valid(&example) {
        Ok(true) => Ok(template),
        _ => Err(format!("git allows no branch named `{example}`")),
    }
}

fn program(words: Vec<String>) -> Result<Vec<String>, String> {
    let program = filled(words.first().cloned().unwrap_or_default())?;
    if program.contains('/') && !program.starts_with('/') && !program.starts_with("~/") {
        return Err(format!("`{program}` must be a name on PATH, or a path that starts with `/` or `~/`"));
    }
    words.into_iter().map(without_nul).collect()
}

fn agent_name(name: String) -> Result<String, String> {
    if name.contains(|letter: char| letter == ':' || letter.is_whitespace()) {
        return Err("an agent's name can hold neither a colon nor a space".to_owned());
    }
    filled(name)
}

fn account(name: String) -> Result<String, String> {
    if name.contains(|letter: char| letter == '*' || letter.is_whitespace()) {
        return Err(format!("`{name}` is not the name of one account"));
    }
    filled(name.trim_start_matches('@').to_owned())
}

fn is_of_a_host(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.:".contains(letter)
}

fn host_name(name: String) -> Result<String, String> {
    if !name.chars().all(is_of_a_host) {
        return Err(format!("`{name}` is not a host's name such as git.example.com"));
    }
    filled(name.to_ascii_lowercase())
}

// The complaint leaves the text out, since it may hold a password.
fn web_address(text: String) -> Result<String, String> {
    let text = text.trim_end_matches('/');
    match text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")) {
        Some(rest)
            if !rest.starts_with('/') && rest.chars().all(|letter| letter == '/' || is_of_a_host(letter)) =>
        {
            Ok(text.to_owned())
        }
        _ => Err("it is not an address such as https://git.example.com, with no user or password".to_owned()),
    }
}

fn variable_name(name: String) -> Result<String, String> {
    if name.contains('=') { Err("a variable's name cannot hold `=`".to_owned()) } else { filled(name) }
}

fn quiet_hours(text: String) -> Result<(Time, Time), String> {
    let time = |text: &str| Time::strptime("%H:%M", text.trim());
    match text.split_once(['-', '–']).map(|(from, until)| (time(from), time(until))) {
        Some((Ok(from), Ok(until))) if from != until => Ok((from, until)),
        _ => Err(format!(r#"{text:?} is not a span of the day such as "22:00-07:00""#)),
    }
}

/// A check, written as a command or as a table.
#[derive(Clone)]
pub struct CheckEntry(pub Check);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckTable {
    run: Filled,
    #[serde(default)]
    paths: Vec<Glob>,
    stage: Option<CheckStage>,
}

// An untagged enum would do, but it loses both the line and the cause of a mistake inside the table.
impl<'de> Deserialize<'de> for CheckEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let CheckTable { run, paths, stage } = deserializer.deserialize_any(CommandOrTable)?;
        let paths = paths.into_iter().map(|glob| glob.0).collect();
        Ok(Self(Check { run: run.0, paths, stage: stage.unwrap_or(CheckStage::Task) }))
    }
}

struct CommandOrTable;

impl<'de> Visitor<'de> for CommandOrTable {
    type Value = CheckTable;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a command in quotes, or a table with `run`")
    }

    fn visit_str<E: Error>(self, command: &str) -> Result<CheckTable, E> {
        let run = Filled(filled(command.to_owned()).map_err(E::custom)?);
        Ok(CheckTable { run, paths: Vec::new(), stage: None })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<CheckTable, A::Error> {
        CheckTable::deserialize(MapAccessDeserializer::new(table))
    }
}
