"""What a pickle holds of a fit: its model file, which is compressed and has nothing cached."""

__all__ = ["Packed"]

import io

from loocore.estimator.files import archive, schema
from loocore.estimator.state import State

_FROM_FOLDS = "unlimited_rmse"  # the one result of cross-validation that a model file lacks


class Packed:
    """A state, as the bytes of a model file. No folds are run to pack it, and none are lost."""

    def __init__(self, state: State) -> None:
        file = io.BytesIO()
        document = schema.to_document(state, may_run_folds=False)
        archive.write_to(file, document | {"parameters": None}, {})
        self.content = file.getvalue()
        self.parameters = state.parameters  # as they were given, which JSON may not hold
        self.from_folds = [vars(each).get(_FROM_FOLDS) for each in state.assessments]

    def unpacked(self) -> State:
        """Return the state."""

        def build(document: archive.Document) -> State:
            return schema.from_document(document | {"parameters": dict(self.parameters)})

        state = archive.read_from(io.BytesIO(self.content), "The pickle", build)[0]
        for each, known in zip(state.assessments, self.from_folds):
            if known is not None:
                setattr(each, _FROM_FOLDS, known)
        return state
