"""A network's first layer for the Voxel games. It is fixed, and adds nothing to what is seen."""

import math

import torch
from torch import Tensor, nn


class TerrainInputs(nn.Module):
    """A fixed input layer that encodes the goal and the heights, and marks each cliff.

    Left to itself, a network takes tens of millions of steps to learn that what matters about
    heights is where neighbours differ by two or more.
    """

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype

    def forward(self, stacks: Tensor) -> Tensor:
        side = math.isqrt(stacks.shape[2] - 2)
        goal = stacks[..., :2]
        heights = torch.unflatten(stacks[..., 2:].to(self._dtype), 2, (side, side))
        rises = torch.cat([heights.diff(dim=axis).flatten(1) for axis in (2, 3)], dim=1)
        bearing = goal / goal.abs().sum(2, keepdim=True).clamp(min=1)
        way = torch.cat([goal / 8, 2 * (goal / 2).tanh(), goal.sign(), 3 * bearing], dim=1)
        return torch.cat(
            [
                (2 * rises - 2).clamp_(0, 2),
                (-2 * rises - 2).clamp_(0, 2),
                (heights.flatten(1) / 2).tanh_(),
                way.flatten(1).to(self._dtype),
            ],
            dim=1,
        )
