"""Snapshots hold only what has changed, and restore exactly what was there."""

import pickle
import random
import sys

import numpy as np
import psutil
import pytest

from flashgym.flash.browser import traces
from flashgym.flash.engine.images import ImageKeeper, WholeImage
from support.swf import avm1_movie, avm2_movie

COUNTER = """
    count = 0; seen = []
    def onEnterFrame():
        _root.count += 1
        _root.seen.push('frame ' + _root.count)
        trace(_root.count)
"""


@pytest.mark.parametrize("seed", range(4))
def test_any_image_of_a_tree_unpacks_to_what_it_was_made_from(seed):
    chance, keepers, images = random.Random(seed), [ImageKeeper(), ImageKeeper()], []
    memory = np.zeros(1 << 16, np.uint8)
    for step in range(400):
        keeper = keepers[step // 100 % 2]
        if images and chance.random() < 0.3:
            image, parts = chance.choice(images)
            if chance.random() < 0.2:
                image = pickle.loads(pickle.dumps(image))
            assert [(start, bytes(data)) for start, data in keeper.unpack(image)] == parts
        for _ in range(chance.choice([0, 1, 5])):
            start = chance.randrange(len(memory))
            memory[start : start + chance.choice([1, 70, 3000])] = chance.randrange(3)
        if chance.random() < 0.02:
            keeper.latest = None
        edges = sorted(chance.sample(range(0, min(300 * step + 99, len(memory)), 8), 6))
        ranges = np.array(edges, np.uint32).reshape(-1, 2)
        parts = [(start, memory[start:end].tobytes()) for start, end in ranges.tolist()]
        images.append((keeper.make(memory.data, ranges), parts))
    assert 1 < sum(isinstance(image, WholeImage) for image, _ in images) < 30


def test_many_snapshots_take_little_more_room_than_one(play):
    machine, snapshots = play(avm1_movie(COUNTER)), []
    for _ in range(300):
        snapshots.append(machine.snapshot())
        machine.advance(10)
    assert len(pickle.dumps(snapshots)) < 2 * len(pickle.dumps(snapshots[0]))
    for index in (299, 0, 150, 31, 33):
        machine.restore(snapshots[index])
        machine.advance(1)
        count = 10 * index + 1
        assert machine.read(f"seen[{count - 1}]") == f"frame {count}"
        assert machine.traces == [str(each + 1) for each in range(count)]


def test_snapshots_that_were_pickled_one_by_one_share_their_base_again(play):
    machine, files = play(avm1_movie(COUNTER)), []
    for _ in range(3):
        files.append(pickle.dumps(machine.snapshot()))
        machine.advance(10)
    machine.close()
    loaded = [pickle.loads(each) for each in files]
    assert len(pickle.dumps(loaded)) < 1.1 * len(files[0])
    (other := play(avm1_movie(COUNTER))).restore(loaded[2])
    assert other.read("count") == 20


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take pages back at leisure")
def test_a_restore_gives_back_the_memory_that_a_game_has_taken(play):
    grow = "if (go > 0) { go = 0; for (_ in 0...20) kept.push(new BitmapData(2000, 2000)); }"
    start = f"addEventListener('enterFrame', _ -> {{ {grow} }});"
    machine = play(avm2_movie(start, "static var go = 0; static var kept = [];"))
    before, sizes = machine.snapshot(), []
    for _ in range(2):
        machine.write("Main.go", 1)
        machine.advance(1)
        assert machine.read("Main.kept.length") == 20
        sizes.append(psutil.Process().memory_info().rss)
        machine.restore(before)
        assert psutil.Process().memory_info().rss < sizes[-1] - 250e6


@pytest.mark.parametrize(("length", "kept"), [(1, 1000), (100, 300), (40_000, 0)])
def test_the_latest_traces_are_kept_within_both_limits(monkeypatch, length, kept):
    monkeypatch.setattr(traces, "MAX_TRACES", 1000)
    monkeypatch.setattr(traces, "MAX_TRACED_TEXT", 30_000)
    log, lines = traces.Traces(), [chr(256 + index) * length for index in range(2500)]
    for line in lines:
        log = log.plus(line)
    assert log.latest() == lines[len(lines) - kept :]
    assert len(log.older) < 6
