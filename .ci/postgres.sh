#!/usr/bin/env bash
# Runs the tests that need PostgreSQL, PgBouncer or nginx, against servers of their own on loopback.
# Usage: .ci/postgres.sh [PART OF A TEST'S NAME]...
set -euo pipefail
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/tools.sh"
cd "$ROOT"

compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need_debian postgresql
need_debian pgbouncer nginx-light
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
folder=$(mktemp -d)
# Neither PostgreSQL nor PgBouncer will run as root.
as_owner() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}
clean_up() {
  [ ! -e "$folder/pooler.pid" ] || kill "$(cat "$folder/pooler.pid")"
  for running in "$folder"/*/postmaster.pid; do as_owner "$bin/pg_ctl" -s -D "${running%/*}" -m immediate stop; done
  rm -rf "$folder"
}
trap clean_up EXIT

# issue NAME COMMON_NAME [OPTION]...
issue() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
    -subj "/CN=$2" -keyout "$folder/$1.key" -out "$folder/$1.pem" "${@:3}" 2>/dev/null
}
signed=(-CA "$folder/ca.pem" -CAkey "$folder/ca.key" -addext basicConstraints=CA:FALSE)
issue ca ca
issue db db "${signed[@]}" -addext subjectAltName=IP:127.0.0.1
issue client needs_certificate "${signed[@]}"
# As PostgreSQL's manual makes one: its own authority, with only a common name.
issue self localhost
[ "$(id -u)" != 0 ] || chown -R postgres "$folder"
# Below the range from which the system picks, so that no connection takes one before its server does.
read -r main standby read_only self_signed pooler nginx < <(python3 -c 'import random, socket
def is_free(port):
    with socket.socket() as it: return it.connect_ex(("127.0.0.1", port)) != 0
print(*[port for port in random.sample(range(20000, 30000), 20) if is_free(port)][:6])')

# start NAME PORT CERTIFICATE
start() {
  as_owner "$bin/pg_ctl" -s -w -D "$folder/$1" -l "$folder/$1.log" start -o "-h 127.0.0.1 -p $2 -k $folder -c max_connections=300 \
    -c ssl=on -c ssl_cert_file=$folder/$3.pem -c ssl_key_file=$folder/$3.key -c ssl_ca_file=$folder/ca.pem"
}
# copy NAME [OPTION]...
copy() { as_owner "$bin/pg_basebackup" -h 127.0.0.1 -p "$main" -U ergo --no-sync -c fast -D "$folder/$1" "${@:2}"; }

as_owner "$bin/initdb" --no-sync -D "$folder/main" -U ergo -A trust -E UTF8 >/dev/null
cat >"$folder/main/pg_hba.conf" <<'END'
hostnossl all needs_tls all reject
hostssl all refuses_tls all reject
hostssl all needs_certificate all cert
host all all all trust
host replication all all trust
END
start main "$main" db
"$bin/psql" -q -h 127.0.0.1 -p "$main" -U ergo postgres \
  -c 'CREATE USER needs_tls SUPERUSER; CREATE USER refuses_tls SUPERUSER; CREATE USER needs_certificate SUPERUSER'
copy standby --write-recovery-conf
start standby "$standby" db
copy read-only --write-recovery-conf
start read-only "$read_only" db
copy self-signed
start self-signed "$self_signed" self

cat >"$folder/pooler.ini" <<END
[databases]
postgres = host=127.0.0.1 port=$main user=ergo
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $pooler
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
pidfile = $folder/pooler.pid
logfile = $folder/pooler.log
END
as_owner /usr/sbin/pgbouncer -q -d "$folder/pooler.ini"

[ $# -gt 0 ] || set -- postgres nginx
TEST_DATABASE_URL=postgres://ergo@127.0.0.1:$main/postgres TEST_DATABASE_CA=$folder/ca.pem TEST_STANDBY=127.0.0.1:$standby \
  TEST_READ_ONLY=127.0.0.1:$read_only TEST_SELF_SIGNED=127.0.0.1:$self_signed TEST_POOLER=127.0.0.1:$pooler \
  TEST_NGINX=127.0.0.1:$nginx cargo test --workspace --lib --test server -- --ignored "$@"
