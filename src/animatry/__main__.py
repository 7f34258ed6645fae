from animatry.cli import app

app(prog_name="animatry")
