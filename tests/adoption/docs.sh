#!/usr/bin/env bash
# docs.sh BUILD: compiles every block of C in the docs. One with a main is run too, and must print
# the block of text that follows it, if one does. A fragment is given a `device` and a tensor `x`.
set -euo pipefail
build=$(realpath "$1") source=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
awk '/^```/ && file { close(file); file = ""; next }
     /^```c$/ { page = FILENAME; sub(/.*\//, "", page); name = sprintf("%s.%04d", page, FNR)
                file = name ".c"; end = 0; next }
     /^```text$/ && name && end <= 2 { file = name ".txt"; name = ""; next }
     file { print >file; next }
     { end++ }' "$source"/*.md "$source"/docs/*.md
read -ra flags <<<"$(PKG_CONFIG_PATH=$build pkg-config --cflags --libs keel)"
for block in *.c; do
    if grep -q '^int main' "$block"; then
        cc -std=c11 -Wall -Wextra -Werror "$block" "${flags[@]}" -o program
        KEEL_DEVICE=cpu ./program >printed || { echo "docs: $block fails" >&2 && exit 1; }
        [[ ! -e ${block%.c}.txt ]] || diff -u "${block%.c}.txt" printed
    else
        printf '%s\n' '#include <keel/'{keel,backend}'.h>' \
            'int fragment(keel_device *device, keel_tensor *x) { {' "#include \"$block\"" '} return 0; }' |
            cc -std=c11 -pedantic -Werror -xc -fsyntax-only -I. -I"$source/include" -
    fi
done
echo "docs: $(echo *.c | wc -w) blocks of C compile"
