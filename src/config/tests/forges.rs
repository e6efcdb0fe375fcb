use super::*;

#[test]
fn a_forge_needs_only_its_kind() {
    let user = "forges.'Git.Example.com'.kind = 'forgejo'\n\
                forges.work = { kind = 'gitlab', url = 'http://example.com:8080/lab/', token_env = 'LAB' }";
    let user = Scratch::new(user, "").user().unwrap();
    let hosts = user.forges().iter().map(|host| (&*host.name, &*host.url, host.token_env.as_deref()));
    assert_eq!(
        Vec::from_iter(hosts),
        [
            ("git.example.com", "https://git.example.com", Some("FORGEJO_TOKEN")),
            ("work", "http://example.com:8080/lab", Some("LAB"))
        ]
    );
}

#[test]
fn nobody_else_says_where_a_token_goes_or_who_is_trusted() {
    for (user, repository, why) in [
        ("", "forges.a.kind = 'gitea'", "may not set `forges`"),
        ("", "linear.url = 'https://example.com'", "may not set `linear`"),
        ("", "trusted = ['stranger']", "may not set `trusted`"),
        ("forges.a.kind = 'gitea'\nforges.b.kind = 'gitea'", "", "would go to both a and b"),
        ("forges.'https://a'.kind = 'gitea'", "", "not a host's name"),
        ("forges.a = { kind = 'gitea', url = 'https://me:secret@a' }", "", "no user or password"),
        ("forges.a.kind = 'githib'", "", "nearest is `github`"),
        ("forges.a.url = 'https://a'", "", "lacks `kind`"),
    ] {
        check_refusal(Scratch::new(user, repository).freeze(&Flags::default()), &["line 1", why]);
    }
}

#[test]
fn a_repository_adds_to_the_gated_paths() {
    for (repository, expected) in [("['ci/**', './db/']", &["ci/**", "db/**"][..]), ("[]", &["ci/**"])] {
        let scratch = Scratch::new("gate_paths = ['ci/']", &format!("gate_paths = {repository}"));
        assert_eq!(scratch.settings().gate_paths, expected);
    }
}
