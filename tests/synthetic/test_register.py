import pandas as pd

from poplink.causes import code_texts
from poplink.synthetic.admissions import admissions_table
from poplink.synthetic.register import death_register


def test_some_old_patients_die_once_after_their_last_admission():
    deaths = death_register(20_000, seed=2).to_pandas().set_index("truth")
    last = admissions_table(20_000, seed=2).to_pandas().groupby("truth").last()
    assert deaths.index.is_unique and deaths.died.is_monotonic_increasing
    assert 0.04 < len(deaths) / len(last) < 0.2
    last = last.loc[deaths.index]
    assert (deaths.died > last.admitted).all()
    assert 0.8 < (deaths.dob == last.dob).mean() < 1
    assert (pd.to_datetime(deaths.died) - pd.to_datetime(deaths.dob)).median().days > 70 * 365
    assert sum(bool(coding.causes) for coding in code_texts(list(deaths.text[:20]))) >= 15


def test_a_register_may_be_empty():
    assert min(death_register(1, seed=seed).num_rows for seed in range(2)) == 0
