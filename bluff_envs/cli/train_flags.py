"""The flags that `train` and `sweep` share."""

from typing import Annotated

from typer import Option

Config = Annotated[str | None, Option(metavar="FILE", help="A YAML file of settings.")]
Game = Annotated[
    str | None,
    Option(metavar="G", help="coup, coyote, liars_dice, skull or file.py:name. Default: an opponent's, or coup."),
]
Players = Annotated[list[str] | None, Option(metavar="N", help="A table size; may be repeated. Default: every size.")]
Variant = Annotated[
    list[str] | None, Option(metavar="V", help="A variant, such as base; may be repeated. Default: every variant.")
]
Steps = Annotated[str | None, Option(metavar="N", help="Train for this many decisions. Repeats exactly.")]
Minutes = Annotated[str | None, Option(metavar="M", help="Train for this long. Default: 5.")]
Opponent = Annotated[
    list[str] | None,
    Option(metavar="AGENT", help="A bot, checkpoint, run folder, zip or file.py:name to add to the league."),
]
Network = Annotated[str | None, Option(metavar="MODULE:CLASS", help="Your own SB3 features extractor.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config key; train --print-config lists them.")
]
