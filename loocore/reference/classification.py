"""Classifiers, for labels y_i = +1 or -1: Chang and Lin's L2-SVM, and Steinwart's three."""

from typing import Literal

import cvxpy as cp
import numpy as np

from .problems import Array, Dual, Primal, features, optimum, quadratic, read_dual, tilde, value

__all__ = ["l2_svm_dual", "l2_svm_primal", "steinwart_dual", "steinwart_primal"]

Loss = Literal["l1", "l2", "ls"]


def l2_svm_primal(K: Array, y: Array, C: float | Array) -> Primal:
    """Problem (2.1) of Chang and Lin."""
    w, b, xi = cp.Variable(len(y)), cp.Variable(), cp.Variable(len(y))
    f = features(K) @ w + b
    objective = optimum(
        cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(cp.multiply(C / 2, xi**2))),
        [cp.multiply(y, f) >= 1 - xi, xi >= 0],
    )
    return Primal(value(w), value(b), value(f), objective)


def l2_svm_dual(K: Array, y: Array, C: float | Array) -> Dual:
    """Problem (2.4) of Chang and Lin. Their alpha is ``abs(a)``."""
    alpha = cp.Variable(len(y))
    Q = np.outer(y, y) * K
    objective = optimum(
        cp.Maximize(cp.sum(alpha) - quadratic(alpha, tilde(Q, C)) / 2),
        [alpha >= 0, y @ alpha == 0],
    )
    return read_dual(y * value(alpha), objective, tilde(K, C), y, 0, *box(y, np.inf))


def steinwart_primal(
    K: Array, y: Array, lam: float, loss: Loss = "l1", offset: bool = True
) -> Primal:
    """Steinwart's problem (1). For the hinge loss, cvxpy's slack variables turn it into (5)."""
    w, b = cp.Variable(len(y)), cp.Variable() if offset else cp.Constant(0.0)
    f = features(K) @ w + b
    shortfall = 1 - cp.multiply(y, f)
    L = {"l1": cp.pos(shortfall), "l2": cp.pos(shortfall) ** 2, "ls": shortfall**2}[loss]
    objective = optimum(cp.Minimize(lam * cp.sum_squares(w) + cp.sum(L) / len(y)), [])
    return Primal(value(w), value(b), value(f), objective)


def steinwart_dual(K: Array, y: Array, lam: float, loss: Loss = "l1", offset: bool = True) -> Dual:
    """Steinwart's problem (6), and its counterparts for the two squared losses.

    Squaring the loss adds lam n I to the kernel matrix and removes the cap 1/n; least squares
    also removes the floor 0. By his (2), his alpha is ``2 * lam * y * a``.
    """
    n = len(y)
    alpha = cp.Variable(n)
    K = K if loss == "l1" else K + lam * n * np.eye(n)
    limits = {"l1": [alpha >= 0, alpha <= 1 / n], "l2": [alpha >= 0], "ls": []}[loss]
    objective = optimum(
        cp.Maximize(cp.sum(alpha) - quadratic(alpha, np.outer(y, y) * K) / (4 * lam)),
        [*limits, y @ alpha == 0] if offset else limits,
    )
    cap = 1 / (2 * lam * n) if loss == "l1" else np.inf
    lower, upper = (-np.inf, np.inf) if loss == "ls" else box(y, cap)
    return read_dual(y * value(alpha) / (2 * lam), objective, K, y, 0, lower, upper, offset)


def box(y: Array, cap: float) -> tuple[Array, Array]:
    """The limits on a that say 0 <= y_i a_i <= cap."""
    return np.where(y > 0, 0, -cap), np.where(y > 0, cap, 0)
