import pytest

from tests.report.studies import small_study
from vimstab.errors import InputError
from vimstab.report.exports.folder import write_files, write_folder


def test_a_folder_gets_the_report_tables_and_each_figure_in_both_formats(tmp_path):
    written = write_folder(small_study("correlations"), tmp_path / "new" / "folder")
    assert set(written) == {path for path in tmp_path.rglob("*") if path.is_file()}
    figures = {"features-per-sample.svg", "features-per-sample.png"}
    assert {"report.html", "features.csv", "spec.json"} | figures <= {p.name for p in written}


def test_a_file_in_the_way_stops_everything_and_is_kept(tmp_path):
    (tmp_path / "features.csv").write_text("mine")
    with pytest.raises(InputError, match=r"features\.csv exists already"):
        write_folder(small_study("intrinsic"), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_overwriting_removes_the_earlier_studys_figures_and_nothing_else(tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("notes.txt", "figures/gel.png", "figures/forecast.png", "report.html"):
        (tmp_path / name).write_text("earlier")
    write_files([("report.html", [b"later"])], tmp_path, overwrite=True)
    left = {path.name: path.read_text() for path in tmp_path.rglob("*.*")}
    assert left == {"notes.txt": "earlier", "gel.png": "earlier", "report.html": "later"}


def test_a_broken_off_table_leaves_the_earlier_one_whole(tmp_path):
    def broken():
        yield b"half"
        raise OSError("no space left")

    (tmp_path / "scores.csv").write_text("earlier")
    with pytest.raises(OSError, match="no space"):
        write_files([("scores.csv", broken())], tmp_path, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
