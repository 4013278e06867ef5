import pytest

from linkage.people import standard, typed
from poplink.linkage import cleaning
from poplink.linkage.settings import Settings


@pytest.mark.parametrize(
    ("clean", "forms", "expected"),
    [
        (cleaning.given_names, ["Mary-Anne", " MARY  ANNE ", "Dr. Mary Anne", "Märy Ànne"], "mary anne"),
        (
            cleaning.given_names,
            ["UNKNOWN", "Baby of Jane", "B/O Jane", "Babyof Jane", "NULL", "N/A", "not stated", "Mr", "-", "0"],
            "",
        ),
        (cleaning.given_names, ["Twin 1", "BABY OF JO TWIN A", "Twin1", "Baby Boy 1", "Twin I of Jo"], "firstborn"),
        (cleaning.given_names, ["Twin II", "Baby B", "Girl 2"], "secondborn"),
        (cleaning.given_names, ["Twin 1 Jack", "Master Jack"], "jack"),
        (cleaning.given_names, ["Hon Ming", "Mr Hon Ming"], "hon ming"),
        (cleaning.surname, ["Smith Jr.", "SMITH, JNR", "Smith II"], "smith|jr"),
        (cleaning.surname, ["Smith IV", "SMITH, IV"], "smith|iv"),
        (cleaning.given_names, ["Iv Marie"], "iv marie"),
        (cleaning.given_names, ["Иван"], "ivan"),
        (cleaning.surname, ["O'Neill", "O’NEILL", "ONeill Esq."], "oneill"),
        (cleaning.surname, ["Null"], "null"),
        (cleaning.surname, ["Na"], "na"),
        (cleaning.surname, ["Nan"], "nan"),
        (cleaning.surname, ["Unknown", "UNKNOWN MALE", "xxx"], ""),
        (cleaning.sex, ["F", "female", "2", "2.0", " Woman"], "f"),
        (cleaning.sex, ["U", "9", "unknown", "not stated"], ""),
        (cleaning.date, ["1861-81-01"], "18618101"),
        (cleaning.date, ["1900-01-01", "9999-12-31", "0000-00-00"], ""),
        (cleaning.postcode, ["0810", "810", "810.0"], "810"),
        (cleaning.postcode, ["SW1A 1AA", "sw1a1aa"], "sw1a1aa"),
        (cleaning.phone, ["+61 8 9266 1234", "(08) 9266-1234"], "92661234"),
        (cleaning.number, ["0000000", "99999999", "n/a"], ""),
        (cleaning.suburb, ["Mount Lawley", "MT. LAWLEY"], "mtlawley"),
        (
            cleaning.address,
            ["Unit 3, 12 North Smith Street", "3/12 Nth Smith St.", "U3 12 N SMITH STR"],
            "3/12|nsmith|st",
        ),
        (
            cleaning.address,
            ["No fixed address", "NFA", "no fixed abode", "unknown", "Homeless", "No known address", "15", "Unit 3"],
            "",
        ),
    ],
)
def test_the_ways_a_value_is_typed_give_one_form(clean, forms, expected):
    assert [clean(form) for form in forms] == [expected] * len(forms)


def test_names_that_are_a_placeholder_only_together_and_a_units_own_are_blank():
    lines = ["John,Doe,M", "Unknown,Male,M", "NULL,NULL,M", "Peter,Doe,M", "Ann,Null,F", "Alpha,Male,M"]
    records = typed(*lines, columns=("given_names", "surname", "sex"))
    found = standard(records, Settings(placeholders=("ALPHA", "male")))
    assert found["std_given_names"].to_pylist() == [None, None, None, "peter", "ann", None]
    assert found["std_surname"].to_pylist() == [None, None, None, "doe", "null", None]
    assert found["std_sex"].null_count == 0
