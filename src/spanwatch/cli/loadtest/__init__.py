"""The `spanwatch loadtest` commands."""

import typer

from spanwatch.cli.loadtest.estimate import estimate
from spanwatch.cli.loadtest.predict import predict
from spanwatch.cli.loadtest.train import train

app = typer.Typer(no_args_is_help=True, help="Estimate each member's loss of stiffness from a static load test.")

for command in (predict, train, estimate):
    app.command()(command)
