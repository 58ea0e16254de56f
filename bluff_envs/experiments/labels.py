"""Settings as short text, for the folders of a sweep and the groups of a comparison."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from bluff_envs.ppo.schedule import HYPERPARAMETERS

BASELINE = "baseline"
_AT_MOST_TWICE = (*HYPERPARAMETERS, "players", "variant")


def value_text(key: str, value: Any) -> str:
    """As `--set` takes it. A schedule that does not change is one number."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name}: {value_text(str(name), each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        if value and key.rpartition(".")[2] in _AT_MOST_TWICE and all(each == value[0] for each in value):
            return value_text("", value[0])
        return f"[{','.join(value_text('', each) for each in value)}]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def what_differs(recipes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each recipe, its values of the keys on which they do not all agree."""
    found: list[dict[str, Any]] = [{} for _ in recipes]
    for key in dict.fromkeys(key for recipe in recipes for key in recipe):
        values = [recipe.get(key) for recipe in recipes]
        if all(each == values[0] for each in values):
            continue
        by_entry = all(isinstance(each, Mapping) and each.keys() == values[0].keys() for each in values)  # type: ignore[union-attr]
        parts = what_differs(values) if by_entry else None  # type: ignore[arg-type]
        for index, own in enumerate(found):
            own |= {key: values[index]} if parts is None else {f"{key}.{k}": v for k, v in parts[index].items()}
    return found


def labels_of(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """A name for each entry of `what_differs`.

    In an ablation most settings agree on each key. The one that has all the usual values is then the baseline, and
    the others name only what they change.
    """
    texts = [{key: value_text(key, value) for key, value in each.items()} for each in settings]
    usual = {key: Counter(each[key] for each in texts).most_common(1)[0] for key in texts[0]}
    baseline = {key: text for key, (text, _) in usual.items()}
    if len(usual) > 2 and baseline in texts and all(2 * count > len(texts) for _, count in usual.values()):
        texts = [{key: text for key, text in each.items() if text != baseline[key]} for each in texts]
    return [", ".join(f"{key}={text}" for key, text in each.items()) or BASELINE for each in texts]
