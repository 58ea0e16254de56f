"""Configs as YAML. Values are kept as text, and the config decides what each key's text means."""

from typing import Any

import yaml

from bluff_envs.errors import BadInput, brief
from bluff_envs.files import PathLike, read_text, user_path
from bluff_envs.ppo.config import FORMAT_VERSION, Config
from bluff_envs.ppo.schedule import HYPERPARAMETERS

MAX_FILE_BYTES = 2**16
MAX_VALUES = 10_000
"""In a file, with its aliases written out."""
MAX_DEPTH = 8
_STANDARD_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_PLAIN_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("timestamp", "value", "merge")}


def read_config(path: PathLike) -> tuple[dict[str, Any], int]:
    """The settings in a YAML file, not yet validated, and its format's version."""
    source = f"The config {user_path(path, 'config')}"
    settings = parse_yaml(read_text(path, "config", MAX_FILE_BYTES), source)
    if settings is None:
        raise BadInput(f"{source} is empty. Put a setting in it, or leave it out to train with the defaults.")
    if not isinstance(settings, dict):
        raise BadInput(f"{source} must be lines of 'key: value', but it holds {brief(settings)}.")
    return check_version(settings, source)


def check_version(settings: dict[str, Any], source: str) -> tuple[dict[str, Any], int]:
    """The settings, and apart from them their `format_version`, which hand-written ones may leave out."""
    rest = {key_name(key): value for key, value in settings.items()}
    version = str(rest.pop("format_version", FORMAT_VERSION)).removesuffix(".0")
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise BadInput(
            f"{source} has format_version {brief(version)}, but this release reads 1 to {FORMAT_VERSION}. "
            "Upgrade bluff_envs."
        )
    return rest, int(version)


def config_text(config: Config) -> str:
    settings: dict[str, Any] = {"format_version": FORMAT_VERSION} | config.model_dump(mode="json")
    for key, value in settings.items():
        if isinstance(value, list) and len(value) == (2 if key in HYPERPARAMETERS else 1) and len(set(value)) == 1:
            settings[key] = value[0] if key in (*HYPERPARAMETERS, "players", "variant") else value
    return yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def key_name(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


def parse_yaml(text: str, source: str) -> Any:
    """YAML as dicts, lists, text and None."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    text = "\n".join(line.rstrip().replace(":\t", ": ") for line in text.split("\n"))
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):  # the composer would recurse without a limit
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _too_big(source)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{source} is not valid YAML{line}: {error.problem}. Check indents and quotes.") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise BadInput(f"{source} is not valid YAML: {str(error).splitlines()[0]}.") from None
    return None if root is None else _Reader(source).plain(root, 0)


def _too_big(source: str) -> BadInput:
    return BadInput(f"{source} holds over {MAX_VALUES:,} values or {MAX_DEPTH} levels. Check its aliases and brackets.")


class _Reader:
    def __init__(self, source: str) -> None:
        self._source = source
        self._values = 0

    def plain(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise _too_big(self._source)
        if node.tag not in _STANDARD_TAGS | _PLAIN_TAGS:
            raise self._fault(node, f"has the tag {brief(node.tag)}", "Write a plain value")
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(each, depth + 1) for each in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        unquoted = isinstance(node, yaml.ScalarNode) and node.style is None
        return None if unquoted and node.value.lower() in ("", "~", "null", "none") else node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._fault(key, "has a list or a mapping as a key", "Use a name")
            if key_name(key.value) in seen:
                raise self._fault(key, f"repeats the key {brief(key.value)}", "Keep one")
            seen.add(key_name(key.value))
            entries[key.value] = self.plain(value, depth + 1)
        return entries

    def _fault(self, node: yaml.Node, what: str, fix: str) -> BadInput:
        return BadInput(f"{self._source} {what} at line {node.start_mark.line + 1}. {fix}.")
