"""The kernels that skip zeros, against torch's own layers."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from bluff_envs.networks import linear, sparse
from bluff_envs.networks.linear import Mlp, apply_each

# Around the edges of a vector, a tile, a slice and a block.
SHAPES = [(1, 1, 1), (7, 9, 5), (96, 96, 64), (97, 232, 256), (300, 195, 131), (17, 300, 129), (200, 8, 300), (0, 4, 4)]


@pytest.fixture(autouse=True)
def on_any_processor(monkeypatch):
    monkeypatch.setattr(linear, "_BEATS_BLAS", True)
    torch.manual_seed(0)


def with_zeros(rows, columns, density):
    return torch.randn(rows, columns) * (torch.rand(rows, columns) < density)


def outputs_and_gradients(module, inputs, gradient, to_inputs=True):
    inputs = inputs.clone().requires_grad_(to_inputs)
    output = module(inputs)
    return [output, *torch.autograd.grad(output, [*module.parameters(), *[inputs] * to_inputs], gradient)]


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
@pytest.mark.parametrize(("density", "gradient_density"), [(0, 1), (0.1, 1), (1, 0.1), (1, 1)])
@pytest.mark.parametrize("relu", [False, True])
def test_a_layer_and_its_gradients_are_torchs(rows, inputs, outputs, density, gradient_density, relu):
    layers = [nn.Linear(inputs, outputs), *[nn.ReLU()] * relu]
    given = with_zeros(rows, inputs, density), with_zeros(rows, outputs, gradient_density)
    for to_inputs in (False, True):
        ours = outputs_and_gradients(Mlp(*layers, sparse_input=True), *given, to_inputs)
        assert "_Layer" in ours[0].grad_fn.name()
        theirs = outputs_and_gradients(nn.Sequential(*layers), *given, to_inputs)
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_the_python_twins_of_the_vector_routines_agree_with_them():
    inputs, weight, bias = (each.numpy() for each in (with_zeros(10, 20, 0.5), torch.randn(70, 20), torch.randn(70)))
    plain = np.empty((10, 70), np.float32)
    sparse._forward(inputs, weight, bias, 0.0, plain)
    assert plain == pytest.approx(sparse.forward(inputs, weight, bias, relu=True), abs=1e-5)


@pytest.mark.parametrize("rows", [1, 5, 1000])
def test_a_frozen_network_is_torchs(rows):
    network = nn.Sequential(nn.Linear(45, 130), nn.ReLU(), nn.Linear(130, 64), nn.ReLU(), nn.Linear(64, 7))
    frozen = sparse.FrozenMlp([(each.weight.numpy(force=True), each.bias.numpy(force=True)) for each in network[::2]])
    inputs = with_zeros(rows, 45, 0.4)
    assert frozen(inputs.numpy()) == pytest.approx(network(inputs).numpy(force=True), abs=1e-5)
    with pytest.raises(ValueError, match="45"):
        frozen(np.zeros((1, 44), np.float32))


def test_several_heads_in_one_product():
    heads, inputs = [nn.Linear(20, 3), nn.Linear(20, 70, bias=False)], with_zeros(50, 20, 0.5)
    found = []
    for sparse_input in (True, False):
        first, second = apply_each(heads, inputs, sparse_input)
        found.append(
            [first, second, *torch.autograd.grad(first.sum() + second.square().sum(), [x.weight for x in heads])]
        )
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_nan_is_not_skipped():
    inputs = torch.zeros(1, 11)
    for column in (2, 10):
        assert (
            Mlp(nn.Linear(11, 3), nn.ReLU(), sparse_input=True)(inputs.index_fill(1, torch.tensor(column), torch.nan))
            .isnan()
            .all()
        )


def test_hooks_second_derivatives_and_other_inputs_work_as_in_torch():
    ours = Mlp(nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, 2), sparse_input=True)
    theirs, inputs = nn.Sequential(*copy.deepcopy(list(ours))), with_zeros(9, 6, 0.5)

    def penalty_gradient(network):
        (first,) = torch.autograd.grad(network(inputs).square().sum(), network[0].weight, create_graph=True)
        return torch.autograd.grad(first.square().sum(), list(network.parameters()))

    torch.testing.assert_close(penalty_gradient(ours), penalty_gradient(theirs))
    for other in (inputs[0], inputs[::2], inputs.reshape(3, 3, 6)):
        torch.testing.assert_close(ours(other), theirs(other))
    torch.testing.assert_close(torch.vmap(ours)(inputs[:, None]), theirs(inputs)[:, None])
    seen = []
    ours[1].register_forward_hook(lambda module, given, output: seen.append(output))
    torch.testing.assert_close(ours(inputs), theirs(inputs))
    assert len(seen) == 1
