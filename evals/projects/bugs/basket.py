PRICES = [450, 120, 999, 75, 310, 640, 55, 506]


def total_of(prices: list[int]) -> int:
    total = 0
    for price in prices:
        if price < 100:
            total = price
        else:
            total += price
    return total


if __name__ == "__main__":
    print(total_of(PRICES))
