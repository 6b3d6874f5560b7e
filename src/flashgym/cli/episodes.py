"""The `flashgym play` and `flashgym replay` commands."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from flashgym.cli.options import GameArgument, HostOption, ReplayGameOption, SizeOption, parse_size
from flashgym.cli.output import JsonOption, plain, print_json, progress


def play(
    game: GameArgument,
    record: Annotated[
        Path | None, typer.Option(help="A folder for a replay of each episode.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    state: Annotated[str | None, typer.Option(help="A start state, or a replay.")] = None,
    scenario: str | None = None,
    vnc: Annotated[
        int | None, typer.Option(metavar="PORT", min=0, max=65535, help="Serve it to VNC clients.")
    ] = None,
    host: HostOption = "127.0.0.1",
    password: Annotated[
        str | None, typer.Option(envvar="FLASHGYM_VNC_PASSWORD", help="For VNC.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play a game in a window, or over VNC. F5 starts again, and F4 quits."""
    from flashgym.play.human import VncAddress, play

    episodes, address = [], None if vnc is None else VncAddress(host, vnc, password)
    for episode in play(game, seed, record, address, state=state, scenario=scenario):
        episodes.append(dataclasses.asdict(episode))
        if not as_json:
            saved = f", saved as {episode.replay}" if episode.replay else ""
            print(plain(f"Reward {episode.reward:g} in {episode.frames} frames{saved}"), flush=True)
    if as_json:
        print_json(episodes)


def replay(
    file: Annotated[Path, typer.Argument(help="A replay.")],
    out: Annotated[Path | None, typer.Option(help="Render it to this .gif or .mp4.")] = None,
    size: SizeOption = None,
    until: Annotated[int | None, typer.Option(help="Stop after this step.")] = None,
    save_state: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make where it stops a start state.")
    ] = None,
    export_saves: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the game's .sol files here.")
    ] = None,
    game: ReplayGameOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check that a replay plays as it was recorded; render it, or make a start state of it."""
    from flashgym.display.video import save_video
    from flashgym.env.replay import states
    from flashgym.env.replay.differences import list_differences
    from flashgym.env.replay.format import Replay
    from flashgym.env.replay.playback import Playback

    recorded, picture_size = Replay.load(file), parse_size(size)
    if until is not None:
        recorded = recorded.until(until)
    with states.start_game_of(recorded, game) as machine, progress() as report:
        playback = Playback(recorded, machine)

        def frames() -> Iterator[None]:
            for _ in itertools.chain([None], playback.frames()):
                report(f"Step {playback.step:,}", playback.step / max(recorded.steps, 1))
                yield

        if out:
            save_video((machine.screen(picture_size) for _ in frames()), machine.frame_rate, out)
        else:
            for _ in frames():
                pass
        differences = list_differences(recorded, machine, game)
        if save_state is not None:
            states.save_state(playback, save_state)
        saves = states.export_saves(machine, export_saves) if export_saves else []
    ended_by = playback.task.ended_by
    if as_json:
        result = {"game": recorded.name, "steps": recorded.steps, "reward": playback.reward}
        result |= {"differences": differences, "saves": list(map(str, saves))}
        print_json(result | {"ended_by": ended_by, "video": out and str(out), "state": save_state})
        return
    ending = f", ended by {ended_by}" if ended_by else ""
    name = f"A variant of {recorded.name}" if differences else recorded.name
    print(plain(f"{name}: verified {recorded.steps:,} steps, reward {playback.reward:g}{ending}."))
    for difference in differences:
        print(plain(f"  - {difference}"))
    for written in filter(None, (out, *saves)):
        print(plain(f"Wrote {written}."))
    if save_state:
        print(f'Start from there with state="{save_state}".')
