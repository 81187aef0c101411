"""Loading from the Hugging Face hub or a folder."""

from typing import Any

import transformers

from relatum_core.errors import InputError


def from_pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained(name)`, without the library's notices, and with an error that names the fix."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"cannot load the model {name!r}: {cause} Give a folder, or a Hugging Face name and a network connection."
        ) from error
