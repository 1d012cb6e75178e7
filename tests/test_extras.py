import pytest

from termwise.support.extras import require


def test_a_missing_package_names_its_extra():
    with pytest.raises(ImportError, match=r"this needs absent_package: .*termwise\[plot\]"):
        require("absent_package.part", "plot")


@pytest.mark.parametrize(
    ("source", "cause"), [("raise ImportError('needs NumPy 2')", "needs NumPy 2"), ("import gone", "gone")]
)
def test_a_package_that_fails_to_import_shows_its_own_cause(source, cause, tmp_path, monkeypatch):
    (tmp_path / "broken_package.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=f"broken_package is installed, but cannot be imported: .*{cause}"):
        require("broken_package", "plot")
