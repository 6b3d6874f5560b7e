"""Open a server's socket, safely."""

import ipaddress
import socket

from flashgym.errors import Error


def listen(host: str, port: int, secret: str | None, secret_option: str) -> socket.socket:
    """Return a listening socket. An address other than loopback requires a `secret`.

    `secret_option` names the option that sets the secret, for the error message.
    """
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (secret or ipaddress.ip_address(address[0]).is_loopback):
            raise Error(f"Other machines can reach {host}, so it needs {secret_option}.")
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as cause:
        reason = getattr(cause, "strerror", None) or cause
        raise Error(f"Cannot listen on {host}, port {port}: {reason}.") from None
