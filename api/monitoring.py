"""/health and /metrics, and the counting and logging of requests."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

from flask import Blueprint, Response, g, request
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from werkzeug.exceptions import ServiceUnavailable

from kg_pir import Generation, KgPirError, Store, holdings, newest_generation

from .replies import json_reply
from .request_log import RequestLog

# Seconds: from a query on an index to the default limit of an update.
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
# Seconds that a probe waits for a worker, which is less than Kubernetes by default waits for the probe.
PATIENCE = 0.8
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS")
_LIMITS = [f"{job}_{measure}" for job in ("query", "update", "page") for measure in ("seconds", "megabytes")]
_NO_ANSWER = (KgPirError, OSError, ValueError)


class _Probe:
    """Asks the store once for each generation. While the workers are busy, the answer before stands."""

    def __init__(self, store: Store, ask: Callable[[Store], Any]) -> None:
        self._store, self._ask, self._turn = store, ask, threading.Lock()
        self._pending: Future[None] | None = None
        self._last: tuple[Generation, Any] | None = None

    def _renew(self, generation: Generation, pending: Future[None]) -> None:
        try:
            self._last = generation, self._ask(self._store)
        except _NO_ANSWER:
            self._last = None
        finally:
            pending.set_result(None)

    def __call__(self) -> tuple[Generation, Any] | None:
        try:
            generation = newest_generation(self._store)
        except _NO_ANSWER:
            return None
        with self._turn:
            if not self._pending or (self._pending.done() and (self._last or [None])[0] != generation):
                self._pending = Future()
                threading.Thread(target=self._renew, args=[generation, self._pending], daemon=True).start()
            pending = self._pending
        with contextlib.suppress(TimeoutError):
            pending.result(PATIENCE)
        return self._last


class Monitor(Collector):
    def __init__(self, store: Store) -> None:
        self._store, self._log = store, RequestLog(store.settings.request_log)
        self._opened, self._counted = _Probe(store, lambda store: store.query("ASK {}")), _Probe(store, holdings)
        self._registry = registry = CollectorRegistry()
        self._requests = Counter("kg_pir_requests", "Requests", ["route", "method", "status"], registry=registry)
        self._seconds = Histogram(
            "kg_pir_request_seconds", "The time to answer a request", ["route"], buckets=BUCKETS, registry=registry
        )
        self._killed = Counter("kg_pir_workers_killed", "Workers lost to a request", ["cause"], registry=registry)
        for cause in (*_LIMITS, "crash"):
            self._killed.labels(cause)
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("kg_pir_replica", "1 on a read replica", int(bool(self._store.settings.replica_of)))
        yield CounterMetricFamily("kg_pir_log_lines_dropped", "Lines that the log had no room for", self._log.dropped)
        with contextlib.suppress(*_NO_ANSWER):
            newest = newest_generation(self._store)
            yield GaugeMetricFamily("kg_pir_generation", "The generation that queries see", newest.number)
            yield GaugeMetricFamily("kg_pir_generation_age_seconds", "Its age", time.time() - newest.published)
        for name, count in (counted[1] if (counted := self._counted()) else {}).items():
            yield GaugeMetricFamily(f"kg_pir_{name}", f"The {name} in the store", count)

    def record(self, route: str, method: str, status: int, seconds: float, error: BaseException | None = None) -> str:
        """`route` is one of the server's own patterns, and never a path that was asked for. Returns an id."""
        method, id_ = method if method in _METHODS else "other", secrets.token_hex(8)
        self._requests.labels(route, method, status).inc()
        self._seconds.labels(route).observe(seconds)
        facts = {"id": id_, "method": method, "route": route, "milliseconds": round(1000 * seconds, 2)}
        if isinstance(error, KgPirError) and (cause := error.killed):
            self._killed.labels(cause).inc()
            facts["killed"] = cause
        self._log.add(status, facts, error)
        return id_

    def routes(self) -> Blueprint:
        routes = Blueprint("monitoring", __name__)

        @routes.before_app_request
        def begin() -> None:
            g.started, g.route = time.perf_counter(), request.url_rule.rule if request.url_rule else "other"

        @routes.after_app_request
        def end(response: Response) -> Response:
            seconds = time.perf_counter() - g.started
            response.headers["X-Request-Id"] = self.record(
                g.route, request.method, response.status_code, seconds, g.get("error")
            )
            return response

        @routes.get("/health/live")
        def live() -> Response:
            return json_reply({"status": "live"})

        @routes.get("/health/ready")
        def ready() -> Response:
            if not (opened := self._opened()):
                raise ServiceUnavailable("no worker has opened the store's newest generation")
            role = "replica" if self._store.settings.replica_of else "writer"
            return json_reply({"status": "ready", "role": role, "generation": opened[0].number})

        @routes.get("/metrics")
        def metrics() -> Response:
            return Response(generate_latest(self._registry), content_type="text/plain; version=0.0.4; charset=utf-8")

        return routes
