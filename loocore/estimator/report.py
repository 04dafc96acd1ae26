"""What a search leaves behind, besides its parameters."""

__all__ = ["Report"]

from dataclasses import dataclass

from loocore.core.linalg import Array


@dataclass(frozen=True)
class Report:
    """How the search went."""

    stop_reason: str  #: "converged", or what happened instead
    stages: list[str]  #: The stage of each evaluation
    errors: Array  #: The criterion at each evaluation: a mean absolute error, in standard units
    near_duplicates: int  #: Among the rows that the search used
    optimism: float  #: The factor by which tuning the widths has flattered the left-out errors

    @property
    def has_few_rows(self) -> bool:
        """Whether the optimism is large enough for the user to be told."""
        return self.optimism > 1.05
