"""Requests, with their retries and idempotency keys."""

import ipaddress
import json
import logging
import random
import time
import uuid
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import quote

import httpx

from ._types import ErrorCode

log = logging.getLogger("countersign")

# Countersign answers 429 and 503. The others come from a proxy in front of it.
RETRIED_STATUSES = (429, 502, 503, 504)
TEMPORARY_CODES = ("unavailable", "too_many_requests")
# The server keeps a key that starts with this only for a day.
GENERATED_KEY = "countersign-auto-"
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 10.0
CONNECT_TIMEOUT = 10.0
READ_TIMEOUT = 30.0
# How long the server is asked to hold a request: short enough for a proxy's usual timeout of a minute.
LONG_POLL = 30.0
# A claim or a dry run may run a test suite.
CHECKS_TIMEOUT = 3600.0


class CountersignError(Exception):
    """A refusal or, with the code "unavailable", a server that stayed away."""

    def __init__(
        self,
        code: ErrorCode,
        detail: str,
        status: int | None = None,
        idempotency_key: str | None = None,
        retry_after: float = 0,
    ) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.status = status
        """None if there was no response."""
        self.idempotency_key = idempotency_key
        """Repeat the call with this key, and it counts once."""
        self.retry_after = retry_after
        """The seconds that the response asked to wait."""

    def __str__(self) -> str:
        return f"{self.detail} [{self.code}]"


class Transport:
    def __init__(self, url: str, token: str, retry_for: float, http: httpx.Client) -> None:
        self._url = url.rstrip("/")
        self._token = token
        self._retry_for = retry_for
        self._http = http

    def send(
        self,
        method: str,
        path: str,
        fields: Mapping[str, object] | None = None,
        *,
        idempotency_key: str | None = None,
        wait: float = 0,
        retry: bool = True,
    ) -> Any:
        """`fields` are the query of a GET, or else the body. `wait` is how long the server may work on the request."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        key = (idempotency_key or f"{GENERATED_KEY}{uuid.uuid4()}") if method == "POST" else None
        if key:
            headers["Idempotency-Key"] = key
        request = self._http.build_request(
            method,
            self._url + path,
            headers=headers,
            params=without_none(fields or {}) if method == "GET" else None,
            # Escaped to ASCII, since a program's output may hold half of a surrogate pair, which UTF-8 cannot encode.
            content=None if method == "GET" or fields is None else json.dumps(fields),
            timeout=httpx.Timeout(READ_TIMEOUT + wait, connect=CONNECT_TIMEOUT),
        )

        give_up_at: float | None = None
        backoff = FIRST_PAUSE
        while True:
            try:
                return self._send_once(request, key)
            except CountersignError as error:
                give_up_at = give_up_at or time.monotonic() + self._retry_for
                pause = max(error.retry_after, backoff * random.uniform(0.5, 1))
                is_temporary = error.code in TEMPORARY_CODES and error.status in (None, *RETRIED_STATUSES)
                if not (retry and is_temporary) or time.monotonic() + pause > give_up_at:
                    raise
                log.warning("%s Trying again in %.1f s.", error.detail, pause)
            time.sleep(pause)
            backoff = min(2 * backoff, LONGEST_PAUSE)

    def _send_once(self, request: httpx.Request, key: str | None) -> Any:
        try:
            response = self._http.send(request)
        except httpx.LocalProtocolError:
            # The cause is left out, since it quotes the header.
            raise CountersignError("invalid", "The token or the idempotency key cannot be sent in a header.") from None
        except httpx.TransportError as error:
            detail = f"Cannot reach Countersign at {self._url}: {str(error) or type(error).__name__}."
            raise CountersignError("unavailable", detail, idempotency_key=key) from error

        status, media_type = response.status_code, response.headers.get("content-type", "")
        if status == 204:
            return None
        if response.is_success and media_type.startswith("application/json"):
            return response.json()
        retry_after = _seconds_in(response.headers.get("retry-after", ""))
        if media_type.startswith("application/problem+json") and "code" in (problem := response.json()):
            raise CountersignError(problem["code"], problem["detail"], status, key, retry_after)
        detail = f"{self._url} answered {status}, which is not a Countersign response."
        raise CountersignError("unavailable", detail, status, key, retry_after)


def http_client_for(url: str) -> httpx.Client:
    """A server on this machine is reached directly, or the proxy in HTTP_PROXY would get the token."""
    # With a transport of its own, a client reads no proxy from the environment.
    return httpx.Client(transport=httpx.HTTPTransport()) if _is_loopback(httpx.URL(url).host) else httpx.Client()


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def without_none(fields: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def task_path(task_id: str | int, action: str = "") -> str:
    # A URL cannot hold these as a segment, so the request would go to another route.
    if task_id in ("", ".", ".."):
        raise CountersignError("not_found", f'There is no task "{task_id}".')
    return f"/v1/tasks/{quote(str(task_id), safe='')}{action and '/' + action}"


def _seconds_in(retry_after: str) -> float:
    """The header is a number of seconds or a date. 0 if it is neither."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else 0
