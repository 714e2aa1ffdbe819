"""Fidelity for WorldAtlas metrics: how close is each frame to that of the true video?"""

from typing import Any

from worldatlas_core import Backend, Kind, Metric, Panel, Policy, hookimpl

from ._backends.lpips import Alex, Vgg
from ._backends.pixels import Pixels
from ._evidence import LPIPS, PIXEL_ERRORS, PSNR, SSIM, FrameScores
from ._panels import PANELS
from ._policies import POLICIES, FrameMean

__all__ = ["FrameScores"]

worldatlas_hook_version = 1


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    shared: dict[str, Any] = {
        "policy": FrameMean.name,
        "flattered_by_stillness": True,
    }
    return [
        Metric(
            name=PSNR,
            summary="Peak signal-to-noise ratio against the ground truth.",
            evidence_from=PIXEL_ERRORS,
            title="Pixel fidelity",
            published={Pixels.name: "PSNR"},
            unit="dB",
            **shared,
        ),
        Metric(
            name=SSIM,
            summary="Structural similarity to the ground truth. 1 is identical.",
            evidence_from=PIXEL_ERRORS,
            title="Structural fidelity",
            published={Pixels.name: "SSIM"},
            unit="",
            **shared,
        ),
        Metric(
            name=LPIPS,
            summary="Learned perceptual distance from the ground truth. 0 is identical.",
            evidence=FrameScores,
            backends={"embedded": Vgg.name},
            backend_key="net",
            title="Perceptual distance",
            published={Vgg.name: "LPIPS (VGG)", Alex.name: "LPIPS (AlexNet)"},
            unit="",
            lower_is_better=True,
            only_when_named=True,
            **shared,
        ),
    ]


@hookimpl
def worldatlas_kinds() -> list[Kind]:
    return [Kind(name=PIXEL_ERRORS, evidence=FrameScores, backends={"embedded": Pixels.name})]


@hookimpl
def worldatlas_backends() -> list[type[Backend[Any]]]:
    return [Pixels, Vgg, Alex]


@hookimpl
def worldatlas_policies() -> list[type[Policy[Any, Any]]]:
    return POLICIES


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return PANELS
