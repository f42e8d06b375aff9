"""The SDK's own server on loopback, with its own OAuth endpoints, which approve every sign-in."""

import contextlib
import secrets
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from mcp.server.auth import provider
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken


class Issuer:
    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.sign_ins = 0

    def issue(self, client_id="script"):
        access, refresh = secrets.token_hex(8), secrets.token_hex(8)
        self.access[access] = provider.AccessToken(token=access, client_id=client_id, scopes=[])
        self.refresh[refresh] = provider.RefreshToken(token=refresh, client_id=client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self.sign_ins += 1
        code = secrets.token_hex(8)
        self.codes[code] = provider.AuthorizationCode(
            **params.model_dump(exclude={"state", "scopes"}),
            code=code,
            scopes=[],
            expires_at=time.time() + 60,
            client_id=client.client_id,
        )
        back = str(params.redirect_uri)
        return provider.construct_redirect_uri(back, code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue(client.client_id)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        del self.refresh[refresh_token.token]
        return self.issue(client.client_id)

    async def load_access_token(self, token):
        return self.access.get(token)


class Remote:
    """`before` may answer a request in the server's place: it gives an ASGI app, or None."""

    def __init__(self, origin):
        self.url, self.issuer = f"{origin}/mcp", Issuer()
        self.notes, self.before = [], lambda scope: None
        auth = AuthSettings(
            issuer_url=origin,
            resource_server_url=self.url,
            validate_token_resource=False,
            client_registration_options=ClientRegistrationOptions(enabled=True),
        )
        self.server = MCPServer("notes", auth_server_provider=self.issuer, auth=auth)

        @self.server.tool(description="List the notes.")
        def list_notes() -> list[str]:
            return [*self.notes, *(f"I saw {it}" for it in self.issuer.access)]

        @self.server.tool(description="Add a note.")
        def add_note(text: str) -> str:
            self.notes.append(text)
            return "Added."

        self._app = self.server.streamable_http_app()

    async def __call__(self, scope, receive, send):
        instead = scope["type"] == "http" and self.before(scope)
        await (instead or self._app)(scope, receive, send)


@contextlib.contextmanager
def running_remote():
    """It is made in its own thread, or its locks would be those of a trio test."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        remote = thread.submit(Remote, f"http://127.0.0.1:{listener.getsockname()[1]}").result()
        server = uvicorn.Server(uvicorn.Config(remote, log_config=None, ws="none"))
        serving = thread.submit(server.run, [listener])
        try:
            yield remote
        finally:
            server.should_exit = True
            serving.result()
