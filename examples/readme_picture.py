"""Draw the README's picture from the report's figure functions: python examples/readme_picture.py [OUTPUT]"""

import sys

import numpy as np
from matplotlib.figure import Figure

from bandsift.report import figures, gather_evidence

evidence = gather_evidence("indian-pines", 10)
chosen = evidence.chosen

figure = Figure(figsize=(9, 4.9), layout="constrained")
above, below = figure.subfigures(2, height_ratios=(1.9, 1))
spectrum = figures.spectrum(evidence, above.add_subplot())
spectrum.set_ylabel("radiance (counts)")
above.suptitle(
    f"Indian Pines: these {len(chosen)} of {len(chosen.source)} bands lose "
    f"{1 - chosen.signal_lost / chosen.even_signal_lost:.0%} less signal than evenly spaced ones",
    weight="bold",
)

shown = chosen.indices[np.linspace(0, len(chosen) - 1, 6).round().astype(int)]
for ax, index in zip(below.subplots(1, len(shown)), shown, strict=True):
    figures.thumbnail(evidence, ax, band_number=index + 1)
    ax.set_title(f"{chosen.source.wavelengths[index]:.0f} nm", fontsize=9)

output = sys.argv[1] if len(sys.argv) > 1 else "indian-pines.png"
print("Wrote", figures.save(figure, output, overwrite=True, dpi=130))
