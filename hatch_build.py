"""Fits the core's requirements to the environment that pip is installing it into.

OpenCV's four distributions all write the package `cv2`, so a second one would overwrite the first.
And to satisfy the newest OpenCV or SciPy, pip would replace a NumPy 1 that a model relies on.
Static metadata cannot say "whichever is there", so this hook looks.
"""

import importlib.metadata
import site

from hatchling.metadata.plugin.interface import MetadataHookInterface

OPENCV = (
    "opencv-python-headless",
    "opencv-python",
    "opencv-contrib-python-headless",
    "opencv-contrib-python",
)


def fitted(requirements: list[str], installed: dict[str, str]) -> list[str]:
    """`installed` gives the version of each distribution in the environment."""
    opencv = next((name for name in OPENCV if name in installed), OPENCV[0])
    kept = ["numpy<2"] if installed.get("numpy", "").startswith("1.") else []
    return [line.replace(OPENCV[0], opencv) for line in requirements] + kept


class KeepWhatIsInstalled(MetadataHookInterface):
    def update(self, metadata: dict) -> None:
        # pip hides the environment from `sys.path` during a build, but runs its interpreter.
        folders = site.getsitepackages()
        folders += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        found = importlib.metadata.distributions(path=folders)
        installed = {str(one.name).lower().replace("_", "-"): one.version for one in found}
        metadata["dependencies"] = fitted(self.config["dependencies"], installed)
