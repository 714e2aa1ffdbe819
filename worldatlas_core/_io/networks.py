"""Bases for backends that run a torch network: its device, its weights, and loading it.

The plugin imports torch and `transformers`, and hands over what is needed of them.
"""

import contextlib
import functools
import re
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

import attrs

from .._contract.components import operational
from .._contract.errors import Unavailable
from .._contract.evidence import EvidenceT
from .._contract.stages import Backend, Checkpoint, Readiness
from .downloads import HubModel, is_weights, model_files
from .files import weights_sha256
from .libraries import torch_device

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\S+))?")


@attrs.frozen
class TorchBackend(Backend[EvidenceT]):
    """A backend with the setting `device`, and a `network` that is loaded once."""

    needs_gpu = True

    device: str = operational(
        "auto", validator=attrs.validators.matches_re(r"auto|cpu|mps|cuda(:\d+)?")
    )

    @abstractmethod
    def import_torch(self) -> Any:
        """Import torch and return it, or raise `Unavailable`, as `require` does."""

    @abstractmethod
    def read_network(self, device: str) -> Any:
        """Read the weights onto `device`, or raise `Unavailable`."""

    @functools.cached_property
    def network(self) -> Any:
        """What `read_network` returned. It stays for the next job, until `free_models`."""
        return self.read_network(torch_device(self.import_torch(), self.device))

    def check(self) -> Readiness:
        return Readiness(torch_device(self.import_torch(), self.device))

    def on(self, device: str) -> Self:
        return attrs.evolve(self, device=device)

    def load(self) -> None:
        _ = self.network


@attrs.frozen
class HubBackend(TorchBackend[EvidenceT]):
    """A backend on a `transformers` model. `HF_HOME`, `HF_ENDPOINT` and `HF_HUB_OFFLINE` apply."""

    model: ClassVar[HubModel]
    """What it runs, unless the user gives a `checkpoint`."""

    checkpoint: Path | str | None = operational(None)
    """A folder that holds a saved model, or a name on the hub: `OWNER/NAME[@REVISION]`."""

    @property
    def network_name(self) -> str:
        """The model's name on the hub, or that of its folder."""
        source = self._source()
        return source.name if isinstance(source, Path) else source.repository

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        files = self._files(download)
        weights = [path for path in files if is_weights(path)]
        published = self._source() == self.model or (
            [weights_sha256(path) for path in weights] == [self.model.sha256]
        )
        # A copy of the published model has the same key, whatever else lies in its folder.
        listed = self.model.files if published else ()
        counted = [path for path in files if not listed or path.name in listed]
        return [Checkpoint(path.name, path, from_source=published) for path in counted]

    @functools.cached_property
    def folder(self) -> Path:
        """Where the model's files are on this machine."""
        try:
            return self._files(download=False)[0].parent
        except Unavailable:
            return self._files(download=True)[0].parent

    def pretrained(self, cls: Any, device: str, **options: Any) -> Any:
        """Read a model of the `transformers` class `cls`, in float32 and for inference.

        A checkpoint that would leave any of its tensors random is refused.
        """
        old = sys.modules["transformers"].__version__.startswith("4.")
        torch = self.import_torch()
        options["torch_dtype" if old else "dtype"] = torch.float32
        with torch.random.fork_rng(devices=[]):  # Else loading changes a caller's training run.
            model, found = self.read_part(cls, output_loading_info=True, **options)
        if missing := sorted(found["missing_keys"]):
            raise self.unfit(f"it lacks `{missing[0]}`")
        model = model.eval().requires_grad_(False).to(device)
        if device == "cpu" and torch.backends.mkldnn.is_available():
            for layer in model.modules():
                if type(layer) is torch.nn.Linear:
                    layer.forward = _onednn_linear(torch, layer.weight, layer.bias)
        return model

    def read_part(self, cls: Any, **options: Any) -> Any:
        """`cls.from_pretrained` on the model's folder, as for a tokenizer. No code in it runs."""
        folder = self.folder
        try:
            with _quiet_transformers():
                return cls.from_pretrained(
                    folder, local_files_only=True, trust_remote_code=False, **options
                )
        except Exception as error:  # The library's errors share no base.
            cause = str(error).strip().partition("\n")[0].partition(". ")[0]
            raise self.unfit(cause.replace(str(folder), self.network_name)) from error

    def unfit(self, cause: str) -> Unavailable:
        """The error to raise if the files are not a model that this backend can run."""
        return Unavailable(
            f"{self.network_name} is not a model for the backend {self.name}: {cause}",
            self._correct,
        )

    @property
    def _setting(self) -> str:
        return f"{self.metric or 'METRIC'}.checkpoint"

    @property
    def _correct(self) -> str:
        return f"Correct {self._setting}, or leave it out to use {self.model.repository}."

    def _source(self) -> HubModel | Path:
        if self.checkpoint is None:
            return self.model
        path = Path(self.checkpoint)
        named = isinstance(self.checkpoint, str) and _HUB_NAME.fullmatch(self.checkpoint)
        if not named or path.exists():
            return path.parent if path.is_file() and path in model_files(path.parent) else path
        repository, revision = named.groups()
        if repository == self.model.repository and revision in (None, self.model.revision):
            return self.model
        return HubModel(repository, revision or "main", files=())

    def _files(self, download: bool) -> list[Path]:
        source = self._source()
        if isinstance(source, HubModel):
            remedy = (
                f"With a network, run `worldatlas weights --metrics {self.metric or 'METRIC'}` "
                f"with this job's profile and settings. Or save https://huggingface.co/"
                f"{source.repository} in a folder and pass --set {self._setting}=FOLDER."
            )
            return source.find(download=download, remedy=remedy)
        if not (files := model_files(source)):
            cause = f"{source.name} is not a folder with a model.safetensors or pytorch_model.bin"
            raise Unavailable(cause, self._correct)
        if "config.json" in self.model.files and source / "config.json" not in files:
            raise self.unfit("it has no config.json")
        return files


def _onednn_linear(torch: Any, weight: Any, bias: Any) -> Callable[[Any], Any]:
    """A linear layer on oneDNN. torch's own choice, MKL, runs at half the speed on AMD's CPUs."""
    return lambda x: torch.nn.functional.linear(x.to_mkldnn(), weight, bias).to_dense()


@contextlib.contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Keep its progress bar and its list of unused tensors out of the job's own output."""
    logging = sys.modules["transformers"].logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
