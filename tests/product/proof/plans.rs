//! Starting from nothing, from a long plan, or from a feature list.

use serde_json::json;

use crate::support::*;

const SCAFFOLDING: &str = r#"
    scaffold() {
        mkdir scripts
        echo 'echo set up >>"$SCRATCH/ran"' >scripts/setup.sh
        echo 'ls feature-* >>"$SCRATCH/ran" 2>&1; test ! -e broken' >scripts/check.sh
    }
    review() { excuse; }
    review_task() { excuse; }"#;

#[test]
fn from_nothing_the_scaffolds_scripts_become_the_set_up_and_the_check() {
    let world = World::without_repository();
    world.agent(&format!(
        r#"{SCAFFOLDING}
        implement() {{
            case $TURN in 1) scaffold ;; 2) touch broken ;; *) rm broken; edit ;; esac
            finish
        }}"#
    ));
    let list = world.root.join("feature_list.json");
    write(&list, r#"[{"description": "It greets"}]"#);
    let feature = world.start(&["--auto", "--init", "new/shop", "--plan", list.to_str().unwrap(), "A shop"]);
    let shown = world.published(&feature);
    assert_eq!(shown["checks"], json!(["sh scripts/check.sh"]));
    assert_eq!(shown["tasks"][1]["failed_attempts"], 1);
    assert_has(&world.prompts(&feature, "implement")[0], "scripts/setup.sh");
    assert!(world.noted("ran").starts_with("set up\n"), "{}", world.noted("ran"));
    assert_lacks(&world.doc(&feature, "evidence"), "Flagged");

    world.run(&["merge", &feature]).ok();
    eventually("it is merged", || (world.show(&feature)["phase"] == "done").then_some(()));
    assert_has(&world.git(&["-C", "new/shop", "log", "--format=%s"]), "It greets\nSet up the project\n");
    assert!(world.repo.join("new/shop/scripts/check.sh").exists());
}

#[test]
fn from_nothing_a_later_change_to_the_smoke_check_is_flagged() {
    let world = World::without_repository();
    world.agent(&format!(
        "{SCAFFOLDING}\nimplement() {{ [ $TURN = 1 ] && scaffold || echo true >scripts/check.sh; finish; }}"
    ));
    let feature = world.start(&["--auto", "--profile", "planned", "--init", "Build a shop"]);
    world.published(&feature);
    assert_has(&world.prompts(&feature, "plan")[0], "The repository is empty");
    assert_has(&world.doc(&feature, "evidence"), "`scripts/check.sh`: it has a say in what the checks run");
}

#[test]
fn a_plan_of_200_tasks_comes_in_parts_to_one_gate() {
    let world = World::new();
    world.agent(
        r#"plan() {
            number=$((TURN * 50 - 49)) tasks= head= more=true
            while [ $number -le $((TURN * 50)) ]; do
                after=$([ $number = 1 ] || echo "\"t$((number - 1))\"")
                tasks="$tasks${tasks:+,}{\"id\": \"t$number\", \"title\": \"Step $number\", \"body\": \"Do it.\", \"after\": [$after]}"
                number=$((number + 1))
            done
            [ $TURN != 1 ] || head='"document": "The long plan.", "criteria": ["It works."],'
            [ $TURN != 4 ] || more=false
            submit "{$head \"tasks\": [$tasks], \"more\": $more}"
        }"#,
    );
    let feature = world.start(&["--profile", "planned", "Build a lot"]);
    let gate = world.item(&feature, "gate");
    for part in ["The long plan.", "It works.", "t1: Step 1\n", "t200: Step 200\n"] {
        assert_has(gate["document"].as_str().unwrap(), part);
    }
    assert_eq!(each(&world.json(&["tasks", &feature]), "id").len(), 200);
    assert_eq!(each(&world.json(&["task", "ready", &feature]), "id"), ["t1"]);
    assert_eq!(world.prompts(&feature, "plan").len(), 4);
}

#[test]
fn a_feature_list_goes_in_and_comes_out_with_what_is_proven() {
    let world = World::new();
    world.agent(r#"implement() { edit; [ $TURN = 1 ] && finish || finish blocked 'No key.'; }"#);
    let entries = json!([
        {"id": "t1", "category": "style", "description": "It greets", "steps": ["Open it", "Read"], "passes": false},
        {"id": "t2", "category": "functional", "description": "It pays", "steps": [], "check": "true", "after": ["t1"], "passes": false},
    ]);
    let list = world.root.join("list.json");
    write(&list, &json!({"features": entries}).to_string());
    let first = world.start(&["--auto", "--plan", list.to_str().unwrap()]);
    world.item(&first, "stuck");

    let folder = world.root.join("exported");
    world.run(&["task", "export", &first, folder.to_str().unwrap()]).ok();
    let mut proven = entries;
    proven[0]["passes"] = json!(true);
    let exported = world.noted("exported/feature_list.json");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&exported).unwrap(), proven);
    for line in ["t1: It greets", "Did t1.", "t2: It pays (active)"] {
        assert_has(&world.noted("exported/progress.md"), line);
    }

    let second =
        world.json(&["new", "--at", "1h", "--plan", folder.join("feature_list.json").to_str().unwrap()]);
    assert_has(&second["warnings"].to_string(), "marks 1 of its entries as passing");
    proven[1].as_object_mut().unwrap().remove("after");
    assert_eq!(world.json(&["task", "export", &second["id"].to_string()]), json!([proven[1]]));
}
