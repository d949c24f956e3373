import hashlib

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

figure, axes = plt.subplots(figsize=(4, 3), dpi=100)
axes.bar(["north", "south", "west"], [3, 7, 5], color="teal")
axes.plot(np.linspace(0, 2, 20), np.linspace(1, 6, 20), color="orange", label="target")
axes.set_title("Sales")
axes.legend()
for name in ("chart.png", "chart.svg", "chart.pdf"):
    figure.savefig(name)

pixels = np.asarray(Image.open("chart.png").convert("RGB"))
print(pixels.shape, [label.get_text() for label in axes.get_xticklabels()])
# Where the bars are. The smoothing of letters depends on FreeType's version.
print(hashlib.sha256((pixels == (0, 128, 128)).all(axis=2).tobytes()).hexdigest())
