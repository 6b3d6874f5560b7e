"""Messages between a worker and its parent."""

import random

from flashgym._util.sharing import Shared
from flashgym.env.vector import channels


class Base(Shared[bytes]):
    is_common = True


def received(channel):
    assert channels.take_signal(channel.signal, 0)
    return channel.receive()


def test_messages_arrive_in_order_as_the_ring_goes_round():
    bell, chance = channels.CONTEXT.Semaphore(0), random.Random(0)
    parent, worker = channels.open_channel(4, bell)
    unread = []
    for _ in range(3000):
        while unread and (sum(count for count, _ in unread) == 4 or chance.random() < 0.2):
            assert bell.acquire(block=False)
            assert received(parent) == unread.pop(0)[1]
        count = chance.randint(1, 4 - sum(count for count, _ in unread))
        message = chance.randbytes(chance.choice([5, 2000 * count, chance.randrange(9000)]))
        worker.send(message, count)
        unread.append((count, message))
    assert not parent.has_ended()


def test_a_common_value_crosses_once_in_either_direction():
    parent, worker = channels.open_channel(1, channels.CONTEXT.Semaphore(0))
    base, used_pipe = Base(bytes(20_000)), []
    for sender, receiver in (worker, parent), (worker, parent), (parent, worker):
        sender.send([base], 1)
        used_pipe.append(receiver._pipe.poll())
        assert received(receiver) == [base]
    assert used_pipe == [True, False, False]


def test_the_end_is_noticed_only_after_the_last_message():
    parent, worker = channels.open_channel(1, channels.CONTEXT.Semaphore(0))
    parent.send("last", 1)
    parent.close()
    assert not worker.has_ended()
    assert received(worker) == "last"
    assert worker.has_ended()
