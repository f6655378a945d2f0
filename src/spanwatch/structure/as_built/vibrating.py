"""The modes of a structure as it may have been built and damaged, and their derivatives. It holds only matrices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
import scipy.sparse

from spanwatch.numerics.sparse import factorised
from spanwatch.record import Floats, Integers

_TWINS = 0.02  # Modes whose squared frequencies are closer than this share mix no further.
_ROUND_OFF = 1e-15


@dataclass(frozen=True, eq=False)
class Vibrating:
    """Stiffness and mass are each a sum of squares of `rows`, whose factors are exp(`by_row` × state)."""

    rows: scipy.sparse.csr_array  # the strains and then the inertias × DOFs
    by_row: scipy.sparse.csr_array  # rows × quantities
    strains: int  # how many of the rows are
    sensors: Floats  # × DOFs
    basis: Floats  # DOFs × the lowest modes in a state of zero, of unit mass
    corrections: Floats  # factors on those modes' frequencies, to meet measured ones

    def matrix(self, factors: Floats, part: slice) -> scipy.sparse.csc_array:
        rows = self.rows[part]
        return scipy.sparse.csc_array(rows.T @ scipy.sparse.diags_array(factors[part]) @ rows)

    def solve(self, state: Floats) -> Vibration:
        return Vibration(self, state)

    @cached_property
    def inertia_forces(self) -> Floats:
        inertias = self.rows[self.strains :]
        forces: Floats = inertias.T @ (inertias @ self.basis)
        return forces

    @cached_property
    def by_quantity(self) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array(self.by_row.T)


class Vibration:
    """The modes in one state, by Rayleigh-Ritz on what the basis's inertia forces would deflect it by.

    That takes one sparse factorisation, and lets even a large local loss bend the shapes as it should.
    """

    def __init__(self, model: Vibrating, state: Floats) -> None:
        self._model, self._factors = model, np.exp(model.by_row @ state)
        self.solve = factorised(model.matrix(self._factors, slice(model.strains)))
        forces = model.inertia_forces
        trials = self.solve(forces)
        flexibility = forces.T @ trials
        sizes = flexibility.diagonal()
        trials, along = trials / sizes, flexibility / sizes
        inertias = np.sqrt(self._factors[model.strains :, None]) * (model.rows[model.strains :] @ trials)
        stiffness = flexibility * np.outer(model.corrections / sizes, model.corrections / sizes)
        inverses, mixes = scipy.linalg.eigh(inertias.T @ inertias, stiffness, check_finite=False)
        self.squares: Floats = 1 / inverses[::-1].clip(_ROUND_OFF * inverses[-1])
        mixes = mixes[:, ::-1] * np.sqrt(self.squares)
        self.shapes: Floats = trials @ mixes
        self.shares: Floats = along @ mixes  # basis × modes: how much of each mode of the basis it holds
        self.felt: Floats = (model.sensors @ self.shapes).T  # modes × sensors

    @property
    def frequencies(self) -> Floats:
        """In Hz."""
        return np.asarray(np.sqrt(self.squares) / (2 * np.pi))

    def sensitivity(self, modes: Integers) -> Floats:
        """modes × (the log frequency, and then each sensor) × quantities.

        Shapes change by Fox and Kapoor's sum over the other modes. Those beyond the basis respond statically.
        """
        model, squares = self._model, self.squares
        static = self.solve(model.sensors.T)
        found = np.empty((len(modes), 1 + len(model.sensors), model.by_row.shape[1]))
        for into, mode in zip(found, modes.tolist(), strict=True):
            gaps = squares[mode] - squares
            weights = gaps / (gaps**2 + (_TWINS * squares[mode]) ** 2) + 1 / squares
            adjoint = self.shapes @ (weights[:, None] * self.felt) - static
            moved = model.rows @ np.column_stack([self.shapes[:, mode] / (2 * squares[mode]), adjoint])
            forces = 2 * squares[mode] * self._factors * moved[:, 0]
            forces[model.strains :] *= -squares[mode]
            into[:] = (model.by_quantity @ (forces[:, None] * moved)).T
        return found

    def determinacy(self, modes: Integers, parts: scipy.sparse.csc_array) -> Floats:
        """For each column of quantities: the share of a force on that part alone which it carries itself."""
        model = self._model
        strains = model.rows[: model.strains] * np.sqrt(self._factors[: model.strains, None])
        usual = strains @ (self.shapes[:, modes] / np.sqrt(self.squares[modes])).sum(axis=1)
        imposed = scipy.sparse.diags_array(usual) @ (model.by_row[: model.strains] @ parts)
        forces = (strains.T @ imposed).toarray()
        shares: Floats = np.sum(forces * self.solve(forces), axis=0) / ((imposed * imposed).sum(axis=0) + 1e-300)
        return shares.clip(0, 1)
