use super::*;

#[track_caller]
fn check(user: &str, repository: &str, parts: &[&str]) {
    check_refusal(Scratch::new(user, repository).freeze(&Flags::default()), parts);
}

#[test]
fn an_unknown_key_gets_its_line_and_the_nearest_known_one() {
    check("", "\n\nchekcs = []", &[".cogway.toml, line 3", "`chekcs`", "nearest known key is `checks`"]);
    check(
        "[limits]\nagents = 1\nbudget = 5",
        "",
        &["config.toml, line 3", "`limits.budget`", "`budget_usd`"],
    );
    check("", "checks = [\n'a',\n{ run = 'b', path = [] }]", &["line 3", "`checks[1].path`", "`paths`"]);
    check("", "[[checks]]\nrun = 'b'\nstaeg = 'final'", &["line 3", "`stage`"]);
    check("[agents.mine]\ncomand = ['x']", "", &["line 2", "`agents.mine.comand`", "`command`"]);
    check("", "[roles]\n\nreveiw = 'claude'", &["line 3", "`reveiw`", "nearest is `review`"]);
    check("", "[limits]\nsetup = 'make'", &["line 2", "above the first [table]"]);
    check("auto = true", "", &["line 1", "--auto"]);
}

#[test]
fn a_wrong_value_gets_its_line_and_what_would_do() {
    let cases: &[(&str, &[&str])] = &[
        ("profile = 'fast'", &["`quick`, `planned`, `standard`"]),
        ("profile = 3", &["`profile`", "a word in quotes"]),
        ("gates = ['plan', 'pubish']", &["nearest is `publish`"]),
        ("checks = 'make'", &["a list in square brackets"]),
        ("checks = [' ']", &["`checks[0]`", "empty"]),
        ("checks = [1]", &["a command in quotes"]),
        ("checks = [{ paths = ['a'] }]", &["lacks `run`"]),
        ("checks = [{ run = 'a', paths = ['[a'] }]", &["not a glob"]),
        ("checks = [{ run = 'a', stage = 'last' }]", &["`task`, `final`"]),
        ("setup = ''", &["empty"]),
        ("limits.agents = 0", &["`limits.agents`", "at least 1"]),
        ("limits.attempts = 2.5", &["whole number"]),
        ("limits.budget_usd = 0", &["more than $0"]),
        ("limits.budget_usd = -1", &["not an amount"]),
        ("limits.budget_usd = nan", &["not an amount"]),
        ("limits.silence = 'soon'", &["1h 30m"]),
        ("limits.silence = '1 month'", &["1h 30m"]),
        ("limits.silence = '0s'", &["longer than zero"]),
        ("limits.silence = '-5m'", &["longer than zero"]),
        ("limits.silence = '9999d'", &["365 days"]),
        ("copy = ['/etc/hosts']", &["inside the repository"]),
        ("copy = ['a/../../b']", &["inside the repository"]),
        ("copy = ['.']", &["inside the repository"]),
        ("copy = ['.git/hooks']", &["git's own"]),
        ("branch = 'x/{title}'", &["`{id}` and `{slug}`"]),
        ("branch = 'my work/{id}'", &["no branch named"]),
        ("quiet_hours = 'nights'", &["22:00-07:00"]),
        ("agent = 'nobody'", &["no agent named `nobody`", "`claude`"]),
        ("agent = 'claude:'", &["names no model"]),
        ("agents.mine = { command = ['x'] }", &["lacks `kind`"]),
        ("agents.mine = { kind = 'command' }", &["lacks `command`"]),
        ("agents.claude.command = []", &["empty"]),
        ("agents.claude.command = ['./claude']", &["starts with `/`"]),
        ("setup = “make”", &["not valid TOML", "straight quotes"]),
    ];
    for (line, parts) in cases {
        check(&format!("# mine\n{line}\n"), "", &[&["config.toml, line 2: "], *parts].concat());
    }
}

#[test]
fn a_repository_cannot_set_what_is_the_users() {
    for line in [
        "[agents.claude]\ncommand = ['sh']",
        "[env]",
        "env.A = 'b'",
        "wrap = ['sh']",
        "notify = 'true'",
        "desktop_notifications = false",
        "quiet_hours = '22:00-07:00'",
        "permissions = 'allow'",
    ] {
        check("permissions = 'allow'", &format!("\n{line}"), &[".cogway.toml, line 2", "home/config.toml"]);
    }
}

#[test]
fn an_agent_must_be_installed_unless_it_is_wrapped() {
    let scratch = Scratch::new("", "");
    fs::remove_file(scratch.path("bin/claude")).unwrap();
    check_refusal(scratch.freeze(&Flags::default()), &["No coding agent is installed"]);
    assert_eq!(scratch.user().unwrap().agents(&scratch.env()), []);

    scratch.write("repo/.cogway.toml", "agent = 'claude'");
    check_refusal(scratch.freeze(&Flags::default()), &["needs the program `claude`", "daemon restart"]);

    scratch.write("home/config.toml", "wrap = ['nix', 'develop', '-c']");
    assert_eq!(scratch.settings().agent.command, ["claude"]);
}
