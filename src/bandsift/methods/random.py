"""What chance alone achieves."""

from dataclasses import dataclass

import numpy as np

from bandsift.methods.base import Choice, Method, Problem, parameter


@dataclass(frozen=True, kw_only=True)
class Random(Method):
    """k of the usable bands, drawn at random."""

    seed: int = parameter(0, "Seed of the draw.", low=0)

    def choose(self, problem: Problem, k: int) -> Choice:
        return Choice(indices=np.random.default_rng(self.seed).permutation(len(problem))[:k])
