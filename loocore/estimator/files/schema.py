"""Version 3 of the model file, as the book's page "The model file" sets it out.

A record's keys are the fields that a table here, or its own class, lists. Each array's axes have
names, and a file is damaged unless every axis of one name has one length.
"""

__all__ = ["from_document", "to_document"]

from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np

from loocore.core.linalg import Array
from loocore.estimator.assessment import Assessment, Validation
from loocore.estimator.calibration import Softmax
from loocore.estimator.classes import Classes
from loocore.estimator.data import Data
from loocore.estimator.encoding import Encoding
from loocore.estimator.files.archive import Document
from loocore.estimator.inputs import Guard, Inputs
from loocore.estimator.kernels import FORMS, Kernel, Term
from loocore.estimator.links import Link
from loocore.estimator.machine import Expansion, Machine, Predictor
from loocore.estimator.model import History, Model
from loocore.estimator.scores import Scores
from loocore.estimator.settings import Settings
from loocore.estimator.state import State
from loocore.estimator.stored import Shapes, Stored
from loocore.estimator.views import View
from loocore.tables.columns import Column, Columns, Kind
from loocore.tables.spelling import spelt
from loocore.tables.table import RowNames

Sizes = dict[str, int]  # the length of each axis that has been met
Part = TypeVar("Part", bound=Stored)


def _each(axes: str, *keys: str) -> Shapes:
    return dict.fromkeys(keys, axes)


_STATE = _each("", "is_flat", "outliers", "repeats", "date_name", "needs_refit")
_ENCODING = _each("features", "column", "reads", "centre", "scale", "at_gap", "at_unseen")
_ENCODING |= _each("columns", "low", "high", "floor", "ceiling", "gaps")
_GUARD = {"axes": "axes features", "limits": "axes"}
_ROW_NAMES = {"word": "", "labels": "rows"}
_MODEL = _each("rows", "y", "weights", "groups", "left_out")
_MODEL |= _each("", "group_count", "signs_kept", "is_approximate")
_MODEL |= {"baseline": "baselines counted", "digests": "counted"}
_CLASSES = {"ranks": "classes"} | _each("", "positive", "threshold")
_SOFTMAX = {"slopes": "models classes", "offsets": "classes"}
_VALIDATION = {"predictions": "counted", "folds": ""}
_CENTRES = {"Z": "centres features"} | _each("centres", "y", "weights", "groups")
_CENTRES |= _each("centres", "times", "precisions")
_SEARCH = _each("", "stop_reason", "stages", "optimism", "unlimited_rmse", "spare_fits")
_SEARCH |= {"errors": "steps"}
_MACHINE = _each("", "loss", "C", "epsilon")
_EXPANSION = {"a": "centres", "residuals": "counted"} | _each("", "name", "b", "weight", "optimism")


def to_document(state: State, may_run_folds: bool = True) -> Document:
    """Return the tree of a fitted estimator. Folds that it lacks are run after it is read."""
    parameters = dict(state.parameters)
    if np.ndim(parameters["sigma2"]):
        parameters["sigma2"] = np.asarray(parameters["sigma2"], dtype=float)
    if isinstance(parameters.get("class_weight"), dict):  # JSON would turn its keys into text
        parameters["class_weight"] = list(parameters["class_weight"].items())
    if parameters.get("bounds") is not None:
        parameters["bounds"] = list(parameters["bounds"])
    if parameters.get("pos_label") is not None:  # a label need not be of a type that JSON has
        parameters["pos_label"] = spelt(parameters["pos_label"])
    inputs = state.inputs
    return {
        "estimator": state.estimator_name,
        "parameters": parameters,
        "columns": asdict(inputs.columns),
        "encoding": _write(inputs.encoding, _ENCODING),
        "guard": inputs.guard and _write(inputs.guard, _GUARD),
        "own_similarity": inputs.own_similarity,
        "row_names": _write(state.row_names, _ROW_NAMES),
        "target_columns": asdict(state.targets),
        "classes": None if state.classes is None else _write_classes(state.classes),
        "targets": [_write_target(each, may_run_folds) for each in state.assessments],
        **_write(state, _STATE),
    }


def from_document(tree: Document) -> State:
    """Return the state of the estimator that wrote a tree."""
    parameters = tree["parameters"]
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    if parameters.get("bounds") is not None:
        parameters["bounds"] = tuple(parameters["bounds"])
    columns = _read_columns(tree["columns"])
    sizes = {"columns": len(columns)}
    encoding = Encoding(**_read(tree["encoding"], _ENCODING, sizes))
    guard = tree["guard"] and Guard(**_read(tree["guard"], _GUARD, sizes))
    inputs = Inputs(columns, encoding, guard, tree["own_similarity"])
    sizes["features"] = inputs.encode(np.zeros((1, len(columns)))).shape[1]
    row_names = RowNames(**_read(tree["row_names"], _ROW_NAMES, sizes))

    targets = _read_columns(tree["target_columns"])
    classes = tree["classes"] and _read_classes(tree["classes"], len(tree["targets"]))
    if parameters.get("pos_label") is not None:
        parameters["pos_label"] = classes.labels[classes.positive]
    count = len(targets) if classes is None or tree["is_flat"] else len(classes)
    _require(len(tree["targets"]) == count, "targets")
    settings = Settings.of(parameters, len(columns)).shared_by(count).for_classes(classes)
    return State(
        parameters=parameters,
        inputs=inputs,
        assessments=tuple(_read_target(each, inputs, settings, sizes) for each in tree["targets"]),
        targets=targets,
        classes=classes,
        row_names=row_names,
        **_read(tree, _STATE, sizes),
    )


