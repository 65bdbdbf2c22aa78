import json

import pytest

from kindlab.drive.failures import Absent
from kindlab.drive.objects import from_json


@pytest.mark.parametrize("name", ["values", "items", "keys"])
def test_a_field_with_the_name_of_a_dicts_method_is_both(name):
    full, empty = (from_json(json.dumps({name: value})) for value in (["a"], []))

    assert getattr(full, name) == ["a"]
    assert not getattr(empty, name)
    assert list(getattr(full, name)()) == list(getattr({name: ["a"]}, name)())
    assert json.loads(json.dumps(full)) == {name: ["a"]}
    with pytest.raises(Absent):
        bool(getattr(from_json("{}"), name))
