#!/usr/bin/env bash
# Uses texkiln from outside the checkout: installed, from the .deb, and fetched from git. Run it after the release
# build. The fetch is of HEAD, so commit first. Nothing is installed on the machine.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
release=$root/build/release
"$root/tools/install-packages.sh" dpkg-dev file git mandoc shellcheck
cmake --build "$release" --target texkiln_shared texkiln_manual

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/examples" .
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=Release

fail_test() { echo "FAILED: $1" >&2 && exit 1; }
run_quietly() { "$@" >log 2>&1 || { cat log >&2 && fail_test "$*"; }; }
# expect_failure STATUS WORDS COMMAND...
expect_failure() {
  local status=0
  "${@:3}" 2>log || status=$?
  if [ "$status" != "$1" ] || ! grep -q "$2" log; then fail_test "${*:3} gave status $status: $(cat log)"; fi
}

# Each of these writes PNG and EXR, or a shader's PNG, into the directory that is named last.
bake_with_command() { "$1" bake examples/pot/pot.gltf --map basecolor,position --size 512 -o "$2"; }
bake_with_library() { "$1" examples/pot/pot.gltf "$2"; }
bake_with_shader() { "$1" bake examples/pot/pot.gltf --shader examples/marble.frag --size 256 -o "$2"; }
bake_from_stl() { "$1" bake triangle.stl --unwrap --map position --size 64 -o "$2"; }
# expect_same_files EXPECTED HOW PROGRAM
expect_same_files() {
  rm -rf baked
  run_quietly "${@:2}" baked
  diff -r "$1" baked || fail_test "$3 wrote other files than the command in the build tree"
}
run_quietly bake_with_command "$release/texkiln" plain
run_quietly bake_with_shader "$release/texkiln" shaded
printf '%s\n' solid facet outer 'vertex '{'0 0 0','1 0 0','0 1 0'} endloop endfacet endsolid >triangle.stl
# Only the codecs module reads this texture.
printf '%s\n' 'mtllib textured.mtl' 'usemtl a' 'v '{'0 0 0','1 0 0','0 1 0'} 'vt '{'0 0','1 0','0 1'} 'f 1/1 2/2 3/3' >textured.obj
printf '%s\n' 'newmtl a' 'map_Kd texel.ppm' >textured.mtl
printf '%s\n' P3 '1 1' 255 '10 20 30' >texel.ppm
bake_from_ppm() { "$1" bake textured.obj --map basecolor --size 64 -o "$2"; }
run_quietly bake_from_ppm "$release/texkiln" decoded
run_quietly bake_from_stl "$release/texkiln" imported
[ "$(file --brief --mime-type plain/* | sort -u | xargs)" = "image/png image/x-exr" ] || fail_test "expected PNG and EXR"

# The test of the example must pass, and fail once it verifies another map than it renders.
check_verify_function() {
  run_quietly cmake --fresh -S examples/verify -B suite -DCMAKE_PREFIX_PATH="$work/$1"
  run_quietly ctest --test-dir suite --no-tests=error
  sed -i '/"verify"/s/"world-normal"/"position"/' suite/CTestTestfile.cmake
  if ctest --test-dir suite >log 2>&1; then fail_test "texkiln_add_verify_test passed a wrong image"; fi
  grep -q 'pot_normals (Failed)' log || fail_test "the verify test did not run: $(cat log)"
}

check_prefix() {
  run_quietly cmake --fresh -S examples/library -B user -DCMAKE_PREFIX_PATH="$work/$1"
  run_quietly cmake --build user
  expect_same_files plain bake_with_command "$1/bin/texkiln"
  expect_same_files shaded bake_with_shader "$1/bin/texkiln"
  expect_same_files imported bake_from_stl "$1/bin/texkiln"
  expect_same_files decoded bake_from_ppm "$1/bin/texkiln"
  expect_same_files plain bake_with_library user/bake_example
  run_quietly user/bake_example textured.obj baked
  check_verify_function "$1"
  if grep -rlF "$root" "$1"/lib*/ --include '*.cmake'; then fail_test "$1 refers to the checkout"; fi
  # Without its own module it must fail, and not borrow the build tree's.
  rm "$1/lib/texkiln/libtexkiln_codecs.so"
  expect_failure 3 libtexkiln_codecs.so bake_from_ppm "$1/bin/texkiln" refused
  expect_failure 1 libtexkiln_codecs.so user/bake_example textured.obj refused
  rm "$1/lib/texkiln/texkiln-assimp"
  expect_failure 3 texkiln-assimp bake_from_stl "$1/bin/texkiln" refused
}

echo "Installed, and then moved"
run_quietly cmake --install "$release" --prefix "$work/first"
mv first moved
check_prefix moved
for header in moved/include/texkiln/*.h; do echo "#include <texkiln/${header##*/}>"; done >headers.cpp
c++ -std=c++20 -Imoved/include -fsyntax-only -MD -MF headers.d headers.cpp
if grep -E '/(hwy|oneapi|tbb|epoxy|llvm[^/]*|nlohmann|OpenImageIO)/' headers.d; then
  fail_test "the headers need those of another project"
fi

echo "From the .deb"
run_quietly cpack --config "$release/CPackConfig.cmake" -B "$work/deb"
run_quietly apt-get install --simulate ./deb/texkiln_*.deb
for package in libllvm libopenimageio libtiff libassimp libpugixml libtbb; do
  dpkg-deb --field deb/texkiln_*.deb Depends | grep -q "$package" || fail_test "the .deb does not depend on $package"
