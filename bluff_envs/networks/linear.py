"""Torch's linear layers, run on the kernels of `sparse.py`. Wherever those do not fit, torch runs them itself."""

import platform
from collections.abc import Sequence
from typing import Any, cast

import numba
import numpy as np
import torch
from torch import nn

from bluff_envs.engine.layout import Floats
from bluff_envs.networks import sparse

_BEATS_BLAS = platform.machine().lower() in ("x86_64", "amd64")  # Apple's processors have a unit for dense matrices


def can_skip_zeros(tensor: torch.Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32 and not numba.config.DISABLE_JIT


class Mlp(nn.Sequential):
    """An `nn.Sequential` that gives an `nn.Linear`, with the `nn.ReLU` after it, to the kernels where they are faster.

    That is where the input comes from a ReLU, and for the first layer if `sparse_input` says that it is mostly zeros.
    """

    def __init__(self, *layers: nn.Module, sparse_input: bool = False) -> None:
        super().__init__(*layers)
        self.sparse_input = sparse_input

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        layers: list[Any] = list(self)
        is_sparse = self.sparse_input
        while layers:
            layer = layers.pop(0)
            if is_sparse and _fits(input, layer):
                is_sparse = bool(layers) and _is_plain(layers[0], nn.ReLU)
                input = _apply(input, layer.weight, layer.bias, relu=is_sparse)
                del layers[: int(is_sparse)]
            else:
                input, is_sparse = layer(input), isinstance(layer, nn.ReLU)
        return input


def apply_each(layers: Sequence[nn.Module], inputs: torch.Tensor, sparse_input: bool) -> Sequence[torch.Tensor]:
    """`[layer(inputs) for layer in layers]`, as one product if they are linear and the input is mostly zeros."""
    if not (sparse_input and all(_fits(inputs, layer) for layer in layers)):
        return [layer(inputs) for layer in layers]
    linear: Sequence[Any] = layers
    biases = [each.weight.new_zeros(each.out_features) if each.bias is None else each.bias for each in linear]
    together = _apply(inputs, torch.cat([each.weight for each in linear]), torch.cat(biases), relu=False)
    return together.split([each.out_features for each in linear], dim=1) if len(linear) > 1 else [together]


def _is_plain(layer: nn.Module, kind: type[nn.Module]) -> bool:
    """Whether nobody would notice if the layer itself were not called."""
    hooks = (layer._forward_hooks, layer._forward_pre_hooks, layer._backward_hooks, layer._backward_pre_hooks)
    return type(layer) is kind and not any(hooks)


def _fits(inputs: torch.Tensor, layer: Any) -> bool:
    recorded = torch._C._is_tracing() or torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active()
    return (
        _BEATS_BLAS
        and _is_plain(layer, nn.Linear)
        and type(inputs) is torch.Tensor
        and can_skip_zeros(inputs)
        and can_skip_zeros(layer.weight)
        and inputs.shape[1:] == layer.weight.shape[1:]
        and not (recorded or torch.is_autocast_enabled("cpu"))
    )


def as_array(tensor: torch.Tensor) -> Floats:
    """C-contiguous, on the CPU, and if it can be in the tensor's own memory."""
    return np.ascontiguousarray(tensor.numpy(force=not tensor.is_cpu or torch.is_grad_enabled()))


def _apply(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, relu: bool) -> torch.Tensor:
    if torch.is_grad_enabled():
        return cast(torch.Tensor, _Layer.apply(inputs, weight, bias, relu))
    offsets = np.zeros(len(weight), np.float32) if bias is None else as_array(bias).reshape(len(weight))
    return torch.from_numpy(sparse.forward(as_array(inputs), as_array(weight), offsets, relu))


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: Any, relu: bool) -> torch.Tensor:
        output = _apply(inputs, weight, bias, relu)  # autograd has turned gradients off
        context.save_for_backward(inputs, weight, output if relu else None)
        return output

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:  # type: ignore[override]
        inputs, weight, relu_output = context.saved_tensors
        if torch.is_grad_enabled():  # a gradient of this gradient is wanted
            passed = gradient if relu_output is None else gradient * (relu_output > 0)
            found = [passed @ weight, passed.T @ inputs, passed.sum(0), None]
        else:
            active = None if relu_output is None else as_array(relu_output)
            arrays = sparse.backward(
                as_array(gradient), as_array(inputs), as_array(weight), active, context.needs_input_grad[0]
            )
            found = [None if each is None else torch.from_numpy(each) for each in (*arrays, None)]
        return tuple(each if needed else None for each, needed in zip(found, context.needs_input_grad, strict=True))
