"""PyTorch's sequence layers as steps of a Sequential: one tensor in and one out, with their own weight names."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn


class Recurrent(nn.Module):
    def __init__(self, *sizes: int, sequence: bool = False, **options: Any) -> None:
        super().__init__(*sizes, batch_first=True, **options)
        self.sequence = sequence

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        outputs, state = super().forward(x)
        if self.sequence:
            return outputs
        hidden = state[0] if isinstance(state, tuple) else state
        return torch.cat([hidden[-2], hidden[-1]], dim=1) if self.bidirectional else hidden[-1]


class LSTM(Recurrent, nn.LSTM):
    pass


class GRU(Recurrent, nn.GRU):
    pass


class RNN(Recurrent, nn.RNN):
    pass


def causal_mask(x: torch.Tensor) -> torch.Tensor:
    return nn.Transformer.generate_square_subsequent_mask(x.shape[1], dtype=x.dtype)


class CausalAttention(nn.MultiheadAttention):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x, x, x, attn_mask=causal_mask(x))[0]


class CausalBlock(nn.TransformerEncoderLayer):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x, causal_mask(x))


class LearnedPositions(nn.Embedding):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.weight


class Sinusoids(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        _, steps, features = x.shape
        periods = 10000 ** (torch.arange(0, features, 2, dtype=x.dtype) / features)
        angles = torch.arange(steps, dtype=x.dtype)[:, None] / periods
        return x + torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :features]


class PoolSteps(nn.Module):
    def __init__(self, pool: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.pool(x)
