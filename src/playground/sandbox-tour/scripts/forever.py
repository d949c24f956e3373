"""Never end."""

from itertools import count

print("Counting for ever. Press Stop, or wait for the time limit.")
for number in count(1):
    if number % 5_000_000 == 0:
        print(f"{number:,}")
