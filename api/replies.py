"""The parameters and the replies of the JSON API."""

import re

import msgspec
from flask import Response, request
from werkzeug.exceptions import BadRequest


def json_reply(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def required(name: str) -> str:
    if not (value := request.args.get(name, "").strip()):
        raise BadRequest(f"the parameter {name} is needed")
    return value


def number(name: str, default: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", value := request.args.get(name, str(default))):
        raise BadRequest(f"the parameter {name} must be a whole number, 0 or more")
    return int(value)


def flag(name: str) -> bool:
    if (value := request.args.get(name, "false").lower()) not in ("true", "false", "1", "0"):
        raise BadRequest(f"the parameter {name} must be true or false")
    return value in ("true", "1")