def _write(record: Any, shapes: Shapes) -> Document:
    return {key: getattr(record, key) for key in shapes}


def _read(tree: Document, shapes: Shapes, sizes: Sizes) -> Document:
    """Return the fields of a record, and enter the lengths of their axes in ``sizes``."""
    for key, axes in shapes.items():
        if axes and tree[key] is not None:
            for axis, length in zip(axes.split(), tree[key].shape, strict=True):
                _require(sizes.setdefault(axis, length) == length, key)
    return {key: tree[key] for key in shapes}


def _require(is_right: bool, key: str) -> None:
    if not is_right:
        raise ValueError(f"The size of {key!r} does not agree with the rest of the file.")


def _read_columns(tree: Document) -> Columns:
    each = (
        Column(c["name"], Kind(c["kind"]), tuple(c["levels"]), tuple(c["gap"]), c["below_limit"])
        for c in tree["each"]
    )
    return Columns(tuple(each), tree["are_named"])


def _write_classes(classes: Classes) -> Document:
    """JSON has no dates or durations, so those are written as counts of their type's unit."""
    labels = classes.labels
    return {
        "labels": list(labels.astype(np.int64) if labels.dtype.kind in "mM" else labels),
        "type": labels.dtype.str,
        "softmax": classes.softmax and _write(classes.softmax, _SOFTMAX),
        **_write(classes, _CLASSES),
    }


def _read_classes(tree: Document, models: int) -> Classes:
    labels = np.array(tree["labels"], tree["type"])
    sizes = {"classes": len(labels), "models": models}
    _require(tree["positive"] in range(len(labels)), "positive")
    softmax = tree["softmax"] and Softmax(**_read(tree["softmax"], _SOFTMAX, sizes))
    return Classes(labels, softmax=softmax, **_read(tree, _CLASSES, sizes))


def _write_target(assessment: Assessment, may_run_folds: bool) -> Document:
    is_known = assessment._saved or "validated" in vars(assessment)
    validation = assessment.validated if may_run_folds or is_known else None
    model = assessment.model
    return {
        **_write(model, _MODEL),
        "centres": _write(model.centres, _CENTRES),
        "machines": list(map(_write_expansion, model.predictor.expansions)),
        "bounds": model.predictor.bounds,
        "left_out_scores": asdict(model.left_out_scores),
        "search": _write(model.history, _SEARCH),
        "validation": validation and _write(validation, _VALIDATION),
    }


def _read_target(tree: Document, inputs: Inputs, settings: Settings, shared: Sizes) -> Assessment:
    sizes = shared | {"counted": int(np.count_nonzero(tree["weights"]))}
    centres = Data(**_read(tree["centres"], _CENTRES, sizes))
    expansions = tuple(_read_expansion(each, centres.Z, sizes) for each in tree["machines"])
    low, high = tree["bounds"]
    model = Model(
        predictor=Predictor(centres.Z, expansions, (low, high)),
        centres=centres,
        left_out_scores=Scores(**tree["left_out_scores"]),
        history=History(**_read(tree["search"], _SEARCH, sizes)),
        **_read(tree, _MODEL, sizes),
    )
    validation = tree["validation"] and Validation(**_read(tree["validation"], _VALIDATION, sizes))
    return Assessment(model, inputs, settings, validation)


def _write_expansion(part: Expansion) -> Document:
    return {
        **_write(part, _EXPANSION),
        **_write(part.machine, _MACHINE),
        "kernel": list(map(_write_term, part.machine.kernel.terms)),
        "link": _write_part(part.link),
    }


def _read_expansion(tree: Document, Z: Array, sizes: Sizes) -> Expansion:
    kernel = Kernel(tuple(_read_term(each, Z, sizes) for each in tree["kernel"]))
    return Expansion(
        machine=Machine(kernel, **_read(tree, _MACHINE, sizes)),
        link=_read_part(tree["link"], Link, sizes),
        **_read(tree, _EXPANSION, sizes),
    )


def _write_term(term: Term) -> Document:
    if type(term) is not FORMS.get(term.form):
        raise TypeError(f"{type(term).__name__} must be entered in FORMS, as {term.form!r}.")
    return {"form": term.form, "view": _write_part(term.view), **_write(term, term.stores)}


def _read_term(tree: Document, Z: Array, sizes: Sizes) -> Term:
    view = _read_part(tree["view"], View, sizes)
    form = FORMS[tree["form"]]
    own = sizes | {"seen": view(Z[:1]).shape[1]}
    return form(tree["form"], view=view, **_read(tree, form.stores, own))


def _write_part(part: Stored) -> Document:
    return {"kind": part.own_kind, **_write(part, part.stores)}


def _read_part(tree: Document, base: type[Part], sizes: Sizes) -> Part:
    kind = base.kinds()[tree["kind"]]
    return kind(**_read(tree, kind.stores, dict(sizes)))
