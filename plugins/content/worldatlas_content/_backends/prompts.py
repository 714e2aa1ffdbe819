"""The backends of `prompt_alignment`: networks that put pictures and text in one space."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import attrs

from worldatlas_core import Context, Frame, HubBackend, HubModel, Sample

from .._evidence import ALIGNMENT, PROMPT_CUT, PromptSimilarity
from .._prompts import prompt_of
from .frames import pick

_BENCHMARK_FRAMES = 12


@attrs.frozen(eq=False)
class _Network:
    model: Any
    tokenizer: Any
    processor: Any

    def prepare(self, frame: Frame) -> Any:
        """A frame as the checkpoint's own processor makes it, which is far smaller."""
        from PIL import Image

        return self.processor(Image.fromarray(frame), return_tensors="pt")

    @property
    def limit(self) -> int:
        """Tokens."""
        return int(self.model.config.text_config.max_position_embeddings)

    def tokens(self, prompt: str, **options: Any) -> Any:
        """All these networks learnt lower case, but SigLIP 2's tokenizer does not see to it."""
        return self.tokenizer(prompt.lower(), return_tensors="pt", verbose=False, **options)

    def run(self, prompt: str, pictures: Mapping[str, Any]) -> Any:
        import torch

        from .masks import Float32Masks

        # SigLIP reads the last place, whatever is in it.
        padding = self.model.config.model_type.startswith("siglip") and "max_length"
        text = self.tokens(prompt, padding=padding, truncation=True, max_length=self.limit)
        inputs = {key: value.to(self.model.device) for key, value in {**text, **pictures}.items()}
        with torch.inference_mode(), Float32Masks():
            return self.model(**inputs)


@attrs.frozen
class _PromptBackend(HubBackend[PromptSimilarity]):
    metric = ALIGNMENT
    memory_gb = 1.2
    model_types: ClassVar[tuple[str, ...]]

    @abstractmethod
    def cosines(self, frames: Iterator[Frame], context: Context) -> tuple[list[int], Any]:
        """The frames that it saw, and a tensor of cosines."""

    def import_torch(self) -> Any:
        import torch

        return torch

    def read_network(self, device: str) -> _Network:
        from transformers import AutoConfig, AutoImageProcessor, AutoModel, AutoTokenizer

        if (found := self.read_part(AutoConfig).model_type) not in self.model_types:
            raise self.unfit(f"its type is {found}, not {' or '.join(self.model_types)}")
        tokenizer = self.read_part(AutoTokenizer)
        # Without its files, a tokenizer may load and then read every word as unknown.
        vocabularies = ["tokenizer.json", *tokenizer.vocab_files_names.values()]
        if not any((self.folder / name).is_file() for name in vocabularies):
            raise self.unfit("it has no tokenizer")
        # The fast processor, which is taken if torchvision is installed, gives other pixels.
        processor = self.read_part(AutoImageProcessor, use_fast=False)
        return _Network(self.pretrained(AutoModel, device), tokenizer, processor)

    def inputs(self, sample: Sample) -> dict[str, str]:
        return {"prompt": prompt_of(sample)}

    def measure(self, frames: Iterator[Frame], context: Context) -> PromptSimilarity:
        seen, cosines = self.cosines(frames, context)
        length = self.network.tokens(context.inputs["prompt"])["input_ids"].shape[1]
        return PromptSimilarity(
            seen,
            cosines.flatten().tolist(),
            details={
                "network": self.network_name,
                "prompt_tokens": length,
                "prompt_tokens_read": min(length, self.network.limit),
            },
            warnings=(PROMPT_CUT.code,) if length > self.network.limit else (),
        )


@attrs.frozen
class XClip(_PromptBackend):
    """X-CLIP (Ni et al. 2022), which sees evenly spaced frames together."""

    name = "xclip"
    model_types = ("xclip",)
    model = HubModel(
        "microsoft/xclip-base-patch32",
        "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
        files=[
            *("config.json", "model.safetensors", "preprocessor_config.json", "tokenizer.json"),
            *("tokenizer_config.json", "special_tokens_map.json", "vocab.json", "merges.txt"),
        ],
        sha256="abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb",
    )

    def cosines(self, frames: Iterator[Frame], context: Context) -> tuple[list[int], Any]:
        import torch

        network = self.network
        picked = pick(
            frames, context, network.model.config.vision_config.num_frames, network.prepare
        )
        video = torch.stack([one["pixel_values"].flatten(0, -3) for _, one in picked])
        output = network.run(context.inputs["prompt"], {"pixel_values": video[None]})
        return [place for place, _ in picked], (output.video_embeds * output.text_embeds).sum(-1)


@attrs.frozen
class Clip(_PromptBackend):
    """CLIP or SigLIP on the benchmark's 12 frames, one by one. By default, its CLIP ViT-B/16."""

    name = "clip"
    official = True
    colours = "opencv_4"
    model_types = ("clip", "siglip", "siglip2")
    model = HubModel("openai/clip-vit-base-patch16", "main", files=())

    def cosines(self, frames: Iterator[Frame], context: Context) -> tuple[list[int], Any]:
        import torch

        picked = dict(pick(frames, context, _BENCHMARK_FRAMES, self.network.prepare))
        pictures = {key: torch.cat([one[key] for one in picked.values()]) for key in picked[0]}
        output = self.network.run(context.inputs["prompt"], pictures)
        return list(picked), (output.image_embeds * output.text_embeds).sum(-1)
