"""Tables of settings that refuse unknown keys and say what is wrong in plain words."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from spanwatch.errors import ModelError, SpanwatchError, suggestion


def _sensible(value: float) -> float:
    if value and not 1e-40 < abs(value) < 1e30:
        raise ValueError(f"{value:g} is too large or small to compute with. Check its exponent and unit.")
    return value


Number = Annotated[float, Field(strict=True, allow_inf_nan=False), AfterValidator(_sensible)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)
    refusal: ClassVar[type[SpanwatchError]] = ModelError

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"'{key}' is not a known key. {suggestion(str(key), cls.model_fields)}")
        return table

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> Self:
        """Build it from the tables of its file.

        Parameters
        ----------
        table : mapping
            The keys and values, as `tomllib` gives them. Unknown keys are refused.

        Returns
        -------
        Self
            The checked value.
        """
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            first = error.errors()[0]
        place = ".".join(f"#{part + 1}" if isinstance(part, int) else part for part in first["loc"])
        if first["type"] == "value_error":
            cause = str(first["ctx"]["error"])
        elif first["type"] == "missing":
            cause = "it is missing. Add it."
        elif first["type"] == "tuple_type":
            cause = f"it should be a list in square brackets, but is {first['input']!r:.60}."
        else:
            cause = f"{first['msg'].replace('Input should', 'it should')}, but is {first['input']!r:.60}."
        raise cls.refusal(f"{place}: {cause}" if place else cause)
