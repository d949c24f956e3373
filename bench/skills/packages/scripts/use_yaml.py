import json
import sys

import yaml

print(json.dumps(yaml.safe_load(f"name: report\nenabled: true\nlimits:\n  low: 1\n  high: 9\nvalues: {sys.argv[1]}\n")))
