//! Giving a feature its tasks, and looking at what came of them.

use serde_json::{Value, json};

use super::{World, write};

impl World {
    /// Starts a feature at implementing, with these tasks. Titles and bodies may be left out.
    pub fn start_with_tasks(&self, mut tasks: Value, arguments: &[&str]) -> String {
        for task in tasks.as_array_mut().unwrap() {
            let title = json!(format!("Do {}", task["id"].as_str().unwrap()));
            task.as_object_mut().unwrap().entry("title").or_insert(title);
            task.as_object_mut().unwrap().entry("body").or_insert(json!("Do it."));
        }
        let plan = json!({ "document": "The plan.", "criteria": ["It works."], "tasks": tasks });
        let path = self.root.join("plan.json");
        write(&path, &plan.to_string());
        self.start(&[&["--plan", path.to_str().unwrap()], arguments].concat())
    }

    /// The subjects of a shown feature's commits, oldest first.
    pub fn subjects_of(&self, feature: &Value) -> Vec<String> {
        let range = format!("{}..{}", feature["base"].as_str().unwrap(), feature["branch"].as_str().unwrap());
        self.git(&["log", "--reverse", "--format=%s", &range]).lines().map(str::to_owned).collect()
    }

    /// A file as it is on a shown feature's branch.
    pub fn file_of(&self, feature: &Value, path: &str) -> String {
        self.git(&["show", &format!("{}:{path}", feature["branch"].as_str().unwrap())])
    }

    /// One of the feature's documents.
    #[track_caller]
    pub fn doc(&self, feature: &str, name: &str) -> String {
        self.run(&["doc", feature, name]).ok()
    }

    /// What scripts have written to `$SCRATCH/NAME`.
    pub fn noted(&self, name: &str) -> String {
        std::fs::read_to_string(self.root.join(name)).unwrap_or_default()
    }
}

/// One text field of each object in an array.
pub fn each<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    array.as_array().unwrap().iter().filter_map(|object| object[field].as_str()).collect()
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
