// The names of the binaries. This is plain JavaScript, so that the build scripts can share it.

import { existsSync, readFileSync } from "node:fs";

/** Those that a release has. */
export const PLATFORMS = [
  "linux-x64",
  "linux-arm64",
  "linux-x64-musl",
  "linux-arm64-musl",
  "darwin-x64",
  "darwin-arm64",
  "win32-x64",
  "win32-arm64",
];

/** @param {string} platform */
export function binaryName(platform) {
  return `pi-bosun.${platform}.node`;
}

export function currentPlatform() {
  const muslLoader = `/lib/ld-musl-${process.arch === "arm64" ? "aarch64" : "x86_64"}.so.1`;
  // A system may have both C libraries. What counts is the one that this process runs on.
  const isMusl = existsSync(muslLoader) && !hasGlibc(readFileSync("/proc/self/maps", "utf8"));
  return `${process.platform}-${process.arch}${isMusl ? "-musl" : ""}`;
}

/** @param {string} mappedFiles */
export function hasGlibc(mappedFiles) {
  return /\/libc(\.so\.6|-2\.\d+\.so)/.test(mappedFiles);
}
