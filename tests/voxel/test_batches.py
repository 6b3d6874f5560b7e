import gymnasium
import numpy as np
import pytest

import flashgym
from flashgym.env.vector.terrain import TerrainBatch
from support.commands import report

SMALL = {"map_size": 7, "max_steps": 12, "view_radius": 1, "reward_weights": {"action": 0.5}}


def is_one_batch(envs):
    return isinstance(envs._batch, TerrainBatch)


def masked(info):
    """What Gymnasium's masks let through."""
    return {
        name: masked(value) if isinstance(value, dict) else list(value[info[f"_{name}"]])
        for name, value in info.items()
        if name[0] != "_" and info[f"_{name}"].any()
    }


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("mode", ["next_step", "same_step", "disabled"])
def test_a_batch_gives_what_separate_environments_do(mode, depth):
    options = SMALL | {"autoreset_mode": mode, "frame_stack": depth}
    batch = gymnasium.make_vec("Voxel/Mountains-v0", 16, **options)
    separate = flashgym.make_vec(["Mountains"], 16, workers=0, **options)
    assert is_one_batch(batch) and not is_one_batch(separate)
    assert batch.observation_space == separate.observation_space

    def same(call):
        ours, theirs = (
            [*result[:-1], masked(result[-1])] for result in map(call, (batch, separate))
        )
        np.testing.assert_equal(ours, theirs)
        return ours

    same(lambda envs: envs.reset(seed=5))
    endings = np.zeros(2)
    for step, actions in enumerate(np.random.default_rng(0).integers(4, size=(100, 16))):
        _, _, terminated, truncated, _ = same(lambda envs, actions=actions: envs.step(actions))
        endings += terminated.sum(), truncated.sum()
        if mode == "disabled" and (over := terminated | truncated).any():
            same(lambda envs, over=over: envs.reset(options={"reset_mask": over}))
        if step == 30:
            saved = {envs: envs.snapshot()[::-1] for envs in (batch, separate)}
        if step == 60:
            np.testing.assert_equal(*(envs.restore(saved[envs])[0] for envs in saved))
    assert endings.min() > 3

    chance = np.random.default_rng(1)
    for _ in range(60):
        some, actions = chance.permutation(16)[:9], chance.integers(4, size=9)
        mask = chance.random(16) < 0.1
        for envs in (batch, separate):
            envs.send(actions, some)
        same(lambda envs, mask=mask: envs.reset(options={"reset_mask": mask})[1:])
        left = int((~mask[some]).sum())
        same(lambda envs, left=left: envs.recv(left))
    for name in ("steps", "np_random_seed", "observe"):
        np.testing.assert_equal(batch.get_attr(name), separate.get_attr(name))
    for envs in (batch, separate):
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in range(16)])
    np.testing.assert_equal(batch.call("step", 0), separate.call("step", 0))
    np.testing.assert_equal(batch.call("reset"), separate.call("reset"))
    same(lambda envs: envs.step([3] * 16)[1:] if mode == "disabled" else envs.reset())


@pytest.mark.parametrize(
    "options", [{"obs": "pixels"}, {"frameskip": 2}, {"sticky": 0.5}, {"record": True}]
)
def test_other_options_get_separate_environments(options):
    assert not is_one_batch(flashgym.make_vec("Flat", 2, workers=0, **options))


def test_misuse_is_explained():
    envs = flashgym.make_vec("Flat", 2)
    with pytest.raises(flashgym.Error, match="reset"):
        envs.step([0, 0])
    envs.reset(seed=0)
    with pytest.raises(flashgym.Error, match="action space"):
        envs.step([0, 4])
    with pytest.raises(flashgym.Error, match="share their options"):
        envs.set_attr("options", None)
    with pytest.raises(flashgym.Error, match="another game"):
        flashgym.make_vec("Hills", 2).restore(envs.snapshot())


def test_an_agent_learns_the_way_and_is_measured_against_the_cheapest(tmp_path):
    options = {
        "map_size": 9,
        "view_radius": 1,
        "max_steps": 40,
        "settings": {"envs": 32, "batch": 256},
    }
    flashgym.train("Hills", tmp_path / "run", steps=60_000, **options)
    result = report("eval", tmp_path / "run", "--episodes", 30, "--workers", 0)
    agent, random = result["agent"]["journeys"], result["random"]["journeys"]
    assert agent["reached"] > 0.9 > 0.5 > random["reached"]
    assert 1 <= agent["cost_ratio"] < 2 < random["cost_ratio"]
    assert agent["covered"] > 0.9 > random["covered"]
    assert sorted(each.name for each in (tmp_path / "run/eval").iterdir()) == [
        "journeys.png",
        "paths.png",
        "training.png",
    ]
    assert report("replay", tmp_path / "run/best.replay")["ended_by"] == "goal"
