import hashlib
import re
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from loocore import datasets
from loocore.datasets import sources

# The means of all of X and of y, to ten digits, from a separate conversion of the same files.
KNOWN = {
    "pyrim": ((74, 27), 0.2437012012, 0.6593378378),
    "triazines": ((186, 60), 0.2041756272, 0.6518709677),
    "mpg": ((392, 7), 482.1478499, 23.44591837),
    "housing": ((506, 13), 70.07396704, 22.53280632),
    "cpusmall": ((8192, 12), 135460.4337, 83.96887207),
    "spacega": ((3107, 6), -8892952.688, -0.5762341333),
    "abalone": ((4177, 8), 0.5792992878, 9.933684463),
    "heart": ((270, 13), 46.03603989, -0.1111111111),
    "diabetes": ((768, 8), 44.98579118, -0.3020833333),
}
SHAPES = {
    "bodyfat": (252, 14),
    "stock": (950, 9),
    "machine.cpu": (209, 6),
    "autoprice": (159, 15),
    "wisconsin": (194, 32),
    "bank8FM": (8192, 8),
    "puma8NH": (8192, 8),
    "kin8nm": (8192, 8),
    "cpu.act": (8192, 21),
    "pol": (15_000, 48),
    "elevators": (16_599, 18),
    "cal.housing": (20_640, 8),
}
TINY = b"""@relation tiny
@attribute sex {M,F,I}
@attribute cylinders {8,4}
@attribute y numeric
@data
I,8,1.5
F,4,?
M,4,-2
"""


