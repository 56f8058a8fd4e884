import random

import pytest

from parsefleet.text.letters import Letters, letters


@pytest.mark.parametrize("alphabet", ["ab C.,“”", "é a—ß", "ﬁﬃ㍿ a-", "  --|a", "漢字 \ud800x½"])
def test_each_letter_leads_back_to_the_character_that_gave_it(alphabet):
    source = "".join(random.Random(1).choices(alphabet, k=1_200))
    given = [(at, letter) for at, character in enumerate(source) for letter in letters(character)]
    found = Letters(source)
    assert [(found.offset(index), letter) for index, letter in enumerate(found.text)] == given
    assert found.offset(len(found.text)) == len(source)
