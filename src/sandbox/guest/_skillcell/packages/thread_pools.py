"""threadpoolctl, which would ask Pyodide's JavaScript or `dl_iterate_phdr` for the libraries that are loaded."""

from typing import Any

from . import linker


def adapt(threadpoolctl: Any) -> None:
    def find_libraries(controller: Any) -> None:
        for path in linker.loaded_paths():
            controller._make_controller_from_path(path)

    threadpoolctl.ThreadpoolController._load_libraries = find_libraries
