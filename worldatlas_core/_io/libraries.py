"""For backends that need more than the core: how to install it, and which device it runs on."""

import importlib.metadata
import json
import re
import sys
from importlib.util import find_spec
from typing import Any

from .._contract.errors import Unavailable


def require(*modules: str, package: str, extra: str) -> None:
    """Raise `Unavailable` unless the modules are there, which an extra of `package` installs."""
    if missing := [name for name in modules if find_spec(name) is None]:
        lines = (line.partition(";") for line in importlib.metadata.requires(package) or ())
        wanted = [name for name, _, marker in lines if re.search(f"== .{extra}.", marker)]
        command = "pip install " + " ".join(f'"{name.strip()}"' for name in wanted)
        raise Unavailable(f"It needs {' and '.join(missing)}", f"Run: {command}")


def install_command(package: str) -> str:
    """For one of this project's plugins. They are not on PyPI, so they come as the core did."""
    folder = "plugins/" + package.removeprefix("worldatlas-").replace("-", "_")
    record = importlib.metadata.distribution("worldatlas-core").read_text("direct_url.json")
    origin = json.loads(record or "{}")
    if "vcs_info" not in origin:
        return f"`pip install ./{folder}` in a clone"
    url = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return f'`pip install "{url}#subdirectory={folder}"`'


def torch_device(torch: Any, setting: str) -> str:
    """The device that `auto`, `cpu`, `mps`, `cuda` or `cuda:N` stands for in the module `torch`.

    A device that is named but absent is never replaced.
    """
    if setting == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = setting.partition(":")
    if int(index or 0) >= getattr(torch, kind).device_count():
        raise Unavailable(
            f"torch {torch.__version__} does not see the device {setting}",
            "Install a build of torch for that device, or set `device` to `auto`.",
        )
    return setting


def callers_card() -> int:
    """The number of the CUDA card that this thread works on, as a rank of a training job does.

    torch and JAX keep that choice for each thread, and a new thread starts on card 0. Neither is
    imported or started to find out.
    """
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    if torch and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    if not jax:
        return 0
    if getattr(device := jax.config.jax_default_device, "platform", None) == "gpu":
        return int(device.local_hardware_id)
    # `jax.distributed.initialize` lists the rank's own cards here.
    first = jax.config.values.get("jax_cuda_visible_devices", "all").partition(",")[0]
    return int(first) if first.isdecimal() else 0


def empty_torch_cache() -> None:
    """Return to the driver the GPU memory that torch keeps for reuse."""
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
