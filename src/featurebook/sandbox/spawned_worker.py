"""The entry point of a worker that `SpawningLauncher` starts. It reads a token from stdin."""

import json
import os
import socket
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from featurebook.sandbox.preloads import preload_modules
from featurebook.sandbox.shell import create_shell
from featurebook.sandbox.worker import serve_requests

if __name__ == "__main__":
    config = json.loads(sys.argv[1])
    connection = Connection(socket.create_connection(("127.0.0.1", config["port"])).detach())
    connection.send_bytes(f"{sys.stdin.read()} {os.getpid()}".encode())
    shell = create_shell(config["scratch"])
    preload_modules(config["modules"])
    serve_requests(connection, shell, Path(config["scratch"]))
