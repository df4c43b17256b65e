"""Verifying and comparing images, for tests."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Unpack

from texkiln import _core
from texkiln._arrays import ArrayLike, PathLike, Progress, convert_image
from texkiln._messages import emit_warnings, translate_message
from texkiln._model import ModelLike
from texkiln._options import convert_model_options, convert_options, document_options

if TYPE_CHECKING:
    from texkiln import _keywords


class Report:
    """True if the check passed, so that `assert report` explains a failure. Its items are the command's JSON."""

    def __init__(self, report_json: str, lines: list[str]) -> None:
        self.details: dict[str, Any] = json.loads(report_json)
        self.passed: bool = self.details["passed"]
        self._text = translate_message("\n".join(lines))

    def __bool__(self) -> bool:
        return self.passed

    def __getitem__(self, key: str) -> Any:
        return self.details[key]

    def __repr__(self) -> str:
        return self._text


def _make_report(result: tuple[str, list[str]]) -> Report:
    report = Report(*result)
    emit_warnings(report["warnings"], stack_level=2)
    return report


@document_options("verify_image")
def verify_image(
    model: ModelLike,
    image: ArrayLike | PathLike,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.VerifyImage],
) -> Report:
    """Check that a GPU may have drawn `image` from `model`, as `texkiln verify` does. A NaN in it fails the check."""
    given = convert_model_options("verify_image", options, model)
    given.append(("IMAGE", [convert_image("image", image)]))
    return _make_report(_core.verify_image(given, progress))


@document_options("compare_images")
def compare_images(
    reference: ArrayLike | PathLike,
    candidate: ArrayLike | PathLike,
    *,
    progress: Progress | None = None,
    **options: Unpack[_keywords.CompareImages],
) -> Report:
    """Compare two images, as `texkiln diff` does. A NaN that only one of them has fails the comparison."""
    given: list[_core.GivenOption] = [
        ("A", [convert_image("reference", reference)]),
        ("B", [convert_image("candidate", candidate)]),
    ]
    return _make_report(_core.compare_images(given + convert_options("compare_images", options), progress))
