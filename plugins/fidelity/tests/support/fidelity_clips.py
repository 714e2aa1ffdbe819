"""Clips and weights that are the same on any machine, and a short way to score a pair."""

import numpy as np

import worldatlas_core as wa

CHANNELS = {0: 64, 2: 64, 5: 128, 7: 128, 10: 256, 12: 256, 14: 256}
CHANNELS |= dict.fromkeys([17, 19, 21, 24, 26, 28], 512)


def pan(times, height=48, width=64):
    """Views of a pattern that slides by, at these times. They need not be whole."""
    time, y, x = np.meshgrid(np.array(times, float), range(height), range(width), indexing="ij")
    across, down = ((x + 0.5) / width + 0.02 * time)[..., None], ((y + 0.5) / height)[..., None]
    waves = np.random.RandomState(0).uniform(-25, 25, (8, 3, 3))
    levels = sum(np.sin(a * across + b * down + phase) for a, b, phase in waves)
    return np.clip(128 + 25 * levels, 0, 255).round().astype(np.uint8)


def reference_pair():
    """A prediction and its truth: noisy, late, and then flat and bright, where float32 is weak."""
    truth, clip = pan(range(3), 45, 67), pan([0, 0.5, 1], 45, 67)
    noise = np.random.RandomState(1).randint(-9, 10, clip.shape)
    clip = np.clip(clip + noise, 0, 255).astype(np.uint8)
    truth[2], clip[2] = 255, 253 + (noise[2] > 0)
    return clip, truth


def write_seeded_vgg(path):
    from safetensors.numpy import save_file

    random, tensors, inputs = np.random.RandomState(2), {}, 3
    for index, outputs in CHANNELS.items():
        weight = random.randint(-127, 128, (outputs, inputs, 3, 3), np.int8) / np.float32(127)
        tensors[f"features.{index}.weight"] = weight * np.float32((6 / (9 * inputs)) ** 0.5)
        tensors[f"features.{index}.bias"] = random.uniform(-0.1, 0.1, outputs).astype(np.float32)
        inputs = outputs
    save_file(tensors, path)
    return path


def scored(clip, truth, metric="psnr", **frames):
    source = {"frames": clip} if isinstance(clip, np.ndarray) else {"path": clip}
    sample = wa.Sample("a", fields={"gt_video": truth}, **source)
    return wa.score(sample, metrics=metric, settings={"frames": frames}).rows[0].metrics[metric]
