"""Prints ONNX's node tests for the operators that this crate has, as calls of its methods."""

import warnings
from collections.abc import Callable

import numpy as np
from cases import Array, Json, call, case, emit, outputs, top_k, unique
from onnx.backend.test.case.node import collect_testcases

# Each takes the test's name, inputs and outputs, then the node's attributes. An attribute that
# it does not know is an error.
Translate = Callable[..., Json]


def ranked(
    name: str,
    given: list[Array],
    want: list[Array],
    axis: int = -1,
    largest: int = 1,
    sorted: int = 1,
) -> Json:
    assert sorted, "an unsorted result has no one right order"
    x, k = given
    ours = top_k(k.item(), axis, bool(largest))
    return case(name, ours, x, outputs(values=want[0], indices=want[1]))


def extreme(method: str) -> Translate:
    def translate(
        name: str,
        given: list[Array],
        want: list[Array],
        axis: int = 0,
        keepdims: int = 1,
        select_last_index: int = 0,
    ) -> Json:
        ours = call(f"{method}_last" if select_last_index else method, dim=axis)
        indices = want[0] if keepdims else np.expand_dims(want[0], axis)
        return case(name, ours, given[0], outputs(indices=indices))

    return translate


def compress(
    name: str, given: list[Array], want: list[Array], axis: int | None = None
) -> Json:
    x, mask = given
    if axis is None:
        x, axis = x.ravel(), 0
    # ONNX lets a mask stop short.
    mask = np.pad(mask, (0, x.shape[axis] - len(mask)))
    return case(name, call("compress", dim=axis), x, outputs(values=want[0]), mask=mask)


def distinct(
    name: str,
    given: list[Array],
    want: list[Array],
    axis: int | None = None,
    sorted: int = 1,
) -> Json:
    names = ["values", "indices", "inverse", "counts"][: len(want)]
    expected = dict(zip(names, want, strict=True))
    if axis is None and "inverse" in expected:
        expected["inverse"] = expected["inverse"].reshape(given[0].shape)
    flags = names[1:] + ([] if sorted else ["first_occurrence"])
    return case(name, unique(*flags, dim=axis), given[0], outputs(**expected))


def nonzero(name: str, given: list[Array], want: list[Array]) -> Json:
    return case(name, call("arg_where"), given[0], outputs(indices=want[0].T))


OPERATORS: dict[str, Translate] = {
    "TopK": ranked,
    "ArgMax": extreme("arg_max"),
    "ArgMin": extreme("arg_min"),
    "Compress": compress,
    "Unique": distinct,
    "NonZero": nonzero,
}


def main() -> None:
    # Other operators' tests overflow on purpose.
    with warnings.catch_warnings(action="ignore"):
        tests = collect_testcases()
    cases = []
    for test in tests:
        assert test.model and test.data_sets
        nodes = test.model.graph.node
        if len(nodes) == 1 and nodes[0].op_type in OPERATORS:
            ((given, want),) = test.data_sets
            attributes = {it.name: it.i for it in nodes[0].attribute}
            translate = OPERATORS[nodes[0].op_type]
            cases.append(translate(test.name, given, want, **attributes))
    emit(cases)


if __name__ == "__main__":
    main()
