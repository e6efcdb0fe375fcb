//! The demo's features, and what the scripted agent does for each.

use crate::lifecycle::Profile;

pub struct Story {
    pub request: &'static str,
    pub profile: Profile,
    pub auto: bool,
    pub approach: &'static str,
    pub tasks: &'static [Step],
}

/// A task that adds one command and its test.
pub struct Step {
    pub command: &'static str,
    pub title: &'static str,
    pub criterion: &'static str,
    pub code: &'static str,
    pub test: &'static str,
    pub mistake: Option<Mistake>,
}

/// What the agent writes at its first attempt.
pub struct Mistake {
    pub code: &'static str,
    /// For a mistake that gets past the tests: the weaker test, and what the reviewer says of it.
    pub missed: Option<Missed>,
}

pub struct Missed {
    pub test: &'static str,
    pub finding: &'static str,
    pub detail: &'static str,
}

/// The option of the first story's question that changes what is built.
pub const EXACT_CASE: &str = "Only the exact case";

pub const STORIES: [Story; 3] = [
    Story {
        request: "Search the notes\n\nI want to find a note by a word in it.",
        profile: Profile::Standard,
        auto: false,
        approach: "Add `commands/search.sh`, built on `grep -F` so that the word is never read as a pattern. \
                   The dispatcher finds commands by file name, so nothing else changes.",
        tasks: &[Step {
            command: "search",
            title: "Add the search command",
            criterion: "`notes search WORD` prints the notes that hold WORD, and no others.",
            code: "grep -F -i -- \"$*\" \"$NOTES\"\n",
            test: "notes add buy milk\nnotes add call the bank\nexpect \"$(notes search milk)\" \"buy milk\"\n",
            mistake: None,
        }],
    },
    Story {
        request: "Count the notes\n\nAdd a command that prints how many notes there are.",
        profile: Profile::Quick,
        auto: false,
        approach: "Add `commands/count.sh`, which counts the file's lines.",
        tasks: &[Step {
            command: "count",
            title: "Add the count command",
            criterion: "`notes count` prints the number of notes.",
            code: "echo $(($(wc -l <\"$NOTES\")))\n",
            test: "notes add buy milk\nnotes add call the bank\nexpect \"$(notes count)\" 2\n",
            mistake: Some(Mistake { code: "echo $(($(wc -w <\"$NOTES\")))\n", missed: None }),
        }],
    },
    Story {
        request: "Export to CSV and Markdown\n\nI want to paste my notes into a spreadsheet or a wiki.",
        profile: Profile::Planned,
        auto: true,
        approach: "Add one command for each format. Both write to standard output, as `list` does.",
        tasks: &[
            Step {
                command: "csv",
                title: "Export the notes as CSV",
                criterion: "`notes csv` prints one quoted field for each note, whatever is in it.",
                code: "sed 's/\"/\"\"/g; s/.*/\"&\"/' \"$NOTES\"\n",
                test: "notes add 'say \"hi\", twice'\nexpect \"$(notes csv)\" '\"say \"\"hi\"\", twice\"'\n",
                mistake: Some(Mistake {
                    code: "sed 's/.*/\"&\"/' \"$NOTES\"\n",
                    missed: Some(Missed {
                        test: "notes add buy milk\nexpect \"$(notes csv)\" '\"buy milk\"'\n",
                        finding: "A quote in a note breaks the row",
                        detail: "`say \"hi\"` comes out as `\"say \"hi\"\"`. Double each quote, and test it.",
                    }),
                }),
            },
            Step {
                command: "markdown",
                title: "Export the notes as Markdown",
                criterion: "`notes markdown` prints the notes as a list.",
                code: "sed 's/^/- /' \"$NOTES\"\n",
                test: "notes add buy milk\nexpect \"$(notes markdown)\" \"- buy milk\"\n",
                mistake: None,
            },
        ],
    },
];

/// For a feature that the user starts: a script cannot read their request.
pub const ANY_OTHER: Story = Story {
    request: "Print a greeting",
    profile: Profile::Standard,
    auto: false,
    approach: "The demo's agent is a script and cannot read your request, so it adds a `hello` command.",
    tasks: &[Step {
        command: "hello",
        title: "Add the hello command",
        criterion: "`notes hello` prints a greeting.",
        code: "echo 'Hello from the demo.'\n",
        test: "expect \"$(notes hello)\" 'Hello from the demo.'\n",
        mistake: None,
    }],
};
