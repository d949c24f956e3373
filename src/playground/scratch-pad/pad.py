import statistics
import sys
from pathlib import Path

print("Python", sys.version.split()[0])

orders = [120, 75, 40, 210, 95]
mean = statistics.mean(orders)
print("mean:", mean)

Path("mean.txt").write_text(f"{mean}\n")
