#!/usr/bin/env bash
# Usage: fuzz/run.sh TARGET [SECONDS] [libFuzzer's flags]. It needs Linux, and clang's libFuzzer.
set -euo pipefail
cd "$(dirname "$0")/.."
export FUZZ_TARGET=$1
corpus=target/fuzz/$1

# Only our own code is instrumented, so most dependencies are those of the ordinary debug build.
cargo rustc --example fuzz --features fuzz \
  --config=profile.dev.package.{regex-lite,pulldown-cmark,granit-parser}.opt-level=2 \
  -- -Copt-level=1 -Cdebug-assertions -Cpasses=sancov-module \
  -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares} \
  -Clink-arg={"$(clang --print-runtime-dir)/libclang_rt.fuzzer-$(uname -m).a",-lstdc++,-lc}

# Each line of a seed file is one input, with printf's escapes.
mkdir -p "$corpus"
count=0
while read -r seed; do
  printf %b "$seed" >"$corpus/seed-$((count += 1))"
done <"fuzz/seeds/$1.txt"

target/debug/examples/fuzz "$corpus" -artifact_prefix="$corpus-" \
  -max_total_time="${2:-60}" -print_funcs=0 -timeout=5 -rss_limit_mb=1024 "${@:3}"
