//! A person's change to the settings of a feature that exists.

use anyhow::Result;
use toml::{Table, Value};

use super::UserSettings;
use super::layer::{Layer, NOT_OF_A_FEATURE};
use super::mistake::{SEE_REFERENCE, explain};
use super::user::spell_out_home;
use crate::lifecycle::{Refusal, Role, Settings, Usd};
use crate::process::Environment;

/// The feature's phases, branch and worktree were made from these.
const FIXED: [&str; 3] = ["profile", "branch", "copy"];

/// `settings` with the dotted `key` set to `value`: TOML, or what a person would type without it. An
/// empty value takes away a command, a list, a role's agent or an optional choice.
pub fn change(
    settings: &Settings,
    key: &str,
    value: &str,
    user: &UserSettings,
    env: &Environment,
) -> Result<Settings> {
    let key = if key == "budget" { "limits.budget_usd" } else { key };
    refuse_what_cannot_change(key, user)?;
    let value = value.trim();
    let mut settings = settings.clone();
    let role = key.strip_prefix("roles.").and_then(|role| role.parse::<Role>().ok());
    match (key, value, role) {
        ("auto", _, _) => {
            settings.auto = value
                .parse()
                .map_err(|_| Refusal::new(format!("`auto` takes `true` or `false`, not `{value}`.")))?;
        }
        ("done", "", _) => settings.done = None,
        ("setup", "", _) => settings.setup = None,
        ("teardown", "", _) => settings.teardown = None,
        ("serve", "", _) => settings.serve = None,
        ("qa", "", _) => settings.qa = None,
        ("merge_method", "", _) => settings.merge_method = None,
        (_, "", Some(role)) => settings.roles.retain(|&other, _| other != role),
        _ => {
            let layer = layer_with(key, interpret(key, value)?)?;
            layer.apply(&mut settings);
            let wrapped = !settings.wrap.is_empty();
            if let Some(spec) = &layer.agent {
                settings.agent = user.pick(&spec.0, wrapped, env)?;
            }
            if let Some(specs) = &layer.fallback {
                settings.fallback =
                    specs.iter().map(|spec| user.pick(&spec.0, wrapped, env)).collect::<Result<_, _>>()?;
            }
            settings.sandbox.writable.iter_mut().for_each(|path| *path = spell_out_home(path, env));
            for (role, spec) in &layer.roles {
                settings.roles.insert(*role, user.pick(&spec.0, wrapped, env)?);
            }
        }
    }
    Ok(settings)
}

fn refuse_what_cannot_change(key: &str, user: &UserSettings) -> Result<(), Refusal> {
    let table = key.split_once('.').map_or(key, |(table, _)| table);
    if FIXED.contains(&table) {
        return Err(Refusal::new(format!("`{table}` cannot change once a feature has begun."))
            .hint("Start a new feature with the value that you want."));
    }
    if NOT_OF_A_FEATURE.contains(&table) {
        return Err(Refusal::new(format!("`{table}` is not a setting of one feature."))
            .hint(format!("It belongs in {}.", user.file.path.display())));
    }
    Ok(())
}

/// Reads `text` as TOML if it looks like it, and otherwise as what `key` expects.
fn interpret(key: &str, text: &str) -> Result<Value, Refusal> {
    let broken =
        |why: &str| Refusal::new(format!("The value for `{key}` cannot be read: {why}.")).hint(SEE_REFERENCE);
    let is_list = matches!(
        key,
        "checks" | "fallback" | "gates" | "gate_paths" | "sandbox.writable" | "trusted" | "wrap"
    );
    let text = match text.parse::<Value>() {
        Ok(value @ Value::Table(_)) if is_list => return Ok(Value::Array(vec![value])),
        Ok(value @ (Value::Array(_) | Value::Table(_))) => return Ok(value),
        Ok(Value::String(quoted)) => quoted,
        // Elsewhere `true` is a command and `1` a word.
        Ok(number)
            if key.starts_with("limits.")
                || matches!(key, "baseline" | "draft" | "learn" | "parallel_tasks" | "sandbox.network") =>
        {
            return Ok(number);
        }
        Err(_) if key == "gate_paths" && text.starts_with('{') => text.to_owned(),
        // A list with a slip in it must not be taken for one long command.
        Err(error) if is_list && text.starts_with(['[', '{']) => return Err(broken(error.message())),
        _ => text.to_owned(),
    };
    Ok(match key {
        _ if is_list && matches!(text.as_str(), "" | "none") => Value::Array(Vec::new()),
        "fallback" | "gates" | "trusted" => {
            text.split([',', ' ']).filter(|gate| !gate.is_empty()).collect::<Vec<_>>().into()
        }
        "checks" | "gate_paths" | "sandbox.writable" => vec![text].into(),
        "wrap" => shlex::split(&text).ok_or_else(|| broken("a quote is not closed"))?.into(),
        _ if key.ends_with("_usd") => f64::from(text.parse::<Usd>().map_err(|why| broken(&why))?).into(),
        _ => text.into(),
    })
}

fn layer_with(key: &str, value: Value) -> Result<Layer, Refusal> {
    let nest = |value, name: &str| Value::Table(Table::from_iter([(name.to_owned(), value)]));
    // Keys go three deep at most, and what is left over is reported as one unknown name.
    let names: Vec<_> = key.splitn(3, '.').collect();
    serde_path_to_error::deserialize(names.into_iter().rfold(value, nest))
        .map_err(|error| explain(&error.path().to_string(), error.inner().message()))
}
