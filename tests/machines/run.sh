#!/usr/bin/env bash
# Checks that Clang 22, on x86-64 and on aarch64 under qemu-user, gives the texels that GCC gives on x86-64.
# Usage, on Debian 12 for x86-64 with micromamba: tests/machines/run.sh
set -euo pipefail
cd "$(dirname "$0")/../.."
tools/install-packages.sh clang-22 lld-22 qemu-user
work=$PWD/build/machines
sysroot=$work/sysroot

# apt gets lists of its own, so that the machine does not learn of another architecture.
unpack_arm64() {
  local state=$work/apt
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$state"
    -o Dir::State::status=/dev/null -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$state"/{lists,archives}/partial
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "$@"
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$state/unpacked"; done
  # Absolute links would lead to this machine's own files.
  find "$state/unpacked" -lname '/*' | while read -r link; do ln -sfnr "$state/unpacked$(readlink "$link")" "$link"; done
  mv "$state/unpacked" "$sysroot"
  rm -r "$state"
}

# build_hash_printer DIRECTORY OPTION...
build_hash_printer() {
  echo "Building $1"
  cmake --preset release --log-level=WARNING -B "$@" >/dev/null
  cmake --build "$1" --target print_hashes -- --quiet -k 0
}

if [ ! -f "$sysroot/usr/include/astcenc.h" ]; then
  rm -rf "$sysroot"
  unpack_arm64 glslang-{dev,tools} libastcenc-dev libeigen3-dev libhwy-dev libstb-dev libtbb-dev \
    libxxhash-dev llvm-22-dev spirv-{headers,tools}
fi
# Debian has no libstdc++ 16 for arm64.
if [ ! -d "$work/gcc" ]; then
  micromamba create -qy -p "$work/gcc" -c conda-forge --platform linux-aarch64 \
    {libgcc-devel_linux-aarch64,libstdcxx-devel_linux-aarch64,libgcc,libstdcxx}=16
fi

least=(-DTEXKILN_FILES=OFF -DTEXKILN_OPENGL=OFF)
build_hash_printer build/release
build_hash_printer "$work/clang" "${least[@]}" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
build_hash_printer "$work/aarch64" "${least[@]}" --toolchain "$PWD/tests/machines/aarch64.cmake"

build/release/print_hashes | tee "$work/gcc.txt"
"$work/clang/print_hashes" >"$work/clang.txt"
qemu-aarch64 -L "$sysroot" -E LD_LIBRARY_PATH="$work/gcc/lib" \
  "$work/aarch64/print_hashes" >"$work/aarch64.txt"

diff --unified=0 --from-file "$work"/{gcc,clang,aarch64}.txt
echo "Passed: all three builds give these $(wc -l <"$work/gcc.txt") hashes."
