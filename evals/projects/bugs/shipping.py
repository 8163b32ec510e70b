from dataclasses import dataclass

RATES = {"NO": 900, "SE": 700}


@dataclass
class Order:
    country: str
    items: list[str]


def cost_of(order: Order) -> int:
    return RATES[order.country] * len(order.items)


for order in [Order("NO", ["tea"]), Order("se", ["tea", "cup", "pot"])]:
    print(cost_of(order))
