"""An agent as ONNX: `observation` and `action_mask` in, and `probabilities` out.

A network with beliefs or memory has the optional input `state`, which is zeros by default.
"""

import contextlib
import copy
import importlib.util
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from bluff_envs.agents.by_players import ByPlayers
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.sb3_model import Sb3Agent
from bluff_envs.errors import BadInput, needs_extra
from bluff_envs.exporting.checking import cannot_export, check_matches, positions

FORMAT_VERSION = 1
INPUTS, STATE, OUTPUT = ["observation", "action_mask"], "state", "probabilities"
_OPSET = 18


class _Probabilities(nn.Module):
    def __init__(self, agent: PolicyAgent) -> None:
        super().__init__()
        self._agent = agent
        own = [agent.usual, *agent.by_players.values()] if isinstance(agent, ByPlayers) else [agent]
        self.networks = nn.ModuleList(map(_module_of, own))

    def forward(self, observation: torch.Tensor, action_mask: torch.Tensor, state: Any = None) -> torch.Tensor:
        def logits_of(network: Any) -> Any:
            if not network.state_size:
                return network(observation)
            return network(torch.cat([observation, state + 0 * observation[:, :1]], dim=1))  # one row serves all

        agent, first = self._agent, self.networks[0]
        logits = first(observation, action_mask) if isinstance(agent, Sb3Agent) else logits_of(first)
        if isinstance(agent, ByPlayers):
            players = agent.players(observation)[:, None]
            for index, size in enumerate(agent.by_players, 1):
                logits = torch.where(players == size, logits_of(self.networks[index]), logits)
        logits = logits.masked_fill(action_mask.to(torch.int32) == 0, -1e30)
        if isinstance(agent, Sb3Agent) and agent.module.has_q_values:
            return (torch.arange(agent.game.num_actions) == logits.argmax(dim=1, keepdim=True)).float()
        return logits.softmax(dim=1)  # type: ignore[no-any-return]


def _module_of(agent: PolicyAgent) -> nn.Module:
    if isinstance(agent, NetworkAgent):
        return agent.frozen_copy(torch.device("cpu"), torch.float32).actor
    if isinstance(agent, Sb3Agent):
        return copy.deepcopy(agent.module)
    raise cannot_export(agent, "it is not a torch network")


def onnx_bytes(agent: PolicyAgent) -> bytes:
    try:
        import onnx
        from onnx.reference import ReferenceEvaluator
    except ImportError:
        raise BadInput(needs_extra("ONNX", "onnx")) from None
    module, example = _Probabilities(agent).eval(), tuple(torch.tensor(each[:5]) for each in positions(agent))
    try:
        with _quietly():
            model = _trace(module, (*example, torch.zeros(5, agent.state_size)) if agent.state_size else example)
        if agent.state_size:
            model.graph.input[-1].type.tensor_type.shape.dim[0].dim_param = "batch_or_one"
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(torch.zeros(1, agent.state_size).numpy(), STATE)
            )
        onnx.checker.check_model(model)
        run: Any = ReferenceEvaluator(model).run
        check_matches(agent, lambda *arrays: run(None, dict(zip(INPUTS, arrays, strict=True)))[0])
    except BadInput:
        raise
    except Exception as error:
        cause = " ".join(str(error.__cause__ or error).split())[:300]
        raise cannot_export(agent, f"torch cannot turn it into ONNX ({cause})") from error
    for node in model.graph.node:  # the exporter notes each one's source file
        node.ClearField("metadata_props")
        node.ClearField("doc_string")
    details = {"format": "bluff_envs policy", "format_version": FORMAT_VERSION, "game": agent.game.id}
    onnx.helper.set_model_props(model, {key: str(x) for key, x in (details | {"history": agent.history}).items()})
    return bytes(model.SerializeToString())


def _trace(module: nn.Module, example: tuple[torch.Tensor, ...]) -> Any:
    """With torch's present exporter, or where onnxscript is missing with its older one."""
    import onnx

    inputs = [*INPUTS, STATE][: len(example)]
    names: dict[str, Any] = {"input_names": inputs, "output_names": [OUTPUT], "opset_version": _OPSET}
    if _has_onnxscript():
        rows = {0: torch.export.Dim("batch")}
        program: Any = torch.onnx.export(module, example, dynamic_shapes=(rows,) * len(inputs), verbose=False, **names)
        return program.model_proto
    file: Any = io.BytesIO()
    axes = {name: {0: "batch"} for name in (*inputs, OUTPUT)}
    torch.onnx.export(module, example, file, dynamo=False, dynamic_axes=axes, **names)
    return onnx.load_from_string(file.getvalue())


def _has_onnxscript() -> bool:
    return importlib.util.find_spec("onnxscript") is not None


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporters warn of much that does not apply. The check against the agent says whether the file is right."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
