#!/usr/bin/env bash
# Lints, builds, installs and tests the C and C++ clients. Usage: test.sh SERVER_BINARY
set -euo pipefail

ergo=$(realpath "${1:?usage: test.sh SERVER_BINARY}")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
cd "$(dirname "$0")"
build=$ROOT/target/clients/cpp/build
released=$ROOT/target/released/clients/cpp
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
warnings="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

# Usage: build_project SOURCES BUILD [FLAG...]. Rust is unoptimised, and where its dependencies have been built already.
build_project() {
    cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING --no-warn-unused-cli -DCMAKE_PREFIX_PATH="$outside/prefix" \
        -DCMAKE_C_FLAGS="$warnings" -DCMAKE_CXX_FLAGS="$warnings -fno-exceptions" \
        -DERGO_CARGO_PROFILE=dev -DERGO_CARGO_TARGET_DIR="$ROOT/target" "${@:3}" >/dev/null
    CARGO_TERM_QUIET=true cmake --build "$2" --parallel "$jobs" | sed '/^\[[0-9]*\/[0-9]*\] /d'
}

# Usage: check_example PROGRAM [ADDRESS]
check_example() { timeout 60 "$@" | diff -u tests/guard.expected -; }

install_packages() {
    need_debian g++ cmake ninja-build clang-format clang-tidy python3 openssl valgrind
    need_release
}

build_clients() {
    # A build folder remembers its source folder, and so cannot follow a checkout that has moved.
    grep -qsxF "ergo_SOURCE_DIR:STATIC=$PWD" "$build/CMakeCache.txt" || rm -rf "$build"
    build_project . "$build" -DERGO_BUILD_TESTS=ON -DERGO_INSPECTOR=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
}

lint() {
    find . ../c \( -name '*.c' -o -name '*.cpp' -o -name '*.h' \) ! -name ergo.h -print0 |
        xargs -0 clang-format --style=file:.clang-format --dry-run --Werror
    # clang-tidy borrows a neighbour's flags for the example, which is not part of this build.
    {
        find . -name '*.cpp' -print0 | xargs -0 -n 1 -P "$jobs" clang-tidy --quiet -p "$build"
        clang-tidy --quiet --config-file=.clang-tidy ../c/tests/*.c ../c/examples/*/*.c -- -std=c11 -I ../c/include
    } 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'
}

compile_snippets() {
    snippets "$ROOT/docs/engines.md" cpp "$outside/snippets" cpp
    # shellcheck disable=SC2086
    g++ -std=c++17 -fsyntax-only -fno-exceptions $warnings -I include -include tests/unreal_stand_in.h "$outside"/snippets/*.cpp
}

check_for_leaks() {
    local valgrind=(timeout 300 valgrind -q --error-exitcode=1 --leak-check=full --show-leak-kinds="definite,indirect"
        --errors-for-leak-kinds="definite,indirect" "$build/c/abi_test")
    "${valgrind[@]}"
    "${valgrind[@]}" "$address"
}

run_installed_examples() {
    cmake --install "$build" --prefix "$outside/prefix" >/dev/null
    for language in c cpp; do
        cp -r "../$language/examples/guard" "$outside/$language"
        build_project "$outside/$language" "$outside/$language/build"
        check_example "$outside/$language/build/guard"
        check_example "$outside/$language/build/guard" "$address"
    done
}

run_released_programs() {
    cp -r "$released/examples/guard" "$outside/released"
    cat >>"$outside/released/CMakeLists.txt" <<END
add_executable(client_test "$released/tests/client_test.cpp")
target_link_libraries(client_test PRIVATE ergo::client)
END
    build_project "$outside/released" "$outside/released/build"
    check_example "$outside/released/build/guard" "$address"
    timeout 120 "$outside/released/build/client_test" "$ergo"
}

run_examples_from_git() {
    snapshot "$outside/repository"
    mkdir "$outside/fetching"
    cat >"$outside/fetching/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C CXX)
include(FetchContent)
FetchContent_Declare(ergo GIT_REPOSITORY "file://$outside/repository" GIT_TAG HEAD SOURCE_SUBDIR clients/cpp)
FetchContent_MakeAvailable(ergo)
add_executable(in_c "$outside/c/guard.c")
target_link_libraries(in_c PRIVATE ergo::c)
add_executable(in_cpp "$outside/cpp/guard.cpp")
target_link_libraries(in_cpp PRIVATE ergo::client)
END
    build_project "$outside/fetching" "$outside/fetching/build"
    for program in in_c in_cpp; do
        check_example "$outside/fetching/build/$program"
        check_example "$outside/fetching/build/$program" "$address"
    done
}

run_tests() {
    timeout 120 "$build/client_test" "$ergo"
    python3 -B ../conformance/run.py --ergo "$ergo" -- "$build/conformance"
}

# The server exits when this script does, since that closes its input.
coproc server { exec "$ergo" serve --in-memory --listen 127.0.0.1:0 --http 127.0.0.1:0 --until-stdin-ends --set log=error; }
read -r _ address <&"${server[0]}"

for step in install_packages build_clients lint compile_snippets check_for_leaks run_tests run_installed_examples \
    run_released_programs run_examples_from_git; do
    "$step"
    echo "ok    $step (at $SECONDS s)"
done
