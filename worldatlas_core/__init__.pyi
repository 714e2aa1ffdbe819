from ._analysis.export import export as export
from ._analysis.leaderboard import leaderboard as leaderboard
from ._analysis.verdicts.calibrate import calibrate as calibrate
from ._analysis.verdicts.compare import compare as compare
from ._contract.components import operational as operational
from ._contract.errors import (
    NotApplicable as NotApplicable,
    SampleError as SampleError,
    Unavailable as Unavailable,
    UsageError as UsageError,
)
from ._contract.evidence import Evidence as Evidence, EvidenceSet as EvidenceSet, Motion as Motion
from ._contract.executors import (
    Executor as Executor,
    Health as Health,
    Job as Job,
    Lost as Lost,
    Worker as Worker,
)
from ._contract.hooks import hookimpl as hookimpl
from ._contract.moving import MovingPolicy as MovingPolicy
from ._contract.panels import (
    Curve as Curve,
    Figure as Figure,
    Panel as Panel,
    Picture as Picture,
    Plot as Plot,
    Scored as Scored,
    Table as Table,
    Timeline as Timeline,
)
from ._contract.results import Raw as Raw, Result as Result
from ._contract.samples import (
    STILL_WORDS as STILL_WORDS,
    Frame as Frame,
    Sample as Sample,
    VideoInfo as VideoInfo,
)
from ._contract.sets import (
    Distance as Distance,
    Features as Features,
    KernelDistance as KernelDistance,
    SetMetric as SetMetric,
)
from ._contract.stages import (
    Aggregation as Aggregation,
    Backend as Backend,
    Checkpoint as Checkpoint,
    Context as Context,
    Kind as Kind,
    Metric as Metric,
    Normalization as Normalization,
    PairedBackend as PairedBackend,
    Policy as Policy,
    Preprocessor as Preprocessor,
    Readiness as Readiness,
    Score as Score,
    Twins as Twins,
    WarningCode as WarningCode,
)
from ._engine.job import score as score
from ._engine.plugins import installed_plugins as installed_plugins
from ._engine.stages.models import free_models as free_models
from ._engine.workers.backlog import Backlog as Backlog
from ._io.cache import trim_cache as trim_cache
from ._io.downloads import HubFile as HubFile, HubModel as HubModel
from ._io.files import cache_dir as cache_dir, open_text as open_text
from ._io.libraries import (
    callers_card as callers_card,
    require as require,
    torch_device as torch_device,
)
from ._io.networks import HubBackend as HubBackend, TorchBackend as TorchBackend
from ._io.runs.run import Run as Run, read_run as read_run
from ._tools.audit import audit as audit
from ._tools.batches import as_clips as as_clips
from ._tools.doctor import (
    doctor as doctor,
    fetch_weights as fetch_weights,
    verify_backends as verify_backends,
)
from ._tools.merge import gather as gather, merge as merge
from ._tools.plots import plot as plot
from ._tools.report import report as report
from ._tools.sweep import score_each as score_each
