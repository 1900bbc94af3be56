import pytest
from mmengine.config import Config


@pytest.fixture
def quick_start(monkeypatch):
    """Formatting the config, describing the machine and collecting garbage fill most of a very short run."""
    monkeypatch.setattr(Config, "pretty_text", "")
    monkeypatch.setattr("mmengine.runner.runner.collect_env", dict)
    monkeypatch.setattr("mmengine.dataset.base_dataset.gc.collect", lambda: 0)
