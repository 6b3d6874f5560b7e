"""The encoder network, and the other PyTorch code that the agents share."""

import contextlib
import ctypes
import platform
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from flashgym._util.processes import usable_cores
from flashgym.agents.agent import EnvSpaces, Tensors
from flashgym.agents.episodes import Observations
from flashgym.agents.settings import NetworkSettings
from flashgym.agents.terrain.inputs import TerrainInputs
from flashgym.errors import Error

# Channels, kernel and stride of each convolution, and the width of the layer after them.
_NETWORKS = {
    "small": ([(16, 8, 4), (32, 4, 2)], 256),
    "large": ([(32, 8, 4), (64, 4, 2), (64, 3, 1)], 512),
}
_ALLOWED_THREADS = torch.get_num_threads()  # which heeds OMP_NUM_THREADS
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SAMPLE = 256  # observations that are enough for one update of the running statistics


def choose_device(name: str) -> str:
    """Return the PyTorch device for a name or "auto". Raise `Error` if it cannot be used."""
    if name == "auto":
        return str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as cause:
        reason = str(cause).partition("\n")[0].partition(". ")[0]
        raise Error(f"PyTorch cannot use the device {name!r}: {reason}. Try auto.") from None
    return name


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Limit torch to one thread, or its idle ones would spin on the cores that the games need."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def learning_threads(settings: NetworkSettings) -> int:
    return min(usable_cores(), settings.threads, _ALLOWED_THREADS)


