"""A small OpenID Connect provider on loopback. It signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import jwt

from tests.support.programs import free_port

CLIENT_ID, CLIENT_SECRET = "forge", "a secret of thirty-two characters"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", free_port()), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {
            "FORGE_OIDC_ISSUER": self.url,
            "FORGE_OIDC_CLIENT_ID": CLIENT_ID,
            "FORGE_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        }
        self.claims, self.grants, self.is_broken = {}, {}, False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def sign_in(self, client, email, onward="/", **claims):
        """Go there and back as a browser would, and return Forge's answer."""
        self.claims = {"sub": email, "email": email, "email_verified": True, **claims}
        there = client.get("/login/oidc", params={"next": onward}).headers["Location"]
        return client.get(httpx.get(there, trust_env=False, verify=False).headers["Location"])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if provider.is_broken:
            self.answer(500, {})
        elif url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.grants[code] = asked
            back = urlencode({"code": code, "state": asked["state"]})
            self.answer(302, {}, Location=f"{asked['redirect_uri']}?{back}")
        elif url.path == "/userinfo":
            self.answer(200, provider.claims)
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "userinfo_endpoint": "/userinfo",
                "jwks_uri": "/keys",
            }
            self.answer(200, {name: provider.url + path for name, path in paths.items()})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.grants.pop(form["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        given = (form["client_secret"], form["redirect_uri"], proof.decode().rstrip("="))
        if given != (CLIENT_SECRET, asked["redirect_uri"], asked["code_challenge"]):
            self.answer(400, {"error": "invalid_grant"})
            return
        claims = {"iss": provider.url, "aud": CLIENT_ID, "exp": int(time.time()) + 60}
        token = jwt.encode(claims | provider.claims, CLIENT_SECRET)
        self.answer(200, {"access_token": "access", "token_type": "Bearer", "id_token": token})

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
