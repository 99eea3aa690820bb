import pytest

from hornbeam import _core


@pytest.fixture
def use_instruction_set():
    """A function that switches the kernels, and says whether this processor has those."""
    original = _core.instruction_set()

    def use(name):
        _core.limit_instruction_set(name)
        return _core.instruction_set() == name

    yield use
    _core.limit_instruction_set(original)
