import io
import json
import sys

import pandas as pd  # pyright: ignore[reportMissingImports]

rows = "".join(f"region {at % 3},{value}\n" for at, value in enumerate(json.loads(sys.argv[1])))
table = pd.read_csv(io.StringIO(f"region,amount\n{rows}"))
print(table.groupby("region")["amount"].agg(["sum", "max"]).to_json())
