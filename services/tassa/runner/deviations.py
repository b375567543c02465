from msgspec import Struct


class Evidence(Struct):
    embedded: object
    ode: object
    parting: object
    composition: object


def deviation_in(e):
    return None
