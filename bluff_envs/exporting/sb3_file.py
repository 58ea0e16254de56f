"""An agent as a zip that stock MaskablePPO loads, and can train further."""

import contextlib
import io
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from bluff_envs.agents.by_players import ByPlayers
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.sb3_model import Sb3Agent, Sb3Logits
from bluff_envs.exporting.checking import cannot_export, check_matches
from bluff_envs.networks.model import ACTIVATIONS
from bluff_envs.networks.sb3_zip import stock_model
from bluff_envs.networks.tensors import seed_torch
from bluff_envs.reports.outputs import has_member

FORMAT_VERSION = 1
_MARK = "bluff_envs_export"
"""A member of the zip, which holds the format's version. SB3 leaves it out when it saves the model again."""
_CRITIC_LAYERS = [64]  # for an actor without hidden layers


def zip_bytes(agent: PolicyAgent) -> bytes:
    if isinstance(agent, ByPlayers):
        raise cannot_export(agent, "it has several networks, and a zip holds one. Pick one with --players")
    if not isinstance(agent, NetworkAgent):
        raise cannot_export(agent, "a zip holds MaskablePPO's MlpPolicy. Use the model's own save(), or export ONNX")
    plain = agent.stateless().frozen_copy(torch.device("cpu"), torch.float32)
    actor, shape = plain.actor, plain.shape
    keywords: dict[str, Any] = {"net_arch": {"pi": shape.layers, "vf": shape.layers or _CRITIC_LAYERS}}
    keywords["activation_fn"] = ACTIVATIONS[shape.activation]
    if shape.extractor:
        keywords["features_extractor_class"] = type(actor.extractor)
    seed_torch(0)
    model = stock_model(agent.game, shape.history, keywords, gamma=1.0)
    policy = model.policy.eval()
    policy.features_extractor.load_state_dict(actor.extractor.state_dict())
    policy.mlp_extractor.policy_net.load_state_dict(actor.hidden.state_dict())
    policy.action_net.load_state_dict(actor.head.state_dict())
    if shape.layers:  # the new critic starts from the actor's features, and predicts 0.
        policy.mlp_extractor.value_net.load_state_dict(actor.hidden.state_dict())
    torch.nn.init.zeros_(policy.value_net.weight)
    check_matches(
        agent, Sb3Agent(agent.game, agent.name, Sb3Logits(policy, None), shape.history, 0).action_probabilities
    )

    file = io.BytesIO()
    with _by_value(type(actor.extractor)):
        model.save(file)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(_MARK, str(FORMAT_VERSION))
    return file.getvalue()


@contextlib.contextmanager
def _by_value(extractor: type) -> Iterator[None]:
    """A class from `file.py:Class` has a module that no other program can import, so the zip gets its code."""
    module = sys.modules.get(extractor.__module__)
    file = getattr(module, "__file__", None)
    is_unnamed = file is not None and extractor.__module__.startswith(f"{Path(file).stem.replace('.', '_')}_")
    if is_unnamed:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        if is_unnamed:
            cloudpickle.unregister_pickle_by_value(module)


def is_exported_zip(file: Path) -> bool:
    """Such a zip can be made again. One that has trained since cannot."""
    return has_member(file, _MARK)
