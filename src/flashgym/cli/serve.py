"""The `flashgym serve` command."""

from typing import Annotated

import typer

from flashgym.cli.options import HostOption, TokenOption


def serve(
    host: HostOption = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    token: TokenOption = None,
) -> None:
    """Serve the website: play games, train agents and keep leaderboards."""
    from flashgym.web.server import serve

    serve(host, port, token)
