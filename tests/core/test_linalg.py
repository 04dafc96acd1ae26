import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loocore.core.groups import solve_within, solve_within_gram, sum_within
from loocore.core.lapack import call
from loocore.core.linalg import factorise, gram, product, subtract_outer, times, triangular_product
from tests.core.cases import EXACT, assert_close, generators

sizes = st.sampled_from([5, 2, 63, 64, 65, 130])  # on both sides of the blocks that are mirrored


@given(generators, sizes, st.booleans(), st.booleans())
def test_the_factor_solves_and_inverts_the_bordered_matrix_2_9(rng, n, offset, all_rows):
    X = rng.normal(size=(n if all_rows else n + 3, 4))
    K, F = X @ X.T, np.sort(rng.permutation(len(X))[:n])
    d, p = rng.uniform(0.1, 1, n), rng.normal(size=n)
    M = np.diag(np.append(d, not offset))
    M[:n, :n] += K[np.ix_(F, F)]
    M[n, :n] = M[:n, n] = offset

    factor = factorise(K, F, d, offset)
    expected = np.linalg.solve(M, np.append(p, 0.7 * offset))
    assert_close(np.append(*factor.solve(p, total=0.7)), expected, EXACT)
    assert_close(factor.inverse(), np.linalg.inv(M)[:n, :n], EXACT)
    V = factor.inverse_root()
    assert_close(V @ V.T, factor.inverse(), EXACT)
    assert_close(
        triangular_product(factor.whitening(), p[:, None].copy())[:, 0], factor.whiten(p), EXACT
    )
    in_place = factorise(K.copy(), F, d, offset, overwrite=True).inverse_root(overwrite=True)
    np.testing.assert_array_equal(in_place, V)
    np.testing.assert_array_equal(K, X @ X.T)


@given(generators, sizes)
def test_the_blas_products_equal_the_plain_ones(rng, n):
    Z, (u, a) = rng.normal(size=(n, 3)), rng.normal(size=(2, n))
    G = Z @ Z.T
    assert_close(gram(Z), G, EXACT)
    assert_close(times(G, a), G @ a, EXACT)
    assert_close(subtract_outer(G.copy(), u, a), G - (np.outer(u, a) + np.outer(a, u)) / 2, EXACT)


LAYOUTS = [np.ascontiguousarray, np.asfortranarray, lambda A: A.repeat(2, axis=1)[:, ::2], np.int64]


@given(generators, st.lists(st.sampled_from([0, 1, 63, 64, 65]), min_size=3, max_size=3), st.data())
def test_a_product_takes_any_layout_and_any_shape(rng, shape, data):
    m, n, k = shape  # at 64 each, NumPy hands over to SciPy
    A, B = (data.draw(st.sampled_from(LAYOUTS))(rng.normal(0, 9, (l, k))) for l in (m, n))
    np.testing.assert_allclose(product(A, B), A @ B.T, atol=EXACT, strict=False)
    np.testing.assert_allclose(gram(A), A @ A.T, atol=EXACT, strict=False)


def test_arrays_that_lapack_would_misread_are_refused():
    with pytest.raises(ValueError, match="cannot be multiplied"):
        product(np.ones((2, 3)), np.ones((2, 4)))
    with pytest.raises(ValueError, match="cannot act"):
        triangular_product(np.eye(2), np.ones((3, 1)))
    for A in np.eye(2), np.eye(2, dtype=np.float32, order="F"):
        with pytest.raises(TypeError, match="float64 in Fortran order"):
            call("dpotrf", b"L", 2, A, 2)


@given(generators, st.integers(1, 12))
def test_sums_and_solutions_within_groups_equal_the_plain_ones(rng, n):
    labels = np.unique(rng.integers(0, 2 * n, n), return_inverse=True)[1]
    V, x = rng.normal(size=(n, 30)), rng.normal(size=n)
    solved = np.linalg.solve(V @ V.T * (labels[:, None] == labels), x)
    assert_close(solve_within(V @ V.T, labels, x), solved, EXACT)
    assert_close(solve_within_gram(V, labels, x), solved, EXACT)
    is_in = labels == np.arange(labels.max() + 1)[:, None]
    assert_close(sum_within(V, labels, x), (is_in * x) @ V, EXACT)


def test_an_indefinite_matrix_is_refused():
    with pytest.raises(ValueError, match="not positive definite"):
        factorise(np.array([[1.0, 2], [2, 1]]), np.arange(2), np.full(2, 0.1), offset=True)
