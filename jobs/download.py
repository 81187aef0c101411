from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def download(
    name: Annotated[Literal["fewrel"], Argument(help="The data set.")] = "fewrel",
    output: Annotated[Path, Option(help="Folder for its files.")] = Path("data/fewrel"),
    url: Annotated[str | None, Option(help="A mirror of the publisher's folder.")] = None,
) -> None:
    """Download FewRel from its publisher."""
    from jobs.terminal import console
    from relatum.datasets.download import FEWREL_URL, download_fewrel

    for path in download_fewrel(output, url or FEWREL_URL):
        console.print(str(path))
