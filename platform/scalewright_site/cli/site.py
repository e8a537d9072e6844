"""`scalewright demo`, `serve` and `invite`: the commands that need the database."""

import os
import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

lazy from annotations.actions.accounts import ensure_account, first_admin, sign_in_path
lazy from scalewright_site.demo.setup import prepare
lazy from scalewright_site.home import default_home, require_secret_key
lazy from scalewright_site.serving import prepare_database, running_site

Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")]

LOOPBACK = "127.0.0.1"


class Role(StrEnum):
    RESEARCHER = "researcher"
    ADMIN = "admin"


def demo(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Serve a finished example study, ready to click through."""
    # Simulated crowds stay out of the folder that `serve` keeps real studies in.
    os.environ.setdefault("SCALEWRIGHT_HOME", str(default_home() / "demo"))
    with running_site(host, port) as site:
        prepare(site)


def serve(host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Run the site, with its worker and scheduler."""
    with running_site(host, port) as site:
        print(f"Scalewright is at {site.url}/")
        if admin := first_admin():
            print(f"Sign in as {admin.username}, once: {site.url}{sign_in_path(admin)}")


def invite(
    username: Annotated[str, Argument(help="A new or an existing account.")],
    role: Annotated[Role | None, Option(help="Default for a new account: researcher.")] = None,
    url: Annotated[
        str, Option(help="Where the site is.", envvar="SCALEWRIGHT_URL")
    ] = f"http://{LOOPBACK}:8000",
) -> None:
    """Print a one-time sign-in link, creating the account if need be."""
    require_secret_key(is_shared=False)
    prepare_database()
    user = ensure_account(username, role)
    state = "who has signed in before" if user.last_login else "who has never signed in"
    print(f"A link for the {user.role} {user.username}, {state}:", file=sys.stderr)
    print(url.rstrip("/") + sign_in_path(user, to_send=True))
