#!/usr/bin/env bash
# bundle.sh BUILD TOOLCHAIN ARCHIVE: packs a build's programs with every library that they need but
# the C library, which has to be the one that the host's driver uses. ./dev bundle calls it.
set -euo pipefail
build=$1 toolchain=$2 archive=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/keel-bundle
mkdir -p "$root"/{bin,examples,lib/for_drivers,bench/{card,operations}} "$(dirname "$archive")"

system_library() { /sbin/ldconfig -p | awk -v name="$1" '$1 == name && !n++ { print $NF }'; }

# copy_needs FOLDER FILE...
copy_needs() {
    local name path
    ldd "${@:2}" | awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r name path; do
        [[ $name =~ ^lib(c|m|dl|pthread|rt)\.so || -e $root/lib/$name ]] || cp -L "$path" "$1/$name"
    done
}

cp "$build/keel" "$root/bin/"
cp "$build"/examples/{hello,digits,generate,embed,classify} "$root/examples/"
cp "$build"/bench/card_{ops,model,peak} "$root/bench/"
cp -L "$toolchain/lib/libvulkan.so.1" "$(system_library libOpenCL.so.1)" "$root/lib/"
programs=("$root"/{bin,examples}/* "$root"/bench/card_*)
copy_needs "$root/lib" "${programs[@]}" "$root"/lib/*.so*
cp -L "$(system_library libEGL.so.1)" "$(system_library libXext.so.6)" "$root/lib/for_drivers/"
copy_needs "$root/lib/for_drivers" "$root"/lib/for_drivers/*
strip --strip-unneeded "${programs[@]}" "$root"/lib/lib{keel,stdc++}.so*
# shellcheck disable=SC2016  # the dynamic linker expands $ORIGIN
{
    patchelf --set-rpath '$ORIGIN/../lib' "${programs[@]}"
    patchelf --set-rpath '$ORIGIN' "$root"/lib/*.so*
}

cp LICENSE bench/card/run "$root/"
cp examples/digits/digits.safetensors "$root/examples/"
cp bench/card/*.{py,awk} "$root/bench/card/"
cp bench/operations/{__init__,rows,pytorch_ops}.py "$root/bench/operations/"
(cd bench && python3 -B -m card.plan "$root/plan")
"$build/keel" check --list >"$root/plan/cases"

tar -C "$work" -c keel-bundle | xz -T0 -6 >"$archive"
glibc=$(objdump -T "${programs[@]}" "$root"/lib/*.so* | grep -o 'GLIBC_[0-9.]*' | sort -uV | tail -1)
echo "$archive: $(($(stat -c %s "$archive") / 1000000)) MB, for hosts with ${glibc/_/ } or later"
