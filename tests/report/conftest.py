from dataclasses import replace

import numpy as np
import pytest

from lingp import Model, Program
from lingp.model.front import Front
from lingp.tables.encoding import Encoding


@pytest.fixture
def front_of():
    def build(formulas, X, chosen=-1, **fields):
        """Errors halve along the front, and the chosen member has the lowest score."""
        models = [
            Model(Program.parse(text), Encoding.learn(X), error=0.5**k, score=2.0, **fields)
            for k, text in enumerate(formulas)
        ]
        models[chosen] = replace(models[chosen], score=1.0)
        return Front([replace(model, length=model.score) for model in models], chosen)

    return build


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 3, (2, 200))
    return {"a": a, "b": b, "kind": rng.choice(["red", "green", "blue"], 200, p=[0.2, 0.2, 0.6])}
