#!/usr/bin/env bash
# Builds the image, and tests it alone, in the Compose cluster through failures, and in the Helm chart.
# Usage: docker/test.sh [lint] [chart] [single] [cluster]    With none of these, it runs all.
# IMAGE names an image to test in place of building one. SOURCES names another tree to build.
# ALONE=1 says that nothing else is running, so that a needless failover fails the test.
set -euo pipefail
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../.ci/tools.sh"
HERE=$ROOT/docker
# shellcheck source=docker/test/stand-ins.sh
source "$HERE/test/stand-ins.sh"
# shellcheck source=docker/test/chart.sh
source "$HERE/test/chart.sh"

PARTS=${*:-lint chart single cluster}
for part in $PARTS; do
  [[ $part =~ ^(lint|chart|single|cluster)$ ]] || { echo "there is no part called $part" >&2; exit 2; }
done
WORK=$(mktemp -d)
RUN=ergo-test-$$-$RANDOM
LABEL=ergo-test=$RUN
PYTHON=$TOOLS/docker/bin/python

step() { printf '== docker: %s (at %d s)\n' "$1" "$SECONDS"; }
fail() { echo "FAILED: $1" >&2; exit 1; }
wanted() { [[ " $PARTS " == *" $1 "* ]]; }

clean_up() {
  local status=$? filter job
  set +e
  trap '' INT TERM
  for job in $(jobs -pr); do kill -KILL -- "-$job" "$job" 2>/dev/null; done
  wait 2>/dev/null
  for filter in "label=$LABEL" "label=com.docker.compose.project=$RUN"; do
    [ "$status" = 0 ] || docker ps -aq -f "$filter" | xargs -r -t -n 1 docker logs --tail 20
    docker ps -aq -f "$filter" | xargs -r docker rm -fv >/dev/null
    docker network ls -q -f "$filter" | xargs -r docker network rm >/dev/null
    docker volume ls -q -f "$filter" | xargs -r docker volume rm >/dev/null
  done
  docker image prune -af --filter "label=$LABEL" >/dev/null
  rm -rf "$WORK"
  step "ended with status $status"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# Waiting on a job, unlike running a command, lets a signal end the script at once.
# The job has a process group of its own, so that what it started ends with it.
patiently() { setsid "$@" & wait $!; }

install_tools() {
  need_debian shellcheck haproxy prometheus nftables curl openssl
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need_debian postgresql
  need_conda kubernetes kubernetes-helm kubernetes-server kubernetes-client etcd
  "$PYTHON" -m pip --version >/dev/null 2>&1 || python3 -m venv --clear "$TOOLS/docker"
  "$PYTHON" -m pip install -q --no-compile -r "$ROOT/clients/python/requirements-dev.txt" protobuf types-protobuf
  if ! docker compose version >/dev/null 2>&1; then
    need_conda compose docker-compose
    mkdir -p "$WORK/client/cli-plugins"
    ln -s "$TOOLS/compose/bin/docker-compose" "$WORK/client/cli-plugins"
    export DOCKER_CONFIG=$WORK/client
  fi
}

start_build() {
  need_debian gcc libc6-dev ca-certificates
  mkdir "$WORK/sources"
  tar -c -C "${SOURCES:-$ROOT}" --exclude=target --exclude=.git . | tar -x -C "$WORK/sources"
  cp "$ROOT/.dockerignore" "$WORK/sources"
  rust_stand_in "$RUN/rust" "$WORK/sources"
  BUILD=(docker build --force-rm --network none --build-arg "RUST_IMAGE=$RUN/rust" -f "$HERE/Dockerfile")
  "${BUILD[@]}" --label "$LABEL" -t "$RUN/ergo" "$WORK/sources" >"$WORK/build.log" 2>&1 &
  BUILDING=$!
}

finish_build() {
  wait "$BUILDING" || { tail -60 "$WORK/build.log"; fail "the image did not build"; }
  IMAGE=$RUN/ergo
  step "an edit to the sources leaves the dependencies built"
  local before
  before=$("${BUILD[@]}" -q --target dependencies "$WORK/sources" 2>/dev/null)
  echo '// An edit.' | tee -a "$WORK/sources/src/"{lib,added}.rs >/dev/null
  [ "$(timeout 30 "${BUILD[@]}" -q --target dependencies "$WORK/sources" 2>/dev/null)" = "$before" ] ||
    fail "an edit to the sources rebuilds the dependencies"
  # Nor may the real build compile one again.
  [ "$(grep -c 'Compiling.* tokio v' "$WORK/build.log")" = 1 ] || fail "the dependencies were not built exactly once"
}

lint() {
  (cd "$ROOT" && shellcheck -x docker/*.sh docker/test/*.sh)
  "$PYTHON" -m ruff check --no-cache "$HERE"
  "$PYTHON" -m ruff format --no-cache --check "$HERE"
  MYPYPATH=$PYTHONPATH "$PYTHON" -m mypy --strict --cache-dir "$TOOLS/docker/mypy" "$HERE/test"
  promtool check rules --lint-fatal "$HERE/monitoring/alerts.yml"
  promtool check config --syntax-only "$HERE/monitoring/prometheus.yml"
  promtool test rules "$HERE/test/alerts.test.yml"
}

# The games use the released client, which must go on working with every server, and needs no build.
need_release
export PYTHONPATH=$ROOT/target/released/clients/python/src PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
# The build takes most of the time, so all that does not need it goes on beside it.
if [ -z "${IMAGE:-}" ] && { wanted single || wanted cluster; }; then
  step "starting the build"
  start_build
fi
step "tools"
install_tools
if wanted lint; then
  step "linters and alert rules"
  lint
fi
if wanted chart; then
  step "the chart and the Agones example"
  check_chart
fi
if wanted cluster; then
  step "stand-ins"
  export HAPROXY_IMAGE=$RUN/haproxy POSTGRES_IMAGE=$RUN/postgres PROMETHEUS_IMAGE=$RUN/prometheus
  haproxy_stand_in "$HAPROXY_IMAGE"
  postgres_stand_in "$POSTGRES_IMAGE"
  prometheus_stand_in "$PROMETHEUS_IMAGE"
fi
if [ -n "${BUILDING:-}" ]; then
  step "waiting for the build"
  finish_build
fi

export ERGO_IMAGE=${IMAGE:-} COMPOSE_PROJECT_NAME=$RUN LABEL
if wanted chart && [ -n "$ERGO_IMAGE" ]; then
  step "the image, set up as each pod would be"
  patiently "$PYTHON" "$HERE/test/pods.py" "$WORK"/chart/*.pod.json
fi
if wanted single; then
  step "one server"
  patiently "$PYTHON" "$HERE/test/single.py"
fi
if wanted cluster; then
  step "the cluster"
  patiently "$PYTHON" "$HERE/test/cluster.py"
fi
