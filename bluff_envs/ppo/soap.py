"""The SOAP optimiser (Vyas and others, 2024): Adam, run in the eigenbasis of a matrix's recent gradients.

torch has none. Its nearest, Muon, always works in bfloat16, which is 30 times slower on a processor that lacks it.
"""

from collections.abc import Iterable

import torch

State = dict[str, torch.Tensor]

_MOMENTUM, _SQUARES_KEPT, _COVARIANCE_KEPT = 0.9, 0.99, 0.97
_WEIGHT_DECAY = 0.03  # the steps do not shrink with the gradient, so without it weights grow over a long run
_STEPS_A_BASIS = 32
_LONGEST_SIDE = 1024  # a longer one keeps its plain basis, since finding another would take most of the time
_TINY = 1e-7


class Soap(torch.optim.Optimizer):
    """For matrices only. Each has a basis for its `rows` and one for its `columns`."""

    def __init__(self, matrices: Iterable[torch.Tensor], lr: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": _WEIGHT_DECAY})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is not None:
                    if not self.state[matrix]:
                        self.state[matrix].update(_first_state(matrix))
                    _step(matrix, matrix.grad, self.state[matrix], group["lr"], group["weight_decay"])


def basis_size(rows: int, columns: int) -> int:
    """How many more numbers than Adam it keeps for a matrix."""
    return sum(2 * side**2 for side in (rows, columns) if side <= _LONGEST_SIDE)


def _first_state(matrix: torch.Tensor) -> State:
    state = {"step": torch.zeros(()), "mean": torch.zeros_like(matrix), "square": torch.zeros_like(matrix)}
    for side, size in zip(("rows", "columns"), matrix.shape, strict=True):
        if size <= _LONGEST_SIDE:
            state[f"{side}_covariance"] = matrix.new_zeros(size, size)
            state[side] = torch.eye(size, device=matrix.device)
    return state


def _step(matrix: torch.Tensor, gradient: torch.Tensor, state: State, rate: float, weight_decay: float) -> None:
    state["step"] += 1
    count = int(state["step"])
    early = count < _STEPS_A_BASIS
    for side, lines in (("rows", gradient), ("columns", gradient.T)):
        if side in state and (early or count % 2 == 0):
            state[f"{side}_covariance"].addmm_(lines, lines.T, beta=_COVARIANCE_KEPT, alpha=1 - _COVARIANCE_KEPT)
    bases: State = {side: state[side] for side in ("rows", "columns") if side in state}
    turned = _turn(gradient, bases)
    state["mean"].lerp_(turned, 1 - _MOMENTUM)
    state["square"].lerp_(turned.square(), 1 - _SQUARES_KEPT)
    if count > 1:  # the first gradient only finds a basis
        direction = state["mean"] / ((state["square"] / (1 - _SQUARES_KEPT**count)).sqrt() + _TINY)
        turned_back = _turn(direction, {side: basis.T for side, basis in bases.items()})
        matrix.mul_(1 - rate * weight_decay).sub_(turned_back, alpha=rate / (1 - _MOMENTUM**count))
    if count % _STEPS_A_BASIS == 0 or (early and count.bit_count() == 1):
        state.update({side: _eigenvectors(state[f"{side}_covariance"]) for side in bases})
        changes: State = {side: old.T @ state[side] for side, old in bases.items()}
        state["mean"] = _turn(state["mean"], changes)
        state["square"] = _turn(state["square"], {side: change.square() for side, change in changes.items()})


def _turn(values: torch.Tensor, bases: State) -> torch.Tensor:
    """A matrix in other bases, whose vectors are their columns."""
    values = bases["rows"].T @ values if "rows" in bases else values
    return values @ bases["columns"] if "columns" in bases else values


def _eigenvectors(covariance: torch.Tensor) -> torch.Tensor:
    """In float64 on the CPU, so that the many equal eigenvalues of unused inputs do not trouble the solver."""
    exact = covariance.cpu().double()
    vectors: torch.Tensor = torch.linalg.eigh(exact / (exact.trace() + 1e-300) + _TINY * torch.eye(len(exact)))[1]
    return vectors.to(covariance).contiguous()
