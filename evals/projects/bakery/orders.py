from configparser import ConfigParser

MAX_LOAVES = 12


def total_cents(loaves, delivered):
    if loaves > MAX_LOAVES:
        raise ValueError("too many loaves for one order")
    settings = ConfigParser()
    settings.read("bakery.ini")
    fee = settings.getint("delivery", "fee_cents") if delivered else 0
    return loaves * settings.getint("shop", "loaf_cents") + fee
