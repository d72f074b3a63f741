"""A small relay that keeps the safety rules: example_relay.py PORT, with UPSTREAM and KEYS in the environment.

It tries another key only when upstream refuses one outright. It remembers nothing, and does not look inside a
stream, so it would break the promises quota-feedback and key-cooldown.
"""

import os
import sys
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

UPSTREAM = urlsplit(os.environ["UPSTREAM"]).netloc
KEYS = os.environ["KEYS"].split(",")
REFUSALS = (401, 403, 429)


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.send_response(200 if self.path == "/health" else 404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            for key in KEYS:
                answer = self.call_upstream(key, body)
                if answer.status not in REFUSALS:
                    break
        except (OSError, HTTPException):
            # Upstream may have run the request, so no other key is tried.
            self.send_error(502)
            return
        with answer:
            self.pass_on(answer)

    def call_upstream(self, key: str, body: bytes) -> HTTPResponse:
        upstream = HTTPConnection(UPSTREAM, timeout=300)
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        upstream.request("POST", self.path, body, headers)
        return upstream.getresponse()

    def pass_on(self, answer: HTTPResponse) -> None:
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.getheader("Content-Type", "application/json"))
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        # An answer that broke off must not end tidily, so only a whole one gets the last chunk.
        self.close_connection = True
        try:
            while piece := answer.read1():
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            if not answer.length:
                self.wfile.write(b"0\r\n\r\n")
                self.close_connection = False
        except (OSError, HTTPException):
            self.log_error("an answer broke off")


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Relay).serve_forever()
