"""The sizes that the core and the model file can index. The builder itself counts the nodes."""

MAX_ROWS = 2**31 - 1  # in training; scoring has no limit
MAX_COLUMNS = 2**24 - 1
MAX_LEVELS = 2**24 - 1  # of one column
MAX_CLASSES = 2**16 - 1  # of one output


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"Too many {what}: there are {count:,}, and the limit is {limit:,}.")
