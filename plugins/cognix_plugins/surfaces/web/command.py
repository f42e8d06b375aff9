"""`cognix open`."""

import click


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Print the link instead of opening it.")
def open_page(only_print: bool) -> None:
    """Open the web page, signed in.

    The link works once, within five minutes.
    """
    import asyncio
    import webbrowser

    link = asyncio.run(_one_time_link())
    if only_print:
        click.echo(link)
    elif not webbrowser.open(link):
        click.echo("No browser could be started. Open this link within five minutes:", err=True)
        click.echo(link)


async def _one_time_link() -> str:
    from cognix.client import ApiError, NotRunningError, connect

    try:
        async with connect(surface="web", start=True) as client:
            status = await client.request("GET", "/status")
            login = await client.request("POST", "/tokens", json={"scope": "login"})
    except (ApiError, NotRunningError) as problem:
        raise click.ClickException(str(problem)) from problem
    # A browser never sends the fragment, so the token reaches no proxy and no log.
    return f"{status['url']}/web/#login={login['token']}"
