"""Makes our modules known to mmdet's registries without paying for their import."""

import sys
from importlib import import_module

from mmdet import registry

_LOCATIONS = {
    "mottrack_plugin.models": (registry.MODELS,),
    "mottrack_plugin.adapters": (registry.MODELS,),
    "mottrack_plugin.pipeline": (registry.TASK_UTILS,),
    "mottrack_plugin.offline": (registry.TASK_UTILS,),
    "mottrack_plugin.datasets": (registry.DATASETS, registry.DATA_SAMPLERS, registry.TRANSFORMS),
    "mottrack_plugin.engine": (registry.RUNNERS, registry.LOOPS, registry.HOOKS, registry.OPTIM_WRAPPERS),
    "mottrack_plugin.rollouts": (registry.LOOPS, registry.HOOKS, registry.OPTIMIZERS),
    "mottrack_plugin.evaluation.metric": (registry.METRICS,),
    "mottrack_plugin.visualization.visualizer": (registry.VISUALIZERS,),
}


def register_modules() -> None:
    """Import our modules now if mmdet's are loaded, or else when a registry is first asked."""
    for location, registries in _LOCATIONS.items():
        # A registry reads its locations once, and mmengine has no public way to add one.
        if "mmdet.models" in sys.modules or any(each._imported for each in registries):
            import_module(location)
        else:
            for each in registries:
                each._locations.append(location)
