# A `command` agent that does each role's job well. A test appends functions of its own to replace these.
#
# $TURN counts this feature's jobs in this role, from 1. $PROMPT is the file that holds the prompt.
set -eu

TURN=1
# Making the file claims the number, since a panel's members start together.
until (set -C && : >"$SCRATCH/prompts/$COGWAY_FEATURE-$COGWAY_ROLE-$TURN") 2>/dev/null; do
    [ -d "$SCRATCH/prompts" ]
    TURN=$((TURN + 1))
done
PROMPT=$SCRATCH/prompts/$COGWAY_FEATURE-$COGWAY_ROLE-$TURN
cat >"$PROMPT"

tool() { printf '%s' "$2" | "$COGWAY_BIN" tool "$1"; }
submit() { tool submit "$1"; }
ask() { tool ask_human "{\"questions\": [{\"text\": \"$1\", \"options\": [\"Red\", \"Blue\"]}]}"; }
finish() { submit "{\"status\": \"${1:-done}\", \"summary\": \"${2:-Did $COGWAY_TASK.}\"}"; }
approve() {
    submit '{"verdict": "approve", "summary": "Fine.", "criteria": [{"number": 1, "met": true, "evidence": "Seen."}]}'
}
# Approves, with a reason for whatever cogway's refusal says is flagged.
excuse() {
    refusal=$(approve 2>&1) && return
    echo "$refusal" >>"$SCRATCH/refusals"
    changes=$(echo "$refusal" | sed -n 's/.*can pass: \(.*\)\. If one is not.*/\1/p' |
        sed 's/[^, ][^,]*/{"path": "&", "justified": true, "why": "Looks fine."}/g')
    submit "{\"verdict\": \"approve\", \"summary\": \"Fine.\", \"test_changes\": [$changes],
        \"criteria\": [{\"number\": 1, \"met\": true, \"evidence\": \"Seen.\"}]}"
}
object() {
    submit "{\"verdict\": \"changes\", \"summary\": \"Not yet.\",
        \"criteria\": [{\"number\": 1, \"met\": true, \"evidence\": \"Seen.\"}],
        \"findings\": [{\"severity\": \"${2:-major}\", \"title\": \"$1\", \"detail\": \"Mend it.\"}]}"
}

# Tells the test that this point is reached, and by which process.
signal() { echo "${2:-$$}" >"$SCRATCH/signals/.$1" && mv "$SCRATCH/signals/.$1" "$SCRATCH/signals/$1"; }
# Signals, and waits until the test releases it.
hold() {
    signal "$1"
    until [ -e "$SCRATCH/signals/$1.go" ]; do sleep 0.05; done
}

learn() { submit '{"documents": {"index": "The index.", "architecture": "The architecture."}}'; }
inquire() { submit '{"brief": "The brief.", "research_questions": ["How are files named?"]}'; }
research() { submit '{"document": "The research."}'; }
design() { submit '{"document": "The design.", "criteria": ["The files exist."]}'; }
plan() {
    submit '{"document": "The plan.", "criteria": ["The files exist."], "tasks": [
        {"id": "t1", "title": "Add the first file", "body": "Add it."},
        {"id": "t2", "title": "Add the second file", "body": "Add it.", "after": ["t1"]}]}'
}
critic() { submit '{"verdict": "approve", "summary": "Sound."}'; }
edit() { echo "${1:-$COGWAY_TASK}" >"feature-$COGWAY_FEATURE-$COGWAY_TASK.txt"; }
implement() { edit && finish; }
review_task() { approve; }
review() { approve; }
qa() { approve; }
describe() { submit '{"title": "The title", "body": "The description."}'; }
