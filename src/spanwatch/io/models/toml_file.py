"""Read and write a model file. docs/models.md describes it."""

import json
import re
from collections.abc import Iterable
from typing import Any

from spanwatch.errors import concerning
from spanwatch.io.files import PathLike, read_toml, written_whole
from spanwatch.structure.model import Structure


def read_model(path: PathLike) -> Structure:
    """Read a finite-element model with its loads and gauges.

    Parameters
    ----------
    path : path
        A model file in TOML, in any consistent units.

    Returns
    -------
    Structure
        The model.
    """
    with concerning(path):
        return Structure.from_dict(read_toml(path))


def write_model(structure: Structure, path: PathLike, notes: Iterable[str] = ()) -> None:
    """Write a model file, with a line for each node, member and gauge so that it is easy to edit.

    Parameters
    ----------
    structure : Structure
        The model.
    path : path
        The TOML file to write.
    notes : iterable of str, optional
        Comments to head the file with.
    """
    tables = structure.model_dump(mode="json", exclude_defaults=True) | (
        {"up": structure.up} if structure.spatial else {}
    )
    comments = ("".join(letter if letter.isprintable() else " " for letter in note) for note in notes)
    lines = [f"# {comment}" for comment in comments]
    lines += [_entry(key, value) for key, value in tables.items() if not isinstance(value, dict)]
    for name, table in tables.items():
        if isinstance(table, dict):
            lines += ["", f"[{name}]", *(_entry(key, value) for key, value in table.items())]
    with written_whole(path) as file:
        file.write("\n".join(lines).lstrip().encode() + b"\n")


def _entry(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _inline(key)} = {_inline(value)}"


def _inline(value: Any) -> str:
    """As a person would type it. TOML libraries spread each member over several lines."""
    match value:
        case dict():
            return "{ " + ", ".join(_entry(*item) for item in value.items()) + " }"
        case [dict(), dict(), *_]:
            return "[\n" + "".join(f"    {_inline(item)},\n" for item in value) + "]"
        case list():
            return f"[{', '.join(map(_inline, value))}]"
        case float() if float(f"{value:g}") == value:
            return f"{value:g}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # All else that JSON leaves, TOML takes.
