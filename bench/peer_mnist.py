"""Do in PyTorch what `weft train --data mnist` does, from the files to a saved model. Usage: FOLDER OUT THREADS"""

import math
import sys
from pathlib import Path

import numpy as np
import torch
from peer_torch import make_network

LAYERS = "conv:8:5 relu maxpool:2 conv:16:5 relu maxpool:2 flatten dense:128 relu dense:10"
EPOCHS, BATCH, HELD_OUT = 3, 64, 6000


def main() -> None:
    folder = Path(sys.argv[1])
    torch.set_num_threads(int(sys.argv[3]))
    torch.manual_seed(0)
    images = torch.from_numpy(np.fromfile(folder / "train-images-idx3-ubyte", np.uint8, offset=16)).view(-1, 1, 28, 28)
    labels = torch.from_numpy(np.fromfile(folder / "train-labels-idx1-ubyte", np.uint8, offset=8)).long()
    held_out, training = torch.randperm(len(labels)).tensor_split([HELD_OUT])
    network = make_network(LAYERS, images[:2] / 255).to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters(), 0.004, fused=True)
    steps = EPOCHS * math.ceil(len(training) / BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * steps), (steps - step) / (0.95 * steps))
    )
    for _ in range(EPOCHS):
        for rows in training[torch.randperm(len(training))].split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(images[rows] / 255), labels[rows]).backward()
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            right = sum((network(images[rows] / 255).argmax(1) == labels[rows]).sum() for rows in held_out.split(256))
    if right < 0.98 * HELD_OUT:
        sys.exit(f"only {right} of {HELD_OUT} held-out digits are right")
    torch.save(network.state_dict(), sys.argv[2])


if __name__ == "__main__":
    main()
