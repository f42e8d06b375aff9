"""FastMCP's server for Gitea. It runs in FastMCP's environment: mcp_server.py SPEC PORT."""

import json
import os
import sys
from pathlib import Path

import httpx2
from fastmcp import FastMCP
from starlette.responses import Response

if __name__ == "__main__":
    headers = {"Authorization": f"token {os.environ['TOKEN']}"}
    client = httpx2.AsyncClient(base_url=os.environ["GITEA"], headers=headers, timeout=60)
    spec = json.loads(Path(sys.argv[1]).read_bytes())
    server = FastMCP.from_openapi(spec, client, name="gitea", allow_path_slashes=True)
    server.custom_route("/ready", ["GET"])(lambda request: Response())
    server.run("http", host="127.0.0.1", port=int(sys.argv[2]), show_banner=False)
