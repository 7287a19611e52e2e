"""Each engine reads the sketches that the other makes."""

import pytest

# How to make a sketch of `id`, and what to ask of the sketch `s`.
SKETCHES = {
    "hll": ("hll_sketch_agg(string(id), 9)", "hll_sketch_estimate(hll_union(s, s))"),
    "theta": ("theta_sketch_agg(id, 6)", "theta_sketch_estimate(theta_intersection(s, s))"),
    "kll": (
        "kll_sketch_agg_double(double(id), 20)",
        "if(kll_sketch_get_n_double(s) = 0, NULL,"
        " kll_sketch_get_quantile_double(s, array(0D, 0.3D, 1D)))",
    ),
    "top": (
        "approx_top_k_accumulate(decimal(id * id % 5 * (id % 3)) * 1000, 20).sketch",
        "to_json(sort_array(approx_top_k_estimate(named_struct('sketch', s, 'maxItemsTracked', 20,"
        " 'itemDataType', CAST(NULL AS DECIMAL(15, 0)), 'itemDataTypeDDL',"
        " 'item DECIMAL(15,0) NOT NULL'), 20)))",
    ),
}


@pytest.mark.parametrize("kind", SKETCHES)
def test_both_give_one_answer_about_a_sketch(spark, bergy, kind):
    make, ask = SKETCHES[kind]
    counts = (0, 1, 20, 5000)
    making = " UNION ALL ".join(f"SELECT hex({make}) AS h FROM range({n})" for n in counts)
    made = [row["h"] for engine in (spark, bergy) for row in engine.query(making)]
    rows = ", ".join(f"({i}, X'{sketch}')" for i, sketch in enumerate(made))
    asking = f"SELECT string({ask}) AS answer FROM VALUES {rows} AS t(i, s) ORDER BY i"
    assert bergy.query(asking) == spark.query(asking)
