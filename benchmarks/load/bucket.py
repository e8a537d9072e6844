"""Just enough of S3 to publish to, and to fail on demand."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Bucket(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.failures = {}, 0
        self.failing = None  # or how the names end whose uploads fail, and a status or "hang up"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        ending, how = self.server.failing or (None, None)
        if ending is None or not self.path.endswith(ending):
            self.server.files[self.path] = content
            return self.reply(200)
        self.server.failures += 1
        self.close_connection = True
        return None if how == "hang up" else self.reply(how)

    def do_GET(self):
        content = self.server.files.get(self.path)
        self.reply(200 if content else 404, content or b"")

    do_HEAD = do_GET

    def reply(self, status, content=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass
