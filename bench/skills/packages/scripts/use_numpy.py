import json
import sys

import numpy as np

values = np.array(json.loads(sys.argv[1]), dtype=float)
slope, intercept = np.polyfit(np.arange(len(values)), values, 1)
print(json.dumps([round(float(x), 6) for x in (values.mean(), values.std(), np.median(values), slope, intercept)]))
