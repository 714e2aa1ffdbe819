"""How well each cell of a source frame matches the cells around a place in its target."""

import torch
from torch import Tensor
from torch.nn import functional

LEVELS = 4
RADIUS = 4
CHANNELS = LEVELS * (2 * RADIUS + 1) ** 2


class Correlation:
    """All dot products of source features with a pyramid of target features, both N x C x H x W."""

    def __init__(self, source: Tensor, target: Tensor) -> None:
        # Scaling the features and not the products saves a second copy of the largest tensor.
        vectors = source.flatten(2).mT / source.shape[1] ** 0.5
        self._levels = []
        for level in range(LEVELS):
            if level:
                target = functional.avg_pool2d(target, 2)
            self._levels.append((vectors @ target.flatten(2)).view(-1, *target.shape[2:]))
        height, width = source.shape[2:]
        x, y = (torch.arange(size, device=source.device) for size in (width, height))
        self._cells = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)
        self._offsets = torch.arange(-RADIUS, RADIUS + 2, device=source.device)

    def look_up(self, flow: Tensor) -> Tensor:
        """Sample a 9x9 window at each level around where `flow` takes each cell."""
        places = self._cells + flow.permute(0, 2, 3, 1)
        windows = [
            self._window(products, places.reshape(-1, 2) / 2**level)
            for level, products in enumerate(self._levels)
        ]
        return torch.stack(windows, 1).view(*places.shape[:3], CHANNELS).permute(0, 3, 1, 2)

    def _window(self, products: Tensor, centres: Tensor) -> Tensor:
        """Cells x dx x dy. The 81 samples share one fraction, so 10x10 values are enough."""
        height, width = products.shape[1:]
        corners = centres.floor()
        x, x_inside = self._indices(corners[:, :1], width)
        y, y_inside = self._indices(corners[:, 1:], height)
        indices = x[:, :, None] + (y * width)[:, None]
        values = products.flatten(1).gather(1, indices.flatten(1)).view_as(indices).float()
        values *= x_inside[:, :, None] * y_inside[:, None]
        across, down = (centres - corners).T[..., None, None]
        values = values[:, :-1].lerp(values[:, 1:], across)
        return values[:, :, :-1].lerp(values[:, :, 1:], down)

    def _indices(self, corners: Tensor, size: int) -> tuple[Tensor, Tensor]:
        wanted = corners.long() + self._offsets
        nearest = wanted.clamp(0, size - 1)
        # The benchmark reads an axis of one cell at every offset, with no zeros outside.
        return nearest, ((wanted == nearest) | (size == 1)).float()
