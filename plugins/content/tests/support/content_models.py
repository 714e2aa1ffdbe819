"""Tiny random models and clips that are the same under any version of torch."""

import json
import string

import numpy as np
import torch
import transformers as hf

import worldatlas_core as wa

SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
TOKENS = 24
"""The limit of the text models. Each letter is one token."""


def clip_of(count=17, height=36, width=50):
    """Colours that change from frame to frame, with detail that resizing treats differently."""
    random = np.random.RandomState(0)
    coarse = random.randint(0, 200, (count, 2, 2, 3)).repeat(height, 1).repeat(width, 2)
    detail = random.randint(0, 56, (count, height, width, 3))
    return (coarse[:, ::2, ::2] + detail).astype(np.uint8)


def scored(metric, video, *, fields=None, name="a", profile=None, **settings):
    source = {"frames": video} if isinstance(video, np.ndarray) else {"path": video}
    sample = wa.Sample(name, fields=fields or {}, **source)
    run = wa.score(sample, metrics=metric, profile=profile, settings={metric: settings})
    return run.rows[0].metrics[metric]


def seeded(named_tensors):
    """Fill tensors in the order given."""
    random = np.random.RandomState(1)
    for name, tensor in named_tensors:
        spread = 1 / np.sqrt(tensor[0].numel()) if tensor.ndim in (2, 4) else 0.3
        middle = "norm" in name and name.endswith("weight")
        tensor.data.copy_(torch.tensor(random.normal(middle, spread, tensor.shape)))


def save_dinov2(folder):
    model = hf.Dinov2Model(hf.Dinov2Config(**SMALL, patch_size=56))
    seeded(model.named_parameters())
    model.save_pretrained(folder)
    return folder


def dino_tensors(width=16, depth=2, patch=16):
    """A ViT's tensors under the names of DINO's own code."""
    shapes = {"cls_token": (1, 1, width), "pos_embed": (1, 1 + (224 // patch) ** 2, width)}
    layers = {"patch_embed.proj": (width, 3, patch, patch), "norm": (width,)}
    for n in range(depth):
        layers |= {f"blocks.{n}.norm{k}": (width,) for k in (1, 2)}
        layers |= {f"blocks.{n}.attn.qkv": (3 * width, width)}
        layers |= {f"blocks.{n}.attn.proj": (width, width)}
        layers |= {f"blocks.{n}.mlp.fc1": (4 * width, width)}
        layers |= {f"blocks.{n}.mlp.fc2": (width, 4 * width)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    tensors = {name: torch.empty(shape) for name, shape in shapes.items()}
    seeded(tensors.items())
    return tensors


def save_dino(folder, tensors, heads=2):
    """In the layout of facebook/dino-vitb16."""
    from safetensors.torch import save_file

    names = {
        "cls_token": "embeddings.cls_token",
        "pos_embed": "embeddings.position_embeddings",
        "patch_embed.proj": "embeddings.patch_embeddings.projection",
        "blocks": "encoder.layer",
        "norm.": "layernorm.",
        "norm1": "layernorm_before",
        "norm2": "layernorm_after",
        "attn.proj": "attention.output.dense",
        "attn": "attention.attention",
        "mlp.fc1": "intermediate.dense",
        "mlp.fc2": "output.dense",
    }
    stored = {}
    for name, tensor in tensors.items():
        for old, new in names.items():
            name = name.replace(old, new)
        parts = ("query", "key", "value") if "qkv" in name else ("",)
        for part, piece in zip(parts, tensor.chunk(len(parts)), strict=True):
            stored[name.replace("qkv", part)] = piece.clone()
    width, depth = len(tensors["norm.bias"]), sum("qkv.bias" in name for name in tensors)
    hf.ViTConfig(
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=depth,
        num_attention_heads=heads,
    ).save_pretrained(folder)
    save_file(stored, folder / "model.safetensors", {"format": "pt"})
    return folder


def save_matcher(folder, kind):
    """A model of the `model_type` clip, siglip, siglip2 or xclip, with all its files."""
    words = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    words += ["<|startoftext|>", "<|endoftext|>", "<unk>", "<pad>", "<eos>", "<bos>", "<mask>"]
    text = {**SMALL, "intermediate_size": 32, "max_position_embeddings": TOKENS}
    text |= {"vocab_size": 64, "bos_token_id": 52, "eos_token_id": 53, "pad_token_id": 53}
    vision = {**SMALL, "intermediate_size": 32, "image_size": 32, "patch_size": 16}
    more, pictures = {"projection_dim": 16}, {"size": 32, "crop_size": 32}
    if kind == "xclip":
        vision |= {"mit_hidden_size": 16, "mit_intermediate_size": 16}
        more |= {"prompt_layers": 1}
    elif kind == "siglip":
        more, pictures = {}, {"size": {"height": 32, "width": 32}}
    elif kind == "siglip2":
        more, pictures = {}, {"max_num_patches": 6}
    config = hf.AutoConfig.for_model(kind, text_config=text, vision_config=vision, **more)
    model = hf.AutoModel.from_config(config)
    seeded(model.named_parameters())
    model.save_pretrained(folder)
    processor = {"xclip": "VideoMAE", "clip": "CLIP"}.get(kind, kind.title()) + "ImageProcessor"
    for name, content in {
        "vocab.json": {word: number for number, word in enumerate(words)},
        "tokenizer_config.json": {"tokenizer_class": "CLIPTokenizer"},
        "preprocessor_config.json": {"image_processor_type": processor, **pictures},
    }.items():
        (folder / name).write_text(json.dumps(content))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    if kind == "siglip2":  # Its own tokenizer, which `transformers` insists on, reads only this.
        hf.CLIPTokenizerFast.from_pretrained(folder).backend_tokenizer.save(
            str(folder / "tokenizer.json")
        )
    return folder
