"""The baselines' speed on Indian Pines, alone and beside scikit-feature: `python -m benchmarks.baselines`."""

import inspect
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np

import bandsift

BASELINES = ("waludi", "cr", "em", "id", "udfs", "mcfs", "pfa", "ocf", "onr", "fngbs")
K = 15
MOST_SECONDS = 10
LEAST_SPEED_UP = 10


def small_input(seed: int = 0) -> np.ndarray:
    """300 samples of 30 weakly correlated features, in six clusters that overlap."""
    rng = np.random.default_rng(seed)
    return 0.5 * rng.standard_normal((6, 30)).repeat(50, axis=0) + rng.standard_normal((300, 30))


def skfeature_udfs(spectra: np.ndarray, k: int) -> np.ndarray:
    """scikit-feature's k best bands, from values scaled as ours are: its ridge is absolute."""
    from skfeature.function.sparse_learning_based.UDFS import udfs

    return udfs(spectra / np.ptp(spectra), mode="index")[:k]


def repaired_skfeature_udfs(spectra: np.ndarray, k: int) -> np.ndarray:
    """The same with one index corrected, in memory.

    Release 1.2.1 adds every pixel's local matrix at the neighbours of the first six pixels, where the paper and its
    authors' program add it at the pixel's own.
    """
    from skfeature.function.sparse_learning_based import UDFS

    names = {}
    exec(inspect.getsource(UDFS).replace("idx_new[q]", "idx_new[i, q]"), names)
    return names["udfs"](spectra / np.ptp(spectra), mode="index")[:k]


def skfeature_mcfs(spectra: np.ndarray, k: int) -> np.ndarray:
    """scikit-feature's k best bands, on the graph and with the score of the method's authors.

    Left to itself it would join pixels by angle, join each to itself, and rank by signed coefficients, although the
    sign of an eigenvector is arbitrary. Its regression is scikit-learn's `Lars`, which leaves the least-angle path once
    a coefficient changes sign. So it agrees with ours on `small_input`, and only in part on highly correlated bands.
    """
    from skfeature.function.sparse_learning_based.MCFS import mcfs
    from skfeature.utility.construct_W import construct_W
    from sklearn.metrics import pairwise_distances

    graph = construct_W(spectra, weight_mode="heat_kernel", t=pairwise_distances(spectra).mean())
    graph.setdiag(0)
    coefficients = mcfs(spectra, n_selected_features=k, mode="raw", W=graph)
    return np.argsort(-np.abs(coefficients).max(axis=1), kind="stable")[:k]


# MCFS runs on our default number of pixels. scikit-feature's UDFS would take many minutes on as many.
PEERS = (
    ("mcfs", 4000, "scikit-feature", skfeature_mcfs),
    ("udfs", 1000, "scikit-feature as released", skfeature_udfs),
    ("udfs", 1000, "scikit-feature with its index repaired", repaired_skfeature_udfs),
)


def timed(job: Callable, *arguments, **keywords):
    start = time.perf_counter()
    result = job(*arguments, **keywords)
    return time.perf_counter() - start, result


def side_by_side(name: str, peer: Callable, spectra: np.ndarray) -> tuple[float, float, int]:
    """Our seconds, the peer's seconds, and how many bands both choose."""
    ours, chosen = timed(bandsift.select, spectra, K, method=name, screen=False)
    theirs, expected = timed(peer, spectra, K)
    return ours, theirs, len(np.intersect1d(chosen.indices, expected))


def rows() -> Iterator[tuple[str, str, str, bool]]:
    """What is measured, its target, the measurement, and whether that meets the target."""
    for name in BASELINES:
        command = [sys.executable, "-m", "bandsift", "select", "indian-pines", "-k", str(K), "--method", name]
        seconds, _ = timed(subprocess.run, command, check=True, capture_output=True)
        yield (
            f"`{name}` on Indian Pines, whole command",
            f"at most {MOST_SECONDS} s",
            f"{seconds:.2f} s",
            seconds <= MOST_SECONDS,
        )

    cube = bandsift.open("indian-pines").read()
    everything = cube.reshape(-1, cube.shape[-1]).astype(float)
    for name, pixels, peer_name, peer in PEERS:
        # This comes first, so that neither side is timed with its imports.
        _, _, common = side_by_side(name, peer, small_input())
        yield f"`{name}` on a small input, beside {peer_name}", f"{K} of {K} bands", f"{common} of {K}", common == K
        ours, theirs, common = side_by_side(
            name, peer, everything[np.linspace(0, len(everything) - 1, pixels, dtype=int)]
        )
        yield (
            f"`{name}` on {pixels:,} pixels of Indian Pines, beside {peer_name}",
            f"at least {LEAST_SPEED_UP}x faster",
            f"{theirs / ours:.0f}x ({ours:.2f} s against {theirs:.1f} s); {common} of {K} bands in common",
            theirs >= LEAST_SPEED_UP * ours,
        )


def main() -> None:
    print(f"| k = {K} | Target | Measured | Met |\n|---|---|---|---|")
    for what, target, measured, met in rows():
        print(f"| {what} | {target} | {measured} | {'yes' if met else '**no**'} |", flush=True)


if __name__ == "__main__":
    main()
