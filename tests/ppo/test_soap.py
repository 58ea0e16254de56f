import pytest
import torch

from bluff_envs.ppo.soap import Soap, basis_size


def loss_after(optimizer_class, steps=200):
    """Least squares with inputs that are far from independent, which slows Adam down."""
    generator = torch.Generator().manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(12, 12, generator=generator))[0] * torch.logspace(0, -2, 12)
    inputs, wanted = mixing @ torch.randn(12, 100, generator=generator), torch.randn(5, 12, generator=generator)
    matrix = torch.nn.Parameter(torch.zeros(5, 12))
    optimizer = optimizer_class([matrix], 0.001)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        loss = ((100 * matrix - wanted) @ inputs).square().mean()
        loss.backward()
        optimizer.step()
        schedule.step()
    return loss.item()


def test_it_beats_adam_on_correlated_inputs():
    assert loss_after(Soap) < 0.75 * loss_after(torch.optim.Adam)


@pytest.mark.parametrize("shape", [(3, 4), (3, 1100), (1100, 3), (1030, 1040)])
def test_it_goes_downhill_and_keeps_no_basis_for_a_long_side(shape):
    matrix = torch.nn.Parameter(torch.zeros(shape))
    optimizer = Soap([matrix], 0.01)
    matrix.grad = torch.ones(shape)
    for _ in range(5):
        optimizer.step()
    assert matrix.sum() < 0
    kept = sum(each.numel() for each in optimizer.state[matrix].values())
    assert kept == 1 + 2 * matrix.numel() + basis_size(*shape) < 3 * matrix.numel() + 50


def test_gradients_of_zero_leave_a_matrix_of_zeros():
    matrix = torch.nn.Parameter(torch.zeros(4, 6))
    optimizer = Soap([matrix], 0.01)
    matrix.grad = torch.zeros(4, 6)
    for _ in range(40):
        optimizer.step()
    assert not matrix.any()
