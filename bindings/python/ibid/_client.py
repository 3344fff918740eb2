"""A store behind `ibid serve`."""

import http.client
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from string import Formatter
from typing import Any, BinaryIO
from urllib.parse import quote, urlencode, urlsplit

from ._calls import draft_for
from ._record import encoded
from ._store import Store
from .errors import InvalidError, UnavailableError, error_for

# Each call's method and path. An argument that the path does not name goes in the body, or for GET in the query.
ROUTES = {
    "add_messages": "POST /v1/messages",
    "search": "POST /v1/search",
    "recall": "POST /v1/recall",
    "feedback": "POST /v1/feedback",
    "import": "POST /v1/import",
    "embed": "POST /v1/embed",
    "open_citation": "GET /v1/citations/{cite}",
    "list_chats": "GET /v1/chats",
    "read_chat": "GET /v1/chats/{chat_id}",
    "change_chat": "PATCH /v1/chats/{chat_id}",
    "list_memories": "GET /v1/memories",
    "remember": "POST /v1/memories",
    "read_memory": "GET /v1/memories/{id}",
    "change_memory": "PATCH /v1/memories/{id}",
    "forget_memory": "DELETE /v1/memories/{id}",
    "memory_history": "GET /v1/memories/{id}/history",
    "restore_memory": "POST /v1/memories/{id}/restore",
    "accept": "POST /v1/memories/{id}/accept",
    "dismiss": "POST /v1/memories/{id}/dismiss",
    "instructions": "GET /v1/instructions",
    "set_instructions": "PUT /v1/instructions",
    "list_hidden": "GET /v1/hidden",
    "unhide": "DELETE /v1/hidden/{cite}",
    "summary": "GET /v1/summary",
    "list_dreams": "GET /v1/dreams",
    "dream": "POST /v1/dreams",
    "undo_dream": "POST /v1/dreams/{id}/undo",
    "status": "GET /v1/status",
    "forget": "POST /v1/forget",
    "lift": "POST /v1/forget/lift",
    "settings": "GET /v1/settings",
    "configure": "PUT /v1/settings/{key}",
    "list_projects": "GET /v1/projects",
    "set_project": "PUT /v1/projects/{name}",
    "export_messages": "GET /v1/export/messages",
    "export_memories": "GET /v1/export/memories",
}
LARGEST_PAGE = 1000


class Client(Store):
    """The store that `token` opens on the server at `url`. A service token needs the `user` that it acts for.

    `timeout` is how many seconds the server may stay silent. The token goes to that address alone: no proxy is used,
    and no redirect is followed.
    """

    def __init__(self, url: str, token: str, *, user: str | None = None, timeout: float | None = 600) -> None:
        try:
            self._url = urlsplit(url)
            is_sound = self._url.scheme in ("http", "https") and self._url.hostname and self._url.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or self._url.username is not None:
            raise InvalidError("the address is not that of a server. Give one such as http://127.0.0.1:4243")
        token = (token or "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InvalidError("that is not a token. `ibid token create` makes one")
        self._headers = {"Authorization": f"Bearer {token}"}
        if user is not None:
            self._headers["Ibid-User"] = quote(user, safe="@")
        self._timeout = timeout

    def _send(self, call: str, arguments: dict[str, Any]) -> Any:
        match call:
            case "import":
                return self._import(Path(arguments.pop("path")), arguments.pop("embed"), arguments)
            case "embed":
                return self._embed()
            case "read_chat":
                return self._read_chat(arguments)
            case "change_chat":
                return self._json(call, arguments, {"source": arguments.pop("source", None)})
            case "export_messages":
                return self._download(call, arguments["path"])
            case "export_memories":
                if Path(arguments["path"]).suffix.lower() != ".zip":
                    raise InvalidError("a server exports memories as a zip. Give a path that ends in .zip")
                with draft_for(arguments["path"]) as draft:
                    return self._download(call, draft)
            case _:
                return self._json(call, arguments)

    def _import(self, path: Path, embeds: bool, options: dict[str, Any]) -> Any:
        try:
            file = path.open("rb")
        except OSError as error:
            raise InvalidError(f"{path}: {error.strerror}. A server takes one file, so zip a folder") from error
        with file:
            report = self._json("import", {}, {"name": path.name, **options}, file)
        try:
            report["pending"] = self._embed()["pending"] if embeds else report["pending"]
        except UnavailableError as error:
            report["warnings"].append(f"Nothing more was embedded, so search goes by keyword: {error}")
        return report

    def _embed(self) -> Any:
        embedded = 0
        while True:
            step = self._json("embed", {})
            embedded += step["embedded"]
            if not step["pending"]:
                return {**step, "embedded": embedded}
            # What it could not take is in another worker's hands.
            time.sleep(0 if step["embedded"] else 0.2)

    def _read_chat(self, arguments: dict[str, Any]) -> Any:
        messages: list[Any] = []
        while True:
            page = self._json("read_chat", {**arguments, "offset": len(messages), "limit": LARGEST_PAGE})
            messages += page["messages"]
            if len(messages) >= page["total"] or not page["messages"]:
                return {"messages": messages}

    def _download(self, call: str, path: Path) -> None:
        with path.open("wb") as file, self._request(call, {}, {}, None) as response:
            shutil.copyfileobj(response, file)
            if response.length:
                raise http.client.IncompleteRead(b"", response.length)

    def _json(
        self, call: str, arguments: dict[str, Any], query: Mapping[str, Any] | None = None, file: BinaryIO | None = None
    ) -> Any:
        with self._request(call, arguments, query or {}, file) as response:
            return self._parsed(response)

    def _parsed(self, response: http.client.HTTPResponse) -> Any:
        try:
            answer = json.loads(response.read())
            if response.status == 200:
                return answer
            error = error_for(answer["error"]["code"], answer["error"]["message"])
        except (ValueError, LookupError, TypeError):
            error = UnavailableError(f"{self._url.netloc} gave status {response.status}, and no answer of ibid's")
        raise error

    @contextmanager
    def _request(
        self, call: str, arguments: dict[str, Any], query: Mapping[str, Any], file: BinaryIO | None
    ) -> Iterator[http.client.HTTPResponse]:
        method, path = ROUTES[call].split()
        rest = json.loads(encoded(arguments))
        names = [name for _, name, _, _ in Formatter().parse(path) if name]
        path = path.format_map({name: quote(str(rest.pop(name, "")), safe="") for name in names})
        query = {**query, **(rest if method == "GET" else {}), "in": self._project}
        words = {key: one if isinstance(one, str) else encoded(one) for key, one in query.items() if one is not None}
        target = self._url.path.rstrip("/") + path + ("?" + urlencode(words) if words else "")
        headers, body = dict(self._headers), None if method == "GET" else encoded(rest).encode()
        headers["Content-Type"] = "application/octet-stream" if file else "application/json"
        if file:
            headers["Content-Length"] = str(os.fstat(file.fileno()).st_size)
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(kind(self._url.netloc, timeout=self._timeout, blocksize=1 << 16)) as connection:
                connection.connect()
                try:
                    connection.request(method, target, file or body, headers)
                except ConnectionError:
                    # A server that refuses a large body says why before it has read it.
                    pass
                with connection.getresponse() as response:
                    if response.status != 200:
                        self._parsed(response)
                    yield response
        except (OSError, http.client.HTTPException) as error:
            raise UnavailableError(f"{self._url.netloc}: {error}. Check that `ibid serve` runs there") from error

    def __repr__(self) -> str:
        return f"<Client of {self._url.geturl()}>"
