# shellcheck shell=bash disable=SC2034  # ./dev sources this file, and uses its variables.
# What ./dev needs from the machine: system packages, Python tools and a configured build folder.

library_packages=(libdlpack-dev libjansson-dev libzip-dev libxxhash-dev libpcre2-dev libutf8proc-dev
    libstb-dev libexif-dev)
build_packages=(gcc g++ cmake ninja-build pkg-config libvulkan-dev libshaderc-dev glslang-dev
    spirv-tools ocl-icd-opencl-dev "${library_packages[@]}")
test_packages=("${build_packages[@]}" check)
# Vulkan and OpenCL on the processor, so that every back end is tested without a GPU.
driver_packages=(mesa-vulkan-drivers pocl-opencl-icd)

cache=${XDG_CACHE_HOME:-$HOME/.cache}/keel
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
[[ ${CI:-} != true ]] || export KEEL_REQUIRE_DEVICES=1

# fail STATUS MESSAGE
fail() {
    echo "dev: $2" >&2
    exit "$1"
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "dev: this needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail 1 "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    echo "dev: installing ${missing[*]}" >&2
    # One broken repository fails the update, though the others may hold all that is needed.
    "${apt[@]}" update || echo "dev: apt-get update failed; trying the lists that it has" >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# need_arm_libraries FOLDER PACKAGE...: unpacks the arm64 builds of Debian packages, and of all that
# they need, into FOLDER. Installing them would tie this system's own libraries to their versions.
need_arm_libraries() {
    local root=$PWD/$1 file link
    [[ $(cat "$root/packages" 2>/dev/null) != "${*:2}" ]] || return 0
    command -v apt-get >/dev/null || fail 1 "the libraries for Arm come from apt-get"
    echo "dev: unpacking the arm64 builds of ${*:2} into $1" >&2
    rm -rf "$root"
    mkdir -p "$root"/apt/{lists,archives}/partial
    touch "$root/apt/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status" -o "Dir::Cache=$root/apt"
        -o Debug::NoLocking=true)
    "${apt[@]}" update
    "${apt[@]}" install --download-only -y --no-install-recommends "${@:2}"
    for file in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$file" "$root"; done
    rm -rf "$root/apt"
    while IFS= read -r -d '' link; do
        ln -sfnr "$root$(readlink "$link")" "$link"
    done < <(find "$root" -type l -lname '/*' -print0)
    echo "${*:2}" >"$root/packages"
}

# Puts a Python that has requirements/NAME.txt first on PATH.
need_python() {
    local venv=$cache/venv wanted=requirements/$1.txt
    if [[ ! -x $venv/bin/python || ! -x $venv/bin/pip ]]; then
        python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            fail 1 "this needs Python 3.11 or later as python3"
        python3 -m venv --clear "$venv"
    fi
    if ! cmp -s "$wanted" "$venv/$1.txt"; then
        echo "dev: installing $wanted into $venv" >&2
        "$venv/bin/pip" install --quiet --no-compile --requirement "$wanted"
        cp "$wanted" "$venv/$1.txt"
    fi
    export PATH=$venv/bin:$PATH
}

# need_conda NAME [OPTION...]: installs requirements/NAME.txt from conda-forge into $cache/NAME.
need_conda() {
    local prefix=$cache/$1 wanted=requirements/$1.txt tool
    ! cmp -s "$wanted" "$prefix/$1.txt" || return 0
    tool=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail 1 "this needs micromamba, mamba or conda, to install $wanted"
    echo "dev: installing $wanted into $prefix" >&2
    rm -rf "$prefix"
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        --file "$wanted" "${@:2}" >&2
    cp "$wanted" "$prefix/$1.txt"
}

# configure_newer FOLDER [OPTION...]: configures with that toolchain, and has what follows run on its lavapipe.
configure_newer() {
    need_conda newer
    PKG_CONFIG_PATH=$cache/newer/lib/pkgconfig configure "$1" \
        -DVULKAN_INCLUDE_DIR="$cache/newer/include" \
        -DKEEL_VALIDATION_LAYERS="$cache/newer/share/vulkan/explicit_layer.d" "${@:2}"
    export LD_LIBRARY_PATH=$cache/newer/lib
    export VK_DRIVER_FILES=$cache/newer/share/vulkan/icd.d/lvp_icd.x86_64.json
}

# configure FOLDER [OPTION...]. The variables are defaults for a new folder: one that exists keeps
# its generator and launcher.
configure() {
    local options=(-DKEEL_EXAMPLES=ON "${@:2}")
    [[ $1 == build ]] || options+=(-DKEEL_INSTALL=OFF)
    [[ ${CI:-} != true ]] || options+=(-DKEEL_WERROR=ON)
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} \
        CMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER-$(command -v ccache || true)} \
        cmake -S . -B "$1" --log-level=WARNING "${options[@]}"
}
