#!/bin/sh
# One job of the release workflow: on-platform.sh <build|smoke> [<container image>]
set -eu
cd "$(dirname "$0")/.."
job=$1
image=${2:-}

if [ -n "$image" ]; then
  node_folder=$(dirname "$(dirname "$(command -v node)")")
  exec docker run --rm --env IN_CONTAINER=1 --volume "$PWD:/repo" --volume "$node_folder:/opt/node:ro" \
    "$image" sh /repo/.github/on-platform.sh "$job"
fi

if [ -n "${IN_CONTAINER:-}" ]; then
  # The runner's Node serves an image that has none.
  export PATH="$HOME/.cargo/bin:$PATH:/opt/node/bin"
  # The smoke test gets nothing that a user might lack.
  if [ "$job" = build ]; then
    if command -v apk >/dev/null; then
      apk add --no-cache build-base curl
    else
      dnf install --assumeyes gcc
    fi
    curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
  fi
fi

case $job in
  build)
    # A newer clippy has new lints, which should not stop a release.
    export RUSTUP_TOOLCHAIN=1.95.0
    rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy --no-self-update
    cargo clippy --locked --all-targets -- -D warnings
    node scripts/build.js
    ;;
  smoke)
    if [ "$(uname)" = Darwin ]; then
      # The usual one leaves too little room for the path of a socket.
      export TMPDIR=/tmp
    fi
    npm ci --ignore-scripts --no-audit --no-fund
    TEST_TARBALL=$(echo pi-bosun-*.tgz) node --test __test__/install/tarball.test.js
    ;;
  *)
    echo "There is no job called $job." >&2
    exit 2
    ;;
esac
