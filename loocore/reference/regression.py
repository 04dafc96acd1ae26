"""L2-SVR and L1-SVR, primal and dual. Equation numbers are Chang and Lin's."""

import cvxpy as cp

from .problems import Array, Dual, Primal, features, optimum, quadratic, read_dual, tilde, value

__all__ = ["l1_svr_dual", "l1_svr_primal", "l2_svr_dual", "l2_svr_primal"]


def l2_svr_primal(
    K: Array, y: Array, C: float | Array, epsilon: float, without: int | None = None
) -> Primal:
    """Problem (1.1). With ``without=t`` it is (3.2), and ``fitted[t]`` is f^t(x_t)."""
    l = len(y)
    w, b, xi, xi_star = cp.Variable(l), cp.Variable(), cp.Variable(l), cp.Variable(l)
    f = features(K) @ w + b
    rows = [i for i in range(l) if i != without]
    objective = optimum(
        cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(cp.multiply(C / 2, xi**2 + xi_star**2))),
        [(f - y - xi)[rows] <= epsilon, (f - y + xi_star)[rows] >= -epsilon],
    )
    return Primal(value(w), value(b), value(f), objective)


def l2_svr_dual(K: Array, y: Array, C: float | Array, epsilon: float) -> Dual:
    """Problem (1.2). Its minimum is minus that of (1.1)."""
    alpha, alpha_star = cp.Variable(len(y)), cp.Variable(len(y))
    objective = optimum(
        cp.Minimize(
            quadratic(alpha - alpha_star, tilde(K, C)) / 2
            + epsilon * cp.sum(alpha + alpha_star)
            + y @ (alpha - alpha_star)
        ),
        [cp.sum(alpha - alpha_star) == 0, alpha >= 0, alpha_star >= 0],
    )
    return read_dual(value(alpha_star - alpha), objective, tilde(K, C), y, epsilon)


def l1_svr_primal(K: Array, y: Array, C: float | Array, epsilon: float) -> Primal:
    """Problem (3.9)."""
    l = len(y)
    w, b, xi, xi_star = cp.Variable(l), cp.Variable(), cp.Variable(l), cp.Variable(l)
    f = features(K) @ w + b
    objective = optimum(
        cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(cp.multiply(C, xi + xi_star))),
        [f - y <= epsilon + xi, f - y >= -epsilon - xi_star, xi >= 0, xi_star >= 0],
    )
    return Primal(value(w), value(b), value(f), objective)


def l1_svr_dual(K: Array, y: Array, C: float | Array, epsilon: float) -> Dual:
    """Problem (3.10). Where K is singular, the fit is unique but ``a`` need not be."""
    alpha, alpha_star = cp.Variable(len(y)), cp.Variable(len(y))
    objective = optimum(
        cp.Minimize(
            quadratic(alpha - alpha_star, K) / 2
            + epsilon * cp.sum(alpha + alpha_star)
            + y @ (alpha - alpha_star)
        ),
        [cp.sum(alpha - alpha_star) == 0, alpha >= 0, alpha_star >= 0, alpha <= C, alpha_star <= C],
    )
    return read_dual(value(alpha_star - alpha), objective, K, y, epsilon, lower=-C, upper=C)
