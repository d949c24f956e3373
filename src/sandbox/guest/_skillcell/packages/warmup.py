"""Uses packages as scripts do, so that a checkpoint holds their lazy imports, caches and specialised bytecode.

What runs import cannot be learned from them, for then one run could change the next. So it is written here.
"""

import gc
import io
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

_CSV = "name,day,count,price\na,2025-01-02,1,1.5\nb,2025-02-03,2,\na,2025-03-04,3,2.5\n"


def _numpy(numpy: Any) -> None:
    for name in ("char", "fft", "ma", "polynomial", "random", "rec", "strings"):
        getattr(numpy, name)
    values = numpy.array([1, 2, 3]) * 1.5 + numpy.arange(3)
    for summary in (numpy.mean, numpy.median, numpy.std, numpy.sum, numpy.max, numpy.unique, numpy.cumsum, repr):
        summary(values)
    numpy.percentile(values, 90).round(2)


def _pandas(pandas: Any) -> None:
    import_module("dateutil.tz").gettz("Europe/Paris")
    table = pandas.read_csv(io.StringIO(_CSV), parse_dates=["day"])
    totals = table[table["count"] > 0].groupby("name")["price"].agg(["sum", "mean"]).reset_index()
    table.merge(totals).sort_values("day").fillna(0).pivot_table("price", "name")
    table["month"], table["total"] = table["day"].dt.month, table["count"] * table["price"]
    table.pivot_table("total", "name", "month", aggfunc="sum", margins=True).round(2).to_string()
    table["name"].str.upper().value_counts()
    for write in ("describe", "to_csv", "to_dict", "to_json", "to_string", "__repr__"):
        getattr(totals, write)()


def _yaml(yaml: Any) -> None:
    yaml.safe_dump(yaml.safe_load("a: [1, 2.5, 'b']\nc:\n  - d: true\n    e: text # note\n"))


def _pillow(image: Any) -> None:
    image.preinit()


def _matplotlib(_module: Any) -> None:
    import_module("matplotlib.pyplot")
    import_module("matplotlib.backends.backend_agg")
    figure = import_module("matplotlib.figure").Figure(figsize=(2, 2))
    axes = figure.add_subplot(title="Title", ylabel="label")
    axes.bar(["a", "b"], [1, 2])
    axes.plot([1, 2], label="line")
    axes.legend()
    figure.savefig(io.BytesIO())
    # Each font has its file open, which no checkpoint can.
    import_module("matplotlib.font_manager")._get_font.cache_clear()
    del figure, axes
    gc.collect()


def _pydantic(pydantic: Any) -> None:
    pydantic.create_model("Model", field=(int, pydantic.Field(0)))().model_dump_json()


def _requests(requests: Any) -> None:
    import_module("netrc")
    requests.Request("POST", "https://example.com/a", params={"b": 1}, json={}).prepare()
    import_module("http.client").parse_headers(io.BytesIO(b"Content-Type: text/plain\r\nContent-Length: 0\r\n\r\n"))


def _email(message: Any) -> None:
    message.EmailMessage()["Subject"] = "Text"


# One may import those that come after it.
_EXERCISES = {
    "email.message": _email,
    "matplotlib": _matplotlib,
    "pandas": _pandas,
    "numpy": _numpy,
    "PIL.Image": _pillow,
    "pydantic": _pydantic,
    "requests": _requests,
    "yaml": _yaml,
}


def exercise(done: set[str]) -> None:
    """Exercise each package that is imported and not in `done`, and add it. Another version may lack any of this."""
    for name, use in _EXERCISES.items():
        if name in sys.modules and name not in done:
            done.add(name)
            with suppress(Exception):
                for _ in range(3):
                    use(sys.modules[name])
