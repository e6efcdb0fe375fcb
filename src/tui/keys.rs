//! The one table of keys, from which dispatch, the footer, help and the palette are made.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::board::Subject;

pub struct Binding {
    pub scope: Scope,
    /// Spelled as [`name`] spells them. A binding with none is found in the palette only.
    pub keys: &'static [&'static str],
    pub action: Action,
    /// Its word in the footer, or nothing if it is not shown there.
    pub hint: &'static str,
    pub help: &'static str,
}

/// Where a binding holds. Several scopes hold at once, and the narrowest gets a key first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Scope {
    #[strum(to_string = "Anywhere")]
    Global,
    #[strum(to_string = "The list")]
    List,
    #[strum(to_string = "The selected feature")]
    Feature,
    Tabs,
    Moving,
    #[strum(to_string = "Questions and choices")]
    Menu,
    Gates,
    Live,
    Tasks,
    Docs,
    Diff,
    Checks,
    Review,
    #[strum(to_string = "New feature")]
    Form,
    Writing,
    #[strum(to_string = "Filter, search and palette")]
    Finding,
    #[strum(to_string = "Switching gates")]
    Switches,
    Rewinding,
    Confirming,
    Help,
    #[strum(to_string = "Any dialog")]
    Dialog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NextItem,
    New,
    Palette,
    Help,
    Suspend,
    Quit,

    Open,
    Back,
    Filter,
    ClearFilter,
    Move(Motion),
    Show(Tab),
    NextTab,
    PreviousTab,

    Tell,
    Pause,
    Resume,
    Take,
    Try,
    Gates,
    Budget,
    Merge,
    Tweak,
    Refactor,
    Rebase,
    Rewind,
    UndoRewind,
    Cancel,
    RemoveWorktree,

    Choose,
    /// The option whose number is the key.
    Number,
    PreviousQuestion,
    Approve,
    Reply,
    Edit,
    SendBack,
    Comment,
    OtherPane,

    /// Steps through a tab's jobs, documents, tasks or runs.
    Previous,
    Next,
    PreviousFile,
    NextFile,
    Search,
    OlderMatch,
    NewerMatch,
    Fold,
    Prompt,
    Follow,
    TaskDiff,

    /// Asks for a change to what a tab shows.
    Ask(Change),

    Submit,
    Decline,
    Enter,
    NewLine,
    NextField,
    PreviousField,
    Toggle,
    Close,

    // Only the mouse does these.
    Focus(Pane),
    Select(Subject),
    /// An entry of the list beside a tab.
    Pick(usize),
    /// A row of the tab or dialog itself.
    Point(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Add,
    Edit,
    Raise,
    Lower,
    Drop,
    Rewind,
    TakeComments,
    Overrule,
    Refresh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Tab {
    Inbox,
    Live,
    Tasks,
    Docs,
    Diff,
    Checks,
    Review,
    History,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    List,
    Detail,
    /// The two halves of a gate.
    Document,
    Changes,
}

macro_rules! bindings {
    ($($scope:ident { $([$($key:literal)*] $action:expr, $hint:literal, $help:literal;)* })*) => {
        pub const BINDINGS: &[Binding] = {
            use Action::*;
            &[$($(Binding {
                scope: Scope::$scope, keys: &[$($key),*], action: $action, hint: $hint, help: $help
            },)*)*]
        };
    };
}

bindings! {
    Global {
        ["a"] NextItem, "next item", "Go to the next thing that needs you";
        ["n"] New, "new", "Start a new feature";
        [":" "ctrl-p"] Palette, "commands", "Find a command by name";
        ["?"] Help, "help", "Show every key";
        ["ctrl-z"] Suspend, "", "Suspend the dashboard";
        ["q" "ctrl-c"] Quit, "quit", "Quit; agents go on";
    }
    List {
        ["enter"] Open, "open", "Open the feature, or answer it";
        ["esc"] ClearFilter, "clear filter", "Clear the filter";
        ["/"] Filter, "filter", "Filter the list";
    }
    Feature {
        ["m"] Merge, "merge", "Merge the branch or the pull request";
        ["P"] Resume, "resume", "Resume";
        ["t"] Tell, "tell", "Tell the agent something";
        ["p"] Pause, "pause", "Pause";
        ["w"] Take, "take", "Take over in the worktree";
        ["+"] Tweak, "tweak", "Tweak: ask for one small change";
        ["R"] Try, "", "Try it: run the serve command";
        ["s"] Gates, "", "Switch gates on and off";
        ["$"] Budget, "", "Change the budget";
        [] Refactor, "", "Refactor: restructure, with a plan first";
        ["B"] Rebase, "", "Rebase on the base branch";
        ["<"] Rewind, "", "Rewind to a phase";
        [">"] UndoRewind, "", "Undo the last rewind";
        ["x"] Cancel, "", "Cancel the feature";
        [] RemoveWorktree, "", "Remove the worktree";
    }
    Tabs {
        ["enter"] Open, "answer", "Answer what has arrived";
        ["esc"] Back, "back", "Go back to the list";
        ["tab" "→" "l"] NextTab, "next tab", "Next tab";
        ["shift-tab" "←" "h"] PreviousTab, "", "Previous tab";
        ["I"] Show(Tab::Inbox), "", "Show the inbox";
        ["L"] Show(Tab::Live), "", "Show the live transcript";
        ["T"] Show(Tab::Tasks), "", "Show the tasks";
        ["O"] Show(Tab::Docs), "", "Show the documents";
        ["D"] Show(Tab::Diff), "", "Show the diff";
        ["C"] Show(Tab::Checks), "", "Show the checks";
        ["V"] Show(Tab::Review), "", "Show comments and findings";
        ["H"] Show(Tab::History), "", "Show the history";
    }
    Moving {
        ["↑" "k"] Move(Motion::Up), "", "Up";
        ["↓" "j"] Move(Motion::Down), "", "Down";
        ["pgup" "ctrl-u"] Move(Motion::PageUp), "", "A page up";
        ["pgdn" "ctrl-d" "space"] Move(Motion::PageDown), "", "A page down";
        ["home" "g"] Move(Motion::Top), "", "To the top";
        ["end" "G"] Move(Motion::Bottom), "", "To the bottom";
    }
    Menu {
        ["enter"] Choose, "choose", "Take the marked option";
        ["1-9"] Number, "mark", "Mark an option by its number";
        ["backspace"] PreviousQuestion, "previous", "Go back one question";
    }
    Gates {
        ["y"] Approve, "approve", "Approve";
        ["c"] Comment, "comment", "Comment on this line of the diff";
        ["b"] SendBack, "send back", "Send the code back, with your comments";
        ["v"] OtherPane, "other pane", "Go between the document and the diff";
        ["r"] Reply, "reply", "Talk it over with its author";
        ["e"] Edit, "edit", "Edit the document in your editor";
    }
    Live {
        ["n"] OlderMatch, "older match", "Find an older match";
        ["N"] NewerMatch, "newer", "Find a newer match";
        ["f"] Follow, "follow", "Follow the latest job";
        ["["] Previous, "earlier job", "Show the job before";
        ["]"] Next, "later", "Show the job after";
        ["/"] Search, "search", "Search the transcript";
        ["z"] Fold, "fold", "Unfold or fold tool calls";
        ["i"] Prompt, "prompt", "Show or hide the job's prompt";
    }
    Tasks {
        ["enter"] TaskDiff, "diff", "Show the task's diff";
        ["A"] Ask(Change::Add), "add", "Add a task";
        ["e"] Ask(Change::Edit), "edit", "Edit the task in your editor";
        ["d"] Ask(Change::Drop), "drop", "Drop the task";
        ["K"] Ask(Change::Raise), "up", "Move the task up";
        ["J"] Ask(Change::Lower), "down", "Move the task down";
        ["r"] Ask(Change::Rewind), "rewind", "Rewind to just before the task";
    }
    Docs {
        ["["] Previous, "previous", "Show the document before";
        ["]"] Next, "next document", "Show the document after";
        ["e"] Ask(Change::Edit), "edit", "Edit this document in your editor";
    }
    Diff {
        ["J" "}"] NextFile, "next file", "Go to the next file";
        ["K" "{"] PreviousFile, "", "Go to the file before";
        ["]"] Next, "by task", "Show the next task's change";
        ["["] Previous, "", "Show the change of the task before";
    }
    Checks {
        ["["] Previous, "previous", "Show the result above";
        ["]"] Next, "next result", "Show the result below";
    }
    Review {
        ["space"] Toggle, "pick", "Pick the comment, or put it back";
        ["enter"] Ask(Change::TakeComments), "make tasks", "Make tasks of the picked comments";
        ["o"] Ask(Change::Overrule), "overrule", "Overrule the finding";
        ["r"] Ask(Change::Refresh), "refresh", "Refresh from the forge";
    }
    Form {
        ["ctrl-s"] Submit, "start", "Start the feature";
        ["tab"] NextField, "next field", "Next field, or complete an @path";
        ["shift-tab"] PreviousField, "", "Previous field";
        ["enter"] Enter, "", "A new line in the request; elsewhere, start";
    }
    Writing {
        ["enter"] Submit, "send", "Send";
        ["ctrl-j" "alt-enter"] NewLine, "new line", "Begin a new line";
    }
    Finding {
        ["enter"] Submit, "accept", "Accept";
        ["↑" "ctrl-p"] Move(Motion::Up), "", "Up";
        ["↓" "ctrl-n"] Move(Motion::Down), "", "Down";
    }
    Switches {
        ["space"] Toggle, "switch", "Switch the gate";
        ["enter"] Submit, "save", "Save";
    }
    Rewinding {
        ["y"] Submit, "rewind", "Rewind to the marked place";
        ["space"] Toggle, "pause there", "Choose whether to pause there";
        ["n"] Close, "", "Do not rewind";
    }
    Confirming {
        ["y"] Submit, "yes", "Yes";
        ["n"] Decline, "no", "No";
    }
    Help {
        ["q" "?"] Close, "", "Close this help";
    }
    Dialog {
        ["esc" "ctrl-c"] Close, "close", "Close; what you wrote is kept";
    }
}

/// The bindings of `scopes`, in the order in which they get a key.
pub fn within(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|scope| BINDINGS.iter().filter(move |binding| binding.scope == *scope))
}

