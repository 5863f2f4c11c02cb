"""The model file: versioned JSON that holds a whole front. docs/formats.md describes it."""

import json
import math
from collections.abc import Callable
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec

from lingp.errors import LingpError
from lingp.model.atomic import write_atomically
from lingp.model.front import Front, Member
from lingp.model.predictor import Label
from lingp.model.provenance import Provenance
from lingp.model.version_1 import upgraded
from lingp.tables.encoding import Encoding

FORMAT = "lingp-model"
VERSION = 2
MAX_BYTES = 20_000_000
MAX_MEMBERS = 1_000
_MOST_CORRELATIONS = 400_000  # At about 22 bytes each, under half of MAX_BYTES.


class _File(msgspec.Struct):
    """What the members of a front share is written once."""

    targets: tuple[str, ...]
    classes: tuple[Label, ...] | None
    loss: str
    error_name: str
    encoding: Any
    provenance: Provenance
    chosen: Annotated[int, msgspec.Meta(ge=0)]
    front: Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1, max_length=MAX_MEMBERS)]


_SHARED = ("targets", "classes", "loss", "error_name", "encoding", "provenance")


def write(path: str | PathLike[str], front: Front[Any]) -> None:
    model = front.chosen
    members = [{name: getattr(member, name) for name in _own(member)} for member in front]
    room = _MOST_CORRELATIONS
    for index in sorted(range(len(front)), key=lambda index: index != front.chosen_index):
        formula = front[index].formula
        if (count := len(formula.correlations) ** 2) <= room:
            room -= count
        else:
            members[index]["formula"] = replace(formula, correlations=())
    document = {
        "format": FORMAT,
        "version": VERSION,
        "formula": str(model),
        **{name: getattr(model, name) for name in _SHARED},
        "encoding": model.encoding.to_json(),
        "chosen": front.chosen_index,
        "front": members,
    }
    content = (to_json(document, non_finite=str) + "\n").encode(errors="backslashreplace")
    if len(content) > MAX_BYTES or len(front) > MAX_MEMBERS:
        raise LingpError(
            f"A model file holds at most {MAX_BYTES // 10**6} MB and {MAX_MEMBERS:,} formulas."
        )
    write_atomically(path, content)


def read[M: Member](path: str | PathLike[str], kind: type[M]) -> Front[M]:
    """The front in a file of this version or an earlier one, with members of this dataclass."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise LingpError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise LingpError(f"{path} is not a model file: those have at most {MAX_BYTES // 10**6} MB.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise LingpError(f"{path} is damaged, or not a model file: bad JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise LingpError(f"{path} is not a model file; `lingp fit --out` writes those.")
    if document.get("version") not in range(1, VERSION + 1):
        raise LingpError(
            f"{path} has format version {document.get('version')!r:.20}, and this lingp reads "
            f"up to version {VERSION}. Upgrade lingp."
        )
    try:
        return _front_in(upgraded(document) if document["version"] == 1 else document, kind)
    except (msgspec.ValidationError, ValueError, OverflowError) as error:
        raise LingpError(f"{path} is damaged: {str(error)[:300]}") from None


def to_json(value: Any, non_finite: Callable[[float], Any]) -> str:
    """Strict JSON, in which `non_finite` gives the stand-in for NaN and the infinities."""

    def finite(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: finite(entry) for key, entry in part.items()}
        if isinstance(part, list | tuple):
            return [finite(entry) for entry in part]
        return non_finite(part) if isinstance(part, float) and not math.isfinite(part) else part

    plain = msgspec.to_builtins(value, enc_hook=lambda numpy_scalar: numpy_scalar.item())
    return json.dumps(finite(plain), ensure_ascii=False)


def _own(kind: Any) -> list[str]:
    """The fields that are written for each member."""
    return [field.name for field in fields(kind) if field.name not in (*_SHARED, "neighbours")]


def _front_in(document: dict[str, Any], kind: Any) -> Front[Any]:
    # Lax conversion is what reads "inf" and "nan" as numbers.
    file = msgspec.convert(document, _File, strict=False)
    file.encoding = Encoding.from_json(file.encoding)
    shared = {name: getattr(file, name) for name in _SHARED}
    members = [{name: entry[name] for name in _own(kind) if name in entry} for entry in file.front]
    models = msgspec.convert([own | shared for own in members], list[kind], strict=False)
    return Front(models, file.chosen)
