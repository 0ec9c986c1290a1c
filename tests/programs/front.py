"""Stands before an HTTP server on loopback, to show what it is asked and to play its faults.

Usage: front.py PORT SERVER-PORT FOLDER

Each request is a line of FOLDER/asked. If there is a script FOLDER/hook, it is run with the method
and the target, and has the request's headers in $HEADERS. If it prints a status, that and the rest
of its output are the answer; headers may follow the status on its line, each after a tab. If it
prints `cut`, the server gets half of the body, and then both connections are closed.
"""
import http.client
import http.server
import os
import socket
import subprocess
import sys

PORT, SERVER_PORT, FOLDER = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]


class Front(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def hooked(self, sent):
        if not os.path.exists(f"{FOLDER}/hook"):
            return None
        command = ["bash", f"{FOLDER}/hook", self.command, self.path]
        environment = os.environ | {"HEADERS": str(self.headers)}
        output = subprocess.run(command, stdout=subprocess.PIPE, env=environment).stdout
        line, _, body = output.partition(b"\n")
        status, *headers = line.decode("latin-1").split("\t")
        if status == "cut":
            server = http.client.HTTPConnection("127.0.0.1", SERVER_PORT)
            server.request(self.command, self.path, sent[: len(sent) // 2], dict(self.headers))
            server.sock.shutdown(socket.SHUT_WR)
            server.sock.recv(1)
            raise ConnectionAbortedError
        headers = dict(header.split(": ", 1) for header in headers)
        return status and (int(status), {"Content-Length": len(body), "ETag": '"1"'} | headers, body)

    def forwarded(self, body):
        server = http.client.HTTPConnection("127.0.0.1", SERVER_PORT)
        server.request(self.command, self.path, body or None, dict(self.headers))
        answer = server.getresponse()
        body = answer.read()
        headers = {k: v for k, v in answer.getheaders() if k != "Transfer-Encoding"}
        return answer.status, {"Content-Length": len(body)} | headers, body

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with open(f"{FOLDER}/asked", "a") as asked:
            print(self.command, self.path, self.headers.get("Range", ""), file=asked)
        try:
            status, headers, body = self.hooked(body) or self.forwarded(body)
        except OSError:
            self.close_connection = True
            return
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_DELETE = do_GET = do_HEAD = do_MKCOL = do_MOVE = do_PROPFIND = do_PUT = serve


http.server.ThreadingHTTPServer(("127.0.0.1", PORT), Front).serve_forever()
