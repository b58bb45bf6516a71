from workbench.joins.readings import against


def test_only_a_rival_that_fits_makes_a_failure():
    assert against([True, False, False], [True, True, False]).tolist()[:2] == [True, False]
    assert against([False], [False], [False]).isna().all()
