"""The masking autoencoder of Habermann, Frémont and Shiguemori (ICPRS 2018, doi:10.1049/cp.2018.1282)."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bandsift.arrays import Floats, Indices
from bandsift.methods.base import Choice, Method, Problem, parameter
from bandsift.methods.denoising import assumed_noise, improve_by_swaps
from bandsift.methods.masking_ae_network import Lesson, MaskingNetwork, logistic
from bandsift.methods.scaling import Scaled

SWEEP = np.arange(1, 11) / 40

_INPUT_DEVIATION = 0.25  # Small enough for the logistic units to stay off their flat ends.
_LARGEST_INPUT = 1.5  # Six deviations: one wild pixel must not undo the training.
_RETIRED_SHARE = 0.1
_SCORED_PIXELS = 1024


@dataclass(frozen=True, kw_only=True, eq=False)
class _Run:
    ranking: Indices
    scores: Floats
    losses: Floats
    """The mean error on whole pixels in each epoch or round, all of one length."""
    steps: int
    scene: Scaled
    network: MaskingNetwork
    reads: Indices
    """The band of each hidden unit."""

    @property
    def summed_error(self) -> float:
        return float(self.losses.mean() * self.steps)


@dataclass(frozen=True, kw_only=True)
class _Masking(Method):
    p: float | Literal["auto"] = parameter(
        0.075, "The chance that a step masks a band; auto takes the best of 0.025, 0.05 ... 0.25.", low=0.001, high=1
    )
    seed: int = parameter(0, "Seeds the initial weights, the order of the pixels and the masks.", low=0)

    def choose(self, problem: Problem, k: int) -> Choice:
        chances = SWEEP if self.p == "auto" else np.array([self.p])
        runs = [self._run(problem, k, float(p), np.random.default_rng(self.seed)) for p in chances]
        errors = np.array([run.summed_error for run in runs])
        best = runs[errors.argmin()]
        model = {"offset": best.scene.offset, "scale": best.scene.scale, "reads": best.reads}
        return Choice(
            indices=best.ranking[:k],
            ranked=True,
            scores={"score": best.scores},
            band_lists={"ranking": best.ranking},
            curves={"loss": best.losses, "p": chances, "summed_error": errors},
            model={**model, **vars(best.network), "feature_bands": np.sort(best.ranking[:k])},
        )

    @abstractmethod
    def _run(self, problem: Problem, k: int, p: float, random: np.random.Generator) -> _Run: ...


@dataclass(frozen=True, kw_only=True)
class MaskingAePaper(_Masking):
    """The masking autoencoder with its published layers, masking rule and score."""

    epochs: int = parameter(10, "Passes over the sample of pixels.", low=1)
    learning_rate: float = parameter(0.1, "The size of a step.", low=1e-9, high=10)

    def _run(self, problem: Problem, k: int, p: float, random: np.random.Generator) -> _Run:
        scene, correlation = Scaled.to_unit_range(problem.statistics), problem.statistics.correlation
        pixels, importance = scene.pixels().astype(np.float32), np.ones(len(problem), np.float32)
        lesson = Lesson(inputs=pixels, targets=pixels, importance=importance, correlation=correlation)
        network = MaskingNetwork.untrained(correlation, centre=0, spread=1, random=random)
        scores, losses, rate = np.zeros(len(problem)), np.zeros(self.epochs), self.learning_rate
        order = np.concatenate([random.permutation(len(pixels)) for _ in range(self.epochs)])
        errors = []
        for masks, masked, whole in network.train(lesson, order, p, (rate, rate, rate), random):
            scores += (1 + masked) / (1 + whole) @ masks
            errors.append(whole)
        losses = np.concatenate(errors).reshape(self.epochs, -1).mean(axis=1)
        return _Run(
            ranking=np.argsort(-scores, kind="stable"),
            scores=scores,
            losses=losses,
            steps=len(order),
            scene=scene,
            network=network,
            reads=np.arange(len(problem)),
        )


@dataclass(frozen=True, kw_only=True)
class MaskingAe(_Masking):
    """A masking autoencoder that, round by round, masks for good the bands that it misses least."""

    recovers_planted = True

    steps: int = parameter(4000, "Pixels to train on in each round.", low=1, high=1e7)
    learning_rate: float = parameter(0.2, "The share of a pixel's error that one step removes.", low=1e-9, high=1)
    swaps: bool = parameter(False, "After training, swap bands while that lowers a linear decoder's error.")

    def choose(self, problem: Problem, k: int) -> Choice:
        choice = super().choose(problem, k)
        if not self.swaps:
            return choice
        return replace(choice, indices=improve_by_swaps(problem, choice.band_lists["ranking"], k), ranked=False)

    def _run(self, problem: Problem, k: int, p: float, random: np.random.Generator) -> _Run:
        statistics, count = problem.statistics, len(problem)
        scene = Scaled(statistics, statistics.mean, statistics.deviation / _INPUT_DEVIATION)
        pixels = scene.pixels().clip(-_LARGEST_INPUT, _LARGEST_INPUT).astype(np.float32)
        importance = 1 / assumed_noise(problem)
        targets, importance = logistic(pixels), (importance / importance.sum()).astype(np.float32)
        network = MaskingNetwork.untrained(statistics.correlation, centre=0.5, spread=0, random=random)
        reads, retired, scores, losses = np.arange(count), [], np.zeros(count), []
        while len(reads):
            correlation = statistics.correlation[np.ix_(reads, reads)]
            lesson = Lesson(
                inputs=pixels.take(reads, axis=1), targets=targets, importance=importance, correlation=correlation
            )
            losses.append(self._train(network, lesson, p, random))
            scores[reads] = _masking_costs(network, lesson, statistics.sample.spread(_SCORED_PIXELS))
            leaving = _retire(network, scores[reads], correlation)
            retired += reads[leaving].tolist()
            if len(reads) >= k:
                kept = network, reads
            staying = np.delete(np.arange(len(reads)), leaving)
            network, reads = _hand_over(network, leaving, staying, correlation), reads[staying]
        return _Run(
            ranking=np.array(retired[::-1]),
            scores=scores,
            losses=np.array(losses),
            steps=len(losses) * self.steps,
            scene=scene,
            network=kept[0],
            reads=kept[1],
        )

    def _train(self, network: MaskingNetwork, lesson: Lesson, p: float, random: np.random.Generator) -> float:
        """One round, in which the steps shrink so that the weights come to rest. Returns its mean error."""
        # A logistic unit's slope is at most 1/4, and the step passes through two such slopes and the hidden units twice.
        stable = 16 / (len(network.own) * (_INPUT_DEVIATION / 4) ** 2)
        total = 0.0
        for halvings, order in enumerate(np.array_split(random.integers(len(lesson.inputs), size=self.steps), 4)):
            rate = self.learning_rate / 2**halvings
            steps = network.train(lesson, order, p, (rate * AGG, rate * stable, rate), random)
            total += sum(whole.sum() for _, _, whole in steps)
        return total / self.steps


AGG = 1.0


def _masking_costs(network: MaskingNetwork, lesson: Lesson, members: Indices) -> Floats:
    """How much the mean error rises when each unit's band is masked, to second order in that unit's output."""
    hidden = network.hidden(lesson.inputs[members])
    outputs = network.output(hidden)
    sensitivity = ((outputs * (1 - outputs)) ** 2 * lesson.importance) @ network.output_weights**2
    costs: Floats = ((hidden - network.hidden(np.zeros_like(network.own))) ** 2 * sensitivity).mean(axis=0)
    return costs


def _retire(network, costs: Floats, correlation: Floats) -> list[int]:
    """The cheapest units, but never one whose closest likeness is leaving: each may be cheap only for the other."""
    closest = (np.abs(correlation) - 2 * np.eye(len(costs))).argmax(axis=1)
    wanted = math.ceil(_RETIRED_SHARE * len(costs))
    leaving: list[int] = []
    for unit in np.argsort(costs, kind="stable")[:wanted].tolist():
        if closest[unit] not in leaving and unit not in closest[leaving]:
            leaving.append(unit)
    return leaving


def _hand_over(network: MaskingNetwork, leaving: list[int], staying: Indices, correlation: Floats) -> MaskingNetwork:
    """The network of the staying units, each leaving one's output weights passed to the one most like it."""
    smaller = network.keep(staying)
    for unit in leaving if len(staying) else ():
        heir = np.abs(correlation[unit, staying]).argmax()
        smaller.output_weights[:, heir] += correlation[unit, staying[heir]] * network.output_weights[:, unit]
    return smaller
