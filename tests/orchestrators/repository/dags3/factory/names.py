def regions():
    return ["north", "south"]


def greet(region):
    return region
