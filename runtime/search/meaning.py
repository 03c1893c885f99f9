"""Ranking by meaning, with a sentence embedding model that runs on this machine."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ..errors import KonstructError
from .documents import Document
from .words import Scores, words

MAX_TEXTS = 30_000
# More than this take long enough to be worth a word.
ANNOUNCED_TEXTS = 1_000
CACHE_FILE = "embeddings.npz"
_WEIGHTS_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_MAX_TOKENS = 96
# How far a column takes on the meaning of its relation's name.
_CONTEXT = 0.35


class Encoder:
    """`model` is a folder, or a name on the Hugging Face hub."""

    def __init__(self, model: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        weights, tokenizer = _in_folder(Path(model)) if Path(model).is_dir() else _from_hub(model)
        self.identity = f"{weights.resolve()} {weights.stat().st_size}"
        try:
            self._session = onnxruntime.InferenceSession(
                weights, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        except Exception as error:  # Neither library has a common class of error.
            cause = str(error).partition("\n")[0]
            raise KonstructError(f"The model {model} cannot be loaded: {cause}") from None

    def vectors(self, texts: Sequence[str]) -> Scores:
        """Return the mean of each text's token vectors, of length 1."""
        tokens = [self._tokens(text) for text in texts]
        wanted = {each.name for each in self._session.get_inputs()}
        found = []
        # One text at a time: a quantised model scales by its whole batch, so a vector would
        # depend on its neighbours.
        for ids in tokens:
            row = np.array([ids], np.int64)
            given = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
            states = self._session.run(None, {name: given[name] for name in wanted})[0]
            found.append(states[0].mean(axis=0))
        return _unit(np.array(found, np.float32))

    def _tokens(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(text[: 8 * _MAX_TOKENS])
        ids = [id for id, used in zip(encoding.ids, encoding.attention_mask, strict=True) if used]
        return [*ids[:-1][:_MAX_TOKENS], ids[-1]]


class MeaningIndex:
    """The vectors of texts are kept in `folder`, if there is one."""

    def __init__(
        self, documents: Sequence[Document], encoder: Encoder, folder: Path | None
    ) -> None:
        self._encoder = encoder
        own = [_text(each) for each in documents]
        context = [
            " ".join(words(d.relation)) or text for d, text in zip(documents, own, strict=True)
        ]
        numbers = {text: at for at, text in enumerate(dict.fromkeys(own + context))}
        if len(numbers) > MAX_TEXTS:
            raise KonstructError(
                f"The project has {len(numbers):,} different names and descriptions, and the limit "
                f"for ranking by meaning is {MAX_TEXTS:,}."
            )
        vectors = self._cached(list(numbers), folder / CACHE_FILE if folder else None)
        own_vectors, context_vectors = (
            vectors[[numbers[t] for t in each]] for each in (own, context)
        )
        self._vectors = _unit(own_vectors + _CONTEXT * context_vectors)

    def rank(self, text: str) -> Scores:
        """Return each document's cosine with `text`."""
        asked: Scores = self._encoder.vectors([text.replace("_", " ")])[0]
        return self._vectors @ asked

    def _cached(self, texts: list[str], path: Path | None) -> Scores:
        keys = [
            blake2b(f"{self._encoder.identity} {t}".encode(), digest_size=12).hexdigest()
            for t in texts
        ]
        known = {}
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
            if path:
                with np.load(path) as stored:
                    known = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        if len(missing) > ANNOUNCED_TEXTS:
            logging.getLogger("konstruct").warning(
                f"Embedding {len(missing):,} texts first. Later searches reuse them."
            )
        if missing:
            known |= zip(missing, self._encoder.vectors([*missing.values()]), strict=True)
        vectors = np.array([known[key] for key in keys], np.float32)
        if missing and path:
            draft = path.with_name(f".{os.getpid()}.{path.name}")
            with suppress(OSError):
                np.savez(draft, keys=keys, vectors=vectors)
                draft.replace(path)
        return vectors


def _text(document: Document) -> str:
    name, terms = " ".join(words(document.name)), document.term.replace("\n", ", ")
    return ". ".join(filter(None, [name, terms, " ".join(document.description.split())]))


def _unit(vectors: Scores) -> Scores:
    scaled: Scores = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return scaled


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = next((folder / name for name in _WEIGHTS_FILES if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER_FILE).is_file():
        raise KonstructError(
            f"{folder} must hold {_TOKENIZER_FILE} and one of {', '.join(_WEIGHTS_FILES)}."
        )
    return weights, folder / _TOKENIZER_FILE


def _from_hub(model: str) -> tuple[Path, Path]:
    """The hub is asked only for what has not been downloaded yet."""
    from huggingface_hub import hf_hub_download

    cause = ""
    for is_local in (True, False):
        for name in _WEIGHTS_FILES[:2]:
            try:
                weights, tokenizer = (
                    Path(hf_hub_download(model, file, local_files_only=is_local))
                    for file in (name, _TOKENIZER_FILE)
                )
                return weights, tokenizer
            except Exception as error:  # Its errors come from several libraries.
                cause = type(error).__name__
    raise KonstructError(
        f"The model {model} is not a folder, and could not be downloaded ({cause})."
    )
