"""Try things that the sandbox does not allow."""

import socket
import subprocess
from pathlib import Path

attempts = {
    "open a socket": socket.socket,
    "start a process": lambda: subprocess.run(["git", "status"]),
    "change this script": lambda: Path(__file__).write_text(""),
    "list /home": lambda: list(Path("/home").iterdir()),
}

for name, attempt in attempts.items():
    try:
        attempt()
    except OSError as error:
        print(f"{name}: {error.strerror}")
    else:
        print(f"{name}: allowed")
