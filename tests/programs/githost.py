"""Serves git's own http-backend on https://localhost:8443, to the user `me` with `word`.

Usage: githost.py CERTIFICATE KEY FOLDER
"""
import http.server
import os
import ssl
import subprocess
import sys


class Host(http.server.BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != "Basic bWU6d29yZA==":
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=git\r\n")
            self.wfile.write(b"Content-Length: 0\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        environment = os.environ | {
            "GIT_PROJECT_ROOT": sys.argv[3],
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "me",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        answer = subprocess.check_output(["git", "http-backend"], input=body, env=environment)
        size = len(answer.partition(b"\r\n\r\n")[2])
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n%s" % (size, answer))

    do_GET = do_POST = serve


server = http.server.HTTPServer(("127.0.0.1", 8443), Host)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*sys.argv[1:3])
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
