"""Run on the gateway: send UDP and TCP to the gateway itself, by way of a chain's address."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

chain = sys.argv[1]
data = os.urandom(50_000)

for port in (7, 23):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("", port))
        server.settimeout(2)
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.sendto(data[:1000], (chain, port))
        try:
            outcome = "intact" if server.recv(2000) == data[:1000] else "changed"
        except TimeoutError:
            outcome = "dropped"
    print(f"UDP to port {port}: {outcome}")


def receive(listener: socket.socket) -> bytes:
    with listener.accept()[0] as connection, connection.makefile("rb") as stream:
        return stream.read()


socket.setdefaulttimeout(20)
with socket.create_server(("", 7)) as server, ThreadPoolExecutor() as thread:
    received = thread.submit(receive, server)
    with socket.create_connection((chain, 7)) as client:
        client.sendall(data)
    print(f"TCP to port 7: {'intact' if received.result() == data else 'changed'}")
