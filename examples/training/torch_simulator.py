"""A PyTorch model learns to throw a ball at a target, through a simulator written in NumPy."""

import matplotlib.pyplot as plt
import numpy as np
import torch
from rich.progress import track

from s2sad.bridges import to_torch

GRAVITY = 9.81


def flights(launches, drag=0.1, seconds=1.0, steps=50):
    """The path of a ball in air, for each initial velocity."""
    paths = np.zeros((len(launches), steps + 1, 2), launches.dtype)
    dt = seconds / steps
    for ball in range(len(launches)):
        velocity = launches[ball].copy()
        for step in range(steps):
            velocity -= dt * drag * np.linalg.norm(velocity) * velocity
            velocity[1] -= dt * GRAVITY
            paths[ball, step + 1] = paths[ball, step] + dt * velocity
    return paths


class Thrower(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.aim = torch.nn.Sequential(
            torch.nn.Linear(2, 32), torch.nn.Softplus(), torch.nn.Linear(32, 2)
        )
        self.simulate = to_torch(flights)

    def forward(self, targets):
        return self.simulate(self.aim(targets))


def random_targets(count):
    return torch.rand(count, 2) * torch.tensor([4.0, 2.0]) + torch.tensor([1.0, 0.0])


def main(steps=600):
    torch.manual_seed(0)
    model = Thrower()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in track(range(steps), "Training"):
        targets = random_targets(32)
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(targets)[:, -1], targets).backward()
        optimizer.step()

    targets = random_targets(10)
    paths = model(targets).detach()
    miss = (paths[:, -1] - targets).norm(dim=1).mean().item()
    print(summary := f"The throws miss by {miss:.3f} m on average")
    _, axes = plt.subplots()
    axes.plot(paths[:, :, 0].T, paths[:, :, 1].T)
    axes.plot(*targets.T, "kx")
    axes.set(xlabel="distance (m)", ylabel="height (m)", title=summary)
    return miss


if __name__ == "__main__":
    main()
    plt.show()
