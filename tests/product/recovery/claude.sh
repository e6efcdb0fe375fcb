# A stand-in for Claude Code: it speaks the stream-json protocol around the roles of agent.sh.
#
# $RESUMED is the conversation that it was asked to resume, $BUDGET what it may spend, and descriptor 3
# the rest of its input. A role that returns ends the turn well, at a cost of $COST.
set -eu

RESUMED='' BUDGET='' COST=0.25 SUBAGENTS_COST=0
while [ $# -gt 0 ]; do
    case $1 in
    --version) echo "2.1.358 (Claude Code)" && exit ;;
    auth) echo '{"loggedIn": true}' && exit ;;
    --resume=*) RESUMED=${1#*=} ;;
    --max-budget-usd) BUDGET=$2 ;;
    esac
    shift
done
CONVERSATION=${RESUMED:-talk-$$}

# Reads on to the next line that holds $1, and leaves it in $HEARD.
hear() {
    while read -r HEARD <&3; do
        case $HEARD in *"$1"*) return ;; esac
    done
    exit 1
}
say() {
    printf '{"type":"assistant","session_id":"%s","message":{"content":"%s"}%s}\n' "$CONVERSATION" "$1" "${2:-}"
}
# Ends the turn, with these fields in its result.
result() {
    printf '{"type":"result",%s,"user_message_uuids":["%s"],"model_usage_since_last_result":{%s}}\n' \
        "$1" "$MESSAGE" "\"main\":{\"costUSD\":$COST},\"small\":{\"costUSD\":$SUBAGENTS_COST}"
    exit
}
model_fails() {
    COST=0
    say "It failed." ",\"error\":\"$1\""
    result '"subtype":"success","is_error":true,"result":"It failed."'
}
usage_limit() {
    printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n' "$1"
    model_fails rate_limit
}
unknown_conversation() {
    COST=0
    result '"is_error":true,"startup_failure_reason":"resume_target_not_found"'
}
# Asks whether it may run $1, and succeeds if so. An interruption ends the turn.
may_run() {
    printf '{"type":"control_request","request_id":"may","request":%s}\n' \
        "{\"subtype\":\"can_use_tool\",\"tool_name\":\"Bash\",\"input\":{\"command\":\"$1\"}}"
    hear control_re
    case $HEARD in
    *'"interrupt"'*) result '"subtype":"error_during_execution","is_error":true' ;;
    *'"allow"'*) ;;
    *) return 1 ;;
    esac
}

exec 3<&0
hear '"type":"user"'
MESSAGE=$(printf '%s\n' "$HEARD" | sed 's/.*"uuid":"\([^"]*\)".*/\1/')
printf '%s\n' "$HEARD" >"$SCRATCH/message-$$"
. "$SCRATCH/agent.sh" <"$SCRATCH/message-$$"
result '"subtype":"success"'
