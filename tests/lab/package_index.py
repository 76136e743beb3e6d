"""A package index on loopback that has no packages, and notes which were asked for."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def empty_index():
    """Gives an environment in which pip knows no other index, and the list of paths asked for."""
    asked = []

    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {name: value for name, value in os.environ.items() if name[:4] != "PIP_"}
        settings["PIP_INDEX_URL"] = f"http://127.0.0.1:{server.server_port}/simple"
        try:
            yield settings | {"PIP_CONFIG_FILE": os.devnull, "no_proxy": "127.0.0.1"}, asked
        finally:
            server.shutdown()
