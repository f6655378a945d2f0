"""The response of our own finite-element model."""

import numpy as np

from spanwatch.loadtest.forward.response import Instrument, Response
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.structure.statics import StaticState, measured_assembly, scenario_readings
from spanwatch.updating.forward_model import Tangent


class ModelResponse(Response):
    structure: Structure

    def __init__(self, structure: Structure, *, limited: bool = True) -> None:
        """Unless `limited`, it may have more readings than an estimator could use together."""
        stated = structure.uncertainty
        gauges = {
            name: Instrument(
                gauge.kind,
                stated.relative if gauge.relative is None else gauge.relative,
                stated.absolute if gauge.absolute is None else gauge.absolute,
            )
            for name, gauge in structure.gauges.items()
        }
        super().__init__(structure.suspect_names, list(structure.load_cases), gauges, stated)
        if limited:
            self.check_size()
        self.structure, self.assembly = structure, measured_assembly(structure)
        self.incidence = structure.incidence(self.suspects)

    def at(self, losses: Floats, log_stiffness: Floats | float = 0.0) -> Tangent:
        state = StaticState(self.assembly, (1 - losses @ self.incidence) * np.exp(log_stiffness))
        return Tangent(state.readings, state.sensitivity())

    def scenarios(self, losses: Floats) -> Floats:
        return scenario_readings(self.assembly, 1 - losses @ self.incidence)
