"""Constrained sampling with Hugging Face's `generate`. It imports neither `transformers` nor `torch`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ._core import Error

if TYPE_CHECKING:
    from torch import Tensor


class ClipLogitsProcessor:
    """Rules out the ids that may not come next. `Vocabulary.logits_processor` makes one.

    It can serve one call of `generate` after another, but not two at once.

    Args:
        allowed: Gives the ids that may follow a sequence, from the sequence and the length of its prompt.
        id_count: The number of ids that the model must score.
    """

    def __init__(self, allowed: Callable[[NDArray[np.int64], int], NDArray[np.int64]], id_count: int) -> None:
        self._allowed, self._id_count = allowed, id_count
        self._prompts = np.zeros((0, 0), np.int64)
        self._length = 0

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """Return `scores`, [sequences, ids], with minus infinity for the ids that may not follow `input_ids`."""
        if scores.shape[1] < self._id_count:
            raise Error(
                f"the model scores {scores.shape[1]} ids, and the vocabulary needs {self._id_count}; "
                "call model.resize_token_embeddings(len(tokenizer))"
            )
        sequences = input_ids.cpu().numpy()
        # `generate` does not say where its prompts end. They are whatever does not continue the call before.
        goes_on = sequences.shape[1] == self._length + 1
        if not goes_on or not np.array_equal(sequences[:, : self._prompts.shape[1]], self._prompts):
            self._prompts = sequences.copy()
        self._length = sequences.shape[1]
        kept = scores.new_full(scores.shape, -np.inf)
        for row, ids in enumerate(sequences):
            choices = input_ids.new_tensor(self._allowed(ids, self._prompts.shape[1]))
            # An id without an alternative is certain, whatever the model or another processor made of it.
            kept[row, choices] = scores[row, choices] if len(choices) > 1 else 0
        return kept
