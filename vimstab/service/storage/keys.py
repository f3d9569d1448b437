"""Labs, API keys and sessions. A secret is 256 random bits, so one SHA-256 is hash enough."""

import base64
import hashlib
import re
import secrets
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from vimstab.errors import InputError
from vimstab.service.errors import NotFoundError
from vimstab.service.storage.database import Clock, Database, utc_now
from vimstab.service.storage.rows import KeyRow
from vimstab.service.storage.space import keep_spare_room
from vimstab.service.storage.tables import keys, labs, sessions

SESSION_SECONDS = 7 * 86400
_MOST_SESSIONS = 1000
_PREFIX = "vst_"


class Caller(NamedTuple):
    lab: str
    key_id: str
    read_only: bool


def create(database: Database, lab: str, read_only: bool = False) -> str:
    """A new key for the lab, which is made if it is new. Only the key's hash is kept."""
    if not re.fullmatch(r"\w[\w .-]{0,63}", lab):
        raise InputError("A lab's name is up to 64 letters, digits, spaces, dots and dashes.")
    key_id = secrets.token_hex(4)
    key = f"{_PREFIX}{key_id}_{secrets.token_hex(32)}"
    with database.write() as connection:
        if connection.scalar(select(labs.c.name).where(labs.c.name == lab)) is None:
            secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
            connection.execute(insert(labs).values(name=lab, webhook_secret=secret))
        connection.execute(
            insert(keys).values(
                id=key_id, lab=lab, sha256=_hash(key), read_only=read_only, created_at=utc_now()
            )
        )
    return key


def identify(database: Database, key: str) -> Caller | None:
    return _caller(database, keys.c.sha256 == _hash(key))


def open_session(database: Database, key_id: str) -> str:
    """A token to stand for the key. A cookie goes to every port of a host, so it holds no key."""
    token = secrets.token_hex(32)
    session = {"sha256": _hash(token), "key_id": key_id, "expires": Clock() + SESSION_SECONDS}
    newest = select(sessions.c.sha256).where(sessions.c.key_id == key_id)
    newest = newest.order_by(sessions.c.expires.desc()).limit(_MOST_SESSIONS).correlate(None)
    surplus = (sessions.c.key_id == key_id) & sessions.c.sha256.not_in(newest)
    # Whoever comes to make room on a full disk must be able to sign in.
    keep_spare_room(database)
    with database.write() as connection:
        connection.execute(insert(sessions).values(session))
        connection.execute(delete(sessions).where(surplus | (sessions.c.expires < Clock())))
    return token


def identify_session(database: Database, token: str) -> Caller | None:
    valid = sessions.c.sha256 == _hash(token), sessions.c.expires > Clock()
    return _caller(database, keys.c.id.in_(select(sessions.c.key_id).where(*valid)))


def close_session(database: Database, token: str) -> None:
    with database.write() as connection:
        connection.execute(delete(sessions).where(sessions.c.sha256 == _hash(token)))


def _caller(database: Database, which: ColumnElement[bool]) -> Caller | None:
    valid = which, keys.c.revoked_at.is_(None)
    row = database.first(select(keys.c.lab, keys.c.id, keys.c.read_only).where(*valid))
    return None if row is None else Caller(*row)


def all_keys(database: Database) -> list[KeyRow]:
    return database.records(KeyRow, select(keys).order_by(keys.c.lab, keys.c.created_at))


def revoke(database: Database, key_or_id: str) -> str:
    key_id = key_or_id.removeprefix(_PREFIX).partition("_")[0]
    first_revoked = func.coalesce(keys.c.revoked_at, utc_now())
    with database.write() as connection:
        revoking = update(keys).where(keys.c.id == key_id).values(revoked_at=first_revoked)
        if not connection.execute(revoking).rowcount:
            raise NotFoundError("No key has that id. `vimstab keys list` shows the ids.")
    return key_id


def webhook_secret(database: Database, lab: str) -> str:
    return database.scalar(select(labs.c.webhook_secret).where(labs.c.name == lab))


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
