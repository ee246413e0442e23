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


def answers(program, folder, model, name):
    return pd.read_csv(io.StringIO(program("predict", folder / model, folder / name)))


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.jsonl"])
def test_a_typed_number_has_no_thousands(name, program, tmp_path):
    a = 1.001 + np.arange(60) * 0.102
    a = np.where(np.round(a * 1000) % 10 == 0, a + 0.001, a).round(3)
    table = pd.DataFrame({"a": a, "mass": [f"{k},45 kg" for k in range(60)], "price": a})
    write = {"t.parquet": pd.DataFrame.to_parquet, "t.xlsx": WRITERS["plain.xlsx"]}
    write.get(name, WRITERS["pandas.jsonl.gz"])(table, tmp_path / name)
    table.to_csv(tmp_path / "t.csv", index=False, float_format="%.4f")
    program("fit", name, *FIT, "-o", "typed")
    program("fit", "t.csv", *FIT, "-o", "plain")
    assert program("predict", "typed", "t.csv") == program("predict", "plain", "t.csv")


def test_a_workbook_is_read_as_it_is_shown(program, tmp_path):
    table = pd.DataFrame({"town": np.repeat(["a", "b", "c"], 20), "share": np.arange(60) / 100})
    table["price"] = 3 * table["share"].round(1) + (table["town"] == "b") + np.arange(60) / 1024
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table.set_index(["town", "share"]).to_excel(book, sheet_name="Sales")
        assert len(book.sheets["Sales"].merged_cells.ranges) == 3
        for cell in book.sheets["Sales"]["B"]:
            cell.number_format = "0%"
        book.book.create_sheet("Sums")["A1"] = "=SUM(Sales!C:C)"
    table.assign(share=[f"{k}%" for k in range(60)]).to_csv(tmp_path / "t.csv", index=False)
    for name in ("t.xlsx", "t.csv"):
        program("fit", tmp_path / name, *FIT, "-o", tmp_path / f"{name}.m")
    pd.testing.assert_frame_equal(
        answers(program, tmp_path, "t.xlsx.m", "t.csv"),
        answers(program, tmp_path, "t.csv.m", "t.xlsx"),
    )


def test_parquet_spells_durations_lists_and_bytes(program, tmp_path):
    k = np.arange(60)
    plain = pd.DataFrame({"wait": k * 1.5, "tags": ["red big", "blue"] * 30, "price": k % 7 + k})
    plain.to_csv(tmp_path / "t.csv", index=False)
    program("fit", tmp_path / "t.csv", *FIT, "-o", tmp_path / "m")
    for unit in ("ns", "ms"):
        plain.assign(
            wait=pd.to_timedelta(plain["wait"], "s").astype(f"timedelta64[{unit}]"),
            tags=plain["tags"].str.split(),
            key=[bytes([0, 255, it]) for it in k],
        ).to_parquet(tmp_path / "t.parquet")
        pd.testing.assert_frame_equal(
            answers(program, tmp_path, "m", "t.parquet"), answers(program, tmp_path, "m", "t.csv")
        )


def test_a_record_may_lack_any_or_all_of_its_keys(program, tmp_path):
    k = np.arange(60)
    pd.DataFrame({"a": k % 9, "b": k % 5, "price": k}).to_csv(tmp_path / "t.csv", index=False)
    program("fit", tmp_path / "t.csv", *FIT, "-o", tmp_path / "m")
    (tmp_path / "new.jsonl").write_text('{"a": 3}\n{"a": null}\n{"a": 4}\n')
    (tmp_path / "new.csv").write_text("a,b\n3,\nNA,\n4,\n")
    pd.testing.assert_frame_equal(
        answers(program, tmp_path, "m", "new.jsonl"), answers(program, tmp_path, "m", "new.csv")
    )


def test_a_fit_from_a_model_keeps_its_flags(program, tmp_path):
    sales().assign(refund=lambda it: it["price"], w=np.arange(150) % 4 + 1).to_csv(
        tmp_path / "t.csv", index=False
    )
    flags = ["--drop", "refund", "--weight", "w"]
    program("fit", tmp_path / "t.csv", *FIT, *flags, "-o", tmp_path / "m")
    again = ["fit", "t.csv", "--from", "m", "--steps", 50, "-o", "n"]
    program(*again)
    columns = db.load(tmp_path / "n").summary()["columns"]
    assert columns == db.load(tmp_path / "m").summary()["columns"]
    assert not {"refund", "w"} & set(columns)
    program(*again, "--as-number", "refund")
    assert "refund" in db.load(tmp_path / "n").summary()["columns"]