def keep_freed_memory() -> None:
    """Make glibc keep freed memory.

    By default it returns large tensors to the kernel, and each update would fault them in again.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def _has_bf16(device: str) -> bool:
    if device.startswith("cuda"):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    has = torch.cpu.get_capabilities()
    return device == "cpu" and bool(has.get("avx512_bf16") or has.get("amx_bf16"))


class Standardizer(nn.Module):
    """A layer that standardizes each input by its running mean and standard deviation.

    The older frames of a stack become differences from the newest, so that motion weighs as much as
    position. In a picture, this takes the background away and leaves the small things that move.
    """

    count: Tensor
    mean: Tensor
    variance: Tensor
    gain: Tensor

    def __init__(self, shape: tuple[int, ...], is_picture: bool) -> None:
        super().__init__()
        self._is_picture = is_picture
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.ones(shape))
        self.register_buffer("gain", torch.full(shape, 1 / 255 if is_picture else 1.0))

    def _with_motion(self, stacks: Tensor) -> Tensor:
        newest = stacks[:, -1:]
        return torch.cat([newest - stacks[:, :-1], newest], dim=1)

    def observe(self, stacks: Tensor) -> None:
        """Update the running statistics with a batch of frame stacks."""
        inputs = self._with_motion(stacks.float())
        self.count += len(inputs)
        share, mean = len(inputs) / self.count, inputs.mean(0)
        variance = (inputs - mean).square().mean(0) + (1 - share) * (mean - self.mean) ** 2
        self.variance.lerp_(variance, share)
        self.mean.lerp_(mean, share)
        floor: Any = 1e-4
        if self._is_picture:  # or a pixel that rarely changes would drown the rest when it does
            floor = self.variance.mean((1, 2, 3), keepdim=True) + 16
        self.gain.copy_((self.variance + floor).rsqrt())

    def forward(self, stacks: Tensor) -> Tensor:
        inputs = self._with_motion(stacks).sub_(self.mean.to(stacks.dtype))
        return inputs.mul_(self.gain.to(stacks.dtype)).clamp_(-8, 8)


class _PictureInputs(Standardizer):
    """The input layer for pixels: it standardizes them, and turns the stack into channels."""

    def __init__(self, shape: tuple[int, ...], dtype: torch.dtype) -> None:
        super().__init__(shape, is_picture=True)
        self._dtype = dtype  # bytes are exact in bf16

    def forward(self, stacks: Tensor) -> Tensor:
        return super().forward(stacks.to(self._dtype)).permute(0, 1, 4, 2, 3).flatten(1, 2)


class _VariableInputs(Standardizer):
    """The input layer for variables: it gives each both standardized and squashed by tanh."""

    def forward(self, stacks: Tensor) -> Tensor:
        # Scaled to its whole range, a variable's 0, 1 and 2 would be hard to tell apart.
        stacks = stacks.float()
        return torch.cat([super().forward(stacks), (stacks / 2).tanh()], dim=1).flatten(1)


class Encoder(nn.Module):
    """The network that turns an observation into features, with a branch for each of its parts."""

    def __init__(self, interface: EnvSpaces, settings: NetworkSettings, device: str) -> None:
        super().__init__()
        convolutions, width = _NETWORKS[settings.network]
        self._standardizes = settings.standardize
        self._uses_bf16 = settings.bf16 and _has_bf16(device)
        dtype = torch.bfloat16 if self._uses_bf16 else torch.float32
        self.inputs, self.branches = nn.ModuleDict(), nn.ModuleDict()
        for name, space in interface.observations.items():
            shape = (settings.frame_stack, *space.shape)
            if name == "pixels":
                self.inputs[name] = _PictureInputs(shape, dtype)
                self.branches[name] = _picture_layers(shape, convolutions, width)
                continue
            self.inputs[name] = (
                TerrainInputs(dtype)
                if interface.features.kind == "terrain"
                else _VariableInputs(shape, is_picture=False)
            )
            count = self.inputs[name](torch.zeros(1, *shape)).numel()
            self.branches[name] = nn.Sequential(
                nn.Linear(count, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
            )
        self.features_dim = width * len(self.branches)

    def observe(self, observations: Mapping[str, Any]) -> None:
        """Update the running statistics."""
        for name, part in observations.items() if self._standardizes else ():
            if isinstance(inputs := self.inputs[name], Standardizer):
                sample = part[:: 1 + len(part) // _SAMPLE]
                inputs.observe(torch.as_tensor(sample, device=inputs.mean.device))

    def forward(self, observations: Mapping[str, Tensor]) -> Tensor:
        features = []
        for name, branch in self.branches.items():
            part = self.inputs[name](observations[name])
            with torch.autocast(part.device.type, torch.bfloat16, enabled=self._uses_bf16):
                features.append(branch(part).float())
        return torch.cat(features, dim=1)


def _picture_layers(
    shape: tuple[int, ...], convolutions: list[tuple[int, int, int]], width: int
) -> nn.Sequential:
    depth, *sides, colors = shape
    layers, inputs = nn.Sequential(), depth * colors
    for channels, kernel, stride in convolutions:
        if min(sides) < 5 * kernel and stride > 2:  # a small picture has no detail to spare
            kernel, stride = kernel // 2, stride // 2
        kernel = min(kernel, *sides)
        layers.extend([nn.Conv2d(inputs, channels, kernel, stride), nn.ReLU(inplace=True)])
        inputs, sides = channels, [(side - kernel) // stride + 1 for side in sides]
    return layers.extend([nn.Flatten(), nn.Linear(inputs * sides[0] * sides[1], width), nn.ReLU()])


def as_tensors(observations: Observations, device: str) -> dict[str, Tensor]:
    return {name: torch.as_tensor(part, device=device) for name, part in observations.items()}


def learning_rate(settings: NetworkSettings, progress: float) -> float:
    """Return the learning rate at `progress`, from 0 to 1, on a linear schedule."""
    return float(np.interp(progress, (0, 1), (settings.learning_rate, settings.last_learning_rate)))


def save_network(network: nn.Module, optimizer: torch.optim.Optimizer) -> Tensors:
    """Return a network's weights and its optimizer's state, as named arrays."""
    tensors = {f"network/{name}": each for name, each in network.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": each for name, each in moments.items()}
    return {name: each.cpu().numpy().copy() for name, each in tensors.items()}


def load_network(network: nn.Module, optimizer: torch.optim.Optimizer, tensors: Tensors) -> None:
    """Restore what `save_network` returned."""
    weights: dict[str, Tensor] = {}
    moments: dict[int, dict[str, Tensor]] = {}
    for name, each in tensors.items():
        match name.split("/"):
            case ["network", key]:
                weights[key] = torch.tensor(each)
            case ["optimizer", index, key]:
                moments.setdefault(int(index), {})[key] = torch.tensor(each)
    network.load_state_dict(weights)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
