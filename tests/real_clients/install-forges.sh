# shellcheck shell=sh disable=SC2154
# A part of tests/real-clients.sh. Installs what the forges' tests need, and adds it to $forge_programs.

gitea_version=1.25.5
glab_version=1.91.0
github_schema_version=16.0.0

install_forges() { create_conda "$1" "gitea=$gitea_version" "glab=$glab_version"; }

# With it comes the reference implementation of GraphQL, on which the mock of GitHub runs.
install_github_schema() {
    mkdir -p "$1"
    npm install --prefix "$1" --ignore-scripts --no-audit --no-fund \
        "@octokit/graphql-schema@$github_schema_version" >&2
    ln -s node_modules/@octokit/graphql-schema/schema.graphql "$1/github.graphql"
}

once "github-schema-$github_schema_version" install_github_schema
forge_programs="${forge_programs:-} $store/github-schema-$github_schema_version/github.graphql"

if command -v micromamba >/dev/null; then
    forges=gitea-$gitea_version-glab-$glab_version
    once "$forges" install_forges
    # Gitea does not run as root, and `unshare` leads out of a user namespace's root.
    forge_programs="$forge_programs $store/$forges/bin/gitea $store/$forges/bin/glab $(command -v unshare)"
else
    echo 'WARNING: Gitea and glab cannot be installed without micromamba. THEIR TESTS WILL FAIL.' >&2
fi