def load_or_skip(name, load=datasets.load):
    if not datasets.is_cached(name):
        pytest.skip(f"{name} is not in the data cache")
    return load(name)


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Give a function that serves a folder on loopback as the origin, with an empty cache."""
    servers = []

    def start(folder):
        server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        origin = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(sources, "_ADDRESSES", {"arff/": origin})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("LOOCORE_DATA", str(tmp_path / "cache"))

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def tiny(monkeypatch, tmp_path, serve):
    """Register and serve a set of our own, and give the path of the served file."""
    source = datasets.Source("arff/tiny.arff", hashlib.sha256(TINY).hexdigest(), "Made up")
    monkeypatch.setitem(datasets.SOURCES, "tiny", source)
    (tmp_path / "tiny.arff").write_bytes(TINY)
    serve(tmp_path)
    return tmp_path / "tiny.arff"


def test_every_set_of_arrays_is_tested():
    listed = datasets.PAPER + datasets.FURTHER + datasets.LARGE + datasets.CLASSIFICATION
    assert set(listed) - {"add10"} == {*KNOWN, *SHAPES}


def test_every_download_has_an_address_at_a_fixed_commit():
    downloads = [source for source in datasets.SOURCES.values() if not source.package]
    for path in [path for source in downloads for path in (source.path, *source.also)]:
        assert re.match(r"https://[^/]+/[^/]+/[^/]+/[0-9a-f]{40}/\w", sources._address(path))


@pytest.mark.parametrize("name", datasets.TWO_CLASSES + datasets.MORE_CLASSES)
def test_a_set_has_as_many_classes_as_its_list_says(name):
    _, y = load_or_skip(name, datasets.table)
    assert (len(y.cat.categories) > 2) == (name in datasets.MORE_CLASSES)


def test_codes_are_categories():
    X, _ = load_or_skip("r_wafer", datasets.table)
    assert list(X["Wafer"].cat.categories) == sorted(str(number) for number in range(1, 11))
    assert X["voltage"].dtype == float


def test_a_matrix_in_a_file_of_r_is_a_column_for_each_channel():
    X, y = load_or_skip("gasoline_nir", datasets.table)
    assert X.shape == (60, 401)
    # From a separate conversion of the same file
    assert X.iloc[0, :2].tolist() == pytest.approx([-0.050193, -0.045903])
    assert y.name == "octane"


def test_a_changed_file_in_a_package_is_refused(monkeypatch):
    load_or_skip("r_wafer", datasets.fetch)
    other = replace(datasets.SOURCES["r_wafer"], sha256=datasets.SOURCES["r_cake"].sha256)
    monkeypatch.setitem(datasets.SOURCES, "r_wafer", other)
    with pytest.raises(ValueError, match="SHA256"):
        datasets.table("r_wafer")


def test_a_table_keeps_words_and_gaps(tiny):
    X, y = datasets.table("tiny")
    assert X.to_dict("list") == {"sex": ["I", "F", "M"], "cylinders": ["8", "4", "4"]}
    np.testing.assert_equal(y.to_numpy(), [1.5, np.nan, -2])


def test_a_gap_among_words_is_no_level():
    X, _ = load_or_skip("fishcatch", datasets.table)
    assert list(X["Sex"].cat.categories) == ["0", "1"]
    assert X["Sex"].isna().sum() == 87  # as the file's header says


def test_a_set_with_words_is_not_loaded_as_arrays():
    with pytest.raises(ValueError, match=r"table\('servo'\)"):
        load_or_skip("servo")


def test_the_reaction_is_untidy_and_seeded():
    runs = datasets.reaction()
    assert runs.equals(datasets.reaction())
    assert not runs.equals(datasets.reaction(seed=1))
    assert runs.isna().sum().tolist() == [0, 0, 5, 0, 0, 5, 0]
    assert (runs["temperature"] == -999).sum() == 1
    assert set(runs["catalyst"]) == {"None", "Ni", "Pd"}


@pytest.mark.parametrize("name", KNOWN)
def test_known_values(name):
    X, y = load_or_skip(name)
    shape, *means = KNOWN[name]
    assert X.shape == shape
    assert [X.mean(), y.mean()] == pytest.approx(means, rel=1e-9)


@pytest.mark.parametrize("name", SHAPES)
def test_known_shapes(name):
    X, y = load_or_skip(name)
    assert (X.shape, y.shape) == (SHAPES[name], SHAPES[name][:1])
    assert np.isfinite(X).all()


def test_a_public_set_downloads_into_an_empty_cache(serve):
    expected = load_or_skip("spacega")
    serve(sources._cache().abspath / "arff")
    assert not datasets.is_cached("spacega")
    np.testing.assert_equal(datasets.load("spacega"), expected)
    assert datasets.is_cached("spacega")


def test_labels_are_coded_and_incomplete_rows_dropped(tiny):
    X, y = datasets.load("tiny")
    assert (X.tolist(), y.tolist()) == ([[3, 8], [1, 4]], [1.5, -2])


def test_a_filled_cache_is_only_read(tiny, tmp_path):
    expected = datasets.load("tiny")
    tiny.unlink()
    cache = tmp_path / "cache" / "arff"
    cache.chmod(0o555)
    changed = cache.stat().st_mtime_ns  # root can write there all the same, but this would show it
    np.testing.assert_equal(datasets.load("tiny"), expected)
    assert cache.stat().st_mtime_ns == changed


def test_a_changed_file_is_refused(tiny):
    tiny.write_bytes(TINY.replace(b"1.5", b"2.5"))
    with pytest.raises(ValueError, match="SHA256"):
        datasets.load("tiny")
    assert not datasets.is_cached("tiny")


def test_an_unknown_name_is_refused():
    with pytest.raises(ValueError, match=r"no data set called 'space_ga'.*spacega"):
        datasets.load("space_ga")


def test_friedman_is_scikit_learns_function_plus_noise():
    X, clean = datasets.friedman(5000, seed=1, noise=0)

    class SameInputs(np.random.RandomState):
        def uniform(self, size):
            return X

    np.testing.assert_allclose(clean, make_friedman1(5000, random_state=SameInputs())[1])
    noisy = datasets.friedman(5000, seed=1, noise=2)[1]
    assert np.std(noisy - clean) == pytest.approx(2, abs=0.08)  # four standard errors


def test_add10_is_a_seeded_friedman_sample():
    np.testing.assert_equal(datasets.load("add10"), datasets.friedman(9792, seed=0))


def test_the_simulator_is_the_borehole_function_as_usually_printed():
    X, y = datasets.simulator(50, seed=0)
    rw, r, Tu, Hu, Tl, Hl, L, Kw = X.T
    ln = np.log(r / rw)
    expected = 2 * np.pi * Tu * (Hu - Hl) / (ln * (1 + 2 * L * Tu / (ln * rw**2 * Kw) + Tu / Tl))
    np.testing.assert_allclose(y, expected)


def test_spectra_have_five_factors_but_for_the_outliers():
    X, _ = datasets.spectra(200, seed=0, outliers=3)
    basis = np.linalg.svd(X[:-3])[2][:5]  # three substances, and the baseline's level and slope
    distance = np.linalg.norm(X - X @ basis.T @ basis, axis=1)
    # Noise alone gives a distance of 1e-3 √(100 − 5), about 0.01.
    assert np.flatnonzero(distance > 0.02).tolist() == [197, 198, 199]
    with pytest.raises(ValueError, match="outliers must be"):
        datasets.spectra(2, seed=0)
