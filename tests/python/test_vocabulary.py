import kinetok
import numpy as np
import pytest

LAYOUTS = ["steps", "delayed"]
TOKENS = np.array([[0, 1, 2], [3, 4, 5], [1, 0, 3]])


def make(layout="steps", **options):
    return kinetok.Vocabulary([4, 5, 6], offset=100, layout=layout, **options)


def test_each_level_has_its_own_ids():
    vocabulary = make()
    assert vocabulary.ranges == [range(100, 104), range(104, 109), range(109, 115)]
    assert (vocabulary.start, vocabulary.end, vocabulary.pad, vocabulary.size) == (115, 116, 117, 18)
    assert vocabulary.flatten(TOKENS).tolist() == [100, 105, 111, 103, 108, 114, 101, 104, 112]
    assert make(levels=1).flatten(TOKENS, markers=True).tolist() == [104, 100, 103, 101, 105]
    strings = vocabulary.strings()
    assert len(set(strings)) == 18
    assert [strings[i - 100] for i in (105, 116)] == ["<motion_1_1>", "<motion_end>"]


def test_delayed_levels_come_a_step_later_each():
    rows = make("delayed").flatten(TOKENS[:2]).reshape(-1, 3)
    assert rows.tolist() == [[100, 117, 117], [103, 105, 117], [117, 108, 111], [117, 117, 114]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("levels", [1, 2, 3])
@pytest.mark.parametrize("steps", [1, 3])
def test_ids_come_back_as_their_tokens(layout, levels, steps):
    vocabulary = make(layout, levels=levels)
    ids = vocabulary.flatten(TOKENS[:steps], markers=True)
    for given in (ids, ids[1:-1], [*ids, vocabulary.pad, 7], [*ids[:-1], vocabulary.pad]):
        np.testing.assert_array_equal(vocabulary.unflatten(given), TOKENS[:steps, :levels])
    for position, value in enumerate(ids[1:]):
        assert value in vocabulary.allowed(position)
        assert value in vocabulary.allowed_after([5, *ids[: position + 1]])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_whatever_is_sampled_from_the_allowed_ids_is_well_formed(layout):
    vocabulary, random = make(layout), np.random.default_rng(0)
    lengths = set()
    for _ in range(100):
        ids = [vocabulary.start]
        while ids[-1] != vocabulary.end:
            ids.append(random.choice(vocabulary.allowed_after(ids)))
        lengths.add(len(vocabulary.unflatten(ids, strict=True)))
    assert {1, 2, 3, 4} <= lengths


@pytest.mark.parametrize(
    ("ids", "tokens", "message"),
    [
        ([100, 105, 111, 103], [[0, 1, 2]], "position 3 on: 1 dropped, 0 filled"),
        ([100, 7, 105, 111], [[0, 1, 2]], "position 1 on: 1 dropped, 0 filled"),
        ([100, 105, 111, 103, 114, 101, 104, 112], [[0, 1, 2], [3, 1, 5], [1, 0, 3]], "0 dropped, 1 filled"),
        ([105, 111, 103, 108, 114], [[3, 1, 2], [3, 4, 5]], "position 0 on: 0 dropped, 1 filled"),
    ],
)
def test_malformed_ids_are_repaired_or_refused(ids, tokens, message):
    with pytest.warns(UserWarning, match=message):
        assert make().unflatten(ids).tolist() == tokens
    with pytest.raises(kinetok.Error, match="malformed"):
        make().unflatten(ids, strict=True)


@pytest.mark.filterwarnings("ignore:repaired")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_ids_give_tokens_in_range(layout):
    vocabulary = make(layout)
    ids = np.random.default_rng(0).choice([*range(98, 116), vocabulary.pad], (50, 300))
    for row in ids:
        tokens = vocabulary.unflatten(row)
        assert ((tokens >= 0) & (tokens < vocabulary.codes)).all()


def test_bad_input_is_refused(arrays):
    assert kinetok.Vocabulary(arrays).codes == arrays.codes
    for work, message in [
        (lambda: make(levels=4), "asked for 4 levels"),
        (lambda: make().flatten([[0, 5, 0]]), "step 0, level 1: expected a token from 0 to 4, found 5"),
        (lambda: make().flatten([[0, 1]]), "3 or more"),
        (lambda: make().unflatten([]), "at least one whole step"),
        (lambda: make().unflatten([[100]]), "one clip"),
    ]:
        with pytest.raises(kinetok.Error, match=message):
            work()
