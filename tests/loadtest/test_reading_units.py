import io
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from spanwatch import Estimator, SpanwatchError, Structure, read_model, read_readings, write_model, write_readings
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.readings import to_vectors
from spanwatch.units import unit_and_sign

# A cantilever of 2 m with EI = 2e6 N m², under 3 and 6 kN: PL³/3EI, PL²/2EI, and My/EI at half its length.
EXACT = [-4e-3, -3e-3, 1.5e-4, -8e-3, -6e-3, 3e-4]
NUMBERS = "\none,4,-3,150\ntwo,8,-6,300\n"


def cantilever(metre=1.0, sag=None, strain=None, **tables):
    return Structure.from_dict(
        {
            "materials": {"steel": {"E": 200e9 / metre**2}},
            "sections": {"box": {"A": 0.01 * metre**2, "I": 1e-5 * metre**4}},
            "nodes": {"root": [0, 0], "tip": [2 * metre, 0]},
            "members": {"arm": {"nodes": ["root", "tip"], "material": "steel", "section": "box"}},
            "supports": {"root": ["ux", "uy", "rz"]},
            "cases": {"one": [{"node": "tip", "fy": -3e3}], "two": [{"node": "tip", "fy": -6e3}]},
            "gauges": {
                "D1": {"node": "tip", "measures": "uy", **(sag or {})},
                "T1": {"node": "tip", "measures": "rz"},
                "S1": {"member": "arm", "measures": "strain", "y": 0.1 * metre, **(strain or {})},
            },
            **tables,
        }
    )


def converted(readings, **model):
    return to_vectors(ModelResponse(cantilever(**model)), readings)


def first_case(row, **model):
    return converted({"one": row}, **model)[0][:3]


