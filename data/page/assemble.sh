#!/bin/sh
# Usage: assemble.sh PAGE STYLE SCRIPT...
# Prints the page with its style and scripts inside it, and their hashes in its security policy.
# The scripts become one module, so their top-level names must differ; the last one starts it.
set -eu

page=$1 style=$2
shift 2

script() {
    sed -e '/^import /d' -e 's/^export //' "$@"
}

# The text of an element starts with the line break after its tag.
digest() {
    { echo && cat; } | sha256sum | cut -c -64 | tr a-f A-F | basenc --base16 -d | base64
}

script "$@" | sed \
    -e "s|@STYLE_HASH@|$(digest <"$style")|" \
    -e "s|@SCRIPT_HASH@|$(script "$@" | digest)|" \
    -e "/^<style>/r $style" \
    -e '/^<script type="module">/r /dev/stdin' "$page"
