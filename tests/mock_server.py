"""An OpenAI-compatible server on a free port of this machine."""

import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789"


def any_move(prompt, seed):
    return "I guess.\n" + random.Random(seed).choice(re.findall(r"^Move: .*", prompt, re.MULTILINE))


class MockServer(ThreadingHTTPServer):
    """`reply(prompt, seed)` gives the text of an answer, a whole answer as a dict, or the status of an error."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests, self.url = any_move, [], f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(asked)
        key = self.headers["Authorization"].removeprefix("Bearer ")
        if key != KEY:
            status, body = 401, {"error": {"message": f"Incorrect API key provided: {key}"}}
        elif asked["model"] != "tiny":
            status, body = 404, {"error": {"message": f"The model {asked['model']} does not exist"}}
        elif isinstance(reply := self.server.reply(asked["messages"][0]["content"], asked.get("seed")), int):
            status, body = reply, {"error": {"message": f"Trouble with {key}"}}
        else:
            choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
            answer = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}
            status, body = 200, reply if isinstance(reply, dict) else answer
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
