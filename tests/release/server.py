"""A client of `bluff-envs serve`, which knows only the command and the routes."""

import contextlib
import re
import subprocess
import sys

import httpx2


@contextlib.contextmanager
def serving(folder):
    command = [sys.executable, "-m", "bluff_envs", "serve", "--no-browser", "--port", "0", "--folder", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.kill()


class Seat:
    """`granted` is the answer to opening or joining a table."""

    def __init__(self, client, granted):
        self.client, self.granted = client, granted

    def request(self, method, route, **parts):
        headers = {"Authorization": f"Bearer {self.granted['token']}"}
        return self.client.request(method, f"/api/tables/{self.granted['id']}/{route}", headers=headers, **parts)

    def get(self, route, **query):
        return self.request("GET", route, params=query).raise_for_status()

    def post(self, route, **body):
        return self.request("POST", route, json=body).raise_for_status()

    def wait_until(self, *keys):
        """The state, once one of the keys has a value."""
        state = self.get("state").json()
        while not any(state.get(key) for key in keys):
            state = self.get("state", stamp=state["stamp"]).json()
        return state

    def move(self, state):
        return self.post("move", number=state["number"], at=state["at"], move=state["moves"][0]["choices"][0][0])

    def finish(self):
        while not (state := self.wait_until("moves", "over"))["over"]:
            self.move(state)
        return state
