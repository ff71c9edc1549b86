import pytest

from costmodel import api

HEADER = "driver,task,trial,completed,time_s"
ROWS = [f"{driver},t{task},1,{int(driver == 'a' or task > 3)},{10 + task}.5" for driver in "ab" for task in range(9)]


def figures(*paths):
    data = api.score(*paths).to_dict()
    return data["variants"], data["differences"]


@pytest.mark.parametrize("columns", [4, 5])
def test_a_copy_is_counted_once_however_it_was_saved(write, columns):
    header, *rows = (line.split(",")[:columns] for line in [HEADER, *ROWS])
    original = write("a.csv", "\n".join(map(",".join, [header, *rows])))
    resaved = "\r\n".join(";".join(reversed(row)).replace(".", ",").upper() for row in [header, *reversed(rows)])
    copy = write("other name.csv", resaved)
    assert figures(original, copy) == figures(original)
    assert any("is a copy of" in warning for warning in api.score(original, copy).warnings)


def test_a_corrected_file_is_warned_of_with_its_counts(write):
    original = write("a.csv", "\n".join([HEADER, *ROWS]))
    corrected = write("b.csv", "\n".join([HEADER, "a,t0,1,0,10.5", *ROWS[1:]]))
    result = api.score(original, corrected)
    assert result.variants["trials"].to_dict() == {"a": 10, "b": 9}
    assert "repeats 17 of its 18 trials" in result.warnings[0]
    assert "both files count for 1 trial with the same number" in result.warnings[0]


def test_a_second_batch_that_numbers_its_trials_alike_is_no_copy(write):
    batches = [write(f"{n}.csv", "\n".join([HEADER, *(row + str(n) for row in ROWS)])) for n in (1, 2)]
    result = api.score(*batches)
    assert (result.variants["trials"].sum(), result.warnings) == (36, [])
