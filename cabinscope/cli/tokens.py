"""Commands about access tokens. They work on the cluster's database, so they run where its settings are."""

from datetime import datetime
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output
from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke tokens. Once there is one, every call needs one.")


@app.command()
def create(
    tenant: Annotated[
        str, typer.Option(help="Whose trips it reaches. Those made with no token are `default`'s.")
    ] = "default",
    scope: Annotated[
        list[str] | None, typer.Option(help="upload, read, review or admin; upload,read by default.")
    ] = None,
    name: Annotated[str, typer.Option(help="Who holds it. Their verdicts carry this name.")] = "",
) -> None:
    """Print a new token. It is stored hashed, so it cannot be shown again."""
    from cabinscope_core.database import Database, tokens
    from cabinscope_core.rpc import check_id

    check_id("--tenant", tenant)
    check_id("--name", name)
    names = [each.lower() for each in given.listed(scope)] or ["upload", "read"]
    if not tenant.strip() or set(names) - set(tokens.Scope):
        raise InputError(f"a token needs a tenant, and scopes from {', '.join(tokens.Scope)}")
    with Database(Settings.from_environment()).writing() as db:
        token = tokens.create(db, tenant, [tokens.Scope(each) for each in names], name.strip())
    print(token)


@app.command("list")
def list_tokens() -> None:
    """Print each token's id, tenant and scopes."""
    from cabinscope_core.database import Database, tokens

    with Database(Settings.from_environment()).reading() as db:
        rows = [
            (
                each.token_id,
                each.tenant,
                each.name,
                ",".join(each.scopes),
                f"{datetime.fromtimestamp(each.created_at):%Y-%m-%d}",
                "revoked" * each.revoked,
            )
            for each in tokens.grants(db)
        ]
    output.print_table(("Id", "Tenant", "Name", "Scopes", "Created", ""), rows)


@app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="The part of the token after `cs_`, up to `_`.")],
) -> None:
    """Refuse a token from now on. Its open watches end too."""
    from cabinscope_core.database import Database, tokens

    with Database(Settings.from_environment()).writing() as db:
        tokens.revoke(db, token_id.removeprefix("cs_").partition("_")[0])
