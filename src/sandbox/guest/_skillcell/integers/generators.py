"""numpy's random integers. For a given seed they are the ones that a 64-bit numpy draws."""

import functools
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import wrappers as wrap
from .attributes import split_method, split_module, stand_in
from .maxsize import NATIVE, REAL
from .values import INT64, SEQUENCES, asarray, native_dtype, np, operand, widened
from .wrappers import Function


def _is_wide(number: Any) -> bool:
    return isinstance(number, int | np.integer) and number > REAL


def _randint(randint: Function) -> Function:
    def call(self: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        result = randint(self, low, high, size, native_dtype(dtype))
        return int(result) if dtype is int and size is None and not result.ndim else result

    return call


def _integers(integers: Function) -> Function:
    def call(
        self: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = INT64, endpoint: bool = False
    ) -> Any:
        result = integers(self, low, high, size, native_dtype(dtype), endpoint)
        return int(result) if dtype is int and size is None and not result.ndim else result

    return call


def _tomaxint(_method: Function) -> Function:
    def call(self: Any, size: Any = None) -> Any:
        drawn = (self.randint(2**64, size=size, dtype=np.uint64) >> 1).astype(INT64)
        return int(drawn) if size is None else drawn

    return call


def _random_integers(method: Function) -> Function:
    def call(self: Any, low: Any, high: Any = None, size: Any = None) -> Any:
        # A draw of nothing gives the warning that it is deprecated.
        method(self, 1, 1, 0)
        low, high = (1, low) if high is None else (low, high)
        return self.randint(low, int(high) + 1, size, INT64)

    return call


def _choice(choice: Function) -> Function:
    def call(self: Any, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if _is_wide(a) and replace and p is None:
            return _randint(type(self).randint)(self, a, size=size)
        if isinstance(a, int | np.integer):
            return widened(choice(self, a, size, replace, p))
        return choice(self, operand(a), size, replace, p)

    return call


def _new_choice(choice: Function) -> Function:
    def call(
        self: Any, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0, shuffle: bool = True
    ) -> Any:
        if _is_wide(a) and not replace and p is None:
            drawn = _distinct(self, int(a), 1 if size is None else int(np.prod(size)), shuffle)
            return drawn[0] if size is None else asarray(drawn, INT64).reshape(size)
        if isinstance(a, int | np.integer):
            return widened(choice(self, a, size, replace, p, axis, shuffle))
        return choice(self, operand(a), size, replace, p, axis, shuffle)

    return call


def _distinct(generator: Any, population: int, count: int, shuffle: bool) -> list[int]:
    """Floyd's sampling, then Fisher and Yates's shuffle. numpy's own loop would count in 32 bits, and never end."""
    chosen: dict[int, None] = {}
    for largest in range(population - count, population):
        number = int(generator.integers(largest, endpoint=True))
        chosen[largest if number in chosen else number] = None
    drawn = list(chosen)
    for last in range(count - 1, 0, -1) if shuffle else ():
        other = generator.integers(last, endpoint=True)
        drawn[last], drawn[other] = drawn[other], drawn[last]
    return drawn


def _permutation(permutation: Function) -> Function:
    def call(self: Any, x: Any, *args: Any, **options: Any) -> Any:
        if isinstance(x, int | np.integer):
            return widened(permutation(self, x, *args, **options))
        return permutation(self, operand(x) if isinstance(x, SEQUENCES) else x, *args, **options)

    return call


def _poisson(_method: Function) -> Function:
    """A `Generator` draws these in the same way, with 64 bits."""
    return lambda self, lam=1.0, size=None: np.random.Generator(self._bit_generator).poisson(lam, size)


def _negative_binomial(method: Function) -> Function:
    def call(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        # A draw of nothing checks the arguments.
        method(self, n, p, (0, *np.broadcast(n, p).shape))
        generator = np.random.Generator(self._bit_generator)
        return _draw_each(lambda n, p: generator.poisson(self.gamma(n, (1 - p) / p)), size, n, p)

    return call


def _zipf(method: Function) -> Function:
    """Devroye's rejection method. The tail is long, and numpy rejects what its default integer cannot hold."""

    def call(self: Any, a: Any, size: Any = None) -> Any:
        def draw(exponent: float) -> int:
            power = exponent - 1
            bound = 2**power
            while True:
                u, v = 1 - self.random_sample(), self.random_sample()
                if -math.log2(u) / power < 63 and 1 <= (x := math.floor(u ** (-1 / power))) <= NATIVE:
                    t = (1 + 1 / x) ** power
                    if v * x * (t - 1) / (bound - 1) <= t / bound:
                        return x

        method(self, a, (0, *np.shape(a)))
        # From here on, fewer than one draw in 10**18 is past 32 bits.
        return widened(method(self, a, size)) if np.min(a) >= 3 else _draw_each(draw, size, a)

    return call


def _geometric(method: Function) -> Function:
    def call(self: Any, p: Any, size: Any = None) -> Any:
        def draw(chance: float) -> int:
            if chance >= 1 / 3:
                return method(self, chance)
            return math.ceil(math.log1p(-self.random_sample()) / math.log(1 - chance))

        method(self, p, (0, *np.shape(p)))
        # From here on, no draw is past 32 bits.
        return widened(method(self, p, size)) if np.all(asarray(p) > 1e-7) else _draw_each(draw, size, p)

    return call


def _draw_each(draw: Callable[..., int], size: Any, *parameters: Any) -> Any:
    shape = np.broadcast(*parameters).shape if size is None else size
    columns = [np.broadcast_to(parameter, shape) for parameter in parameters]
    drawn = [draw(*row) for row in zip(*(column.ravel().tolist() for column in columns), strict=True)]
    return drawn[0] if size is None and not shape else asarray(drawn, INT64).reshape(columns[0].shape)


_LEGACY: dict[str, Callable[[Function], Function]] = {
    "randint": _randint,
    "random_integers": _random_integers,
    "choice": _choice,
    "permutation": _permutation,
    "poisson": _poisson,
    "negative_binomial": _negative_binomial,
    "zipf": _zipf,
    "geometric": _geometric,
    "binomial": lambda method: wrap.indexing(wrap.narrowing(method, 1, "n")),
    **dict.fromkeys(("multinomial", "hypergeometric", "logseries"), wrap.indexing),
}
_NEW: dict[str, Callable[[Function], Function]] = {
    "integers": _integers,
    "choice": _new_choice,
    "permutation": _permutation,
    "permuted": functools.partial(wrap.with_operands, start=1, stop=2),
}


def adapt(module: ModuleType) -> None:
    own_values: dict[str, object] = {}
    for name, adapt_method in _LEGACY.items():
        # The module's functions are the methods of one hidden `RandomState`.
        bound = functools.partial(adapt_method(getattr(module.RandomState, name)), module.mtrand._rand)
        own_values[name] = stand_in(getattr(module, name), bound)
        split_method(module.RandomState, name, adapt_method)
    split_method(module.RandomState, "tomaxint", _tomaxint)
    for name, adapt_method in _NEW.items():
        split_method(module.Generator, name, adapt_method)
    split_module(module, own_values)
