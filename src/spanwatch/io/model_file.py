"""Read a model file. docs/models.md describes it."""

import tomllib
from typing import Any

from spanwatch.errors import FileError, concerning
from spanwatch.io.files import PathLike, read_text
from spanwatch.structure.model import Structure

_LARGEST = 32 << 20


def read_model(path: PathLike) -> Structure:
    with concerning(path):
        return Structure.from_dict(read_toml(path))


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, _LARGEST))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FileError(
            f"it is not valid TOML: {error}. Check for a repeated name, a decimal comma, a backslash, or text "
            'without plain "quotes".'
        ) from None
