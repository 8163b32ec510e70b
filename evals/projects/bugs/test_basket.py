from basket import total_of


def test_one_item() -> None:
    assert total_of([450]) == 450


def test_a_cheap_item() -> None:
    total = total_of([450, 75])
    assert total == 525
