"""The version of the policy file format. Conversions from earlier versions belong here, and run once at load."""

from pathlib import Path

from pepper_model.errors import InputError

FORMAT_VERSION = 1


def migrate_metadata(metadata: dict[str, str], path: Path, remedy: str) -> dict[str, str]:
    """Return the metadata of the model file at `path` in the current format, which is so far the only one.

    Raises:
        InputError: The file has another version. The message ends with `remedy`.
    """
    version = metadata.get("format_version")
    if version != str(FORMAT_VERSION):
        raise InputError(f"{path}: format_version: is {version}, but must be {FORMAT_VERSION}; {remedy}")
    return dict(metadata)
