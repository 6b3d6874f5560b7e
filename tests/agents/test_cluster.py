"""Two Ray nodes on loopback."""

import dataclasses
import os

import psutil
import pytest
import torch

import flashgym
from flashgym.agents.algorithms.actor_critic import stacked_space
from flashgym.agents.training import rllib
from flashgym.agents.training.config import spaces_of
from flashgym.cluster.connection import connected, staying_local
from flashgym.cluster.jobs import for_each_on_cluster
from flashgym.library.games import FoundGame, find_game
from support.commands import report
from support.games import catcher

pytestmark = pytest.mark.filterwarnings("ignore")  # Ray's own


@pytest.fixture(scope="module")
def nodes():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 << 20}
    with staying_local():
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            nodes.add_node(**node)
            yield nodes
        finally:
            nodes.shutdown()


def test_the_nodes_listen_on_loopback_alone_and_have_no_api_server(nodes):
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert "dashboard" not in nodes.head_node.all_processes
    children = psutil.Process().children(recursive=True)
    hosts = {each.laddr.ip for child in children for each in child.net_connections()}
    assert hosts
    assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_workers_get_the_game_and_its_side_files_from_the_driver(nodes, game):
    (game / "levels").mkdir()
    (game / "levels" / "one.xml").write_text("<level/>")
    (game / ".secret").write_text("mine")

    @dataclasses.dataclass
    class Job:
        game: FoundGame

    def look(job):
        folder = job.game.path.parent
        return folder, sorted(each.name for each in folder.rglob("*.*"))

    jobs = [Job(find_game(game))]
    ((_, (folder, names)),) = for_each_on_cluster(look, jobs, nodes.address)
    assert folder != game
    assert names == ["game.swf", "one.xml"]


def test_the_probe_is_spread_over_the_cluster(nodes, tmp_path):
    (tmp_path / "catcher.swf").write_bytes(catcher())
    (result,) = report("games", "probe", tmp_path / "catcher.swf", "--ray", nodes.address)
    assert (result["status"], result["score"]) == ("probed", "_root.score")


def test_training_outlives_a_node_and_evaluation_agrees_with_one_machine(nodes, game, out):
    stopped = []

    def stop_a_node(message, share):
        if 0 < share < 1 and not stopped:
            nodes.remove_node(*nodes.worker_nodes, allow_graceful=False)
            stopped.append(share)

    settings = {"envs": 4, "rollout": 32, "batch": 64, "discount": 0.5}
    with connected(nodes.address):
        result = flashgym.train(
            game, out, steps=2000, settings=settings, ray=nodes.address, report=stop_a_node
        )
        assert stopped[0] < 0.5
        assert result.finished
        nodes.add_node(num_cpus=1, object_store_memory=100 << 20)
        spread = flashgym.evaluate(out, 4, ray=nodes.address)
    assert spread.agent.mean >= 15
    alone = flashgym.evaluate(out, 4, workers=0)
    assert [each.actions.tolist() for each in spread.random.episodes + spread.agent.episodes] == [
        each.actions.tolist() for each in alone.random.episodes + alone.agent.episodes
    ]
    assert flashgym.train(None, out, resume=True, steps=2500, workers=0).recent_score >= 15


def test_the_steps_that_rllib_pads_episodes_with_do_not_shrink_the_advantages(out):
    flashgym.train("Voxel/Flat-v0", out, steps=1, settings={"envs": 2, "rollout": 2})
    run = flashgym.Run(out)
    with run.make_env() as env:
        interface = spaces_of(env)
    module = rllib.PolicyModule(
        observation_space=stacked_space(interface, 1),
        action_space=interface.actions,
        model_config={"config": run.config, "interface": interface},
    )
    batch = {
        "obs": {"variables": torch.zeros(4, 1, len(interface.features.names))},
        "advantages": torch.tensor([-0.01, 0, 0.01, 2]),
        "loss_mask": torch.tensor([True, True, True, False]),
    }
    module.forward_train(batch)
    assert batch["advantages"][:3].tolist() == pytest.approx([-1, 0, 1], abs=1e-4)
