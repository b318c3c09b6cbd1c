"""A pool that runs by itself, spoken to on its socket as nginx would."""

import base64
import http.client
import json
import socket

from tests.support.programs import wait_until


class PoolRequest:
    """A request whose body is sent only as far as the test says."""

    def __init__(self, pool, path, person=None, body=b"", sent=None, headers=None):
        self.rest = b"" if sent is None else body[sent:]
        headers = {"Content-Length": str(len(body)), "Connection": "close", **(headers or {})}
        if person:
            secret = base64.b64encode(f"{person.login}:{person.token}".encode()).decode()
            headers["Authorization"] = f"Basic {secret}"
        self.connection = http.client.HTTPConnection("forge")
        self.connection.sock = socket.socket(socket.AF_UNIX)
        self.connection.sock.settimeout(90)
        self.connection.sock.connect(str(pool))
        self.connection.request("POST" if body else "GET", path, body[:sent], headers)

    def finish(self):
        if self.rest:
            self.connection.send(self.rest)
        return self.connection.getresponse()


def wait_for_starts(process, log, count=1):
    """Return the log's record of the pool's latest start."""

    def starts():
        lines = log.read_text().split("\n")[:-1]
        assert process.poll() is None, lines
        return [json.loads(line) for line in lines if '"pool started"' in line][count - 1 :]

    return wait_until(starts, "the pool to start")[-1]
