"""The entries of a model's tables. docs/models.md describes each key."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from spanwatch.structure.schema import Fraction, NonNegative, Number, Positive, Schema

Direction = Literal["ux", "uy", "uz", "rx", "ry", "rz"]
End = Literal["start", "end"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
ENDS: tuple[End, ...] = get_args(End)


class Material(Schema):
    E: Positive
    G: Positive | None = None
    density: Positive | None = None

    @property
    def shear_modulus(self) -> float:
        return self.G or self.E / 2.6  # Poisson's ratio 0.3


class Section(Schema):
    A: Positive
    I: Positive | None = None  # noqa: E741
    Iy: Positive | None = None
    Iz: Positive | None = None
    J: Positive | None = None


class Member(Schema):
    nodes: tuple[str, str]
    material: str
    section: str
    type: Literal["beam", "bar"] = "beam"
    hinges: tuple[End, ...] = ()
    roll: Number = 0.0


class Spring(Schema):
    """From a `node` to the ground, between two `nodes`, or between the `end` of a `member` and its node."""

    stiffness: Positive
    node: str | None = None
    nodes: tuple[str, str] | None = None
    direction: Direction | None = None
    member: str | None = None
    end: End | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = {key for key, value in self if value is not None} - {"stiffness"}
        if given not in ({"node", "direction"}, {"nodes", "direction"}, {"member", "end"}):
            raise ValueError("give a spring `node` and `direction`, `nodes` and `direction`, or `member` and `end`.")
        if self.nodes and self.nodes[0] == self.nodes[1]:
            raise ValueError("it joins a node to itself. Name two different nodes.")
        return self


class Load(Schema):
    node: str | None = None
    member: str | None = None
    fraction: Fraction | None = None  # of the member's length, where a point force acts
    fx: Number = 0.0
    fy: Number = 0.0
    fz: Number = 0.0
    mx: Number = 0.0
    my: Number = 0.0
    mz: Number = 0.0
    wx: Number = 0.0
    wy: Number = 0.0
    wz: Number = 0.0

    @property
    def point(self) -> tuple[float, ...]:
        return self.fx, self.fy, self.fz, self.mx, self.my, self.mz

    @property
    def spread(self) -> tuple[float, ...]:
        return self.wx, self.wy, self.wz

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.node is None) == (self.member is None):
            raise ValueError("give a load either a `node` or a `member`.")
        if self.node is not None and (any(self.spread) or self.fraction is not None):
            raise ValueError("wx, wy, wz and `fraction` belong to a load on a `member`.")
        if self.member is not None and any(self.point[3:]):
            raise ValueError("a moment acts on a `node`. Split the member there.")
        if self.member is not None and any(self.point) and self.fraction is None:
            raise ValueError("a force on a member needs the `fraction` of the length at which it acts.")
        if any(self.spread) and self.fraction is not None:
            raise ValueError("wx, wy and wz cover the whole member, and take no `fraction`. Split the member.")
        return self


class Gauge(Schema):
    measures: Literal[Direction, "strain"]
    node: str | None = None
    member: str | None = None
    angle: Number = 0.0  # degrees by which a gauge at a node is turned about z
    fraction: Fraction = 0.5
    y: Number = 0.0  # A strain gauge's offsets from the centroid, in the member's axes.
    z: Number = 0.0
    relative: NonNegative | None = None
    absolute: NonNegative | None = None

    @property
    def kind(self) -> str:
        return {"u": "displacement", "r": "rotation", "s": "strain"}[self.measures[0]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        on_member = self.measures == "strain"
        if (self.member is None) == on_member or (self.node is None) != on_member:
            raise ValueError("strain is measured on a `member`, and displacement or rotation at a `node`.")
        if not on_member and (self.y or self.z or self.fraction != 0.5):
            raise ValueError("`fraction`, `y` and `z` belong to a strain gauge.")
        if on_member and self.angle:
            raise ValueError("a strain gauge reads along its member, and takes no `angle`.")
        return self


class Uncertainty(Schema):
    """Standard deviations. The shares are below 1, which catches a percentage."""

    relative: Annotated[NonNegative, Field(lt=1)] = 0.01
    absolute: NonNegative = 0.0
    stiffness: Annotated[NonNegative, Field(lt=0.5)] = 0.01
    load: Annotated[NonNegative, Field(lt=0.5)] = 0.005


class Grid(Schema):
    """The damage levels of the paper's procedure, and the share of their combinations to train on."""

    share: Annotated[Fraction, Field(gt=0)] | None = None
    levels: dict[str, Annotated[tuple[Annotated[NonNegative, Field(lt=1)], ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
