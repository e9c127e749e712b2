"""A grid of tokens as the one stream of ids that a language model reads and writes."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Tokens, as_tokens
from ._codec import Codec
from ._core import Error
from ._logits import ClipLogitsProcessor

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Ids: TypeAlias = NDArray[np.int64]
_MISSING = -1
_SPECIAL_NAMES = ("start", "end", "pad")


class Vocabulary:
    """Maps tokens [steps, levels] to a language model's ids in [offset, offset + size), and back.

    Each level has its own range of ids. The special ids `start`, `end` and `pad` follow the last range.

    Args:
        codec: A Codec, or each level's number of codes.
        levels: Use only the first N quantizer levels. 0 means all.
        offset: The first id: the size of the vocabulary that these ids are appended to. `add_to` sets it.
        layout: "steps" lists each step's levels in turn. "delayed" shifts level `i` by `i` steps, as in MusicGen, and
            fills the gaps at both ends with `pad`.
    """

    def __init__(
        self,
        codec: Codec | Sequence[int],
        *,
        levels: int = 0,
        offset: int = 0,
        layout: Literal["steps", "delayed"] = "steps",
    ) -> None:
        codes = list(codec.codes if isinstance(codec, Codec) else codec)
        if not 0 <= levels <= len(codes) or min(codes, default=0) < 1:
            raise Error(f"asked for {levels} levels; the model has {len(codes)}, with {codes} codes")
        if layout not in ("steps", "delayed") or offset < 0:
            raise Error(f"expected the layout 'steps' or 'delayed' and an offset from 0, found {layout!r} and {offset}")
        self.codes = codes[: levels or None]
        self.levels, self.layout = len(self.codes), layout
        self.size = sum(self.codes) + len(_SPECIAL_NAMES)
        self._delays = np.arange(self.levels) * (layout == "delayed")
        self._end_of_text: int | None = None
        self._set_offset(offset)

    def _set_offset(self, offset: int) -> None:
        bounds = list(accumulate(self.codes, initial=offset))
        self.offset = offset
        self.ranges = [range(first, end) for first, end in pairwise(bounds)]
        self.start, self.end, self.pad = range(bounds[-1], offset + self.size)
        self._firsts = np.array(bounds[:-1])

    def __len__(self) -> int:
        return self.size

    def __repr__(self) -> str:
        return f"<kinetok.Vocabulary: ids {self.offset} to {self.pad}, {self.levels} in a step, layout {self.layout!r}>"

    def strings(self, prefix: str = "motion") -> list[str]:
        """Return a string for each id, in order, for a Hugging Face tokenizer's `add_tokens`.

        Args:
            prefix: The first word of each string, as in `<motion_0_17>`.
        """
        own = [f"<{prefix}_{level}_{code}>" for level, count in enumerate(self.codes) for code in range(count)]
        return own + [f"<{prefix}_{name}>" for name in _SPECIAL_NAMES]

    def add_to(self, tokenizer: PreTrainedTokenizerBase, prefix: str = "motion") -> None:
        """Add `strings()` to a Hugging Face tokenizer, unless it has them already, and set `offset` to their first id.

        The model then needs an embedding for each: `model.resize_token_embeddings(len(tokenizer))`.

        Args:
            tokenizer: The language model's tokenizer.
            prefix: The first word of each string. Two vocabularies in one tokenizer need different prefixes.
        """
        strings, known = self.strings(prefix), tokenizer.get_vocab()
        own = {string for string in known if re.fullmatch(rf"<{re.escape(prefix)}_(\d+_\d+|start|end|pad)>", string)}
        if not own:
            tokenizer.add_tokens(list(strings))
            known = tokenizer.get_vocab()
        first = known.get(strings[0], -1)
        if [known.get(string) for string in strings] != list(range(first, first + self.size)):
            raise Error(
                f"the tokenizer has {len(own)} strings such as {strings[0]}, which are not this vocabulary's "
                f"{self.size}; give the levels that they were added with, or another prefix"
            )
        self._set_offset(first)
        self._end_of_text = tokenizer.eos_token_id

    def logits_processor(self, *, min_steps: int = 1, max_steps: int | None = None) -> ClipLogitsProcessor:
        """Return a logits processor with which Hugging Face's `generate` writes one well-formed clip after each prompt.

        It writes `start`, unless the prompt has an open clip, then whole steps, and then `end`. After `add_to`, the
        tokenizer's end-of-text id follows, which stops `generate`.

        Args:
            min_steps: The fewest steps of a clip.
            max_steps: The most steps of a clip. None leaves it to the model, and to `max_new_tokens`.
        """
        if min_steps < 1 or (max_steps is not None and max_steps < min_steps):
            raise Error(f"expected 1 <= min_steps <= max_steps, found {min_steps} and {max_steps}")

        def allowed(ids: Ids, prompt_length: int) -> Ids:
            if self.end in ids[prompt_length:]:
                return np.array([self.pad if self._end_of_text is None else self._end_of_text])
            if self.start not in ids or self.end in (clip := self._last_clip(ids)):
                return np.array([self.start])
            return self._allowed_in(clip, min_steps, max_steps)

        return ClipLogitsProcessor(allowed, self.offset + self.size)

    def flatten(self, tokens: ArrayLike, *, markers: bool = False) -> Ids:
        """Convert one clip's tokens to a sequence of ids.

        Args:
            tokens: [steps, levels]. Levels beyond the vocabulary's are ignored.
            markers: Whether to put `start` before the ids and `end` after them.
        """
        grid = as_tokens(tokens)
        if grid.ndim != 2 or len(grid) == 0 or grid.shape[1] < self.levels:
            raise Error(f"expected tokens of shape [steps, {self.levels} or more], found {list(grid.shape)}")
        grid = grid[:, : self.levels]
        for step, level in np.argwhere((grid < 0) | (grid >= self.codes))[:1]:
            expected = f"a token from 0 to {self.codes[level] - 1}"
            raise Error(f"step {step}, level {level}: expected {expected}, found {grid[step, level]}")
        rows = np.full((len(grid) + self._delays[-1], self.levels), self.pad, np.int64)
        rows[self._places(len(grid))] = grid + self._firsts
        return np.concatenate([[self.start], rows.ravel(), [self.end]]) if markers else rows.ravel()

    def unflatten(self, ids: ArrayLike, *, strict: bool = False) -> Tokens:
        """Convert one clip's ids to tokens [steps, levels], repairing malformed ids with a warning.

        Ids that belong to no level are dropped. An id whose level is not above the previous id's starts a new step. A
        missing token repeats the previous step's token (in the first steps, the next known token). Incomplete steps at
        the end are dropped.

        Args:
            ids: A sequence of ids. A text prompt and `start` are skipped, and the first `end` ends the clip.
            strict: Raise an error instead of repairing.
        """
        stream = as_tokens(ids).astype(np.int64)
        if stream.ndim != 1:
            raise Error(f"expected the ids of one clip, along one axis, found shape {list(stream.shape)}")
        body = stream[: min([*np.flatnonzero(stream == self.end), len(stream)])]
        first_own = min([*np.flatnonzero((body >= self.offset) & (body <= self.start)), len(body)])
        opened = first_own + 1 if self.start in body[first_own : first_own + 1] else 0
        body = body[opened : 1 + max(np.flatnonzero(body != self.pad), default=-1)]
        rows = self._rows(body)
        grid = rows[self._places(max(len(rows) - self._delays[-1], 0))]
        grid = grid[: 1 + max(np.flatnonzero((grid != _MISSING).all(1)), default=-1)]
        if len(grid) == 0:
            raise Error(f"expected at least one whole step of {self.levels} tokens among the {len(stream)} ids")
        known = grid != _MISSING
        nearest = np.maximum.accumulate(np.where(known, np.arange(len(grid))[:, None], known.argmax(0)))
        tokens: Tokens = np.take_along_axis(grid, nearest, 0).astype(np.int32)

        expected = self.flatten(tokens)
        if not np.array_equal(body, expected):
            shared = min(len(body), len(expected))
            place = opened + min([*np.flatnonzero(body[:shared] != expected[:shared]), shared])
            if strict:
                raise Error(f"the ids are malformed from position {place} on")
            dropped, filled = np.count_nonzero(body != self.pad) - known.sum(), (~known).sum()
            warnings.warn(
                f"repaired ids that are malformed from position {place} on: {dropped} dropped, {filled} filled in",
                stacklevel=2,
            )
        return tokens

    def allowed(self, position: int) -> Ids:
        """Return the ids that a well-formed clip can have at a position.

        Args:
            position: The index in the sequence, where 0 is the first id after `start`.
        """
        if position < 0:
            raise Error(f"expected a position from 0, found {position}")
        row, level = divmod(position, self.levels)
        delay = self._delays[level]
        ids = [self.pad] if row < delay else list(self.ranges[level])
        if level == 0 and row > self._delays[-1]:
            ids.append(self.end)
        if row > delay and delay < self._delays[-1]:
            ids.append(self.pad)
        return np.array(ids)

    def allowed_after(self, ids: ArrayLike) -> Ids:
        """Return the ids that may come next, for constrained sampling.

        A sequence sampled from these ids is well formed once it reaches `end`. After `end`, only `pad` is allowed.

        Args:
            ids: The sequence so far. Text, and everything up to the last `start`, is a prompt, and is ignored.
        """
        clip = self._last_clip(as_tokens(ids).astype(np.int64).ravel())
        return np.array([self.pad]) if self.end in clip else self._allowed_in(clip, 1, None)

    def _last_clip(self, ids: Ids) -> Ids:
        """The ids after the last `start`, without text, and without a `pad` that only fills a batch."""
        clip = ids[1 + max(np.flatnonzero(ids == self.start), default=-1) :]
        last = self.pad if self._delays[-1] > 0 else self.end
        own: Ids = clip[(clip >= self.offset) & (clip <= last)]
        return own

    def _allowed_in(self, clip: Ids, min_steps: int, max_steps: int | None) -> Ids:
        """The ids that may follow those of an open clip. The first level decides where the clip ends."""
        row, level = divmod(len(clip), self.levels)
        steps = min([*np.flatnonzero(clip[:: self.levels] == self.pad), row + 1])
        if level == 0 and steps > row:
            stop = self.pad if self._delays[-1] > 0 else self.end
            if max_steps is not None and row >= max_steps:
                return np.array([stop])
            return np.append(np.arange(self.offset, self.ranges[0].stop), [stop] if row >= min_steps else []).astype(
                np.int64
            )
        if level == 0 and row >= steps + self._delays[-1]:
            return np.array([self.end])
        has_token = 0 <= row - self._delays[level] < steps
        return np.arange(self.ranges[level].start, self.ranges[level].stop) if has_token else np.array([self.pad])

    def _places(self, steps: int) -> tuple[Ids, Ids]:
        """The row and the column of each token in the delayed grid."""
        return np.arange(steps)[:, None] + self._delays, np.arange(self.levels)

    def _rows(self, ids: Ids) -> Ids:
        rows: list[list[int]] = []
        column = self.levels
        for value, level in zip(ids, np.searchsorted(self._firsts, ids, "right") - 1, strict=True):
            is_gap = value == self.pad and self._delays[-1] > 0
            if not is_gap and not self.offset <= value < self.start:
                continue
            if is_gap:
                level = column % self.levels
            if level < column:
                rows.append([_MISSING] * self.levels)
            rows[-1][level] = _MISSING if is_gap else value - self._firsts[level]
            column = level + 1
        return np.array(rows, np.int64).reshape(-1, self.levels)
