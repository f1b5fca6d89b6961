"""The classes of an outcome, and which of two is the positive one."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from raysel.arrays import Ints
from raysel.data.findings import Code, found
from raysel.data.io.cells import Texts, as_labels, folded, same_label
from raysel.data.kinds import MAX_CLASSES
from raysel.data.reading import Reading
from raysel.data.schema.named import Variable
from raysel.data.schema.schema import OutcomeColumns
from raysel.data.wording import some
from raysel.data.words import labels
from raysel.errors import InputError

MAX_NAMED_CLASSES = 50


def class_outcomes(target: Variable, texts: Texts, reading: Reading) -> list[OutcomeColumns]:
    name, values = target.name, set(texts) - {""}
    if len(values) < 2:
        raise InputError(
            f"The outcome {name!r} has only one class, {values.pop()!r}. A study needs two classes."
        )
    codes = {folded(label): code for code, label in target.value_labels.items()}

    def is_plain_by_code(negative: str, positive: str) -> bool:
        return (codes.get(folded(negative)), codes.get(folded(positive))) == ("0", "1")

    if reading.classes:
        asked = map(target.label_of, reversed(reading.classes))
        order = [labels.find_class(label, values, name) for label in asked]
        if len(set(order)) < max(2, len(order)):
            raise InputError("--classes takes two or more different classes, such as AD,HC.")
    elif len(values) > (MAX_NAMED_CLASSES if reading.outcome else MAX_CLASSES):
        remedy = "pick some with --classes" if reading.outcome else "add --outcome multiclass"
        raise InputError(
            f"The outcome {name!r} has {len(values):,} different values. Name a column of classes "
            f"or of numbers, or {remedy}."
        )
    else:
        order = labels.in_order(values)
        if len(order) == 2 and not labels.is_plain(*order) and is_plain_by_code(*order[::-1]):
            order.reverse()
    positive = reading.positive and labels.find_class(
        target.label_of(reading.positive), order, name
    )
    order.sort(key=lambda label: label == positive)

    def outcome(classes: tuple[str, ...]) -> OutcomeColumns:
        y = np.array([classes.index(text) if text in classes else -1 for text in texts])
        rows = np.flatnonzero(y >= 0)
        if len(classes) > 2:
            return OutcomeColumns("multiclass", name, rows, y[rows], classes)
        is_named = reading.classes or positive in classes
        is_plain = labels.is_plain(*classes) or is_plain_by_code(*classes)
        guess = found(Code.GUESSED_POSITIVE, negative=classes[0], positive=classes[1])
        findings = () if is_named or is_plain else (guess,)
        return OutcomeColumns("classes", name, rows, y[rows], classes, findings=findings)

    if reading.read_as == "multiclass":
        return [outcome(tuple(order))]
    return [outcome(pair) for pair in combinations(order, 2)]


def class_codes(target: Variable, classes: Sequence[str], positive: str | None) -> Ints:
    """Each new patient's place in a model's classes, or -1."""
    texts = as_labels(target.texts)
    codes = {
        label: next((code for code, name in enumerate(classes) if same_label(label, name)), -1)
        for label in set(texts) - {""}
    }
    if positive is not None:
        named = labels.find_class(target.label_of(positive), codes, target.name)
        # Of two values the other is the negative one; of more, the model's other class.
        codes = {label: 0 if code >= 0 or len(codes) == 2 else -1 for label, code in codes.items()}
        codes[named] = 1
    # One class and one stranger are most likely another coding, such as 1 and 2 for 0 and 1.
    has_stranger = -1 in codes.values()
    if len(set(codes.values()) - {-1}) < (2 if has_stranger and len(classes) == 2 else 1):
        known = f"{', '.join(map(repr, classes[:-1]))} and {classes[-1]!r}"
        hint = f" Name the value that means {classes[1]!r} with --positive."
        raise InputError(
            f"The model's classes are {known}, but {target.name!r} holds "
            f"{some(map(repr, sorted(codes))) or 'nothing'}."
            + (hint if len(classes) == len(codes) == 2 else "")
        )
    return np.array([codes.get(label, -1) for label in texts], dtype=np.int64)
