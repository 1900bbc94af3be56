"""mmengine's private names may change in any release, and a stale one would be ignored in silence."""

import ast
import inspect
from pathlib import Path

import pytest
from mmengine.hooks import CheckpointHook
from mmengine.registry import Registry
from mmengine.runner import IterBasedTrainLoop, Runner

import mottrack_plugin
from mottrack_plugin.engine import SafeCheckpointHook

# For each of mmengine's classes: the one file that may use its private names, and those that it uses.
PRIVATE_USES = {
    Registry: ("registration.py", {"_imported", "_locations"}),
    Runner: ("runner.py", {"_has_loaded", "_load_from", "_resume", "_train_dataloader"}),
    CheckpointHook: ("checkpoint_hook.py", {"_save_best_checkpoint", "_save_checkpoint_with_step"}),
    IterBasedTrainLoop: ("staged_loop.py", {"_iter"}),
}


def private_names(source):
    nodes = [
        node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute | ast.FunctionDef)
    ]
    names = {node.attr if isinstance(node, ast.Attribute) else node.name for node in nodes}
    return {name for name in names if name.startswith("_") and not name.endswith("__")}


@pytest.mark.parametrize("owner", PRIVATE_USES)
def test_private_names_still_exist_and_are_used_in_one_file(owner):
    file, expected = PRIVATE_USES[owner]
    # The runner reaches into its loop too.
    others = {name for key, (_, names) in PRIVATE_USES.items() if key is not owner for name in names}
    theirs = private_names(inspect.getsource(owner)) - others
    root = Path(mottrack_plugin.__file__).parent
    paths = [root / "registration.py", root / "apis/running.py", *root.glob("engine/*.py")]
    used = {path.name: private_names(path.read_text()) & theirs for path in paths}
    assert {name: names for name, names in used.items() if names} == {file: expected}


@pytest.mark.parametrize("name", sorted(PRIVATE_USES[CheckpointHook][1]))
def test_overridden_methods_keep_their_parameters(name):
    ours, theirs = (inspect.signature(getattr(each, name)) for each in (SafeCheckpointHook, CheckpointHook))
    assert list(ours.parameters) == list(theirs.parameters)
