//! A browser for an agent that uses the running product: Playwright's MCP server.

use std::path::Path;

use crate::config::McpServer;
use crate::process::Environment;

const SERVER: &str = "playwright";
/// The version that the real-client tests run.
const PACKAGE: &str = "@playwright/mcp@0.0.86";
const BROWSERS: &[&str] =
    &["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

/// The server saves a file that the model has named in the folder where it runs, whatever `--output-dir` says.
const IN_FOLDER: &str = r#"mkdir -p "$0" && cd "$0" && exec "$@""#;

/// A headless browser with a profile that is thrown away. Every file that it saves goes into `output`, an
/// absolute path. With no browser on `PATH`, Playwright looks for Chrome where its installer puts it.
pub fn browser(output: &Path, env: &Environment) -> McpServer {
    let find = |program: &str| Some(env.find_program(program)?.display().to_string());
    let output = output.display().to_string();
    let mut command = Vec::from(["sh", "-c", IN_FOLDER, &output].map(String::from));
    match find("playwright-mcp") {
        Some(program) => command.push(program),
        None => command.extend(["npx", "--yes", "--prefer-offline", PACKAGE].map(String::from)),
    }
    // Without `--ignore-roots` it would take the agent's folder, the worktree, for its own.
    command.extend(["--headless", "--isolated", "--ignore-roots", "--file-paths=absolute"].map(String::from));
    command.push(format!("--output-dir={output}"));
    command
        .extend(BROWSERS.iter().find_map(|name| find(name)).map(|path| format!("--executable-path={path}")));
    // Chromium does not start as root with its sandbox.
    command.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".to_owned()));
    McpServer { name: SERVER.to_owned(), command, env: Default::default() }
}

/// The tools of a server that no agent is given. This one runs any code, outside the rules and the sandbox.
pub(super) fn withheld_tools(server: &str) -> &'static [&'static str] {
    if server == SERVER { &["browser_run_code_unsafe"] } else { &[] }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn installed_programs_come_before_npx_and_playwrights_own_search() {
        let folder = tempfile::tempdir().unwrap();
        let env = Environment::from_iter([("PATH", folder.path())]);
        let line = || browser(Path::new("/output"), &env).command.join(" ");
        assert!(line().contains(PACKAGE) && !line().contains("--executable-path"), "{}", line());

        let [server, chrome] = ["playwright-mcp", "google-chrome"].map(|name| {
            symlink("/bin/sh", folder.path().join(name)).unwrap();
            folder.path().join(name).display().to_string()
        });
        assert!(line().contains(&server) && !line().contains("npx"), "{}", line());
        assert!(line().contains(&format!("--executable-path={chrome}")), "{}", line());
    }

    #[test]
    fn the_pinned_version_is_the_tested_one() {
        let (_, version) = PACKAGE.rsplit_once('@').unwrap();
        assert!(
            include_str!("../../tests/real-clients.sh").contains(&format!("playwright_version={version}\n"))
        );
    }
}
