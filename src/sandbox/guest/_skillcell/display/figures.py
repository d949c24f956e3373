"""Shows each of matplotlib's figures once, as a notebook's inline backend does, whichever backend draws it."""

import sys
from functools import wraps
from typing import Any
from weakref import WeakSet

from .bundles import bundle_of, send
from .pictures import is_blank, is_figure

# The figures that this cell or script has shown, and that have not changed since.
_shown: WeakSet[Any] = WeakSet()
# The current figure when `plt.show()` last closed them all.
_last_closed: Any = None
# The figures that `savefig` is at work on.
_saving: list[object] = []


class _Watcher:
    """A figure's `stale_callback`, which matplotlib calls when anything in it changes."""

    def __init__(self, earlier: Any) -> None:
        self.earlier = earlier

    def __call__(self, figure: Any, stale: bool) -> None:
        # To save a figure changes its settings for a moment.
        if figure not in _saving:
            _shown.discard(figure)
        if self.earlier:
            self.earlier(figure, stale)


def note_shown(value: Any) -> None:
    if is_figure(value):
        _shown.add(value)
        if not isinstance(value.stale_callback, _Watcher):
            value.stale_callback = _Watcher(value.stale_callback)


def was_shown(value: object) -> bool:
    return is_figure(value) and value in _shown


def _show(figure: Any) -> None:
    if figure not in _shown and not is_blank(figure):
        send(bundle_of(figure))
        note_shown(figure)


def _open_figures() -> Any:
    """pyplot's registry, if it has been imported."""
    return getattr(sys.modules.get("matplotlib._pylab_helpers"), "Gcf", None)


def _show_all(close: bool) -> None:
    global _last_closed
    registry = _open_figures()
    if not (managers := registry and registry.get_all_fig_managers()):
        return
    for manager in sorted(managers, key=lambda manager: manager.num):
        _show(manager.canvas.figure)
    if close:
        if not is_blank(managers[-1].canvas.figure):
            _last_closed = managers[-1].canvas.figure
        registry.destroy_all()


def end_cell() -> None:
    _show_all(close=True)
    _shown.clear()


def _adapt_backends(backend_bases: Any) -> None:
    """Every backend without windows has these two, which would only warn that it cannot show anything."""

    def show(_backend: object, *, block: bool | None = None) -> None:
        _show_all(close=block is not False)

    backend_bases._Backend.show = classmethod(show)
    backend_bases.FigureManagerBase.show = lambda manager: _show(manager.canvas.figure)


def _unseen(function: Any) -> Any:
    """Warnings pass over a file whose name has these words, so matplotlib's still name the script's line."""
    function.__code__ = function.__code__.replace(co_filename=f"{__file__} (as importlib._bootstrap)")
    return function


def _adapt_figure(module: Any) -> None:
    save = module.Figure.savefig

    @wraps(save)
    @_unseen
    def savefig(self: object, *args: object, **options: object) -> None:
        _saving.append(self)
        try:
            save(self, *args, **options)
        finally:
            _saving.remove(self)

    module.Figure.savefig = savefig


def _adapt_pyplot(pyplot: Any) -> None:
    """With Agg, `plt.savefig` after `plt.show` saves the chart. That we have closed it must not make the file blank."""
    save = pyplot.savefig

    @wraps(save)
    @_unseen
    def savefig(*args: object, **options: object) -> None:
        current = _open_figures().get_active()
        if _last_closed is not None and (current is None or is_blank(current.canvas.figure)):
            _last_closed.savefig(*args, **options)
        else:
            save(*args, **options)

    def forgetting(discard: Any) -> Any:
        @wraps(discard)
        def call(*args: object, **options: object) -> None:
            global _last_closed
            _last_closed = None
            discard(*args, **options)

        return call

    # Once the script has discarded a figure itself, the one that we closed is no longer the one that it means.
    pyplot.savefig, pyplot.close, pyplot.clf = savefig, forgetting(pyplot.close), forgetting(pyplot.clf)


ADAPTERS = {
    "matplotlib.backend_bases": _adapt_backends,
    "matplotlib.figure": _adapt_figure,
    "matplotlib.pyplot": _adapt_pyplot,
}
