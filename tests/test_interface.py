"""The public interface: its signatures, its docstrings, and what a new machine has to supply."""

import ast
import collections
import inspect
from pathlib import Path

import numpy as np
import pytest

import flashgym
from flashgym.env.keywords import EnvOptions
from flashgym.task.actions import Controls
from flashgym.task.manifest import Manifest, Options, Voxel
from flashgym.task.task import Task

PUBLIC = [*flashgym.__all__, "Run", "train", "evaluate"]


def test_the_keywords_are_the_options_that_a_manifest_has():
    in_manifests = {*Options.model_fields, *Voxel.model_fields} - {"heights"}
    assert in_manifests < set(EnvOptions.__annotations__)


@pytest.mark.parametrize("name", ["make", "make_vec", "load", "train", "evaluate"])
def test_a_function_shows_and_describes_its_arguments(name):
    function = getattr(flashgym, name)
    parameters = inspect.signature(function).parameters
    assert ("frameskip" in parameters) == (name != "load")
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())
    own = parameters.keys() - EnvOptions.__annotations__.keys()
    for heading in (*own, "Returns", "Raises", "Example"):
        assert f" {heading}:" in function.__doc__


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_a_docstring(name):
    members = {name: getattr(flashgym, name)}
    if inspect.isclass(members[name]):
        members |= {
            key: getattr(members[name], key)
            for key, value in vars(members[name]).items()
            if key[0] != "_" and isinstance(value, property | classmethod | type(lambda: 0))
        }
    assert [key for key, member in members.items() if not member.__doc__] == []


def test_no_two_classes_have_the_same_name():
    names = collections.Counter(
        node.name
        for path in Path(flashgym.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef)
    )
    assert len(names) > 200 and [name for name, count in names.items() if count > 1] == []


class Counter(flashgym.Machine):
    size, buttons, identity = (2, 1), ["Up"], "counter"
    default_actions = {"discrete": [[], "Up"]}

    def reseed(self, seed):
        self.count = seed

    def run_frame(self):
        self.count += "Up" in self.held
        self.frames += 1

    def variables(self, under=None):
        return {"count": self.count}

    def _draw(self, size, grayscale):
        return np.full((*size[::-1], 1 if grayscale else 3), self.count, np.uint8)

    def _save(self):
        return self.count

    def _load(self, state):
        self.count = state


def test_six_methods_make_a_machine_that_a_task_can_score():
    machine = Counter()
    machine.reseed(0)
    manifest = Manifest(game={"file": ""}, variables={"n": "count"}, rewards={"n": {"of": "n"}})
    task = Task(manifest, machine, manifest.start)
    task.begin(seed=5)
    list(task.play_step([Controls(frozenset(["Up"]))] * 3))
    assert (task.finish_step(), machine.screen()[0, 0, 0]) == ({"n": 3}, 8)
    with pytest.raises(flashgym.VariableError, match="Did you mean 'count'"):
        machine.read("cuont")
    with pytest.raises(flashgym.Error, match="only be read"):
        machine.write("count", 1)
