"""The study kinds. Each module here that subclasses StudySpec adds one."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from vimstab.errors import InputError
from vimstab.studies.spec import ForestSpec, StudySpec


def _find_kinds() -> dict[str, type[StudySpec]]:
    found = pkgutil.walk_packages(__path__, f"{__name__}.")
    modules = [import_module(module.name) for module in found]
    return {
        member.model_fields["kind"].default: member
        for module in modules
        for member in vars(module).values()
        if isinstance(member, type)
        and issubclass(member, StudySpec)
        and member.__module__ == module.__name__
    }


KINDS = _find_kinds()


def parse_spec(fields: Mapping[str, Any]) -> StudySpec:
    """The spec that `fields` describe, or an InputError that names each faulty field."""
    kind = fields.get("kind") if isinstance(fields, Mapping) else None
    if not isinstance(kind, str) or kind not in KINDS:
        given = "" if kind is None else f", not {kind!r:.60}"
        raise InputError(f"A spec needs a kind, one of {', '.join(KINDS)}{given}.")
    try:
        return KINDS[kind].model_validate(dict(fields))
    except ValidationError as error:
        faults = (_explain(fault, KINDS[kind]) for fault in error.errors()[:10])
        raise InputError(" ".join(dict.fromkeys(faults))) from error


def _explain(fault: Mapping[str, Any], kind: type[StudySpec]) -> str:
    path = [str(step)[:60] for step in fault["loc"]]
    if fault["type"] == "extra_forbidden":
        known = [*kind.model_fields, *(f"forest.{name}" for name in ForestSpec.model_fields)]
        by_last_step = {name.rpartition(".")[2]: name for name in known}
        near = get_close_matches(path[-1], by_last_step, n=1)
        mend = f"Did you mean {by_last_step[near[0]]}?" if near else f"Use {', '.join(known)}."
        return f"{'.'.join(path)}: this kind of study has no such field. {mend}"
    # Pydantic adds a step for each branch of a union, such as "constrained-int".
    field = ".".join(step for step in path if step.isidentifier() or step.isdigit())
    return f"{field or 'spec'}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."
