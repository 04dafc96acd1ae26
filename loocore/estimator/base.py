"""What the estimators share: the domain, the report and the model file."""

__all__ = ["Base"]

import os
import warnings
from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from loocore.core.linalg import Array, Mask
from loocore.estimator import exports
from loocore.estimator.advice import Explaining
from loocore.estimator.calls import managed
from loocore.estimator.files import archive, pickling, schema
from loocore.estimator.fitting import fit
from loocore.estimator.inputs import as_table
from loocore.estimator.model import Model
from loocore.estimator.report import text
from loocore.estimator.report.facts import Facts, facts, machines
from loocore.estimator.state import State
from loocore.estimator.task import Task


@managed
class Base(Explaining, BaseEstimator):
    """scikit-learn's conventions around a :class:`~loocore.estimator.state.State`."""

    kernel: str
    verbose: bool | str
    n_jobs: int | None
    state_: State
    metadata_: dict[str, Any]

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, task_of: Callable[[Any, Array], Task]
    ) -> Self:
        """Learn a new state, and only then give up the old one."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        self.state_ = fit(X, y, sample_weight, groups, task_of, deepcopy(self.get_params()))
        self.metadata_ = {}
        return self

    @property
    def _state(self) -> State:
        if not hasattr(self, "state_"):
            check_is_fitted(self)
        return self.state_

    def _codes(self, X: Any) -> Array:
        """Return a new table as codes, with its columns matched to those of training."""
        inputs = self._state.inputs
        columns = inputs.columns
        table = as_table(X, columns.names if columns.are_named else None)
        name = type(self).__name__
        if (count := len(table.labels)) != len(columns):
            expected = f"{name} is expecting {len(columns)} features as input"
            raise ValueError(f"X has {count} features, but {expected}.")
        if columns.are_named and not table.names:
            message = f"X has no column names, but {name} was fitted with them: going by position."
            warnings.warn(message, stacklevel=4)
        return inputs.codes(table)

    def _each(self, attribute: Callable[[Model], Any]) -> Any:
        """Return something of the one model, or an array with an entry for each."""
        return self._by_target([attribute(model) for model in self._state.models])

    def _by_target(self, values: list[Any]) -> Any:
        return values[0] if self._state.is_flat else np.array(values)

    def remoteness(self, X: ArrayLike) -> Array:
        """Say how unlike the training rows each row is. Up to 1, it is in the domain.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            New rows. A frame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows,)
            The largest of three ratios, for a column's range, for the slab that the training rows
            fill, and for the distance to the nearest of them. An unseen level counts 2, and so
            does a missing value in a column that had none.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> (model.remoteness([[4.5], [30]]) > 1).tolist()
        [False, True]
        """
        return self._state.remoteness(self._codes(X))

    def in_domain(self, X: ArrayLike) -> Mask:
        """Tell, for each row, whether it is like enough to the training rows to be trusted.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            New rows.

        Returns
        -------
        ndarray of bool, of shape (rows,)
            Whether the :meth:`remoteness` is at most 1.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> model.in_domain([[4.5], [30]]).tolist()
        [True, False]
        """
        return self.remoteness(X) <= 1

    def columns_outside(self, X: ArrayLike) -> list[list[str]]:
        """Name the columns that put each row outside the domain.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            New rows.

        Returns
        -------
        list of lists of str
            For each row, the columns with a number beyond their training range, a new level, or
            their first missing value. A row with none may still be unlike the training rows.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> model.columns_outside([[4.5], [30]])
        [[], ['x0']]
        """
        names = np.array(self._state.inputs.columns.names)
        return [names[row].tolist() for row in self._state.columns_outside(self._codes(X))]

    def facts(self) -> list[Facts]:
        """Return what :meth:`summary` says, as plain records.

        Returns
        -------
        list of Facts
            One for each target; a classifier has one.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)]).facts()[0].rows
        11
        """
        return facts(self._state)

    def summary(self) -> str:
        """Say in a few lines what error to expect, what the model is, and what the table held.

        Returns
        -------
        str
            The table that a notebook shows for the model.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> model.summary().split()[:2]
        ['expected', 'RMSE']
        """
        return text.as_text(self.facts())

    def _html_repr(self) -> str:  # scikit-learn's hook for notebooks
        return text.as_html(self.facts()) if hasattr(self, "state_") else super()._html_repr()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a versioned file, without pickle, whole or not at all.

        Parameters
        ----------
        path : str or path
            The file. It will hold the training rows and their targets, and the parameters as they
            were at the fit.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/square.model")
        ...     AutoSVR.load(f"{folder}/square.model").summary() == model.summary()
        True
        """
        archive.check_name(path)
        archive.write(path, schema.to_document(self._state), self.metadata_)

    def export(self, path: str | os.PathLike[str], coverage: float = 0.9) -> None:
        """Write the model for use without Python, whole or not at all.

        The file predicts as the model does. Its interval and domain follow simpler rules.

        Parameters
        ----------
        path : str or path
            A name that ends in ``.onnx``, for any model but a precomputed kernel; or in ``.xlsx``,
            for a workbook of one regression machine with at most 200 support vectors. A workbook
            that is there already is replaced only if it is an export that nobody has changed.
        coverage : float
            The share of new rows that the file's intervals should hold. Classes have none.

        Raises
        ------
        ValueError
            If that kind of file cannot hold this model. For a workbook, fit with ``max_support``.
        ModuleNotFoundError
            If ONNX is asked for without the extra ``loocore[onnx]``.

        Examples
        --------
        >>> import os
        >>> from tempfile import TemporaryDirectory
        >>> from loocore import AutoSVR
        >>> model = AutoSVR(max_support=5).fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> with TemporaryDirectory() as folder:
        ...     model.export(f"{folder}/square.xlsx")
        ...     os.listdir(folder)
        ['square.xlsx']
        """
        exports.export(self._state, path, coverage)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that :meth:`save` wrote, in this or any earlier version of loocore.

        Parameters
        ----------
        path : str or path
            The file. :meth:`save` has an example.

        Returns
        -------
        estimator
            Fitted, with its ``metadata_``.

        Raises
        ------
        ValueError
            If the file is damaged, is from a later version, or holds another kind of estimator.
        """
        state, metadata = archive.read(path, schema.from_document)
        name = state.estimator_name
        own = getattr(import_module("loocore"), name)
        if cls is not Base and not issubclass(cls, own):
            raise ValueError(f"{path} holds an {name}. Open it with {name}.load.")
        kind = own if cls is Base else cls
        estimator: Self = kind(**deepcopy(state.parameters))
        estimator.state_ = state
        estimator.metadata_ = metadata
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        attributes = dict(super().__getstate__())
        if "state_" in attributes:
            attributes["state_"] = pickling.Packed(self.state_)
        return attributes

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        super().__setstate__(attributes)
        if "state_" in attributes:
            self.state_ = attributes["state_"].unpacked()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.kernel not in ("precomputed", "tanimoto")
        return tags

    @property
    def n_features_in_(self) -> int:
        """The number of columns of X."""
        return len(self._state.inputs.columns)

    @property
    def feature_names_in_(self) -> Any:
        """The names of the columns, if X had any."""
        columns = self._state.inputs.columns
        if not columns.are_named:
            raise AttributeError("The model was fitted on a table without column names.")
        return np.array(columns.names, dtype=object)

    @property
    def categories_(self) -> dict[str, tuple[str, ...]]:
        """The levels of each column of categories."""
        columns = self._state.inputs.columns
        return {columns.names[k]: levels for k, levels in columns.levels.items()}

    @property
    def n_groups_(self) -> int:
        """The number of groups that were left out in turn."""
        return max(model.group_count for model in self._state.models)

    @property
    def C_(self) -> Any:
        """C of the plain machine."""
        return self._each(lambda model: model.plain.machine.units(model.plain.link)[0])

    @property
    def kernel_(self) -> Any:
        """The plain machine's kernel."""
        return self._each(lambda model: model.plain.machine.kernel.name)

    @property
    def sigma2_(self) -> Any:
        """The plain machine's squared width, or one for each column."""
        state = self._state
        widths = [model.plain.machine.kernel.sigma2 for model in state.models]
        if widths[0] is None:
            return self._each(lambda model: np.nan)
        parameters = state.parameters
        is_asked = parameters["widths"] == "per_feature" or np.ndim(parameters["sigma2"])
        differ = any(sigma2 is not None and (sigma2 != sigma2[0]).any() for sigma2 in widths)
        if is_asked or differ:
            return self._each(state.widths)
        return self._each(lambda model: float(state.widths(model).min()))

    @property
    def feature_relevance_(self) -> Any:
        """Each column's share of the relevance."""
        if self._state.classes is not None:
            return self._state.class_relevance()
        shares = [each.relevance for each in self._state.assessments]
        return None if shares[0] is None else self._by_target(shares)

    @property
    def machines_(self) -> Any:
        """Each machine of the blend, with its weight."""
        lists = [machines(model) for model in self._state.models]
        return lists[0] if self._state.is_flat else lists

    @property
    def n_support_(self) -> Any:
        """The number of support vectors."""
        return self._each(lambda model: model.predictor.n_support)

    @property
    def stop_reason_(self) -> Any:
        """Why the search ended."""
        return self._each(lambda model: model.history.stop_reason)

    @property
    def converged_(self) -> Any:
        """Whether the search ended as it should."""
        return self.stop_reason_ == "converged"

    @property
    def evaluations_(self) -> Any:
        """How often the search computed its criterion."""
        return self._each(lambda model: len(model.history.errors))

    @property
    def approximate_(self) -> bool:
        """Whether the fit used landmarks."""
        return self._state.models[0].is_approximate
