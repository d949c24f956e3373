"""Uses a skillcell server from Python: uploads a file, runs cells on it, gets a chart and downloads a result.

pip install "mcp>=2"
export SKILLCELL_TOKEN=$(openssl rand -hex 32)
mkdir work && skillcell mcp --http --workspace work &
python mcp_client.py http://127.0.0.1:8765
"""

import asyncio
import base64
import os
import sys
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ImageContent, TextContent

ORDERS = "region,amount\nnorth,120\nsouth,80\nnorth,45\nwest,60\n"

# An agent's model would write these three cells.
LOAD = """
import csv
from collections import Counter

totals = Counter()
for row in csv.DictReader(open("orders.csv")):
    totals[row["region"]] += int(row["amount"])
totals.most_common(1)
"""

DRAW = """
from importlib.util import find_spec

if find_spec("matplotlib"):  # skillcell packages add matplotlib
    import matplotlib.pyplot as plt

    plt.bar(list(totals), list(totals.values()))
    plt.show()
else:  # The standard library is enough to write a PNG of bars.
    import struct, zlib
    from IPython.display import Image, display

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    top = max(totals.values())
    bar = lambda n, y: bytes([90 if n >= y else 255] * 40 + [255] * 10)
    rows = [b"".join(bar(n, y) for n in totals.values()) for y in range(top, 0, -1)]
    header = chunk(b"IHDR", struct.pack(">IIB4x", len(rows[0]), top, 8))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\\0" + row for row in rows)))
    display(Image(b"\\x89PNG\\r\\n\\x1a\\n" + header + pixels + chunk(b"IEND", b"")))
"""

SAVE = """
with open("totals.csv", "w", newline="") as file:
    csv.writer(file).writerows(totals.most_common())
"""


class Notebook:
    """Runs cells in one session, so that each has the variables of those before it."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.session: str | None = None

    async def run(self, code: str, *, overwrite: bool = False) -> CallToolResult:
        arguments = {"code": code, "session": self.session, "overwrite": overwrite}
        result = await self.client.call_tool("run_python", arguments)
        if result.is_error:
            raise RuntimeError("\n".join(block.text for block in result.content if isinstance(block, TextContent)))
        self.session = result.structured_content["session"]
        return result


async def main(server: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['SKILLCELL_TOKEN']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=130) as http,
        Client(streamable_http_client(f"{server}/mcp", http_client=http)) as client,
    ):
        (await http.put(f"{server}/files/orders.csv", content=ORDERS)).raise_for_status()

        notebook = Notebook(client)
        loaded = await notebook.run(LOAD)
        print("Best region:", loaded.structured_content["value"])

        drawn = await notebook.run(DRAW)
        [chart] = [block for block in drawn.content if isinstance(block, ImageContent)]
        Path("chart.png").write_bytes(base64.b64decode(chart.data))

        # An earlier run of this example may have left the file.
        await notebook.run(SAVE, overwrite=True)
        totals = (await http.get(f"{server}/files/totals.csv")).raise_for_status()
        Path("totals.csv").write_bytes(totals.content)
        print("Wrote chart.png and totals.csv")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8765"))
