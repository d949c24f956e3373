"""Modules that need data or randomness from outside the interpreter."""

import functools
import itertools
import math
import os
from types import FunctionType
from typing import Any, NoReturn

from .. import host, seeds
from ..integers import maxsize


def random(module: Any) -> None:
    """A generator that the script does not seed follows from the request's seed."""
    numbers = itertools.count(1)
    seed_from, set_state = module.Random.seed, module.Random.setstate

    def seed(self: Any, a: object = None, version: int = 2) -> None:
        if isinstance(a, float) and math.isfinite(a):
            a = _native_hash(a) % 2**64
        seed_from(self, f"{host.seed}/{next(numbers)}" if a is None else a, version)
        if self is module._inst:
            seeds.note("random", a)

    @functools.wraps(set_state)
    def setstate(self: Any, state: object) -> None:
        set_state(self, state)
        if self is module._inst:
            seeds.note("random", state)

    module.Random.seed, module.Random.setstate = seed, setstate
    module.seed, module.setstate = module._inst.seed, module._inst.setstate
    seed_from(module._inst, host.seed)
    for name in ("choice", "choices", "sample"):
        setattr(module.Random, name, _over_wide_ranges(getattr(module.Random, name)))
        setattr(module, name, getattr(module._inst, name))


def _native_hash(number: float) -> int:
    """A float seeds a generator by its hash, which on a 64-bit machine is its value modulo this prime."""
    prime = 2**61 - 1
    numerator, denominator = abs(number).as_integer_ratio()
    magnitude = numerator * pow(denominator, -1, prime) % prime
    return magnitude if number >= 0 else -2 if magnitude == 1 else -magnitude


def _over_wide_ranges(method: Any) -> Any:
    """`len` stops at 2**31 here. These methods call it before they draw, so they can start again with another."""

    def length(items: Any) -> int:
        if type(items) is range and items and (count := (items[-1] - items[0]) // items.step + 1) < 2**63:
            return count
        return len(items)

    @functools.wraps(method)
    def draw(*args: Any, **options: Any) -> Any:
        try:
            return method(*args, **options)
        except OverflowError:
            if range not in map(type, (*args, *options.values())):
                raise
        wide = FunctionType(method.__code__, method.__globals__ | {"len": length}, argdefs=method.__defaults__)
        wide.__kwdefaults__ = method.__kwdefaults__
        return wide(*args, **options)

    return draw


def csv(module: Any) -> None:
    """Scripts lift the limit on a field with `sys.maxsize`, which is more than a C long holds here."""
    set_limit = module.field_size_limit
    limit = set_limit()

    @functools.wraps(set_limit)
    def field_size_limit(*args: Any, **options: Any) -> int:
        nonlocal limit
        given = [*args, *options.values()]
        wide = len(given) == 1 and type(given[0]) is int and maxsize.REAL < given[0] <= maxsize.NATIVE
        previous = set_limit(maxsize.REAL) if wide else set_limit(*args, **options)
        previous = max(limit, previous) if previous == maxsize.REAL else previous
        limit = given[0] if given else previous
        return previous

    module.field_size_limit = field_size_limit


def locale(module: Any) -> None:
    """musl accepts the name of any locale, and then formats everything as `C` does."""
    set_locale = module._setlocale
    categories = [name for name in vars(module) if name.startswith("LC_") and name != "LC_ALL"]

    @functools.wraps(set_locale)
    def setlocale(category: int, name: str | None = None, /) -> str:
        names = name.split(";") if isinstance(name, str) else []
        if name == "":
            asked = [one for one in categories if category in (module.LC_ALL, getattr(module, one))]
            names = [os.getenv("LC_ALL") or os.getenv(one) or os.getenv("LANG") or "C" for one in asked]
        if not all(one in ("C", "POSIX") or one.replace("-", "").lower() == "c.utf8" for one in names):
            raise module.Error("unsupported locale setting")
        return set_locale(category, name)

    module._setlocale = vars(__import__("_locale"))["setlocale"] = setlocale


def zoneinfo(module: Any) -> None:
    module.reset_tzpath([os.path.join(os.path.dirname(host.__file__), "zoneinfo")])


def zone_packages(module: Any) -> None:
    def load_tzdata(key: str) -> NoReturn:
        """Every zone is on the path, so no package could help."""
        raise module.ZoneInfoNotFoundError(f"No time zone found with key {key}")

    module.load_tzdata = load_tzdata


def gettext(module: Any) -> None:
    """argparse asks for each of its messages, and each search of the empty default folder is slow."""
    translate = module.dgettext

    @functools.wraps(translate)
    def dgettext(domain: str, message: str) -> str:
        return translate(domain, message) if domain in module._localedirs else message

    module.dgettext = dgettext


def hashlib(module: Any) -> None:
    def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
        """PBKDF2 of RFC 8018. Pyodide has no OpenSSL, where CPython gets it from."""
        inner, outer = module.new(hash_name), module.new(hash_name)
        size = inner.digest_size
        key, salt = bytes(memoryview(password)), bytes(memoryview(salt))
        if iterations < 1:
            raise ValueError("iteration value must be greater than 0.")
        if dklen is not None and dklen < 1:
            raise ValueError("key length must be greater than 0.")
        if len(key) > inner.block_size:
            key = module.new(hash_name, key).digest()
        key = key.ljust(inner.block_size, b"\0")
        inner.update(bytes(byte ^ 0x36 for byte in key))
        outer.update(bytes(byte ^ 0x5C for byte in key))

        def block(number: int) -> bytes:
            link, total = salt + number.to_bytes(4, "big"), 0
            for _ in range(iterations):
                first, second = inner.copy(), outer.copy()
                first.update(link)
                second.update(first.digest())
                link = second.digest()
                total ^= int.from_bytes(link, "big")
            return total.to_bytes(size, "big")

        length = dklen or size
        return b"".join(map(block, range(1, -(-length // size) + 1)))[:length]

    module.pbkdf2_hmac = pbkdf2_hmac
    module.__all__ += ("pbkdf2_hmac",)
