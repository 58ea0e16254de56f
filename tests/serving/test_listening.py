"""A real server's socket."""

import contextlib
import re
import socket
import subprocess
import sys

import pytest

from bluff_envs.serving.server import listen

FEW_FILES = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (256, {hard}))
from bluff_envs.cli import main
main(["serve", "--no-browser", "--port", "0"])
"""


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this computer has no IPv6")
def test_every_ipv6_address_includes_those_of_ipv4_which_the_link_uses():
    with listen("::", 0) as listener, socket.create_connection(("127.0.0.1", listener.getsockname()[1])) as client:
        assert client.getpeername()[0] == "127.0.0.1"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
@pytest.mark.parametrize(("hard", "status"), [(256, b"503"), (512, b"200")])
def test_the_limit_on_open_files_is_raised_or_else_connections_are_refused_in_time(tmp_path, hard, status):
    command = [sys.executable, "-c", FEW_FILES.format(hard=hard)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = "127.0.0.1", int(re.search(r":(\d+)/", server.stdout.readline())[1])
            with contextlib.ExitStack() as stack:
                *_, last = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(260)]
                last.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert last.recv(100).split()[1] == status
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()
