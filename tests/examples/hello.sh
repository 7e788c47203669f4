#!/usr/bin/env bash
# hello.sh [PROGRAM]: checks what examples/hello.c prints. Without a PROGRAM, it builds one as its
# readers do, and PKG_CONFIG_PATH must be the build folder.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")/../../examples/hello.c" "$scratch"
cd "$scratch"
if (($# > 0)); then
    ln -s "$1" a.out
else
    eval "cc hello.c $(pkg-config --cflags --libs keel) ${CFLAGS:-}" # paths may have escaped spaces
fi

if ./a.out 2>message || ! grep model.safetensors message; then
    echo "a missing file must fail, with its name" >&2
    exit 1
fi

# The weight is [[1, 0, 0], [0, 0, -1]] and the bias [0, 5], so softmax gets [0.5, 1] and [2, 0].
zero='\0\0\0\0' one='\0\0\x80\x3f' minus_one='\0\0\x80\xbf' five='\0\0\xa0\x40'
header='{"fc.weight":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]},'
header+='"fc.bias":{"dtype":"F32","shape":[2],"data_offsets":[24,32]}}'
printf '\x80\0\0\0\0\0\0\0%-128s%b' "$header" \
    "$one$zero$zero$zero$zero$minus_one$zero$five" >model.safetensors

./a.out | tee printed
grep -qF 'f32[2,2]' printed
numbers=$(grep -oE '[0-9]+\.[0-9]+' printed | LC_ALL=C xargs printf '%.4f ')
[[ $numbers == '0.3775 0.6225 0.8808 0.1192 ' ]]
