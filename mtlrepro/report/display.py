"""Show figures, sliders and source code in a notebook, and so on a page of the book."""

import base64
import html
import inspect
import io
import itertools
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure

SCREEN_DPI = 150


def show(figure: Figure, *, alt: str) -> None:
    """Show a figure, with the text that stands in for it for readers who cannot see it."""
    show_html(image_tag(render(figure, "png", dpi=SCREEN_DPI), alt), alt)
    plt.close(figure)


def show_source(*objects: Any) -> None:
    """Show the real source of functions, classes or modules."""
    source = "\n\n".join(inspect.getsource(inspect.unwrap(each)) for each in objects)
    display({"text/markdown": f"````python\n{source}````", "text/plain": source}, raw=True)


def slider(draw: Callable[..., Figure], knobs: Mapping[str, Sequence], *, alt: str) -> None:
    """Show a figure with a slider for each knob. It needs no server: every frame is drawn now.

    ``draw`` takes one value of each knob, in order. The middle frame is shown first, and is what
    remains where scripts do not run.
    """
    settings = list(itertools.product(*knobs.values()))
    frames = [_draw_frame(draw, setting) for setting in settings]
    first = settings.index(tuple(values[len(values) // 2] for values in knobs.values()))
    labels = {name: [_format_value(value) for value in values] for name, values in knobs.items()}
    template = files(__package__).joinpath("slider.html").read_text(encoding="utf-8")
    widget = jinja2.Template(template, autoescape=True).render(
        frames=frames, first=first, knobs=labels, alt=alt
    )
    show_html(widget, alt)


def show_html(markup: str, text: str, metadata: dict | None = None) -> None:
    # The classes stop MathJax from reading a user's dollar signs as mathematics.
    markup = f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'
    display({"text/html": markup, "text/plain": text}, metadata=metadata, raw=True)


def render(figure: Figure, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, **options)
    return buffer.getvalue()


def image_tag(png: bytes, alt: str) -> str:
    """An image as HTML, because a notebook's own image outputs have no alt text."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img src="{source}" alt="{html.escape(alt)}" style="max-width: min(100%, 48em)">'


def _draw_frame(draw: Callable[..., Figure], setting: tuple) -> str:
    figure = draw(*setting)
    webp = render(figure, "webp", dpi=SCREEN_DPI, pil_kwargs={"quality": 85, "method": 1})
    plt.close(figure)
    return f"data:image/webp;base64,{base64.b64encode(webp).decode()}"


def _format_value(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
