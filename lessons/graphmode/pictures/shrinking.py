"""Folds a graph that is still too large to read: first its scopes, then its long middle."""

from collections import defaultdict
from collections.abc import Collection
from itertools import groupby

from graphmode.base.ancestry import inputs_first
from graphmode.pictures.clutter import Bundle, Folds
from graphmode.pictures.nodes import Nodes, scopes_of

_ENDS = 6
_ARROWS_PER_BOX = 8


def shrink(nodes: Nodes, folds: Folds, noted: Collection[str], most: int) -> None:
    """Add to `folds` until about `most` boxes remain. The noted ops keep their boxes."""
    kept = {folds.owner(name) for name in noted}
    _close_scopes(nodes, folds, kept, most)
    arrows = {
        (folds.owner(source.node), folds.owner(name))
        for name, node in nodes.items()
        for source in node.inputs
    }
    if len(_boxes(nodes, folds)) > most or len(arrows) > _ARROWS_PER_BOX * most:
        _skip_middle(nodes, folds, kept)


def _boxes(nodes: Nodes, folds: Folds) -> list[str]:
    return list(dict.fromkeys(map(folds.owner, nodes)))


def _close_scopes(nodes: Nodes, folds: Folds, kept: set[str], most: int) -> None:
    """Close the deepest scopes first, a whole level at a time, so that siblings look alike."""
    deepest = max((key.rstrip("/").count("/") for key in _boxes(nodes, folds)), default=0)
    for depth in range(deepest, 0, -1):
        boxes = _boxes(nodes, folds)
        if len(boxes) <= most:
            return
        inside = defaultdict(list)
        for key in boxes:
            scopes = scopes_of(key.rstrip("/"))
            if len(scopes) >= depth and key not in kept:
                inside[scopes[depth - 1]].append(key)
        for scope, keys in inside.items():
            # To close a scope that holds nearly everything would leave nothing to see.
            if 1 < len(keys) < 0.8 * len(boxes):
                bundle = Bundle(scope)
                folds.bundles.setdefault(bundle.key, bundle)
                folds.into.update(dict.fromkeys(keys, bundle.key))


def _skip_middle(nodes: Nodes, folds: Folds, kept: set[str]) -> None:
    sources: dict[str, list[str]] = {key: [] for key in _boxes(nodes, folds)}
    for name, node in nodes.items():
        target = folds.owner(name)
        owners = (folds.owner(source.node) for source in node.inputs)
        sources[target] += [key for key in owners if key != target and key in sources]
    used = {source for keys in sources.values() for source in keys}
    # Walking back from the results keeps each constant next to the op that uses it.
    order = inputs_first(
        [*(key for key in sources if key not in used), *sources], sources.__getitem__
    )
    shown = {*order[:_ENDS], *order[-_ENDS:], *kept}
    if len(kept) <= _ENDS:
        for key in kept:
            shown.update(sources[key][:3])
    for is_shown, group in groupby(order, shown.__contains__):
        keys = list(group)
        if not is_shown and len(keys) > 1:
            bundle = Bundle(f"from {keys[0]}", "stretch")
            folds.bundles[bundle.key] = bundle
            folds.into.update(dict.fromkeys(keys, bundle.key))
