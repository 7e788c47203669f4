#!/usr/bin/env bash
# check.sh BUILD: takes Keel into projects outside the checkout, in each way that the README offers.
set -euo pipefail
build=$(realpath "$1") source=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PKG_CONFIG_PATH LD_LIBRARY_PATH
export KEEL_DEVICE=cpu
fail() { echo "adoption: $1" >&2 && exit 1; }
quietly() { "$@" >log 2>&1 || fail "$* failed: $(tail -n 30 log)"; }
runs() { quietly "$source/tests/examples/hello.sh" "$(realpath "$2")" && echo "adoption: $1 works"; }
flags() { pkg-config --cflags "$@" --libs keel; }

# make_project NAME TARGET LINE...: a CMake project of the first program, which gets Keel by the lines.
make_project() {
    mkdir "$1"
    cp "$source/examples/hello.c" "$1"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(hello C)' "${@:3}" \
        'add_executable(hello hello.c)' "target_link_libraries(hello PRIVATE $2)" >"$1/CMakeLists.txt"
}

build_project() {
    quietly cmake -G Ninja -S "$1" -B "$1/build" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
    quietly cmake --build "$1/build"
}

# ---- Installed, and then moved ----
quietly cmake --install "$build" --prefix first
mv first prefix
! grep -rIl -e "$work/first" -e "$source" prefix || fail "those files hold a path of this machine"
libraries=$(dirname "$(find "$work/prefix" -name libkeel.a)")
[[ $(readlink "$libraries/libkeel.so") == libkeel.so.0 ]] || fail "the library has no version"
quietly prefix/bin/keel devices
man -l prefix/share/man/man1/keel.1 | grep -- '--plugin PATH' >/dev/null || fail "the man page lacks an option"
! nm -g --defined-only -P "$libraries/libkeel.a" | grep -vE '^keel_|:$' || fail "libkeel.a exports those"

export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra shared <<<"$(flags)"
read -ra static <<<"$(flags --static | sed 's/-lkeel/-l:libkeel.a/')"
unset PKG_CONFIG_PATH
cc "$source/examples/hello.c" "${shared[@]}" -Wl,-rpath,"$libraries" -o shared
runs pkg-config shared
clang "$source/examples/hello.c" "${static[@]}" -o static
runs "pkg-config --static" static
for target in keel keel_static; do
    make_project $target keel::$target 'find_package(keel 0.1 REQUIRED)'
    build_project $target -DCMAKE_PREFIX_PATH="$work/prefix"
    runs "find_package, with keel::$target," $target/build/hello
done

# ---- A plug-in ----
cc -shared -fPIC -O2 "$source/examples/plugin/toy.c" "${shared[@]}" -o toy.so
quietly prefix/bin/keel check --plugin toy.so
grep -q 'passed on toy:0' log || fail "keel check did not run on the plug-in"
quietly "$build/examples/digits" --plugin toy.so
grep -q 'device: toy:0' log || fail "the demo did not run on the plug-in"
grep -q '350 of 360' log || fail "the demo is wrong on the plug-in: $(cat log)"
sed 's/= KEEL_BACKEND_VERSION/= 99/' "$source/examples/plugin/toy.c" >newer.c
cc -shared -fPIC newer.c "${shared[@]}" -o newer.so
for refusal in 'newer.so:version 99' "$libraries/libkeel.so:no plug-in" 'absent.so:No such file'; do
    ! prefix/bin/keel check --plugin "${refusal%:*}" 2>log || fail "${refusal%:*} was taken"
    grep -q "${refusal##*:}" log || fail "the refusal does not say why: $(cat log)"
done
echo "adoption: the plug-in works"

# ---- The .deb, unpacked here so that the system stays as it is ----
quietly cpack --config "$build/CPackConfig.cmake" -B package
depends=$(dpkg-deb --field package/*.deb Depends)
for package in libc6 libjansson libxxhash libzip; do
    [[ $depends == *$package* ]] || fail "the .deb does not depend on $package: $depends"
done
[[ $depends != *vulkan* && $depends != *opencl* ]] || fail "the .deb depends on a loader"
quietly apt-get install --simulate --no-install-recommends "$work"/package/*.deb
dpkg-deb --extract package/*.deb root
quietly root/usr/bin/keel devices
libraries=$(dirname "$(find "$work/root" -name libkeel.a)")
read -ra shared <<<"$(PKG_CONFIG_PATH=$libraries/pkgconfig flags)"
cc "$source/examples/hello.c" "${shared[@]}" -Wl,-rpath,"$libraries" -o packaged
runs "the .deb" packaged

# ---- FetchContent, which is add_subdirectory too: with Clang, other flags and one back end less ----
mkdir repository
git -C "$source" ls-files -z --cached --others --exclude-standard |
    tar -C "$source" --null --ignore-failed-read -cT - 2>/dev/null | tar -C repository -x
quietly git -C repository init --initial-branch main
git -C repository add .
quietly git -C repository -c user.name=Keel -c user.email=keel@localhost commit -m Keel
make_project fetched keel::keel 'include(FetchContent)' \
    "FetchContent_Declare(keel GIT_REPOSITORY file://$work/repository GIT_TAG main)" \
    'FetchContent_MakeAvailable(keel)'
build_project fetched -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-ffast-math \
    -DKEEL_OPENCL=OFF -DKEEL_WERROR=ON
commands=fetched/build/compile_commands.json
! grep -E '"file":.*/(tests|examples|cli|bench)/' $commands || fail "it builds more than the library"
! grep -E '"command":.* -(W|f[^f]|D|std).*hello\.c"' $commands || fail "Keel's flags reach the program"
KEEL_DEVICE=opencl,vulkan,cpu runs FetchContent fetched/build/hello
