#!/usr/bin/env bash
# Unpacks what ./dev bundle made, and runs it briefly on the software drivers.
set -euo pipefail
archive=$(dirname "$0")/../build/keel-bundle.tar.xz
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "bundle: $1" >&2 && exit 1; }

(($(stat -c %s "$archive") < 40000000)) || fail "it is not under 40 MB"
tar -C "$work" -xf "$archive"
cd "$work/keel-bundle"
outside=$(env -i /usr/bin/ldd bin/keel examples/{digits,generate,embed,classify} bench/card_* lib/*.so* |
    grep ' => ' | grep -vE "=> $work/|lib(c|m|dl|pthread|rt)\.so" || true)
[[ -z $outside ]] || fail "it needs libraries from outside: $outside"

# A step that cannot start must not keep those after it from running.
chmod -x bench/card_peak
head -n 1 plan/small.jsonl | sed 's/"name": "[^"]*"/"name": "tiny"/; s/\[8192, 4096\]/[8]/' >plan/limits.jsonl
grep -m 2 ^fill/ plan/cases >cases && mv cases plan/
for list in large small swept; do : >"plan/$list.jsonl"; done
if env -i PATH=/usr/bin:/bin HOME="$HOME" ./run report.md 60 >/dev/null 2>&1; then fail "a failed step went unreported"; fi
for line in '^- vulkan:[0-9]* in full: 2 of 2 cases passed' '^- opencl:[0-9]* in full: 2 of 2' \
    '^- the peak of arithmetic: failed' '^| tiny | .*s.* | .*s.* |$'; do
    grep -q -- "$line" report.md || fail "no line matches $line in: $(cat report.md)"
done
echo "bundle: it runs"
