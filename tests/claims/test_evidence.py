import gc
import weakref

import pytest

from workbench.claims import evidence
from workbench.errors import MissingInput


def test_a_remembered_result_or_failure_does_not_keep_its_game_alive():
    class Game:
        pass

    calls = []

    @evidence.remembered
    def read(game, is_there):
        calls.append(is_there)
        if not is_there:
            raise MissingInput("no such file", "layouts")
        return 1

    game = Game()
    for _ in range(2):
        assert read(game, True) == 1
        with pytest.raises(MissingInput, match="no such file") as caught:
            read(game, False)
        assert caught.value.need == "layouts"
    watcher = weakref.ref(game)
    del game, caught
    gc.collect()
    assert (calls, watcher()) == ([True, False], None)
