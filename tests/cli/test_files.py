import os

import numpy as np
import pandas as pd
import pytest

from comove.cli._output import write_csv
from comove.runtime._files import written_together, written_whole


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(folder, names, error=None):
    with written_together(folder) as staging:
        for name in names:
            (staging / name).write_text("new")
        if error:
            raise error


def test_files_are_replaced_and_others_spared(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "a").chmod(0o600)
    mode = (tmp_path / "a").stat().st_mode  # Windows keeps only part of it.
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, "ab")
    assert contents(tmp_path) == {"a": "new", "b": "new", "notes": "mine"}
    assert (tmp_path / "a").stat().st_mode == mode


def test_a_failure_leaves_not_even_the_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "x" / "y", "ab", KeyboardInterrupt)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("failing", range(5))
def test_a_failure_at_any_rename_is_undone(tmp_path, monkeypatch, failing):
    for name in "ac":
        (tmp_path / name).write_text("old")
    replace, calls = os.replace, iter(range(100))

    def faulty(source, target):
        if next(calls) == failing:
            raise PermissionError("open in another program")
        replace(source, target)

    monkeypatch.setattr(os, "replace", faulty)
    with pytest.raises(PermissionError, match=r"open in Excel.*Nothing was changed") as caught:
        write(tmp_path, "abc")
    assert caught.value.filename == str(tmp_path / "aabcc"[failing])
    assert contents(tmp_path) == {"a": "old", "c": "old"}


def test_an_old_file_that_cannot_be_put_back_is_kept(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("old")
    replace = os.replace

    def faulty(source, target):
        if target.name == "b" or source.parent.name == "old":
            raise PermissionError("open in another program")
        replace(source, target)

    monkeypatch.setattr(os, "replace", faulty)
    with pytest.raises(PermissionError, match="Old files are in"):
        write(tmp_path, "ab")
    assert [path.read_text() for path in tmp_path.glob(".comove-*/old/a")] == ["old"]


def test_results_are_made_with_ordinary_permissions(tmp_path):
    (tmp_path / "ordinary").mkdir()
    with written_together(tmp_path) as staging:
        modes = {path.stat().st_mode for path in (staging, staging.parent, tmp_path / "ordinary")}
    assert len(modes) == 1


def test_a_folder_in_the_way(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(IsADirectoryError):
        write(tmp_path, "ab")
    assert os.listdir(tmp_path) == ["b"]


def test_one_file_is_written_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with written_whole(tmp_path / "link") as temporary:
        temporary.write_text("new")
        assert not (tmp_path / "real").exists()
    assert contents(tmp_path) == {"link": "new", "real": "new"}


def test_whole_numbers_beside_blanks_stay_whole(tmp_path):
    write_csv(
        pd.DataFrame({"group": [6, None], "n": [1, 1]}, dtype=object),
        tmp_path / "a.csv",
        index=False,
    )
    assert (tmp_path / "a.csv").read_text().split() == ["group,n", "6,1", ",1"]


@pytest.mark.parametrize("rows", [0, 5, 30_000])
def test_csv_reads_back_as_that_of_pandas_does(tmp_path, rows):
    rng = np.random.default_rng(0)
    times = pd.date_range("2020", periods=3, freq="min", tz="Asia/Tokyo")
    choices = {
        "odd": pd.Series([np.nan, -0.0, np.inf, 1e16, 1e-5, 5e-324]),
        'a "name", quoted': pd.Series(["É", "a,b", 'a"b', "a\nb", None]),
        "day": pd.Series(pd.to_datetime(["2020-01-02", None])),
        "time": pd.Series(times),
        "group": pd.Series([-1, None], dtype="Int64"),
        "ticker": pd.Series(["0050", "NA"], dtype="category"),
        "single": pd.Series([0.1, np.nan], dtype="float32"),
        7203: pd.Series([True, False]),
    }
    frame = pd.DataFrame(
        {name: cells.array[np.arange(rows) % len(cells)] for name, cells in choices.items()}
    ).assign(value=rng.normal(size=rows) * 10.0 ** rng.integers(-20, 20, rows))
    write_csv(frame, tmp_path / "a.csv", index=False)
    frame.to_csv(tmp_path / "b.csv", index=False)
    ours, theirs = (
        pd.read_csv(tmp_path / name, dtype={"ticker": str}, float_precision="round_trip")
        for name in ("a.csv", "b.csv")
    )
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-11, atol=0)
    exact = pd.read_csv(tmp_path / "a.csv", dtype=str)["value"].map(float)
    assert exact.tolist() == frame["value"].tolist()
