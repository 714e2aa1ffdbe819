"""The metrics as plain `transformers` loops, for the tests and the benchmark to compare with."""

import math
from itertools import pairwise

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer


def evenly(frames, count):
    places = np.linspace(0, len(frames) - 1, count).round().astype(int)
    return [Image.fromarray(frames[place]) for place in places]


class Alignment:
    def __init__(self, name):
        self.model = AutoModel.from_pretrained(name).eval()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.processor = AutoImageProcessor.from_pretrained(name, use_fast=False)

    @torch.inference_mode()
    def __call__(self, frames, prompt):
        """X-CLIP's cosine, or that of each of the benchmark's frames."""
        config = self.model.config
        text = self.tokenizer(
            prompt.lower(),
            padding="max_length" if "siglip" in config.model_type else False,
            truncation=True,
            max_length=config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        if config.model_type == "xclip":
            count = config.vision_config.num_frames
            pixels = self.processor(evenly(frames, count), return_tensors="pt")["pixel_values"]
            output = self.model(**text, pixel_values=pixels.reshape(1, count, *pixels.shape[-3:]))
        else:
            images = evenly(frames, min(12, len(frames)))
            output = self.model(**text, **self.processor(images, return_tensors="pt"))
        logits = output.logits_per_text - getattr(self.model, "logit_bias", 0)
        return (logits / self.model.logit_scale.exp()).flatten().numpy()


class Consistency:
    def __init__(self, name):
        self.model = AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def __call__(self, frames, fps):
        height, width = frames[0].shape[:2]
        patch = self.model.config.patch_size
        size = [patch * round(224 / patch * n / math.sqrt(height * width)) for n in (width, height)]
        places = (np.arange(len(frames)) * max(fps / 8, 1) + 0.5).astype(int)
        features = []
        for place in places[places < len(frames)]:
            image = np.array(Image.fromarray(frames[place]).resize(size, Image.BICUBIC))
            pixels = (image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
            batch = torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]
            features.append(self.model(batch).pooler_output)

        def likeness(one, other):
            return max(0, torch.cosine_similarity(one, other).item())

        pairs = pairwise(features)
        return np.mean([(likeness(b, a) + likeness(b, features[0])) / 2 for a, b in pairs])
