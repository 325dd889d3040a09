#!/usr/bin/env bash
# Compiles what `ergo generate` writes, in each language, and then with a misspelt name. Usage: test.sh PATH_TO_ERGO
# It runs after the C# client's tests, whose .NET SDK it borrows.
set -euo pipefail

ergo=$(realpath "${1:?usage: test.sh PATH_TO_ERGO}")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../../.ci/tools.sh"
need_debian g++ python3
need_conda python-lint ruff mypy
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export DOTNET_ROOT=$ROOT/target/clients/csharp/dotnet/lib/dotnet DOTNET_CLI_HOME=$scratch DOTNET_NOLOGO=1
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 XDG_CACHE_HOME=$scratch
printf 'class|by|2 wild|target|say "h\xc3\xa9??/\\ \xf0\x9f\x90\x95\xe2\x80\xa8' >expected

generate() { "$ergo" generate "$1" "$ROOT/clients/constants/awkward.toml" "$ROOT/plans/characters" --output "$2"; }

# Usage: check PROGRAM BUILD RUN... The program names the argument `target`.
check() {
  "$2"
  "${@:3}" | cmp expected -
  sed -i 's/arget/argte/; s/ARGET/ARGTE/' "$1"
  if "$2" >said 2>&1; then echo "$1 compiles with a misspelt name" && exit 1; fi
  grep -qi targte said
  echo "ok    $1"
}

generate rust plans.rs
cat >main.rs <<'END'
mod plans;
use plans::class_plan::*;
fn main() {
    print!("{}", [NAME, fields::HIT_BY, values::MOOD_2_WILD, arguments::TARGET, actions::SAY_H_UE9_U1F415_U2028].join("|"));
}
END
build_rust() { rustc -D warnings main.rs; }
check main.rs build_rust ./main

generate c++ plans.h
cat >main.cpp <<'END'
#include <cerrno>
#include <iostream>
#include "plans.h"
using namespace class_plan;
int main() {
    std::cout << kName << '|' << fields::kHitBy << '|' << values::kMood2Wild << '|' << arguments::kTarget << '|'
              << actions::kSayHUe9U1f415U2028;
}
END
build_cpp() { g++ -std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Werror main.cpp; }
check main.cpp build_cpp ./a.out

generate python plans.py
cat >main.py <<'END'
from plans import ClassPlan as It
print(It.NAME, It.Fields.HIT_BY, It.Values.MOOD_2_WILD, It.Arguments.TARGET, It.Actions.SAY_H_UE9_U1F415_U2028, sep="|", end="")
END
# The cache goes by size and by whole seconds, so on a fast machine it would miss the misspelling.
build_python() { mypy --strict --cache-dir=/dev/null --no-error-summary main.py; }
check main.py build_python python3 -X utf8 main.py

generate csharp Plans.cs
cat >Main.cs <<'END'
using static ClassPlan;
var all = string.Join("|", Name, Fields.HitBy, Values.Mood2Wild, Arguments.Target, Actions.SayHUe9U1f415U2028);
System.Console.OpenStandardOutput().Write(System.Text.Encoding.UTF8.GetBytes(all));
END
cat >main.csproj <<'END'
<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <OutputType>Exe</OutputType><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
  <TreatWarningsAsErrors>true</TreatWarningsAsErrors><UseAppHost>false</UseAppHost><NuGetAudit>false</NuGetAudit>
</PropertyGroup></Project>
END
build_csharp() { "$DOTNET_ROOT/dotnet" build --disable-build-servers -v q -clp:NoSummary -o out main.csproj; }
check Main.cs build_csharp "$DOTNET_ROOT/dotnet" out/main.dll

generate gdscript plans.gd
cat >main.gd <<'END'
extends SceneTree
const It = preload("plans.gd").ClassPlan
func _initialize():
	var names = [It.NAME, It.Fields.HIT_BY, It.Values.MOOD_2_WILD, It.Arguments.TARGET, It.Actions.SAY_H_UE9_U1F415_U2028]
	printraw("|".join(names))
	quit()
END
godot() { XDG_DATA_HOME=$scratch timeout 120 "$ROOT/clients/godot/godot.sh" --headless --no-header --script main.gd "$@"; }
build_gdscript() { godot --check-only; }
check main.gd build_gdscript godot
