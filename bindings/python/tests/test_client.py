"""What only the client does, and that the package keeps to the server's own description."""

import json
import socket
import typing
from pathlib import Path

import pytest
from conftest import run, serving

import ibid
from ibid._client import ROUTES

SCHEMAS = {"Found": "Results", "MarkedHit": "Hit", "Shown": "Cited", "Chats": "ChatList", "Memories": "MemoryList"}
# The page asks for these, and the client never does.
FOR_THE_PAGE = {"blocks"}


def test_routes_and_fields_are_those_of_the_openapi_document(home: Path) -> None:
    document = json.loads(run(home, "serve", "--openapi"))
    for name, route in ROUTES.items():
        method, path = route.split()
        assert document["paths"][path][method.lower()]["operationId"] == name
    compared = 0
    for name, schema in document["components"]["schemas"].items():
        if isinstance(record := getattr(ibid.types, SCHEMAS.get(name, name), None), type) and "properties" in schema:
            declared = typing.get_type_hints(record).keys()
            fields = {field.replace("-", "_") for field in schema["properties"]} - FOR_THE_PAGE
            optional = fields - {field.replace("-", "_") for field in schema.get("required", ())}
            assert fields <= declared and all(hasattr(record, field) for field in optional), name
            compared += 1
    assert compared >= 25


def test_a_token_reaches_only_what_it_may(home: Path) -> None:
    token = run(home, "token", "create", "--read-only")
    with serving(home) as url:
        reader = ibid.Client(url + "/", token)
        assert reader.status().messages == 0 and token.strip() not in repr(reader)
        with pytest.raises(ibid.AccessError, match="read-only"):
            reader.remember("I am vegetarian")
        with pytest.raises(ibid.AccessError):
            ibid.Client(url, "unknown").status()


def test_a_service_token_acts_for_the_user_that_it_names(home: Path) -> None:
    token = run(home, "token", "create", "--service")
    for user in ("민수 Kim", "bob"):
        with ibid.Ibid(home, user=user) as store:
            store.set_instructions(f"Call me {user}.")
    with serving(home) as url:
        assert [one.text for one in ibid.Client(url, token, user="민수 Kim").instructions()] == ["Call me 민수 Kim."]
        with pytest.raises(ibid.InvalidError, match="Ibid-User"):
            ibid.Client(url, token).status()
        with pytest.raises(ibid.NotFoundError):
            ibid.Client(url, token, user="nobody").status()


def test_a_body_that_is_too_large_is_refused_with_the_reason(home: Path) -> None:
    token = run(home, "token", "create")
    with serving(home) as url, pytest.raises(ibid.InvalidError, match="MiB"):
        ibid.Client(url, token).add("barrel " * 3_000_000)


def test_a_silent_server_and_a_wrong_address_are_explained() -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ibid.UnavailableError, match="ibid serve"):
        ibid.Client(f"http://127.0.0.1:{silent.getsockname()[1]}", "token", timeout=0.1).status()
    for url, token in [("127.0.0.1:4243", "token"), ("http://127.0.0.1:port", "token"), ("http://127.0.0.1", "a\nb")]:
        with pytest.raises(ibid.InvalidError):
            ibid.Client(url, token)
