"""A token in front of a web application. Loopback does not keep out a machine's other users."""

import hashlib
import hmac
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

REFUSAL = (
    "This MLflow server needs its token. Open the link that raysel printed, or give the token as "
    "the password, with any user name."
)


class TokenLogin:
    """Takes the token from a link's query, a cookie, a bearer header or a basic password."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token
        # Browsers share cookies between ports, so each server needs a name of its own.
        self.cookie = f"raysel-{hashlib.sha256(token.encode()).hexdigest()[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == "/health":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        offered = self._offered(connection)
        if not any(hmac.compare_digest(given.encode(), self.token.encode()) for given in offered):
            ask = {"WWW-Authenticate": 'Basic realm="raysel"'}
            is_http = scope["type"] == "http"
            refusal = PlainTextResponse(REFUSAL, 401, ask) if is_http else WebSocketClose()
            await refusal(scope, receive, send)
            return

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and "token" in connection.query_params:
                cookie = f"{self.cookie}={self.token}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        await self.app(scope, receive, send_with_cookie)

    def _offered(self, connection: HTTPConnection) -> Iterator[str]:
        yield connection.query_params.get("token", "")
        yield connection.cookies.get(self.cookie, "")
        scheme, _, credentials = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            yield credentials
        elif scheme.lower() == "basic":
            with suppress(ValueError):
                yield b64decode(credentials).decode().partition(":")[2]
