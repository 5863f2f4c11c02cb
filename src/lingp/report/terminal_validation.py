"""How a fit was tested, as plain text."""

from collections.abc import Sequence

from lingp.model.goodness import errors_text
lazy from lingp.validation.cross_validation import CrossValidation, Errors
lazy from lingp.validation.dataset import Dataset

_OWN_SEARCHES = (
    "Each fold has a shorter search and its own formula, so this tests the search, "
    "not the formula above."
)


def split_lines(dataset: Dataset) -> list[str]:
    """What is assumed of the rows, and which are set aside."""
    assumed = str(dataset.holdout)
    if not (count := int(dataset.test_rows.sum())):
        return [assumed]
    draws = dataset.draws.take(dataset.test_rows)
    which = {
        "groups": f"{count:,} rows, in {draws.count:,} whole group{'s' * (draws.count > 1)},",
        "ordered": f"the last {count:,} rows",
    }.get(draws.basis, f"{count:,} rows")
    return [assumed, f"Setting {which} aside to test the formula; --test-share 0 fits on all rows."]


def validation_text(validation: CrossValidation, targets: Sequence[str], has_search: bool) -> str:
    how = {"groups": " of whole groups", "ordered": ", each predicted from earlier rows"}
    ours, scores = "this search" if has_search else "your form", validation.search.class_scores
    beside = [f"  guessing      {scores.guessing}", f"Recall: {scores.recall}."] if scores else []
    return "\n".join(
        [
            f"Cross-validation on {validation.rows:,} rows, in {validation.folds} folds"
            f"{how.get(validation.basis, '')}:",
            f"  {ours:14}{_errors_text(validation.search, targets)}",
            f"  linear model  {_errors_text(validation.linear, targets)}",
            *beside,
            *([_OWN_SEARCHES] if has_search else []),
        ]
    )


def _errors_text(errors: Errors, targets: Sequence[str]) -> str:
    undefined = f" (undefined on {errors.undefined:,} rows)" if errors.undefined else ""
    scores = f", {errors.class_scores.summary}" if errors.class_scores else ""
    return errors_text(errors.errors, errors.r2, targets) + scores + undefined
