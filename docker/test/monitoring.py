"""Checks the dashboard and the alerts against real servers and a real Prometheus."""

import json
import re
from functools import partial
from typing import Any
from urllib.parse import urlencode

from containers import DOCKER, Compose, fetch, metrics, require, run, wait_until

# Labels, ranges, groupings, operators and the names of functions: what is left of a query is metrics and numbers.
NOT_METRICS = re.compile(r"\{[^}]*\}|\[[^]]*\]|\w+ by \([^)]*\)|\b(?:and|or|unless)\b|\w+\(")


def names_in(query: str) -> set[str]:
    return set(re.findall(r"\b[a-zA-Z_]\w*", NOT_METRICS.sub(" ", query)))


def ask(address: str, path: str) -> Any:
    return json.loads(run(*fetch(f"{address}/api/v1/{path}")))["data"]


def values(address: str, query: str) -> list[str]:
    query = query.replace("$job", "ergo").replace("$__rate_interval", "1m")
    return [series["value"][1] for series in ask(address, f"query?{urlencode({'query': query})}")["result"]]


def check_monitoring(compose: Compose) -> None:
    address, replicas = compose.address("prometheus", 9090), compose.containers("ergo")
    wait_until("Prometheus scrapes every replica", lambda: values(address, "sum(up)") == [str(len(replicas))])
    dashboard = json.loads((DOCKER / "monitoring/dashboard.json").read_text())
    panels = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    variables = [re.findall(r"\((.*),", it["query"])[0] for it in dashboard["templating"]["list"] if "refresh" in it]
    alerts = [rule["query"] for group in ask(address, "rules")["groups"] for rule in group["rules"]]
    require(panels and alerts, "there are no queries to check")

    # Prometheus makes `up` itself.
    reported = {series.partition("{")[0] for series in metrics(replicas[0])} | {"up"}
    for query in panels + variables + alerts:
        names = names_in(query)
        require(names and names <= reported, f"no server reports {names - reported}, in {query}")
    print(f"ok: {len(panels)} dashboard queries and {len(alerts)} alerts name only metrics that a server reports")
    for query in panels:
        wait_until(f"Prometheus has data for {query}", partial(values, address, query))
    print("ok: Prometheus has data for every panel")
