import numpy as np
import pytest

from spanwatch import SpanwatchError, assess, load_baseline, read_layout, save_baseline
from spanwatch.examples.building import building_record
from spanwatch.io.files import written_whole
from spanwatch.io.saved.archive import write_archive


@pytest.fixture
def path(baseline, tmp_path):
    save_baseline(baseline, path := tmp_path / "site.baseline")
    return path


def test_a_loaded_baseline_judges_alike_and_saves_to_the_same_bytes(baseline, path):
    loaded, record, before = load_baseline(path), building_record({3: 0.2}), path.read_bytes()
    assert assess(loaded, record) == assess(baseline, record)
    save_baseline(loaded, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: b"a,b\n1,2\n",
        lambda data: data[:50_000] + b"12345678" + data[50_008:],
    ],
)
def test_a_spoiled_file_is_refused(path, spoil):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(SpanwatchError, match=r"site\.baseline: it is not a Spanwatch baseline"):
        load_baseline(path)


def test_foreign_and_newer_archives_are_refused(tmp_path):
    np.savez(path := tmp_path / "other.npz", values=np.array([{"a": 1}]))
    with pytest.raises(SpanwatchError, match="not a Spanwatch baseline"):
        load_baseline(path)
    write_archive(path, "baseline", 99, {}, {})
    with pytest.raises(SpanwatchError, match=r"format version 99.*Upgrade"):
        load_baseline(path)


def test_a_failed_write_leaves_the_old_file_and_no_other(path):
    before = path.read_bytes()

    def fill_the_disk():
        with written_whole(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(SpanwatchError, match="No space left"):
        fill_the_disk()
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_layout_holds_pairs_and_chains(tmp_path):
    (path := tmp_path / "layout.csv").write_text('From,To\n# deck\na, b, c\n\n"d, left";e;\n')
    assert read_layout(path) == [("a", "b"), ("b", "c"), ("d, left", "e")]
    path.write_text("a,b\nc\n")
    with pytest.raises(SpanwatchError, match="line 2 has one name"):
        read_layout(path)
