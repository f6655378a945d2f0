"""Read a model file. docs/models.md describes it."""

import tomllib

from spanwatch.errors import FileError, concerning
from spanwatch.io.files import PathLike, read_text
from spanwatch.structure.model import Structure

_LARGEST = 32 << 20


def read_model(path: PathLike) -> Structure:
    with concerning(path):
        try:
            return Structure.from_dict(tomllib.loads(read_text(path, _LARGEST)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise FileError(
                f"it is not valid TOML: {error}. Check for a repeated name, a decimal comma, or text "
                'without plain "quotes".'
            ) from None
