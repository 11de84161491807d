"""Models as versioned JSON. Loading one checks types, consistency and a checksum, and runs no code."""

import hashlib
from pathlib import Path
from unicodedata import normalize

import msgspec

from svweave.core.errors import InputError
from svweave.fusion.evidence.model import EvidenceModel
from svweave.fusion.migrations import migrate_evidence
from svweave.fusion.models import MODEL_TYPES, Model, method_of
from svweave.io.compressed import read_bytes
from svweave.io.output import open_output

FORMAT = "sv-weave model"
FORMAT_VERSION = 3
SHIPPED = Path(__file__).parents[1] / "shipped_model.json"


class _Label(msgspec.Struct):
    format: str
    version: int


class _Envelope(_Label):
    method: str
    sha256: str
    model: msgspec.Raw


def write_model(model: Model, path: Path) -> None:
    body = msgspec.json.encode(model)
    envelope = _Envelope(FORMAT, FORMAT_VERSION, method_of(model), _checksum(body), msgspec.Raw(body))
    with open_output(path) as handle:
        handle.write(msgspec.json.encode(envelope) + b"\n")


def read_model(path: Path | None) -> Model:
    """The model in a file, or the shipped one."""
    return read_model_and_checksum(path)[0]


def read_model_and_checksum(path: Path | None) -> tuple[Model, str]:
    """The checksum is the stored one, so it names the model in a sample's summary whatever the release."""
    path = path or SHIPPED
    data = read_bytes(path)
    try:
        label = msgspec.json.decode(data, type=_Label)
        if label.format == FORMAT and label.version > FORMAT_VERSION:
            raise InputError(
                f"{path}: a model of format {label.version}, from a newer sv-weave; this one reads format "
                f"{FORMAT_VERSION}. Upgrade sv-weave."
            )
        envelope = msgspec.json.decode(data, type=_Envelope)
        if envelope.format != FORMAT or envelope.version < 1 or envelope.method not in MODEL_TYPES:
            raise ValueError("unknown format or method")
        if envelope.sha256 != _checksum(bytes(envelope.model)):
            raise ValueError("the checksum does not match")
        # Sheets' caller names are read in this form, and a model may hold another.
        body = normalize("NFC", str(envelope.model, "utf-8"))
        if envelope.method == "evidence" and envelope.version < FORMAT_VERSION:
            migrated = migrate_evidence(msgspec.json.decode(body), envelope.version)
            return msgspec.convert(migrated, EvidenceModel), envelope.sha256
        return msgspec.json.decode(body, type=MODEL_TYPES[envelope.method]), envelope.sha256
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not an sv-weave model ({error}). Copy it again, or run `fit`.") from None


def _checksum(body: bytes) -> str:
    """Of the text without white space, so that a model may be indented."""
    return hashlib.sha256(msgspec.json.format(body, indent=-1)).hexdigest()
