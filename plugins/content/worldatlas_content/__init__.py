"""What a video shows, for WorldAtlas metrics: does it fit its prompt, and keep its subject?"""

from typing import Any

from worldatlas_core import Backend, Metric, Panel, Policy, WarningCode, hookimpl

from ._backends.dino import Dino
from ._backends.prompts import Clip, XClip
from ._evidence import ALIGNMENT, CONSISTENCY, PROMPT_CUT, PromptSimilarity, SubjectSimilarity
from ._panels import ConsistencyPanel
from ._policies import Anchors, Consistency, EveryFrame

__all__ = ["PromptSimilarity", "SubjectSimilarity"]

worldatlas_hook_version = 1


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    return [
        Metric(
            name=ALIGNMENT,
            summary="How well the video fits its prompt: a cosine, far below 100 even at best.",
            evidence=PromptSimilarity,
            backends={"embedded": XClip.name, "official": Clip.name},
            policy=Anchors.name,
            suites=("image_static", "image_dynamic", "video_static", "video_dynamic"),
            title="Prompt fit",
            published={Clip.name: "Prompt alignment"},
            relative=True,
            only_when_named=True,
        ),
        Metric(
            name=CONSISTENCY,
            summary="Whether the subject stays the same through the video.",
            evidence=SubjectSimilarity,
            backends={"embedded": Dino.name},
            policy=Consistency.name,
            title="Subject stability",
            only_when_named=True,
            flattered_by_stillness=True,
        ),
    ]


@hookimpl
def worldatlas_backends() -> list[type[Backend[Any]]]:
    return [XClip, Clip, Dino]


@hookimpl
def worldatlas_policies() -> list[type[Policy[Any, Any]]]:
    return [Anchors, EveryFrame, Consistency]


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return [ConsistencyPanel]


@hookimpl
def worldatlas_warnings() -> list[WarningCode]:
    return [PROMPT_CUT]