done
dpkg-deb --extract deb/texkiln_*.deb unpacked
# GCC 16 replaces the system's libstdc++ or comes before it, so take that from Debian's package.
mkdir runtime
(cd runtime && apt-get download -qq libstdc++6 libgcc-s1 2>/dev/null && for deb in ./*.deb; do dpkg-deb --extract "$deb" .; done)
debian_libraries=$(find "$work/runtime" -name '*.so.[0-9]' -printf '%h:')
for binary in unpacked/usr/{bin/texkiln,lib/texkiln/*} "$(find unpacked -name libtexkiln.so)"; do
  LD_LIBRARY_PATH=${debian_libraries%:} ldd -r "$binary" >linked 2>&1
  grep -q "$work/runtime/.*libstdc++" linked || fail_test "$binary was not linked to Debian's libstdc++"
  if grep -E 'not found|undefined symbol' linked; then fail_test "$binary does not load on Debian 12"; fi
done
LD_LIBRARY_PATH=${debian_libraries%:} expect_same_files plain bake_with_command unpacked/usr/bin/texkiln
LD_LIBRARY_PATH=${debian_libraries%:} expect_same_files shaded bake_with_shader unpacked/usr/bin/texkiln
LD_LIBRARY_PATH=${debian_libraries%:} expect_same_files decoded bake_from_ppm unpacked/usr/bin/texkiln
check_prefix unpacked/usr

mandoc -T lint -W error unpacked/usr/share/man/man1/texkiln.1.gz
mandoc -T utf8 -O width=999 unpacked/usr/share/man/man1/texkiln.1.gz | sed 's/.\x08//g' >man.txt
completion=unpacked/usr/share/bash-completion/completions/texkiln
shellcheck "$completion"
# shellcheck disable=SC2016  # The inner shell expands these.
list_completions() {
  bash -c '. "$0"; COMP_WORDS=(texkiln "$@") COMP_CWORD=$#
    _texkiln texkiln "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' "$completion" "$@"
}
[ "$(list_completions ba)" = bake ] || fail_test "completing a command"
[ "$(list_completions bake --coverage c)" = "conservative center" ] || fail_test "completing a value"
[ "$(list_completions bake --map ao,cu)" = ao,curvature ] || fail_test "completing a list of maps"
for command in $("$release/texkiln" --help | grep -oP '^  \K[a-z]+'); do
  offered=" $(list_completions "$command" --) "
  for option in $("$release/texkiln" "$command" --help | grep -oP '^  (-.,)?\K--[a-z-]+'); do
    grep -qE -- "^ +(-., )?$option( |$)" man.txt || fail_test "the man page lacks $option"
    [[ $offered == *" $option "* ]] || fail_test "completion lacks $option of $command"
  done
done

echo "Fetched from git"
fetch=(cmake -S examples/library -DTEXKILN_URL="file://$root" -DTEXKILN_TAG="$(git -C "$root" rev-parse HEAD)"
  -DFETCHCONTENT_BASE_DIR="$work/fetched" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
  -D"$(grep '^TEXKILN_WERROR:' "$release/CMakeCache.txt")")
run_quietly "${fetch[@]}" -B parent
if grep -E '^(CPACK_|GTest_|BUILD_TESTING|CMAKE_INSTALL_LIBDIR)' parent/CMakeCache.txt; then
  fail_test "as a subproject, it looks for tests or sets up packaging"
fi
# Seen from here, the sources and the precompiled headers have the paths that the release build saw, so ccache has
# their objects.
parent=fetched/texkiln-src/build/release
mkdir -p "$parent"
rm -r fetched/texkiln-build
ln -s "$work/$parent" fetched/texkiln-build
# Of a compiler that it does not recognize, ccache reuses a precompiled header only if no modification time changed.
export CCACHE_BASEDIR=$work CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_COMPILERTYPE=gcc
run_quietly "${fetch[@]}" -DFETCHCONTENT_FULLY_DISCONNECTED=ON -B "$parent"
run_quietly cmake --build "$parent" --target bake_example
expect_same_files plain bake_with_library "$parent/bake_example"

echo "Without LLVM and OpenGL"
hidden=(-DCMAKE_DISABLE_FIND_PACKAGE_{LLVM,glslang,SPIRV-Tools-opt}"=ON")
run_quietly cmake -DTEXKILN_LLVM=OFF -DTEXKILN_OPENGL=OFF "${hidden[@]}" "$parent"
find "$parent" -name '*.gch' -delete  # ccache would take an old one for an input of the new one.
run_quietly cmake --build "$parent" --target texkiln
least=fetched/texkiln-build/texkiln
expect_same_files plain bake_with_command "$least"
if readelf --dynamic "$least" | grep epoxy; then fail_test "libepoxy is linked"; fi
expect_failure 3 "built without LLVM" bake_with_shader "$least" refused
expect_failure 3 TEXKILN_OPENGL "$least" devices
expect_failure 3 TEXKILN_OPENGL "$least" check examples/pot/pot.gltf --size 64
for command in bake view; do
  expect_failure 3 TEXKILN_OPENGL "$least" "$command" examples/pot/pot.gltf --size 64 --backend gl -o refused.png
done
echo "Passed: each way gives the files of the build tree's command."
