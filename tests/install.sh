#!/bin/sh
# Installs the last commit in both ways, from outside the checkout, and has each binary play the demo and a feature.
#
#   tests/install.sh [arguments of `cargo install`, such as --debug]
#
# It takes two builds, which share $CARGO_TARGET_DIR, so `.ci/run` leaves it out.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"
cd "$scratch"

cat >agent.sh <<'END'
cat >/dev/null
case $COGWAY_ROLE in
implement) echo hello >greeting.txt && payload='{"status": "done", "summary": "Greeted."}' ;;
describe) payload='{"title": "Greet", "body": "Says hello."}' ;;
*) payload='{"verdict": "approve", "summary": "Fine.", "criteria": [{"number": 1, "met": true, "evidence": "Read."}]}' ;;
esac
echo "$payload" | "$COGWAY_BIN" tool submit
END

# try NAME: uses what is installed under that name, with an empty home.
try() (
    mkdir -p "$1/home/cogway" "$1/repository"
    home=$scratch/$1/home program=$scratch/$1/bin/cogway
    [ "$(ls "$1/bin")" = cogway ]
    alone() { env -i PATH="$(dirname "$(command -v git)"):/usr/bin:/bin" HOME="$home" COGWAY_HOME="$home/cogway" "$@"; }
    trap 'alone "$program" daemon stop' EXIT
    printf '[user]\nname = Test\nemail = test@example.invalid\n' >"$home/.gitconfig"
    printf 'agent = "script"\n[agents.script]\nkind = "command"\ncommand = ["sh", "%s"]\n' "$scratch/agent.sh" \
        >"$home/cogway/config.toml"
    cd "$1/repository"

    alone "$program" demo --json >/dev/null
    echo 'checks = ["git diff --check HEAD"]' >.cogway.toml
    alone sh -c 'git init --quiet && git add . && git commit --quiet --message Begin'
    alone "$program" new --profile quick --auto Greet
    alone "$program" wait 1 --timeout 60
    alone "$program" merge 1
    alone "$program" wait 1 --timeout 60
    [ "$(cat greeting.txt)" = hello ]
    echo "The install from $1 works."
)

cargo install --locked --root git --git "file://$root" cogway "$@"
try git

git clone --quiet "$root" clone
cargo package --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packed
mkdir unpacked
tar -xzf packed/package/cogway-*.crate -C unpacked --strip-components 1
cargo install --locked --root package --path unpacked "$@"
try package
