from spanwatch.cli import app

app(prog_name="spanwatch")
