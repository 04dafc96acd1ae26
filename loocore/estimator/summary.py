"""What a fitted model says about itself, as text and as HTML."""

__all__ = ["as_html", "as_text"]

from html import escape
from typing import Any

import numpy as np

from loocore.estimator.model import Model


def as_text(svr: Any) -> str:
    """Return a table of a few lines for each target."""
    return "\n\n".join(
        "\n".join(f"{name:<20}{value}" for name, value in table.items()) for table in _tables(svr)
    )


def as_html(svr: Any) -> str:
    """Return the same as HTML."""
    cell = '<{0} style="text-align: left; padding: 0.1em 0.6em">{1}</{0}>'
    return "".join(
        "<table>"
        + "".join(
            f"<tr>{cell.format('th', name)}{cell.format('td', escape(value))}</tr>"
            for name, value in table.items()
        )
        + "</table>"
        for table in _tables(svr)
    )


def _tables(svr: Any) -> list[dict[str, str]]:
    models, relevance = svr.models_, svr.feature_relevance_
    names = getattr(svr, "feature_names_in_", [f"x{k}" for k in range(svr.n_features_in_)])
    tables = []
    for k, model in enumerate(models):
        table = {"target": f"column {k}"} if len(models) > 1 else {}
        table |= _facts(model, svr.n_groups_)
        if relevance is not None and (shares := np.atleast_2d(relevance)[k]).any():
            top = np.argsort(-shares, kind="stable")[:5]
            table["most relevant"] = ", ".join(f"{names[j]} {shares[j]:.0%}" for j in top)
        tables.append(table)
    return tables


def _facts(model: Model, groups: int) -> dict[str, str]:
    fit, report, kernel = model.fit, model.report, model.fit.parameters.kernel
    rows, (rmse, mae, q2) = np.count_nonzero(model.weights), model.scores
    if not fit.centres.y.any():
        return {"AutoSVR": f"{rows:,} rows; the target is constant, at {model.centre:g}"}
    size = f"{np.count_nonzero(fit.a):,} support vectors"
    if fit.left_out is None:
        size = f"approximate, on {len(fit.a):,} landmarks"
    parameters = f"C = {model.C:.3g}, epsilon = {model.epsilon:.3g}"
    if kernel.profile:
        low, high = np.min(kernel.sigma2), np.max(kernel.sigma2)
        parameters += f", sigma2 = {low:.3g}" + (f" to {high:.3g}" if high > low else "")
    left_out = "leave-one-out" if groups == rows else "leave-group-out"
    facts = {
        "AutoSVR": f"{fit.parameters.loss.upper()} loss, {kernel.name} kernel",
        "rows": f"{rows:,}" + (f" in {groups:,} groups" if groups < rows else "") + f"; {size}",
        "parameters": parameters,
        left_out: f"RMSE {rmse:.4g}, MAE {mae:.4g}, Q² {q2:.3f}",
        "search": f"{report.stop_reason}; evaluations: {len(report.errors)}",
        "signs kept": f"in {fit.signs_kept:.0%} of the left-out fits (Theorem 2's assumption)",
    }
    if report.has_few_rows:
        more = report.optimism - 1
        facts["few rows"] = f"for so many widths: expect errors {more:.0%} larger, or more"
    if report.near_duplicates:
        facts["near-duplicates"] = f"{report.near_duplicates:,} rows, which may flatter the error"
    return facts