/// A key as the table spells it.
pub fn name(key: KeyEvent) -> String {
    let plain = match key.code {
        KeyCode::Char(' ') => "space",
        KeyCode::Char('1'..='9') => "1-9",
        KeyCode::Char(letter) => &letter.to_string(),
        KeyCode::Enter => "enter",
        KeyCode::Esc => "esc",
        KeyCode::Tab => "tab",
        KeyCode::BackTab => "shift-tab",
        KeyCode::Backspace => "backspace",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        _ => "",
    };
    let held = |modifier, prefix| if key.modifiers.contains(modifier) { prefix } else { "" };
    format!("{}{}{plain}", held(KeyModifiers::CONTROL, "ctrl-"), held(KeyModifiers::ALT, "alt-"))
}

impl Motion {
    /// Where a cursor at `index` of `count` rows goes.
    pub fn apply(self, index: usize, count: usize, page: usize) -> usize {
        let moved = match self {
            Self::Up => index.saturating_sub(1),
            Self::Down => index + 1,
            Self::PageUp => index.saturating_sub(page),
            Self::PageDown => index + page,
            Self::Top => 0,
            Self::Bottom => count,
        };
        moved.min(count.saturating_sub(1))
    }
}

impl Action {
    /// Which of `count` entries is shown after this action, if it is one that picks.
    pub fn picks(self, shown: usize, count: usize) -> Option<usize> {
        let index = match self {
            Self::Previous => shown.checked_sub(1)?,
            Self::Next => shown + 1,
            Self::Pick(index) => index,
            _ => return None,
        };
        (index < count).then_some(index)
    }
}
