import statistics

from IPython.display import HTML, SVG

orders = {"north": 120, "south": 75, "east": 40, "west": 210, "web": 95}
print("mean:", statistics.mean(orders.values()))

# %%
rows = "".join(f"<tr><th>{name}<td>{total}" for name, total in orders.items())
HTML(f"<table>{rows}</table>")

# %%
bars = "".join(
    f'<text x="8" y="{20 + 22 * row}">{name}</text>'
    f'<rect x="56" y="{8 + 22 * row}" width="{total}" height="16" fill="teal"/>'
    for row, (name, total) in enumerate(orders.items())
)
SVG(f'<svg width="280" height="120">{bars}</svg>')
