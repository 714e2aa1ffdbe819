"""Choosing the device on which JAX runs, and giving its memory back.

Once JAX has looked for devices it holds memory on each card that it found. So this module imports
it late, and shows it one card.
"""

import functools
import gc
import os
import subprocess
import sys
from typing import TYPE_CHECKING

from worldatlas_core import Unavailable, callers_card, free_models

if TYPE_CHECKING:
    import jax

FOR_A_CARD = (
    'To use an NVIDIA card, run: pip install "jax[cuda13]", or "jax[cuda12]" if nvidia-smi shows '
    "CUDA 12."
)

_VISIBLE = "jax_cuda_visible_devices"

_started_here = False
"""Whether we were the first in this process to use JAX, so that no caller depends on its state."""
_imported_here = False
_only_card: int | None = None
"""The card to which we kept JAX when we started it."""


def device_name(wanted: str) -> str:
    """The device that `wanted` leads to, as the core spells it.

    A card has a number only if the user chose one. Otherwise each worker is given its own.
    """
    if wanted == "cpu":
        return wanted
    card = _card_of(wanted)
    found = _names(card) if "jax" in sys.modules else _names_from_a_child(card)
    if wanted == "auto":
        return found[0].partition(":")[0]
    if not any(wanted in (name, name.partition(":")[0]) for name in found):
        raise _absent(wanted, f"it has {', '.join(found)}")
    return wanted


def choose_device(wanted: str) -> "jax.Device":
    """Return the device for `auto`, `cpu`, `cuda` or `cuda:N`. N is CUDA's number, as in torch."""
    platform, _, number = wanted.partition(":")
    try:
        devices = _local_devices(
            {"auto": None, "cuda": "gpu"}.get(platform, platform), _card_of(wanted)
        )
    except RuntimeError as error:
        raise _absent(wanted, str(error)) from error
    for device in devices:
        if not number or device.local_hardware_id == int(number):
            return device
    raise _absent(wanted, f"it has {', '.join(map(name_of, devices))}")


def name_of(device: "jax.Device") -> str:
    return f"cuda:{device.local_hardware_id}" if device.platform == "gpu" else str(device.platform)


def free_jax_memory() -> None:
    """Shut JAX's client down, which is the only way to make it return its pool to the driver.

    A caller who uses JAX keeps the client, and has the pool for their own arrays.
    """
    global _started_here, _only_card
    if not _started_here:
        return
    import jax
    from jax.extend.backend import clear_backends

    if not (jax.live_arrays() or jax.distributed.is_initialized()):  # type: ignore[no-untyped-call]
        jax.clear_caches()  # type: ignore[no-untyped-call]
        clear_backends()  # type: ignore[no-untyped-call]
        gc.collect()  # The client and its devices refer to each other.
        _started_here, _only_card = False, None


def _card_of(wanted: str) -> int:
    platform, _, number = wanted.partition(":")
    return int(number) if platform == "cuda" and number else callers_card()


def _local_devices(platform: str | None, card: int) -> list["jax.Device"]:
    global _started_here, _imported_here, _only_card
    # JAX reads this when it first looks for devices. Without it, it would take three quarters of
    # a card that torch needs too.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _imported_here |= "jax" not in sys.modules
    import jax
    from jax._src.xla_bridge import backends_are_initialized

    if platform != "cpu" and _only_card not in (None, card):  # An earlier job used another.
        free_models()
        free_jax_memory()
    if backends_are_initialized():
        return list(jax.local_devices(backend=platform))
    _started_here = True
    # One who imports JAX may go on to use every card, unless they train with torch on one.
    torch = sys.modules.get("torch")
    is_ours = _imported_here or (torch and torch.cuda.is_initialized())
    visible = jax.config.values[_VISIBLE]
    _only_card = card if is_ours and visible == "all" else None
    try:
        jax.config.update(_VISIBLE, visible if _only_card is None else str(card))  # type: ignore[no-untyped-call]
        return list(jax.local_devices(backend=platform))
    finally:
        jax.config.update(_VISIBLE, visible)  # type: ignore[no-untyped-call]


def _names(card: int) -> list[str]:
    try:
        return [name_of(device) for device in _local_devices(None, card)]
    except RuntimeError as error:
        raise _absent(f"cuda:{card}", str(error)) from error


@functools.cache
def _names_from_a_child(card: int) -> list[str]:
    """A process that only hands videos to workers must not hold memory on their cards."""
    program = (
        f"import sys; sys.path[:] = {list(map(str, sys.path))!r}\n"
        f"from {__name__} import _names; print('\\n', *_names({card}))"
    )
    child = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        raise Unavailable(f"JAX does not start ({cause})", FOR_A_CARD)
    return child.stdout.splitlines()[-1].split()


def _absent(wanted: str, cause: str) -> Unavailable:
    return Unavailable(
        f"JAX has no device `{wanted}` ({cause})", f'Set trajan.device to "cpu". {FOR_A_CARD}'
    )
