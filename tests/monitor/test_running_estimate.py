import pytest

import spanwatch
from spanwatch.examples.building import building


@pytest.fixture
def modelled(site, learned):
    gauges = {f"ch{floor}": gauge for floor, gauge in enumerate(building().gauges.values(), 1)}
    spanwatch.save_baseline(
        learned.with_model(building().model_copy(update={"gauges": gauges})), site.folder / "baseline"
    )
    return site


def test_the_alert_and_the_page_name_the_member_and_its_loss(modelled, receiver):
    modelled.add_all(range(3))
    for index in range(3, 9):  # Each run starts afresh, so the estimate must come from the history.
        modelled.add(index, {4: 0.2})
        modelled.once()
    assert receiver.titles() == ["damage alarm"]
    assert "storey4 has lost" in receiver.bodies()[0]
    assert "By the model and 6 record(s), storey4 has lost" in modelled.page
    lines = modelled.history()
    assert not any("running" in line for line in lines[:3])
    assert not any("change" in line for line in lines)
    assert lines[-1]["running"]["members"]["storey4"]["loss"] == pytest.approx(0.2, abs=0.02)
