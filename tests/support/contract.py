"""What every machine must do. A machine's tests inherit from `MachineContract`."""

import concurrent.futures
import multiprocessing
import pickle
import random
import time

import numpy as np
import pytest

import flashgym


def play_randomly(machine, buttons, steps, seed, look=lambda: None):
    inputs = random.Random(seed)
    for _ in range(steps):
        machine.hold(*inputs.sample(buttons, inputs.randint(0, 2)))
        machine.advance(inputs.randint(1, 4))
        look()


def state_of(machine):
    return machine.screen().tobytes(), machine.variables(), machine.frames, machine.held


def continue_elsewhere(game, pickled, buttons):
    with flashgym.load(game, seed=99) as machine:
        if pickled:
            machine.restore(pickle.loads(pickled))
        play_randomly(machine, buttons, 20, seed=1)
        return state_of(machine)


class MachineContract:
    """Needs a fixture `game`, and these facts about it."""

    counter: str  # a variable that rises by one each frame
    position: str  # one that `buttons[0]` lowers, and `buttons[1]` raises, by one each frame
    chance: str  # one that is drawn afresh each frame
    buttons: tuple[str, str]

    @pytest.fixture
    def machine(self, game):
        with flashgym.load(game, seed=0) as machine:
            machine.advance(3)
            yield machine

    @pytest.mark.parametrize("frames", [0, 1, 7, np.int64(250)])
    def test_advance_runs_exactly_that_many_frames(self, machine, frames):
        before = machine.read(self.counter)
        machine.advance(frames)
        assert machine.read(self.counter) == before + frames
        assert machine.frames == 3 + frames

    def test_exactly_the_held_buttons_are_down(self, machine):
        start = machine.read(self.position)
        for held, offset in [([1], 5), ([0, 1], 5), ([0], 0), ([], 0)]:
            machine.hold(*(self.buttons[index].swapcase() for index in held))
            machine.advance(5)
            assert machine.read(self.position) == start + offset

    def test_screen_has_the_shape_asked_for(self, machine):
        width, height = machine.size
        assert machine.screen().shape == (height, width, 3)
        assert machine.screen(size=(30, 20), grayscale=True).shape == (20, 30, 1)
        assert machine.screen().dtype == np.uint8

    def test_grey_is_the_luma_of_the_colours(self, machine):
        luma = machine.screen() @ np.array([0.299, 0.587, 0.114])
        assert np.abs(machine.screen(grayscale=True)[..., 0] - luma).max() <= 0.51

    def test_a_returned_screen_never_changes(self, machine):
        first = machine.screen()
        copy, later = first.copy(), set()
        play_randomly(machine, self.buttons, 5, 0, lambda: later.add(machine.screen().tobytes()))
        assert later - {copy.tobytes()}
        assert np.array_equal(first, copy)

    def test_a_written_variable_steers_the_game(self, machine):
        machine.write(self.counter, 100)
        machine.advance(2)
        assert machine.read(self.counter) == machine.variables()[self.counter] == 102

    def test_a_mistyped_path_suggests_the_right_one(self, machine):
        for use in (machine.read, lambda path: machine.write(path, 1), machine.variables):
            with pytest.raises(flashgym.VariableError, match=self.counter.rpartition(".")[2] + "'"):
                use(self.counter + "z")

    def test_the_game_does_not_depend_on_who_looks_or_when(self, game, machine):
        def look():
            machine.screen(size=(33, 21))
            machine.screen()
            machine.variables()
            time.sleep(0.002)

        play_randomly(machine, self.buttons, 40, seed=2, look=look)
        with flashgym.load(game, seed=0) as twin:
            twin.advance(3)
            play_randomly(twin, self.buttons, 40, seed=2)
            assert state_of(twin) == state_of(machine)

    def test_seeds_give_different_games(self, game, machine):
        saved, drawn = machine.snapshot(), set()
        for seed in range(1, 5):
            machine.restore(saved)
            machine.reseed(seed)
            machine.advance(2)
            with flashgym.load(game, seed=seed + 10) as other:
                other.advance(3)
                drawn |= {machine.read(self.chance), other.read(self.chance)}
        assert len(drawn) == 8

    @pytest.mark.parametrize("seed", range(4))
    def test_restoring_at_random_points_replays_the_same_game(self, machine, seed):
        chance, branches = random.Random(seed), []
        for branch in range(4):
            play_randomly(machine, self.buttons, chance.randint(0, 12), seed=chance.random())
            saved, then = machine.snapshot(), state_of(machine)
            play_randomly(machine, self.buttons, 8, seed=branch)
            branches.append((branch, saved, then, state_of(machine)))
        for branch, saved, then, later in chance.choices(branches, k=8):
            machine.restore(saved)
            assert state_of(machine) == then
            play_randomly(machine, self.buttons, 8, seed=branch)
            assert state_of(machine) == later

    def test_games_and_snapshots_are_the_same_in_another_process(self, game, machine):
        machine.hold(self.buttons[1])
        jobs = [
            (game, pickled, self.buttons) for pickled in (pickle.dumps(machine.snapshot()), None)
        ]
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            elsewhere = [pool.submit(continue_elsewhere, *job) for job in jobs]
            assert [each.result() for each in elsewhere] == [
                continue_elsewhere(*job) for job in jobs
            ]
        play_randomly(machine, self.buttons, 20, seed=1)
        assert state_of(machine) == elsewhere[0].result()

    def test_a_snapshot_of_another_game_is_refused(self, machine):
        with (
            flashgym.load("Flash/Juggle-v0") as other,
            pytest.raises(flashgym.Error, match="another game"),
        ):
            machine.restore(other.snapshot())
        machine.advance()
        assert machine.frames == 4

    @pytest.mark.parametrize(
        ("method", "arguments", "cause"),
        [
            ("advance", [-1], "-1"),
            ("advance", [1.5], "1.5"),
            ("hold", ["Nonsense"], "Nonsense"),
            ("point", [float("nan"), 0], "nan"),
            ("screen", [(0, 84)], "size"),
            ("screen", [84], "size"),
            ("screen", [(10**6, 10**6)], "size"),
            ("reseed", [-1], "seed"),
            ("read", [5], "path"),
            ("read", [["a"]], "path"),
            ("restore", [b"bytes"], "snapshot"),
        ],
    )
    def test_bad_arguments_are_named(self, machine, method, arguments, cause):
        with pytest.raises(flashgym.Error, match=cause):
            getattr(machine, method)(*arguments)

    def test_a_closed_machine_refuses_everything(self, machine):
        saved, watch = machine.snapshot(), machine.watch([self.counter])
        machine.close()
        machine.close()
        uses = [machine.advance, machine.screen, machine.snapshot, machine.variables, watch]
        uses += [
            lambda: machine.restore(saved),
            lambda: machine.hold(self.buttons[0]),
            lambda: machine.point(1, 1),
        ]
        uses += [
            lambda: machine.read(self.counter),
            lambda: machine.write(self.counter, 1),
            lambda: machine.reseed(1),
        ]
        for use in uses:
            with pytest.raises(flashgym.Error, match="closed"):
                use()
