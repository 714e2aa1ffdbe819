import functools

import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives the folder of a tiny random model of a `model_type`."""
    import content_models as models

    @functools.cache
    def tiny(kind):
        folder = tmp_path_factory.mktemp("models") / f"tiny-{kind}"
        if kind == "vit":
            return models.save_dino(folder, models.dino_tensors())
        return models.save_dinov2(folder) if kind == "dinov2" else models.save_matcher(folder, kind)

    return tiny
