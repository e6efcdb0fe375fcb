#!/bin/sh
# Tests cogway with the real programs that it drives, against mock servers. Linux only.
#
#   tests/real-clients.sh [FILTER and other arguments of the test binary]
#   tests/real-clients.sh --install      only installs the programs
#
# The programs are pinned copies, installed once into $REAL_CLIENTS_DIR (default: target/real-clients).
# The tests get a cleared environment and a network with only loopback, so no login is used and no service is reached.
# Needs npm, and either Debian's apt-get or both micromamba and a Chromium.
set -eu

claude_version=2.1.358
codex_version=0.177.3
opencode_version=1.19.5
gemini_version=0.72.0
playwright_version=0.0.86
node_packages='nodejs=22.22.3 ripgrep=15.2.0'
conda_packages='gh=2.102.0 bubblewrap socat'
debian_packages='gh bubblewrap socat libwrap0'

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${REAL_CLIENTS_DIR:=$root/target/real-clients}"
store=$(cd "$REAL_CLIENTS_DIR" && pwd)

fail() {
    echo "Error: $1" >&2
    exit 1
}

# once NAME INSTALLER: runs the installer in an empty folder, unless it has finished there before.
once() {
    [ ! -e "$store/$1/.installed" ] || return 0
    echo "Installing $1 into $store" >&2
    rm -rf "${store:?}/$1"
    "$2" "$store/$1"
    touch "$store/$1/.installed"
}

install_claude() {
    command -v npm >/dev/null || fail 'npm is needed to install Claude Code.'
    case $(uname -m) in
        x86_64) package=claude-code-linux-x64 ;;
        aarch64) package=claude-code-linux-arm64 ;;
        *) fail "Claude Code is not built for $(uname -m)." ;;
    esac
    mkdir -p "$1/bin"
    npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "@anthropic-ai/$package@$claude_version" >&2
    ln -s "$1/node_modules/@anthropic-ai/$package/claude" "$1/bin/claude"
}

install_codex() {
    command -v npm >/dev/null || fail 'npm is needed to install Codex.'
    case $(uname -m) in
        x86_64) build=linux-x64 ;;
        aarch64) build=linux-arm64 ;;
        *) fail "Codex is not built for $(uname -m)." ;;
    esac
    mkdir -p "$1/bin"
    npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "@openai/codex@$codex_version-$build" >&2
    ln -s "$1/node_modules/@openai/codex/vendor/$(uname -m)-unknown-linux-musl/bin/codex" "$1/bin/codex"
}

install_opencode() {
    package=opencode-linux-$(node --print process.arch)
    mkdir -p "$1/bin"
    npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "$package@$opencode_version" >&2
    ln -s "$1/node_modules/$package/bin/opencode" "$1/bin/opencode"
}

install_gemini() {
    mkdir -p "$1/bin"
    npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "@google/gemini-cli@$gemini_version" >&2
    ln -s "$1/node_modules/.bin/gemini" "$1/bin/gemini"
}

install_playwright() {
    mkdir -p "$1/bin"
    npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "@playwright/mcp@$playwright_version" >&2
    ln -s "$1/node_modules/.bin/playwright-mcp" "$1/bin/playwright-mcp"
}

# Gemini CLI runs on Node, and OpenCode searches with ripgrep. Without micromamba, Node is npm's own.
install_node() {
    if command -v micromamba >/dev/null; then
        # shellcheck disable=SC2086
        create_conda "$1" $node_packages
    else
        unpack_debian "$1" ripgrep libpcre2-8-0
        ln -s "$(node --print process.execPath)" "$1/bin/node"
    fi
}

create_conda() {
    micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2
}

# shellcheck disable=SC2086
install_conda() { create_conda "$1" $conda_packages; }

# extract_debian FOLDER APT-ARGUMENTS: extracts what apt-get fetches into FOLDER/root. It has package lists of its own,
# so that it needs no root and changes nothing outside.
extract_debian() (
    folder=$1
    shift
    command -v apt-get >/dev/null || fail "apt-get is needed for \`apt-get $*\`."
    mkdir -p "$folder/lists/partial" "$folder/partial" "$folder/bin"
    cd "$folder"
    apt() {
        apt-get -qq -o Debug::NoLocking=1 -o Dir::State::Lists="$folder/lists" -o Dir::Cache="$folder" \
            -o Dir::Cache::Archives="$folder" "$@" >&2
    }
    apt update
    apt "$@"
    for package in ./*.deb; do dpkg-deb --extract "$package" root; done
    rm -rf lists partial ./*.deb ./*.bin
)

# unpack_debian FOLDER PACKAGES: puts the packages' programs in FOLDER/bin.
unpack_debian() (
    folder=$1
    shift
    extract_debian "$folder" download "$@"
    cd "$folder"
    for program in root/usr/bin/* root/bin/*; do
        [ -e "$program" ] || continue
        printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
            "$folder/root/usr/lib/$(uname -m)-linux-gnu" "$folder/$program" >"bin/${program##*/}"
        chmod +x "bin/${program##*/}"
    done
)

