import sys

import requests  # pyright: ignore[reportMissingModuleSource]

print(requests.get(sys.argv[1], timeout=10).json()["temperature"])
