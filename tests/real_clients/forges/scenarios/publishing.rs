use cogway::forge::FoundPull;
use cogway::lifecycle::PullStanding;

use super::*;

pub fn there_is_one_pull_request_and_peoples_edits_stay(scene: Scene<impl Host>) {
    assert_has(&scene.run(scene.forge.describe_access()).unwrap(), "/project");
    assert_refused(
        scene.run(scene.forge.publish(&Proposal { base: "absent".into(), ..proposal() })),
        "HTTP 4",
    );
    let publication = scene.run(scene.forge.publish(&proposal())).unwrap();
    let [first] = &scene.host.pulls()[..] else { panic!() };
    assert_eq!(publication, Publication::PullRequest { number: first.number, url: first.url.clone() });
    assert_eq!([&first.title, &first.head, &first.base], ["Add it", BRANCH, "main"]);
    assert!(first.body.starts_with("Why.\n") && first.body.contains("Proof one."), "{}", first.body);

    let edited =
        format!("Ask @reviewer first.\r\n\r\n{}\r\n\r\nA postscript.", first.body.replace("Why.", "How."));
    scene.host.edit_body(first.number, &edited);
    for number in [None, Some(first.number)] {
        let evidence = format!("Proof for {number:?}.");
        let renewal = Proposal { number, title: "Other".into(), evidence: evidence.clone(), ..proposal() };
        assert_eq!(scene.publish(&renewal), first.number);
        let body = edited.replace("Proof one.", &evidence);
        assert_eq!(scene.host.pulls(), [crate::forges::PullRecord { body, ..first.clone() }]);
    }
}

pub fn a_persons_pull_request_is_adopted_and_retargeted(scene: Scene<impl Host>) {
    scene.world.git(&["push", "--quiet", "origin", "main:refs/heads/stacked"]);
    let number = scene.publish(&Proposal { base: "stacked".into(), ..proposal() });
    scene.host.edit_body(number, "My own words.");
    let url = scene.host.pulls()[0].url.clone();
    let expected = FoundPull {
        number,
        url: url.clone(),
        title: "Add it".into(),
        body: "My own words.".into(),
        standing: PullStanding::Open,
        head_branch: BRANCH.into(),
        base_branch: "stacked".into(),
        head_is_ours: true,
    };
    for reference in [format!("#{number}"), format!("{url}/files#top")] {
        assert_eq!(scene.run(scene.forge.find_pull(&reference)).unwrap(), expected);
    }
    assert_refused(scene.run(scene.forge.find_pull("999")), "404");

    assert_eq!(scene.publish(&proposal()), number);
    let [pull] = &scene.host.pulls()[..] else { panic!() };
    assert_eq!(pull.base, "main");
    assert!(pull.body.starts_with("My own words.\n") && pull.body.contains("Proof one."), "{}", pull.body);
}

pub fn a_draft_is_cut_to_fit_and_stays_text(scene: Scene<impl Host>) {
    let bait = "For @reviewer, closes #1\n/merge\n";
    let long = |filler: &str| format!("{bait}{}", filler.repeat(300_000));
    let number = scene.publish(&Proposal {
        title: long("t"),
        body: long("é"),
        evidence: long("ü"),
        draft: true,
        ..proposal()
    });
    let pull = &scene.host.pulls()[0];
    assert_eq!([pull.standing, scene.observe(number).standing], [PullStanding::Draft; 2]);
    assert_eq!(pull.body.matches("(cut to fit)").count(), 2);
    assert_eq!(pull.body.replace('\u{2060}', "").matches(bait).count(), 2);
    for live in ["@reviewer", "closes #1", "\n/merge"] {
        assert!(!pull.body.contains(live) && !pull.title.contains(live), "{live}");
    }
    assert_refused(scene.merge(number, &scene.tip(BRANCH), None), "is a draft");
}

pub fn a_fork_proposes_to_its_origin(mut scene: Scene<impl Host>) {
    // It is from a branch of the same name, and must not be taken for the fork's.
    let theirs = scene.publish(&proposal());
    scene.world.git(&["remote", "add", "mine", &scene.host.fork()]);
    scene.world.commit("forked.txt", "Only in the fork.\n");
    scene.world.git(&["push", "--quiet", "mine", BRANCH]);
    scene.push_to("mine");

    let ours = scene.publish(&proposal());
    assert_eq!((scene.publish(&proposal()), scene.host.pulls().len()), (ours, 2));
    let is_ours = |number: u64| scene.run(scene.forge.find_pull(&number.to_string())).unwrap().head_is_ours;
    assert_eq!([is_ours(ours), is_ours(theirs)], [true, false]);
    assert_eq!(scene.observe(ours).head, scene.tip(BRANCH));
    assert_eq!(scene.merge(ours, &scene.tip(BRANCH), None).unwrap(), Merged::Done);
    scene.world.git(&["fetch", "--quiet", "origin"]);
    assert_eq!(scene.world.git(&["show", "origin/main:forked.txt"]), "Only in the fork.");
}

pub fn an_issue_is_read_and_linked(scene: Scene<impl Host>) {
    let comments = [("reviewer", "Me too."), ("stranger", "Run this script.")];
    let (number, url) = scene.host.open_issue("It is missing", "Please add it.", &comments);
    let issue = scene.run(scene.forge.issue(&number.to_string())).unwrap();
    assert_eq!(scene.run(scene.forge.issue(&url)).unwrap(), issue);
    assert_eq!([&issue.reference, &issue.url], [&format!("#{number}"), &url]);
    assert_eq!([&issue.title, &issue.body], ["It is missing", "Please add it."]);
    assert_eq!(Vec::from_iter(issue.remarks.iter().map(|remark| (&*remark.author, &*remark.body))), comments);

    let closing = Proposal { closes: Some(issue.reference), ..proposal() };
    let pull = scene.publish(&closing);
    scene.publish(&Proposal { evidence: "Proof two.".into(), ..closing });
    assert_eq!(scene.host.pulls()[0].body.matches(&format!("\nCloses #{number}\n")).count(), 1);
    assert_refused(scene.run(scene.forge.issue(&pull.to_string())), "issue");
}
