# Builds a binary on each platform, packs them all into one tarball, and tests that tarball on each
# platform. For a tag, the tarball becomes a GitHub release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build ${{ matrix.platform }}
    strategy: &platforms
      fail-fast: false
      matrix:
        # AlmaLinux 8 has glibc 2.28, the oldest that Node runs on.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, image: "almalinux:8" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, image: "almalinux:8" }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: "node:24-alpine" }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: "node:24-alpine" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
          - { platform: win32-arm64, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &node
        uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: sh .github/on-platform.sh build "${{ matrix.image }}"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.platform }}
          path: native/pi-bosun.${{ matrix.platform }}.node
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - *checkout
      - *node
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          merge-multiple: true
          path: native
      - run: node scripts/pack-release.js
        env:
          RELEASE_TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: pi-bosun-*.tgz
          if-no-files-found: error

  smoke:
    name: Test ${{ matrix.platform }}
    needs: pack
    strategy: *platforms
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - *checkout
      - *node
      - &tarball
        uses: actions/download-artifact@v5
        with:
          name: tarball
      - run: sh .github/on-platform.sh smoke "${{ matrix.image }}"

  release:
    if: github.ref_type == 'tag'
    needs: smoke
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - *tarball
      - run: gh release create "$GITHUB_REF_NAME" pi-bosun-*.tgz --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