# shellcheck disable=SC2086
install_debian() { unpack_debian "$1" $debian_packages; }
install_ip() { unpack_debian "$1" iproute2 libbpf1 libelf1 libmnl0 libbsd0 libmd0 libcap2; }

# With those of its libraries that this machine lacks.
install_chromium() { extract_debian "$1" install --download-only --no-install-recommends chromium; }

[ "$(uname -s)" = Linux ] || fail 'These tests need Linux, for its network namespaces.'

exec 9>"$store/lock"
flock 9
once "claude-$claude_version" install_claude
once "codex-$codex_version" install_codex
once "opencode-$opencode_version" install_opencode
once "gemini-$gemini_version" install_gemini
once "playwright-$playwright_version" install_playwright
node=node-$(echo "$node_packages" | cksum | cut -d' ' -f1)
once "$node" install_node
if command -v micromamba >/dev/null; then
    tools=conda-$(echo "$conda_packages" | cksum | cut -d' ' -f1)
    once "$tools" install_conda
else
    tools=debian-$(echo "$debian_packages" | cksum | cut -d' ' -f1)
    once "$tools" install_debian
fi
if ! ip=$(PATH=$PATH:/usr/sbin:/sbin command -v ip); then
    once iproute2 install_ip
    ip=$store/iproute2/bin/ip
fi
chromium_libraries=
if ! chromium=$(command -v chromium || command -v google-chrome); then
    once chromium install_chromium
    chromium=$store/chromium/root/usr/lib/chromium/chromium
    chromium_libraries=$store/chromium/root/usr/lib/$(uname -m)-linux-gnu
    chromium_libraries=$chromium_libraries:$chromium_libraries/pulseaudio
fi
forge_programs=
# shellcheck source=tests/real_clients/install-forges.sh
. "$root/tests/real_clients/install-forges.sh"
exec 9>&-
[ "${1-}" != --install ] || exit 0

cd "$root"
binary=$(cargo test --locked --test real_clients --no-run --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*real_clients-[^"]*\)".*/\1/p')
[ -n "$binary" ] || fail 'The tests did not build.'

# The tests' PATH is this one folder, so that an agent installed on the machine cannot be found.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin" "$scratch/home"
ln -s "$store/claude-$claude_version/bin/claude" "$store/$tools/bin/gh" "$store/$tools/bin/bwrap" \
    "$store/$tools/bin/socat" "$scratch/bin"
ln -s "$store/codex-$codex_version/bin/codex" "$scratch/bin"
ln -s "$store/opencode-$opencode_version/bin/opencode" "$store/gemini-$gemini_version/bin/gemini" \
    "$store/$node/bin/node" "$store/$node/bin/rg" "$scratch/bin"
ln -s "$store/playwright-$playwright_version/bin/playwright-mcp" "$scratch/bin"
# A machine's own browser starts from a script that needs the usual programs. Playwright adds the other switches
# that keep it from calling out.
printf '#!/bin/sh\nPATH=/usr/bin:/bin LD_LIBRARY_PATH="%s" exec "%s" --disable-gpu --disable-quic "$@"\n' \
    "$chromium_libraries" "$chromium" >"$scratch/bin/chromium"
chmod +x "$scratch/bin/chromium"
for program in $forge_programs; do ln -s "$program" "$scratch/bin"; done
for program in sh bash env git awk basename cat chmod cp cut date diff dirname echo false find grep head id kill ln ls \
    mkdir mktemp mv printf ps pwd readlink rm rmdir sed sleep sort tail tee test touch tr true uname wc which xargs; do
    for folder in /usr/bin /bin /usr/local/bin; do
        if [ -x "$folder/$program" ]; then
            ln -s "$folder/$program" "$scratch/bin"
            break
        fi
    done
done

# What a project's own tests need, for the tests that run them in an agent's sandbox.
mkdir "$scratch/toolchain"
sysroot=$(rustc --print sysroot)
ln -s "$sysroot/bin/cargo" "$sysroot/bin/rustc" "$(command -v cc)" "$(command -v ld)" \
    "$(node -p process.execPath)" "$scratch/toolchain"

# The tests spend much of their time waiting for servers.
threads=$(($(nproc) + 2))

# Only root may make a network namespace, and anyone may be root in a user namespace.
[ "$(id -u)" = 0 ] && as_root= || as_root=--map-root-user
# shellcheck disable=SC2016
unshare --net $as_root sh -c '"$0" link set lo up && exec "$@"' "$ip" \
    env -i PATH="$scratch/bin" HOME="$scratch/home" REAL_CLIENTS_BIN="$scratch/bin" RUST_TEST_THREADS="$threads" \
    "$binary" "$@"
