import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loocore.core.linalg import factorise, gram, subtract_outer, times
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
    np.testing.assert_array_equal(K, X @ X.T)


@given(generators, sizes)
def test_the_blas_products_equal_the_plain_ones(rng, n):
    Z, (u, a) = rng.normal(size=(n, 3)), rng.normal(size=(2, n))
    G = Z @ Z.T
    assert_close(gram(Z), G, EXACT)
    assert_close(times(G, a), G @ a, EXACT)
    assert_close(subtract_outer(G.copy(), u, a), G - (np.outer(u, a) + np.outer(a, u)) / 2, EXACT)


def test_an_indefinite_matrix_is_refused():
    with pytest.raises(ValueError, match="not positive definite"):
        factorise(np.array([[1.0, 2], [2, 1]]), np.arange(2), np.full(2, 0.1), offset=True)
