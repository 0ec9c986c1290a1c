"""A stand-in for as much of Google Drive's API (v3) as rclone uses, on https://127.0.0.1.

Usage: drive.py CERTIFICATE KEY

It starts with a folder `docs` that has what a filesystem cannot: two files and two folders with
one name, a name with a slash, and a document. It lists two entries to a page.
"""
import email
import hashlib
import http.server
import json
import re
import ssl
import sys
import urllib.parse

FOLDER = "application/vnd.google-apps.folder"
DOCUMENT = "application/vnd.google-apps.document"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
PAGE = 2
files, contents = {}, {}


def store(fields, data=None, identity=None):
    identity = identity or f"id{len(files)}"
    usual = {"id": identity, "mimeType": "text/plain", "modifiedTime": "2020-01-02T03:04:05.000Z"}
    file = files.setdefault(identity, usual | {"trashed": False})
    file.update(fields)
    if data is not None:
        contents[identity] = data
    if data is not None and file["mimeType"] != DOCUMENT:
        file.update(size=str(len(data)), md5Checksum=hashlib.md5(data).hexdigest())
    if file["mimeType"] == DOCUMENT:
        file["exportLinks"] = {WORD: f"https://www.googleapis.com/drive/v3/files/{identity}/export"}
    return file


def add(parent, name, data=None, kind=None):
    kind = kind or ("text/plain" if data else FOLDER)
    return store({"name": name, "parents": [parent], "mimeType": kind}, data)["id"]


def search(query):
    parents = re.findall(r"'([^']*)' in parents", query)
    names = [re.sub(r"\\(.)", r"\1", n) for n in re.findall(r"name='((?:\\.|[^'])*)'", query)]
    return [
        file
        for file in files.values()
        if not file["trashed"]
        and set(file.get("parents", [])) & set(parents)
        and (not names or file["name"] in names)
        and (f"mimeType='{FOLDER}'" not in query or file["mimeType"] == FOLDER)
        and (f"mimeType!='{FOLDER}'" not in query or file["mimeType"] != FOLDER)
    ]


class Drive(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks)

    def get(self, path, identity, query):
        if path.endswith("/about"):
            return 200, {"exportFormats": {DOCUMENT: [WORD]}, "importFormats": {}}
        if not identity:
            found, start = search(query["q"]), int(query.get("pageToken", 0))
            more = {"nextPageToken": str(start + PAGE)} if start + PAGE < len(found) else {}
            return 200, {"files": found[start : start + PAGE]} | more
        if not path.endswith("/export") and query.get("alt") != "media":
            return 200, files[identity]
        wanted = re.match(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted:
            return 206, contents[identity][int(wanted[1]) : int(wanted[2]) + 1]
        return 200, contents[identity]

    def answer(self):
        url, body = urllib.parse.urlsplit(self.path), self.body()
        identity = (re.findall(r"/files/([^/]+)", url.path) or [None])[0]
        if self.headers.get("Authorization") != "Bearer drive-token":
            return 401, {"error": {"code": 401, "message": "Invalid Credentials"}}
        if identity and identity not in files:
            return 404, {"error": {"code": 404, "message": "File not found"}}
        if self.command == "GET":
            return self.get(url.path, identity, dict(urllib.parse.parse_qsl(url.query)))
        if not url.path.startswith("/upload/"):
            return 200, store(json.loads(body), None, identity)
        heading = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        parts = email.message_from_bytes(heading + body).get_payload()
        fields, data = (part.get_payload(decode=True) for part in parts)
        return 200, store(json.loads(fields), data, identity)

    def serve(self):
        status, body = self.answer()
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PATCH = do_POST = serve


store({"name": "My Drive", "mimeType": FOLDER}, None, "root")
docs = add("root", "docs")
add(docs, "notes.txt", b"from drive\n")
add(docs, "Plan", b"exported\n", DOCUMENT)
add(docs, "a/b", b"slash\n")
for text in b"first\n", b"second\n":
    add(docs, "twice.txt", text)
    add(add(docs, "both"), "in", text)

server = http.server.ThreadingHTTPServer(("127.0.0.1", 443), Drive)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*sys.argv[1:])
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
