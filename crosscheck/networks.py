"""The networks under comparison, each written once for Weft and once for PyTorch."""

from typing import NamedTuple

import sequences
from torch import nn

OUTPUTS = 3


class Network(NamedTuple):
    name: str
    row: tuple[int, ...]
    layers: str
    modules: list[nn.Module]
    # If not 0, the inputs are indices below it.
    vocabulary: int = 0


NETWORKS = [
    Network(
        "dense",
        (13,),
        "dense:37 relu dense:19 tanh dense:3",
        [nn.Linear(13, 37), nn.ReLU(), nn.Linear(37, 19), nn.Tanh(), nn.Linear(19, 3)],
    ),
    Network(
        "dense-wide",
        (301,),
        "dense:517 gelu dense:129 silu dense:3:bias=false",
        [nn.Linear(301, 517), nn.GELU(), nn.Linear(517, 129), nn.SiLU(), nn.Linear(129, 3, bias=False)],
    ),
    Network(
        "conv-1d",
        (4, 41),
        "conv:6:5:stride=2:pad=2 elu maxpool:2 conv:9:3:dilation=2:groups=3 tanh avgpool:2 flatten dense:3",
        [
            nn.Conv1d(4, 6, 5, stride=2, padding=2),
            nn.ELU(),
            nn.MaxPool1d(2),
            nn.Conv1d(6, 9, 3, dilation=2, groups=3),
            nn.Tanh(),
            nn.AvgPool1d(2),
            nn.Flatten(),
            nn.Linear(27, 3),
        ],
    ),
    Network(
        "lenet",
        (1, 17, 19),
        "conv:6:5 relu maxpool:2 conv:16:3 relu maxpool:2 flatten dense:21 relu dense:3",
        [
            nn.Conv2d(1, 6, 5),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(6, 16, 3),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(64, 21),
            nn.ReLU(),
            nn.Linear(21, 3),
        ],
    ),
    Network(
        "conv-2d",
        (3, 15, 14),
        "conv:10:3x2:stride=2x1:pad=1 leaky_relu conv:10:3:pad=2:dilation=2:groups=10 softplus"
        " maxpool:3:stride=2:pad=1 conv:4:1:groups=2 avgpool:3:stride=2:pad=1 flatten dense:3",
        [
            nn.Conv2d(3, 10, (3, 2), stride=(2, 1), padding=1),
            nn.LeakyReLU(),
            nn.Conv2d(10, 10, 3, padding=2, dilation=2, groups=10),
            nn.Softplus(),
            nn.MaxPool2d(3, stride=2, padding=1),
            nn.Conv2d(10, 4, 1, groups=2),
            nn.AvgPool2d(3, stride=2, padding=1),
            nn.Flatten(),
            nn.Linear(32, 3),
        ],
    ),
    Network(
        "conv-3d",
        (2, 7, 8, 9),
        "conv:4:3:pad=1 tanh maxpool:2 conv:6:2:stride=1x2x1:pad=1:dilation=1x1x2:groups=2 sigmoid avgpool:2"
        " flatten dense:3",
        [
            nn.Conv3d(2, 4, 3, padding=1),
            nn.Tanh(),
            nn.MaxPool3d(2),
            nn.Conv3d(4, 6, 2, stride=(1, 2, 1), padding=1, dilation=(1, 1, 2), groups=2),
            nn.Sigmoid(),
            nn.AvgPool3d(2),
            nn.Flatten(),
            nn.Linear(24, 3),
        ],
    ),
    Network(
        "batchnorm-dense",
        (11,),
        "dense:23 batchnorm relu dense:3",
        [nn.Linear(11, 23), nn.BatchNorm1d(23), nn.ReLU(), nn.Linear(23, 3)],
    ),
    Network(
        "batchnorm-conv",
        (2, 12, 11),
        "conv:7:3 batchnorm relu maxpool:2 conv:17:3 batchnorm tanh flatten dense:3",
        [
            nn.Conv2d(2, 7, 3),
            nn.BatchNorm2d(7),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(7, 17, 3),
            nn.BatchNorm2d(17),
            nn.Tanh(),
            nn.Flatten(),
            nn.Linear(102, 3),
        ],
    ),
    Network(
        "layernorm",
        (5, 9),
        "dense:18 layernorm gelu flatten dense:11 layernorm dense:3",
        [
            nn.Linear(9, 18),
            nn.LayerNorm(18),
            nn.GELU(),
            nn.Flatten(),
            nn.Linear(90, 11),
            nn.LayerNorm(11),
            nn.Linear(11, 3),
        ],
    ),
    Network("lstm", (9, 5), "lstm:19 dense:3", [sequences.LSTM(5, 19), nn.Linear(19, 3)]),
    Network("gru", (7, 1), "gru:16 dense:3", [sequences.GRU(1, 16), nn.Linear(16, 3)]),
    Network(
        "lstm-stacked",
        (5, 4),
        "lstm:6:layers=2:bidirectional=true:sequence=true lstm:5:bidirectional=true:bias=false dense:3",
        [
            sequences.LSTM(4, 6, num_layers=2, bidirectional=True, sequence=True),
            sequences.LSTM(12, 5, bidirectional=True, bias=False),
            nn.Linear(10, 3),
        ],
    ),
    Network(
        "gru-stacked",
        (18, 3),
        "dense:4 gru:7:layers=2:bidirectional=true:sequence=true gru:5:sequence=true poolsteps:max dense:3",
        [
            nn.Linear(3, 4),
            sequences.GRU(4, 7, num_layers=2, bidirectional=True, sequence=True),
            sequences.GRU(14, 5, sequence=True),
            sequences.PoolSteps(lambda x: x.amax(dim=1)),
            nn.Linear(5, 3),
        ],
    ),
    Network(
        "rnn",
        (6, 4),
        "rnn:9:nonlinearity=relu:sequence=true rnn:8:layers=3:bidirectional=true dense:3",
        [
            sequences.RNN(4, 9, nonlinearity="relu", sequence=True),
            sequences.RNN(9, 8, num_layers=3, bidirectional=True),
            nn.Linear(16, 3),
        ],
    ),
    Network(
        "embedding",
        (6,),
        "embedding:11:8 positions:learned=true attention:2:causal=true gru:5 dense:3",
        [
            nn.Embedding(11, 8),
            sequences.LearnedPositions(6, 8),
            sequences.CausalAttention(8, 2, batch_first=True),
            sequences.GRU(8, 5),
            nn.Linear(5, 3),
        ],
        vocabulary=11,
    ),
    Network(
        "transformer",
        (7, 5),
        "dense:12 positions transformer:3:20:dropout=0"
        " transformer:2:9:dropout=0:causal=true:norm_first=true:activation=gelu:bias=false poolsteps dense:3",
        [
            nn.Linear(5, 12),
            sequences.Sinusoids(),
            nn.TransformerEncoderLayer(12, 3, 20, dropout=0, batch_first=True),
            sequences.CausalBlock(12, 2, 9, 0, "gelu", batch_first=True, norm_first=True, bias=False),
            sequences.PoolSteps(lambda x: x.mean(dim=1)),
            nn.Linear(12, 3),
        ],
    ),
]
