import pytest

from poplink.errors import PoplinkError
from poplink.linkage.settings import load_settings


def test_the_papers_strategy_has_its_two_blocks():
    assert load_settings("paper").blocking == (("surname.soundex", "given_names.initial"), ("dob",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treshold = 3", "no setting 'treshold' .did you mean 'threshold'"),
        ("[sources.a]\ndeath = true", "sources.a.death.*'deaths'"),
        ('blocking = [["surnme"]]', "cannot block on 'surnme' .did you mean 'surname'"),
        ('[fields]\nphone = "fuzy"', "fields.phone.compare"),
        ('[fields]\n"a b" = "exact"', "cannot name a field"),
        ("threshold = nan", "threshold"),
        ("threshold = ", "not TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(PoplinkError, match=message):
        load_settings(tmp_path / "settings.toml")


def test_settings_saved_on_windows_read_the_same(tmp_path):
    (tmp_path / "settings.toml").write_bytes(b'\xef\xbb\xbfthreshold = 12\r\n[fields]\r\nphone = "phone"\r\n')
    settings = load_settings(tmp_path / "settings.toml")
    assert (settings.threshold, settings.identifiers[-1]) == (12, "phone")
