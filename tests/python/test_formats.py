"""Tables that other programs wrote, in each format that dubito reads."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import dubito as db
from samples import QUICK, make_houses

FIT = ["--target", "price", "--steps", 100, "--net", "boosted:4"]


def sales():
    table = make_houses(150).round(6)
    table["sold"] = pd.Timestamp("2024-03-10 06:30") + pd.to_timedelta(np.arange(150) * 31, "h")
    table["garden"] = np.arange(150) % 3 == 0
    table["agent"] = np.array(['Ng, "Al"', "Łódź", None] * 50, dtype=object)
    return table


def with_notes(table, path):
    with pd.ExcelWriter(path) as book:
        notes = pd.DataFrame({"column": table.columns, "meaning": "as it says"})
        notes.to_excel(book, sheet_name="Notes", index=False)
        table.to_excel(book, sheet_name="Sales", index=False, startrow=2, startcol=1)


def zoned(table, path):
    sold = table["sold"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    table.assign(sold=sold).astype({"agent": "category"}).to_parquet(path, compression="zstd")


WRITERS = {
    "pandas.parquet": zoned,
    "polars.parquet": lambda table, path: pl.from_pandas(table).write_parquet(path),
    "plain.xlsx": lambda table, path: table.to_excel(path, index=False),
    "notes.xlsx": with_notes,
    "pandas.jsonl.gz": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "polars.ndjson": lambda table, path: pl.from_pandas(table).write_ndjson(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_very_model_of_the_csv(name, program, tmp_path):
    sales().to_csv(tmp_path / "sales.csv", index=False)
    WRITERS[name](sales(), tmp_path / name)
    program("fit", "sales.csv", "-o", "csv.dubito", *FIT)
    program("fit", name, "-o", "other.dubito", *FIT)
    assert (tmp_path / "other.dubito").read_bytes() == (tmp_path / "csv.dubito").read_bytes()
    assert program("predict", "csv.dubito", name) == program("predict", "csv.dubito", "sales.csv")


def test_parquet_holds_what_the_csv_does(program, tmp_path):
    table = sales().assign(id=np.arange(150) + 2**60, note="=1+1")
    table.to_csv(tmp_path / "sales.csv", index=False)
    program("fit", "sales.csv", "-o", "m.dubito", *FIT)
    predict = ["predict", "m.dubito", "sales.csv", "--copy", "id,note", "--explain"]
    program(*predict, "-o", "out.parquet")
    printed = pd.read_csv(io.StringIO(program(*predict))).assign(note="=1+1")
    found = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(found, printed, rtol=1e-8, check_dtype=False)
    assert found["id"].equals(table["id"])

    columns = db.load(tmp_path / "m.dubito").predict_uncertainty(table, explain=True)
    assert list(columns) == list(found)[2:]
    np.testing.assert_allclose(columns["effect_sold"], found["effect_sold"], rtol=1e-6)


def test_columns_are_chosen_as_on_the_command_line(program, tmp_path):
    table = make_houses(150).assign(storeys=np.arange(150) % 4, spare=np.arange(150.0) % 7)
    table.to_csv(tmp_path / "houses.csv", index=False)
    chosen = ["--drop", "spare", "--as-category", "storeys", "--net", "mlp:16", "--steps", 300]
    program("fit", "houses.csv", "--target", "price", "-o", "m.dubito", *chosen)
    X = table.drop(columns="price")
    expected = db.load(tmp_path / "m.dubito").predict(X)
    for drop, as_category in ((["spare"], "storeys"), (-1, X.columns == "storeys")):
        model = db.Regressor(drop=drop, as_category=as_category, **QUICK).fit(X, table["price"])
        np.testing.assert_array_equal(model.predict(X), expected)
    with pytest.raises(db.InputError, match="drop has 'spar', which is no column"):
        db.Regressor(drop="spar").fit(X, table["price"])


def test_a_warm_start_goes_on_from_the_last_fit(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    y = np.sin(3 * X[:, 0]) + 0.1 * rng.normal(size=600)
    model = db.Regressor(warm_start=True, steps=6000, threads=1).fit(X[:500], y[:500])
    model.save(tmp_path / "m.dubito")
    brief = db.Regressor(steps=60, threads=1)
    assert brief.fit(X, y).score(X, y) < 0.8
    assert brief.fit(X, y, from_=tmp_path / "m.dubito").score(X, y) > 0.9
    assert model.set_params(steps=60).fit(X, y).score(X, y) > 0.9


def test_simulated_targets_share_their_noise():
    rng = np.random.default_rng(0)
    X, shared = rng.normal(size=(400, 1)), rng.normal(size=400)
    y = np.column_stack([X[:, 0] + shared, -shared + 0.3 * rng.normal(size=400)])
    model = db.Regressor(**QUICK).fit(X, y)
    simulated = model.predict_draws(np.zeros((20, 1))).sample().reshape(-1, 2)
    assert np.corrcoef(simulated.T)[0, 1] < -0.8
    assert model.predict_uncertainty(X[:3])["correlation"].shape == (3, 2, 2)
