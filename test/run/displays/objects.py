"""Objects that use Jupyter's display protocol. Run under real IPython, this file prints `objects.json`."""

import base64
import json
from unittest.mock import MagicMock

from IPython.display import HTML, JSON, SVG, Image, Latex, Markdown, Math, Pretty, display

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")


def having(**methods):
    members = {f"_{name}_": method for name, method in methods.items()}
    return type("Thing", (), {"__repr__": lambda _: "thing", **members})()


def giving(**forms):
    return having(**{f"repr_{name}": lambda _, form=form, **options: form for name, form in forms.items()})


def raising(error):
    def method(_):
        raise error

    return method


class Named(type):
    def __repr__(cls):
        return cls.__name__

    def _repr_pretty_(cls, printer, cycle):
        printer.text(cls.__name__)


class ForInstances(metaclass=Named):
    def _repr_html_(self):
        return "<i>no</i>"


class ForItself(metaclass=Named):
    @classmethod
    def _repr_html_(cls):
        return "<i>yes</i>"


class Anything:
    def __getattr__(self, name):
        return lambda *args, **options: "<i>no</i>"

    def __repr__(self):
        return "anything"


class Nothing(Anything):
    def __getattr__(self, name):
        raise KeyError(name)


CASES = {
    "each form": giving(html="<b>é</b>", markdown="*m*", svg="<svg/>", png=PNG, jpeg=b"\xff\xd8\xff", latex="$x$"),
    "JSON": giving(json={"a": [1, None]}),
    "base64": giving(png=base64.b64encode(PNG).decode()),
    "metadata": giving(html=("<p>", {"isolated": True}), png=(PNG, {"width": 9})),
    "None": giving(html=None, markdown="m"),
    "empty": giving(html=""),
    "a wrong type": giving(html=5, markdown="m"),
    "an error": having(repr_html=raising(ValueError("broken")), repr_latex=lambda _: "l"),
    "not implemented": having(repr_html=raising(NotImplementedError()), repr_latex=lambda _: "l"),
    "not callable": having(repr_html="<p>"),
    "a bundle first": giving(mimebundle={"text/html": "bundle", "text/plain": "own"}, html="no", latex="l"),
    "a bundle with metadata": giving(mimebundle=({"application/vnd.x.v1+json": {"a": 1}}, {})),
    "a bundle of a wrong type": giving(mimebundle="no", html="h"),
    "shows itself": having(ipython_display=lambda _: display(HTML("a"), HTML("b")), repr_html=lambda _: "no"),
    "fails to show itself": having(ipython_display=raising(ValueError("broken")), repr_html=lambda _: "h"),
    "a class": ForInstances,
    "a class method": ForItself,
    "every attribute": Anything(),
    "no attribute": Nothing(),
    "a mock": MagicMock(__repr__=lambda _: "mock"),
    "HTML": HTML("<p>é"),
    "Markdown": Markdown("# h"),
    "Latex": Latex("$$x$$"),
    "Math": Math("$x^2$"),
    "Pretty": Pretty("as it is"),
    "SVG": SVG('<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><g/></svg>'),
    "the JSON class": JSON({"a": 1}),
    "Image": Image(PNG, width=5),
    "Image of a JPEG": Image(data=b"\xff\xd8\xff"),
    "Image of a URL": Image(url="https://example.com/a.png?b&c"),
}


def comparable(bundle):
    """As `--json` gives a display, but with JSON parsed."""

    def convert(kind, form):
        if kind in ("image/png", "image/jpeg"):
            return {"base64": form if isinstance(form, str) else base64.b64encode(form).decode()}
        return form

    return {kind: convert(kind, form) for kind, form in bundle.items()}


if __name__ == "__main__":
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output

    InteractiveShell.instance()
    shown = {}
    for name, value in CASES.items():
        with capture_output() as captured:
            display(value)
        shown[name] = [comparable(output.data) for output in captured.outputs]
    print(json.dumps(shown))
