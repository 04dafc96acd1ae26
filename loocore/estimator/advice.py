"""The public methods that explain a model, and say what to run next.

They import pandas and matplotlib only when they are called, since a fit needs neither.
"""

__all__ = ["Explaining", "Suggesting", "target_of"]

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from loocore.estimator.calls import managed
from loocore.estimator.files.atomic import replacing
from loocore.estimator.state import State
from loocore.estimator.surface.response import place_of
from loocore.tables.frames import is_frame
from loocore.tables.messages import Fault, Option, listing

if TYPE_CHECKING:
    import pandas as pd


@managed
class Explaining:
    """For both estimators."""

    _state: Any  # the estimator's State, which it refuses to give before a fit

    def effects(self, columns: Sequence[str | int] | None = None) -> "pd.DataFrame":
        """Say how the prediction changes along each column that matters.

        These are accumulated local effects. In a mixture, the other parts make room in proportion.
        A classifier's effects are on its probabilities: of two classes, on that of the class of
        interest. For ordered classes they are on the rank.

        Parameters
        ----------
        columns : list of names or places, optional
            By default, the twelve most relevant, if they have any relevance.

        Returns
        -------
        pandas.DataFrame
            A row for each ``column`` and ``value``. The ``effect`` is in the units of y, about its
            mean over the training rows, with a 90% band from ``lower`` to ``upper``. A spectrum
            has a row for each channel: the effect of a rise by its standard deviation. A first
            column names the ``class``, or the ``target`` if there are several.

        Raises
        ------
        ValueError
            For the Tanimoto and precomputed kernels, which have no columns to vary.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> model.effects()["effect"].round().tolist()[:3]
        [-35.0, -34.0, -31.0]
        """
        from loocore.estimator.surface.frames import effects_frame

        return effects_frame(self._state, columns)

    def interactions(self) -> "pd.DataFrame":
        """Rank the pairs of the ten most relevant columns by how strongly they interact.

        Returns
        -------
        pandas.DataFrame
            ``first``, ``second`` and ``strength``, the strongest first. A strength is the standard
            deviation of the part of the prediction that needs both columns, in the units of y.
            A first column names the ``target``, if there are several.

        Examples
        --------
        >>> from loocore import AutoSVR, datasets
        >>> model = AutoSVR().fit(*datasets.friedman(200, seed=0))
        >>> sorted(model.interactions().loc[0, ["first", "second"]])
        ['x0', 'x1']
        """
        from loocore.estimator.surface.frames import interactions_frame

        return interactions_frame(self._state)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page, with no script and no outside request, whole or not at all.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.html``. The page holds the summary, the figures, the effects,
            the columns as they were read, and the training targets with their predictions.

        Examples
        --------
        >>> import os
        >>> from tempfile import TemporaryDirectory
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> with TemporaryDirectory() as folder:
        ...     model.report(f"{folder}/square.html")
        ...     os.listdir(folder)
        ['square.html']
        """
        from loocore.estimator.report.page import page

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"The name of a report must end in .html: {path}")
        with replacing(path) as temporary:
            temporary.write_text(page(self, self._state), encoding="utf-8", errors="replace")


@managed
class Suggesting:
    """For the regressor."""

    _state: Any
    _codes: Any

    def suggest(
        self,
        candidates: Any = None,
        n: int = 5,
        goal: str | float = "max",
        target: str | int | None = None,
    ) -> "pd.DataFrame":
        """Choose the next runs, by their expected improvement on the best so far.

        Each is chosen as if those before it had been made, and no two are near copies.

        Parameters
        ----------
        candidates : array or data frame of shape (rows, columns), optional
            The feasible runs. By default, runs are drawn inside the domain. They keep to the
            levels that were used, and to any constant sum of columns.
        n : int
            How many to choose. If too few differ enough, fewer are returned, with a warning.
        goal : "max", "min" or float
            The largest result, the smallest, or the nearest to a value.
        target : name or place, optional
            Which of several targets the goal is for.

        Returns
        -------
        pandas.DataFrame
            Rows of ``candidates``, with their index, in the order of choice. Added are the
            ``prediction``, its 90% interval from ``lower`` to ``upper``, ``in_domain``, and the
            ``reason``: "promising" if the prediction alone earns the run its place,
            "informative" if the model's uncertainty does, and "replicate" if it has been made.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> X = [[x] for x in range(0, 22, 2)]
        >>> model = AutoSVR().fit(X, [-((x - 7) ** 2) for (x,) in X])
        >>> model.suggest([[1], [7], [15]], n=1).index.tolist()
        [1]
        """
        import pandas as pd

        from loocore.estimator.surface import frames

        state = self._state
        place = target_of(state, target)
        if candidates is None:
            runs, said = frames.drawn_runs(state, place, n, goal)
        else:
            codes = self._codes(candidates)
            said = frames.advice(state, place, codes, n, goal)
            if isinstance(candidates, pd.DataFrame):
                runs = candidates.iloc[said.index]
            elif is_frame(candidates):
                chosen = nw.from_native(candidates, eager_only=True)[said.index.tolist()]
                runs = pd.DataFrame(chosen.to_dict(as_series=False), said.index)
            else:
                runs = frames.decoded(state, codes[said.index]).set_axis(said.index)
        if taken := [name for name in said if name in runs]:
            raise ValueError(f"The runs have columns called {listing(taken)} already. Rename them.")
        return runs.assign(**{name: np.asarray(own) for name, own in said.items()})


def target_of(state: State, target: str | int | None) -> int:
    """Return the place of the target that a goal is for. Of several, one must be named."""
    names = state.targets.names
    if target is None and len(names) > 1:
        raise Fault(f"Say which of {listing(names)} the goal is for, with ", Option("target"), ".")
    return place_of(0 if target is None else target, names, "target")
