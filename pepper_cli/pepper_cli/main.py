"""The `pepper-nav` command and its subcommands."""

import typer

from pepper_cli.commands.backbone import run_backbone_install
from pepper_cli.commands.bench import run_benchmark
from pepper_cli.commands.detect import run_detector
from pepper_cli.commands.doctor import run_doctor
from pepper_cli.commands.replay import replay_recording
from pepper_cli.commands.run import run_demo, run_scenario
from pepper_cli.commands.train import run_training
from pepper_cli.commands.world import export_world

app = typer.Typer(
    help="Navigation among people for the Pepper robot.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("demo")(run_demo)
app.command("run")(run_scenario)
app.command("replay")(replay_recording)
app.command("bench")(run_benchmark)
app.command("world")(export_world)
app.command("backbone")(run_backbone_install)
app.command("detect")(run_detector)
app.command("doctor")(run_doctor)
app.command("train")(run_training)
