#!/usr/bin/env bash
# Builds, lints, tests and packs the C# client. Usage: test.sh ERGO_BINARY
# Needs cargo, git, python3, openssl, strip, and micromamba to install the .NET SDK and Mono under target/.
set -euo pipefail

ergo=$(realpath "${1:?usage: test.sh ERGO_BINARY}")
here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
# shellcheck source=.ci/tools.sh
source "$root/.ci/tools.sh"
work=$root/target/clients/csharp
built=$work/artifacts/bin
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

export DOTNET_ROOT=$work/dotnet/lib/dotnet DOTNET_CLI_HOME=$work/home NUGET_PACKAGES=$outside/packages
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
export DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
# No build server outlives this script.
export MSBUILDDISABLENODEREUSE=1 DOTNET_CLI_USE_MSBUILD_SERVER=0 UseSharedCompilation=false
export PATH=$DOTNET_ROOT:$PATH

step() { echo "csharp: $1 (at $SECONDS s)"; }

# Unity ignores a package's file that has no .meta, and does not look at names like .this or this~.
check_unity_layout() {
  local seen
  seen=$(find "$here" -mindepth 1 \( -name '.*' -o -name '*~' \) -prune -o -print)
  diff <(grep -v '\.meta$' <<<"$seen" | sort) <(sed -n 's/\.meta$//p' <<<"$seen" | sort)
  diff /dev/null <(grep -E '\.(cs|dll)$' <<<"$seen" | grep -vF "$here/Runtime/")
  diff /dev/null <(grep -rh --include='*.meta' '^guid:' "$here" | sort | uniq -d)
  python3 -m json.tool "$here/Runtime/Ergo.Client.asmdef" >/dev/null
}

# Usage: run_example NAME ADDRESS. It is the example that was built in $outside/NAME.
run_example() {
  timeout 60 dotnet "$outside/$1/out/Guard.dll" "$2" | diff "$outside/$1/expected.txt" -
}

# Usage: run_with_server NAME PREFIX SERVER_ARGUMENT...
run_with_server() {
  local name=$1 prefix=$2 line
  shift 2
  coproc server { exec "$ergo" serve --in-memory --listen 127.0.0.1:0 --http 127.0.0.1:0 --until-stdin-ends --set log=error "$@"; }
  local id=$! input=${server[1]}
  read -r line <&"${server[0]}"
  run_example "$name" "$prefix:${line##*:}"
  exec {input}>&-
  wait "$id"
}

# Usage: build_example NAME FOLDER ITEM. Builds that folder's example in $outside/NAME, with this item for its client.
build_example() {
  mkdir "$outside/$1"
  cp "$2/Program.cs" "$2/expected.txt" "$here/DotNet~/NuGet.config" "$outside/$1"
  sed "s|<ProjectReference .*|$3|" "$2/Guard.csproj" >"$outside/$1/Guard.csproj"
  dotnet build "$outside/$1" --source "$outside/feed" -v quiet -warnaserror -o "$outside/$1/out"
}

if [ ! -x "$DOTNET_ROOT/dotnet" ]; then
  step "installing the .NET SDK"
  micromamba create -q -y -p "$work/dotnet" --override-channels -c conda-forge dotnet-sdk=8
fi

step "building"
check_unity_layout
cd "$here/DotNet~"
snippets "$root/docs/engines.md" csharp "$outside/snippets" cs
dotnet build Ergo.sln -c Release -v quiet -m:1 -warnaserror -p:Snippets="$outside/snippets"

step "checking the format"
dotnet format Ergo.sln --verify-no-changes --no-restore

step "building the native library"
(cd "$root" && cargo build -q -p ergo-c --features inspector)
# Packing its symbols would take longer than all of the examples.
native=$outside/native
mkdir "$native"
strip -o "$native/libergo_c.so" "$root/target/debug/libergo_c.so"

step "testing"
(cd "$root" && cargo run -q -p ergo-client --example prost_vectors) >"$work/vectors.txt"
LD_LIBRARY_PATH=$native dotnet "$built/Tests/release/Tests.dll" "$ergo" "$work/vectors.txt"

step "running the example from the NuGet package"
dotnet pack Ergo.Client -c Release --no-build -v quiet -warnaserror -o "$outside/feed" -p:ErgoNativeLibrary="$native/libergo_c.so"
# The package has the Unity package's version, or this restore fails.
version=$(python3 -c 'import json; print(json.load(open("../package.json"))["version"])')
package="<PackageReference Include=\"Ergo.Client\" Version=\"[$version]\" />"
cd "$outside"
build_example packed "$here/DotNet~/Guard" "$package"
run_example packed in-process
run_with_server packed 127.0.0.1
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
  -subj /CN=localhost -addext subjectAltName=DNS:localhost -days 2 2>/dev/null
SSL_CERT_FILE=$PWD/cert.pem run_with_server packed https://localhost --set tls_cert=cert.pem --set tls_key=key.pem

step "running the released example"
need_release
build_example released "$root/target/released/clients/csharp/DotNet~/Guard" "$package"
run_with_server released 127.0.0.1

step "running the example from a git URL"
# Unity takes the committed folder, and compiles its sources itself. It gets no native library.
snapshot "$outside/repository"
git clone -q --depth 1 "file://$outside/repository" clone
build_example cloned clone/clients/csharp/DotNet~/Guard "<Compile Include=\"$outside/clone/clients/csharp/Runtime/**/*.cs\" />"
run_with_server cloned 127.0.0.1
LD_LIBRARY_PATH=$native run_example cloned in-process
complaint=$(ulimit -c 0; dotnet cloned/out/Guard.dll in-process 2>&1 || true)
grep -q 'ErgoException: running in-process needs the native library ergo_c' <<<"$complaint"

step "running the shared traces"
LD_LIBRARY_PATH=$native python3 -B "$root/clients/conformance/run.py" --ergo "$ergo" -- "$DOTNET_ROOT/dotnet" "$built/Conformance/release_net8.0/Conformance.dll"

step "running them on Mono"
need_conda mono mono=6.12
LD_LIBRARY_PATH=$native python3 -B "$root/clients/conformance/run.py" --ergo "$ergo" -- "$TOOLS/mono/bin/mono" "$built/Conformance/release_netstandard2.1/Conformance.dll"
step "done"