TABLES = {
    "square brackets": "case,D1 [mm downward positive],T1 [mrad],S1 [microstrain]" + NUMBERS,
    "round brackets": 'case,"D1 (mm, down)",T1 (mrad),S1 (µε)' + NUMBERS,
    "other spellings": "case,D1 [MM; up negative],T1 in mrad,S1 [ue]" + NUMBERS,
    "a row of units": "case,D1,T1,S1\n,mm down,mrad,µm/m" + NUMBERS,
    "a labelled row": "case,D1 (down),T1,S1\nunit,[mm],[mrad],[μE]" + NUMBERS,
    "compression": "case,D1 [cm],T1 [rad],S1 [ue compression +]\none,-.4,-3e-3,-150\ntwo,-.8,-6e-3,-300\n",
    "long": "case,gauge,value,Unit\none,D1,4,mm down\none,T1,-3,mrad\none,S1,150,ue\n"
    "two,D1,-0.008,m\ntwo,T1,-6,\ntwo,S1,300,\n",
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("length_unit", ["m", None])
def test_stated_units_are_converted_from_files_and_frames(tmp_path, name, length_unit):
    (path := tmp_path / "readings.csv").write_text(TABLES[name], encoding="utf-8")
    write_readings(read_readings(path), again := tmp_path / "again.csv")
    assert read_readings(again) == read_readings(path)
    frames = pd.read_csv(path), pl.read_csv(path), pd.DataFrame(read_readings(path)["test"]).T
    for readings in (read_readings(path), *frames, *map(read_readings, frames)):
        np.testing.assert_allclose(converted(readings, length_unit=length_unit)[0], EXACT)


@pytest.mark.parametrize(
    "text",
    [
        "case D1 T1 S1\n mm mrad ue\none -4 -3 150\ntwo -8 -6 300\n",
        "case;D1;T1;S1\none;-4,0 mm;-3 mrad;150 µε\ntwo;-8,0 mm;-6 mrad;300 µε\n",
    ],
)
def test_units_in_aligned_columns_and_after_each_number(tmp_path, text):
    (path := tmp_path / "readings.txt").write_text(text, encoding="utf-8")
    np.testing.assert_allclose(converted(read_readings(path))[0], EXACT)


def test_the_heading_of_a_long_table_holds_for_every_gauge():
    frame = pl.DataFrame({"case": ["one"], "gauge": ["D1"], "value (mm, down)": [4.0], "noise": [0.02]})
    np.testing.assert_allclose(np.array(converted(frame))[:, 0], [-4e-3, 2e-5])


def test_units_in_mappings_and_series():
    labelled = {"D1 [in]": -4 / 25.4, "T1 [deg]": -math.degrees(3e-3), "S1": 150, "unit:S1": "microstrain"}
    for row in (labelled, pd.Series(labelled)):
        np.testing.assert_allclose(first_case(row), EXACT[:3])


def test_noise_has_the_unit_of_its_reading_unless_it_states_one():
    text = "case,D1 [mm down],noise:D1,S1 [ue],noise:S1 [strain]\none,4,0.02,150,1e-6\n"
    np.testing.assert_allclose(converted(pd.read_csv(io.StringIO(text)))[1][:3], [2e-5, np.nan, 1e-6])


def test_a_gauge_states_its_unit_where_no_heading_does(tmp_path):
    model = {"sag": {"unit": "mm", "positive": "down"}, "strain": {"unit": "microstrain"}, "length_unit": "m"}
    assert cantilever(**model).gauge_scales == {"D1": -1e-3, "T1": 1, "S1": 1e-6}
    np.testing.assert_allclose(converted([[4, -3e-3, 150], [8, -6e-3, 300]], **model)[0], EXACT)
    for row in ({"D1": 4}, {"D1 [cm]": 0.4}, {"D1 [up]": -4}, {"D1 [m, up]": -4e-3}):
        assert first_case(row, **model)[0] == pytest.approx(-4e-3)
    write_model(cantilever(**model), path := tmp_path / "model.toml")
    assert read_model(path) == cantilever(**model)


@pytest.mark.parametrize(
    ("metre", "row", "expected"),
    [(1, {"D1 [mm]": -6}, -6e-3), (1e3, {"D1 [m]": -3e-3}, -3), (1 / 0.0254, {"D1 [in]": -0.16}, -0.16)],
)
def test_the_predictions_tell_an_unstated_unit_of_length(metre, row, expected):
    assert first_case(row, metre=metre)[0] == pytest.approx(expected)


def test_a_remark_or_a_label_on_converted_readings_changes_nothing():
    frame = pl.DataFrame({"case": ["one"], "D1 [north]": [-0.04], "S1 [V]": [1.4e-4]})
    np.testing.assert_allclose(converted(frame)[0][:3], [-0.04, np.nan, 1.4e-4])


def test_without_a_model_readings_stay_as_they_are():
    response = ModelResponse(cantilever())
    response.structure = None
    assert to_vectors(response, {"one": {"D1": 4, "unit:D1": "mm, down"}})[0][0] == 4


def test_an_estimate_is_the_same_in_any_unit():
    estimator = Estimator.train(cantilever())
    found = estimator.estimate(pd.read_csv(io.StringIO(TABLES["round brackets"])))
    assert found.verdict == estimator.estimate(EXACT).verdict == "healthy"


@pytest.mark.parametrize(
    ("row", "model", "message"),
    [
        ({"D1 [mm]": -4}, {"metre": 1 / 0.0254}, "gauge D1.*length_unit"),
        ({"D1 [mm]": -40}, {}, "gauge D1.*length_unit"),
        ({"S1 [mm]": 150}, {}, "gauge S1: 'mm' is no unit of strain"),
        ({"D1 [mrad]": 4}, {}, "no unit of displacement"),
        ({"T1 [mrad, down]": 3}, {}, "only a vertical displacement"),
        ({"D1 [mm, tension positive]": 4}, {}, "cannot be positive in tension"),
        ({"S1": 2.3, "unit:S1": "mV/V"}, {}, "gauge S1 is in 'mV/V', which cannot be converted"),
        ({"T1 [mrad clockwise]": 3}, {}, "cannot be converted"),
        ({"D1": -4e-3, "D1 (mm, down)": 4}, {}, "read twice"),
        ({"D1 (south)": -4e-3}, {}, "no gauge"),
        ({"S1": 150, "unit:S2": "ue"}, {}, "a unit for 's2', but no reading"),
        ({}, {"sag": {"unit": "mm"}}, "gauges.D1.*length_unit"),
        ({}, {"strain": {"unit": "counts"}}, "gauges.S1: 'counts' is no unit of strain"),
        ({}, {"strain": {"positive": "down"}}, "gauges.S1: only a vertical displacement"),
    ],
)
def test_refusals(row, model, message):
    with pytest.raises(SpanwatchError, match=message):
        first_case(row, **model)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mm, +ve downwards", ("mm", "down")),
        ("mm (positive down)", ("mm", "down")),
        ("mm, down is negative", ("mm", "up")),
        ("mm down -ve", ("mm", "up")),
        ("mm\xa0down", ("mm", "down")),
        ("in down+", ("in", "down")),
        ("µε, positive in compression", ("µε", "compression")),
        ("upstream", ("upstream", "")),
    ],
)
def test_ways_to_write_a_sign(text, expected):
    assert unit_and_sign(text) == expected
