"""How a widget is shown. ipywidgets 7, which Colab has, gives widgets no `_repr_mimebundle_`."""

from typing import Any


def view_of(widget: Any) -> dict[str, Any]:
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return {"application/vnd.jupyter.widget-view+json": view}
